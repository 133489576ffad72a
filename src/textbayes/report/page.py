"""Choose what the report shows, and write it."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup, escape

from textbayes import __version__
from textbayes.deciding.bounds import interval
from textbayes.display import counted, percent, shortened, some
from textbayes.estimators.estimator import Estimator
from textbayes.evaluation.by_threshold import OperatingPoints
from textbayes.evaluation.comparing import Comparison
from textbayes.evaluation.result import Evaluation
from textbayes.explain.names import is_punctuation, plain_name
from textbayes.files.atomic import FilePath, atomic_write
from textbayes.files.reading.dataset import Dataset
from textbayes.inputs.labels import Label
from textbayes.report.mistakes import surest_mistakes

_CLASSES_IN_VIEW = 20  # more are folded away
_MOST_CLASSES_IN_MATRIX = 100
_MOST_CLASSES_LISTED = 500
_COMMONEST_MISTAKES = 10
_WORDS_PER_CLASS, _SPARE_WORDS = 8, 2


class _MatrixRow(NamedTuple):
    label: Label
    cells: list[int]
    total: int  # with the rows that were taken for a class which the matrix leaves out


def write_report(
    path: FilePath,
    evaluation: Evaluation,
    tables: Mapping[Label, OperatingPoints],
    dataset: Dataset,
    name: str,
    model: Estimator | None = None,
    comparison: Comparison | None = None,
) -> None:
    """Write `evaluation`, which the model of this `name` got, as one self-contained page.

    A cross-validation has no one model, so its page has no words and no mistaken texts.
    """
    content: dict[str, Any] = _figures(evaluation) | {"words": None, "mistakes": None}
    content |= {"name": name, "files": dataset.files, "tables": tables, "comparison": comparison}
    if model is not None:
        top = {
            label: [each for each in features if not is_punctuation(each[0])][:_WORDS_PER_CLASS]
            for label, features in model.top_features(_WORDS_PER_CLASS + _SPARE_WORDS).items()
        }
        listed = dict.fromkeys([*content["classes"], *top])
        words = [(label, top[label]) for label in listed if label in top]
        content |= {"words": words[:_MOST_CLASSES_LISTED], "model_classes": len(top)}
        content["mistakes"] = surest_mistakes(model, dataset)
    page = _templates().get_template("report.html").render(content)
    with atomic_write(path) as file:
        file.write(page.encode(errors="replace"))


def _figures(evaluation: Evaluation) -> dict[str, Any]:
    labels, scores = evaluation.labels, evaluation.per_class
    many = len(labels) > _CLASSES_IN_VIEW
    weakest = sorted(labels, key=lambda label: (scores[label].f_score, -scores[label].support))
    in_view = _most_confused(evaluation) if many else labels
    has_whole_matrix = many and len(labels) <= _MOST_CLASSES_IN_MATRIX and not evaluation.multilabel
    return {
        "version": __version__,
        "evaluation": evaluation,
        "many": many,
        "intervals": _intervals(evaluation),
        "classes": weakest[:_MOST_CLASSES_LISTED] if many else labels,
        "matrix": None if evaluation.multilabel else _matrix(evaluation, in_view),
        "whole_matrix": _matrix(evaluation, labels) if has_whole_matrix else None,
        "commonest": evaluation._mix_ups[:_COMMONEST_MISTAKES],
        "wrong_rows": sum(cell.rows for cell in evaluation._mix_ups),
        "largest_class": max((each.support for each in scores.values()), default=0),
    }


def _matrix(evaluation: Evaluation, labels: Sequence[Label]) -> list[_MatrixRow]:
    counts = Counter({(cell.true, cell.predicted): cell.rows for cell in evaluation.confusions})
    scores = evaluation.per_class
    return [
        _MatrixRow(true, [counts[true, given] for given in labels], scores[true].support)
        for true in labels
    ]


def _most_confused(evaluation: Evaluation) -> list[Label]:
    """The classes in the commonest mistakes, in an order that keeps each pair close."""
    pairs = [label for cell in evaluation._mix_ups for label in (cell.true, cell.predicted)]
    return list(dict.fromkeys([*pairs, *evaluation.labels]))[:_CLASSES_IN_VIEW]


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("textbayes.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "percent": percent,
        "counted": counted,
        "number": "{:,}".format,
        "breakable": _breakable,
        "plain": plain_name,
        "shortened": shortened,
        "some": some,
        "quoted": shlex.quote,
    }
    return templates


def _intervals(evaluation: Evaluation) -> dict[Label, list[tuple[float, float] | None]]:
    """By class, the 95 % intervals of its precision and its recall."""
    share = evaluation._independence
    return {
        label: [
            interval(round(scores.recall * scores.support) * share, rows * share) if rows else None
            for rows in (evaluation.rows_given[label], scores.support)
        ]
        for label, scores in evaluation.per_class.items()
    }


def _breakable(label: object) -> Markup:
    """A long name such as card_not_working breaks at its underscores, and a path at its slashes."""
    return escape(label).replace("_", Markup("_<wbr>")).replace("/", Markup("/<wbr>"))
