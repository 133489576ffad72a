"""The benchmark runs, judges and prints, on a tiny generated data folder. No time is asserted."""

import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pytest
from corpus import generate
from pyarrow.parquet import write_table


def benchmark(*arguments):
    command = [sys.executable, "-m", "benchmarks", *map(str, arguments)]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


def test_sections_are_measured_judged_and_printed_again(tmp_path):
    folder, out = tmp_path / "corpora" / "imdb", tmp_path / "results.json"
    folder.mkdir(parents=True)
    for seed, part in enumerate(["train", "test"]):
        table = pa.table(list(generate(60, seed=seed)), ["text", "label"])
        write_table(table, folder / f"{part}.parquet")

    # `single` needs a corpus that is not there, which must cost the others nothing.
    done = benchmark(tmp_path, "--rows", 50, "--only", "classic", "single", "load", "--out", out)
    assert done.returncode == 1
    sections = json.loads(out.read_text("utf-8"))["sections"]
    assert [name for name in sections if "error" in sections[name]] == ["single"], done.stderr
    assert "Failed to finish: single" in done.stdout

    races = [row for name in ("classic", "load") for row in sections[name]["rows"] if row["goal"]]
    assert [row["goal"]["must"] for row in races] == [40, 40, 40, 40, 10, 10]
    *races, learning = races
    for row in races:
        _, ours, peer, ratio = row["cells"].values()
        assert ratio == pytest.approx(peer / ours)

    assert benchmark(out).stdout == done.stdout

    # A must holds only if its weakest case does.
    for row, ratio in zip(races, [500, 100, 39.9, 40, 10], strict=True):
        row["cells"]["Times as fast"] = ratio
    learning["cells"]["Share (%)"] = 10
    out.write_text(json.dumps({"setup": {}, "sections": sections}))
    summary = benchmark(out).stdout.partition("## Summary")[2]
    assert "Musts met: 3 of 4" in summary
    assert "| imdb, 2-grams (weakest of 2) | 39.90 | ≥ 40 | ≥ 100 | missed |" in summary
