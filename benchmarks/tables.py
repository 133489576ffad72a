"""Print stored results as Markdown."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from benchmarks.results import Goal


def section_text(section: dict[str, Any]) -> str:
    tables = defaultdict(list)
    for row in section["rows"]:
        tables[row["table"]].append(row["cells"] | _goal_cells(row))
    parts = [f"## {section['title']}", section["note"]]
    for title, rows in tables.items():
        parts += [f"### {title}", _table(rows)]
    if "error" in section:
        parts.append(f"**This section failed:** {section['error']}")
    return "\n\n".join(parts) + "\n"


def summary_text(results: dict[str, Any]) -> str:
    sections = results["sections"]
    musts = [must for section in sections.values() for must in _weakest_cases(section["rows"])]
    seconds = {name: section["seconds"] for name, section in sections.items()}
    times = ", ".join(f"{name} {value:.0f} s" for name, value in seconds.items())
    lines = [
        "## Summary\n",
        *(f"- {name}: {value}" for name, value in results["setup"].items()),
        f"- Running time: {sum(seconds.values()) / 60:.1f} minutes ({times})",
        f"- Musts met: {sum(must['Result'] != 'missed' for must in musts)} of {len(musts)}",
        *(f"- Failed to finish: {name}" for name in sections if "error" in sections[name]),
    ]
    return "\n".join([*lines, "", _table(musts)] if musts else lines)


def _weakest_cases(rows: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """One line for each must, which holds only if it does in its weakest case."""
    cases = defaultdict(list)
    for row in rows:
        if row["goal"]:
            cases[row["table"], Goal(**row["goal"])].append(row)
    for (table, goal), members in cases.items():
        weakest = (max if goal.at_most else min)(members, key=_judged)
        case, *_ = weakest["cells"].values()
        *_, measure = weakest["cells"]
        yield {
            "Target": table if measure == "Value" else f"{table}: {measure}",
            "Case": case if len(members) == 1 else f"{case} (weakest of {len(members)})",
            "Value": _cell(weakest["cells"][measure], digits=4),  # so that a near miss shows
            **_goal_cells(weakest),
        }


def _judged(row: dict[str, Any]) -> float:
    *_, value = row["cells"].values()
    return float(value)


def _goal_cells(row: dict[str, Any]) -> dict[str, str]:
    if not row["goal"]:
        return {}
    goal = Goal(**row["goal"])
    sign = "≤" if goal.at_most else "≥"
    aim = {} if goal.aim is None else {"Aim": f"{sign} {goal.aim:g}"}
    return {"Must": f"{sign} {goal.must:g}", **aim, "Result": goal.verdict(_judged(row))}


def _table(rows: list[dict[str, Any]]) -> str:
    columns = list(dict.fromkeys(name for row in sorted(rows, key=len)[::-1] for name in row))
    numeric = {name for row in rows for name, value in row.items() if not isinstance(value, str)}
    lines = [columns, ["---:" if name in numeric else "---" for name in columns]]
    lines += [[_cell(row.get(name)) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any, digits: int = 3) -> str:
    """Numbers get so many significant digits, or all that stand before the point."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int) or abs(value) < 1e-9:
        return f"{round(value):,}"
    return f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
