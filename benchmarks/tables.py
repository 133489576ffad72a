"""Print stored results as Markdown."""

import math
from collections import defaultdict
from typing import Any

from benchmarks.results import Goal


def section_text(name: str, section: dict[str, Any]) -> str:
    tables = defaultdict(list)
    for row in section["rows"]:
        tables[row["table"]].append(row["cells"] | _goal_cells(row))
    parts = [f"## {name}", section["note"]]
    for title, rows in tables.items():
        parts += [f"### {title}", _table(rows)]
    if "error" in section:
        parts.append(f"**This section failed:** {section['error']}")
    return "\n\n".join(parts) + "\n"


def summary_text(results: dict[str, Any]) -> str:
    sections = results["sections"]
    judged = [row for section in sections.values() for row in section["rows"] if row["goal"]]
    missed = [row for row in judged if _goal_cells(row)["Result"] == "missed"]
    failed = [name for name, section in sections.items() if "error" in section]
    lines = [
        "## Summary\n",
        *(f"- {name}: {value}" for name, value in results["setup"].items()),
        f"- Minutes: {sum(section['seconds'] for section in sections.values()) / 60:.1f}",
        f"- Musts met: {len(judged) - len(missed)} of {len(judged)}",
        *(f"  - Missed: {row['table']}: {next(iter(row['cells'].values()))}" for row in missed),
        *(f"- Failed to finish: {name}" for name in failed),
    ]
    return "\n".join(lines)


def _goal_cells(row: dict[str, Any]) -> dict[str, str]:
    if not row["goal"]:
        return {}
    goal, (*_, value) = Goal(**row["goal"]), row["cells"].values()
    sign = "≤" if goal.at_most else "≥"
    aim = {} if goal.aim is None else {"Aim": f"{sign} {goal.aim:g}"}
    return {"Must": f"{sign} {goal.must:g}", **aim, "Result": goal.verdict(value)}


def _table(rows: list[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in sorted(rows, key=len)[::-1] for name in row))
    lines = [columns, ["---"] + ["---:"] * (len(columns) - 1)]
    lines += [[_cell(row.get(name)) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    """Numbers get three significant digits, or all that stand before the point."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int) or abs(value) < 1e-9:
        return f"{round(value):,}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"
