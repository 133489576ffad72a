"""The benchmark's command line."""

import argparse
import inspect
import json
import platform
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from importlib import import_module
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from benchmarks import measure, sections
from benchmarks.data import Data
from benchmarks.tables import section_text, summary_text
from textbayes.threads import thread_count

_LIBRARIES = {
    *("textbayes", "numba", "scikit-learn", "fasttext-community", "vowpalwabbit"),
    *("pandas", "pyspark"),
}


def main() -> None:
    args = _arguments()
    if args.data.is_file():
        results = json.loads(args.data.read_text("utf-8"))
        for section in results["sections"].values():
            print(section_text(section))
    else:
        results = {"setup": _setup(args.corpora, args.rows), "sections": {}}
        for name in args.only:
            _run_section(name, args, results)
            print(section_text(results["sections"][name]), flush=True)
    print(summary_text(results))
    if args.chart:
        import_module("benchmarks.chart").draw(results, args.chart)
    if args.labels_chart:
        import_module("benchmarks.chart").draw_by_labels(results, args.labels_chart)
    sys.exit(any("error" in section for section in results["sections"].values()))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m benchmarks", description="Measure textbayes beside its peers."
    )
    add = parser.add_argument
    add("data", type=Path, help="a folder with corpora/ and lexicons/, or results to print again")
    add("--only", nargs="+", choices=sections.NAMES, default=sections.NAMES, help="sections to run")
    add("--corpora", nargs="+", metavar="NAME", help="for the sections that go through them all")
    add("--rows", type=int, metavar="N", help="cut every input to N rows, to try the benchmark out")
    add("--out", type=Path, metavar="JSON", help="keep the results here, as they come")
    add("--chart", type=Path, metavar="SVG", help="draw accuracy against training time")
    add("--labels-chart", type=Path, metavar="SVG", help="and against the number of labels")
    args = parser.parse_args()
    if not args.data.is_file():
        found = sorted(path.parent.name for path in args.data.glob("corpora/*/train.parquet"))
        if not found:
            parser.error(f"{args.data} has no corpora/NAME/train.parquet")
        args.corpora = tuple(args.corpora or found)
        if unknown := set(args.corpora) - set(found):
            parser.error(f"no corpus {min(unknown)}: choose from {', '.join(found)}")
    return args


def _setup(corpora: tuple[str, ...], rows: int | None) -> dict[str, str]:
    versions = {
        f"{each.name} {each.version}" for each in distributions() if each.name in _LIBRARIES
    }
    return {
        "Machine": f"{platform.system()} {platform.machine()}, {thread_count(None)} cores",
        "Versions": ", ".join([f"Python {platform.python_version()}", *sorted(versions)]),
        "Timing": measure.METHOD,
        "Corpora": ", ".join(corpora),
        "Inputs": f"cut to {rows:,} rows, so no figure here is a result" if rows else "whole",
    }


def _run_section(name: str, args: argparse.Namespace, results: dict[str, Any]) -> None:
    """A section that fails is reported, and does not cost the others their run."""
    section: dict[str, Any] = {"title": name, "note": "", "rows": []}
    results["sections"][name] = section
    start = time.perf_counter()

    def keep() -> None:
        section["seconds"] = time.perf_counter() - start
        if args.out:
            args.out.write_text(json.dumps(results, indent=1, ensure_ascii=False), "utf-8")

    try:
        module = import_module(f"benchmarks.sections.{name}")
        section["title"], section["note"] = str(inspect.getdoc(module)).split("\n\n", 1)
        with tempfile.TemporaryDirectory() as scratch:
            data = Data(args.data.resolve(), args.corpora, Path(scratch), args.rows)
            for row in module.run(data):
                section["rows"].append(asdict(row))
                keep()
                case = next(iter(row.cells.values()))
                print(f"{name}, {section['seconds']:.0f} s: {row.table}: {case}", file=sys.stderr)
    except Exception as error:
        traceback.print_exc()
        section["error"] = f"{type(error).__name__}: {error}"
    keep()


if __name__ == "__main__":
    main()
