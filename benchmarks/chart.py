"""Mean accuracy against training time or labels, as SVG for light and dark pages."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from benchmarks.sections import vectors
from benchmarks.sections.accuracy import ACCURACY, FIT, GEOMETRIC_MEAN, MEAN
from benchmarks.trials import OURS, PEERS

# Middle tones, each with a contrast of about 4 to 1 against both white and near-black.
_GREY, _BLUE = "#737b86", "#2b7de9"
_NAMES = {"scikit-learn": "scikit-learn NB", "SVM": "Linear SVM"}
_LINES = {vectors.WITH: "o-", OURS: "o:", vectors.MINILM: "^-", vectors.STATIC: "s--", "SVM": "x:"}
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(["axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"], _GREY),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "font.size": 11,
    "svg.hashsalt": "textbayes",  # the same results give the same file
}


def draw(results: dict[str, Any], path: Path) -> None:
    rows = results["sections"].get("accuracy", {}).get("rows", [])
    cells = {(row["table"], row["cells"].get("Corpus")): row["cells"] for row in rows}
    if (FIT, GEOMETRIC_MEAN) not in cells:
        raise SystemExit("The chart needs a finished run of the accuracy section.")
    accuracy, seconds = cells[ACCURACY, MEAN], cells[FIT, GEOMETRIC_MEAN]
    corpora = sum(table == ACCURACY for table, _ in cells) - 1

    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(7, 3.8), layout="constrained")
        axes = figure.add_subplot(xscale="log")
        for side in (OURS, *PEERS):
            point = seconds[side], accuracy[side]
            colour, weight, size = (_BLUE, "bold", 130) if side == OURS else (_GREY, "normal", 60)
            axes.scatter(*point, size, colour, zorder=3)
            placed: dict[str, Any] = {
                "textcoords": "offset points",
                "ha": "center",
                "color": colour,
            }
            axes.annotate(_NAMES.get(side, side), point, (0, 10), weight=weight, **placed)
            figures = f"{accuracy[side]:.1f} % in {seconds[side]:.2g} s"
            axes.annotate(figures, point, (0, -19), size=9.5, **placed)
        axes.margins(0.2)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g} s")
        axes.xaxis.set_minor_formatter("")
        axes.set_xlabel(f"Training time, geometric mean of {corpora} corpora (log scale)")
        axes.set_ylabel("Mean test accuracy (%)")
        _save(figure, path)


def draw_by_labels(results: dict[str, Any], path: Path) -> None:
    rows = results["sections"].get("vectors", {}).get("rows", [])
    curve = [row["cells"] for row in rows if row["table"] == vectors.CURVE]
    if not curve:
        raise SystemExit("This chart needs a finished run of the vectors section.")
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(7, 3.8), layout="constrained")
        axes = figure.add_subplot()
        sizes = [cells[vectors.SIZE] for cells in curve]
        for side, style in _LINES.items():
            colour, width = (_BLUE, 2.4) if side.startswith(OURS) else (_GREY, 1.4)
            accuracy = [cells[side] for cells in curve]
            axes.plot(sizes, accuracy, style, color=colour, linewidth=width, label=side)
        axes.legend(frameon=False, labelcolor=_GREY, loc="lower right", handlelength=3)
        axes.set_xlabel("Labelled texts a class")
        axes.set_ylabel(f"Mean test accuracy, {len(vectors.CORPORA)} corpora (%)")
        _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(path, transparent=True, metadata={"Date": None, "Creator": None})
