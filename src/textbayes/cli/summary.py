"""Describe a model, in words or as JSON."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from textbayes.display import counted

if TYPE_CHECKING:
    from textbayes.estimators.estimator import Estimator

_LONGEST_SETTING = 20  # entries


def facts(model: Estimator) -> dict[str, Any]:
    tuning, agreement = getattr(model, "tuning_", None), getattr(model, "agreement_", None)
    return {
        "kind": type(model).__name__,
        "documents": model._documents,
        "classes": model.class_documents_,
        "features": model.vocabulary_size_,
        "multilabel": model.multilabel_,
        "threshold": model.threshold_ if model.multilabel_ else None,
        "settings": settings(model),
        "columns": model.metadata.get("columns"),
        "tuning": tuning and vars(tuning),
        **({"agreement": agreement._asdict()} if agreement else {}),
    }


def settings(model: Estimator) -> dict[str, Any]:
    """The parameters, with long word lists and lexicons given by their size."""
    return {name: _shown(value) for name, value in model.get_params().items() if name != "n_jobs"}


def size_of(model: Estimator) -> str:
    names = ("label", "labels") if model.multilabel_ else ("class", "classes")
    return (
        f"{counted(model._documents, 'text')}, "
        f"{counted(len(model.class_documents_), *names)}, "
        f"{counted(model.vocabulary_size_, 'feature')}"
    )


def tuning_summary(model: Estimator) -> list[str]:
    """What a self-tuning model chose, and how well it expects to do."""
    tuning = getattr(model, "tuning_", None)
    if tuning is None:
        return []
    chosen = ", ".join(f"{family} {share:.0%}" for family, share in tuning.evidence.items())
    estimate = "none, as too few texts could be left out fairly"
    measure, figure = "accuracy", tuning.accuracy
    if model.multilabel_:
        measure, figure = "micro-F1", tuning.micro_f1
    if figure is not None:
        estimate = (
            f"{figure:.1%} ± {100 * tuning.margin:.1f} "
            f"(from {counted(tuning.texts, 'text')}, each left out with its copies)"
        )
    lines = [
        f"Evidence chosen: {chosen or 'the standard blend'}",
        f"Estimated {measure} on new texts: {estimate}",
    ]
    if model.multilabel_:
        lines.append(f"A label is given from a probability of {model.threshold_:.2f}")
    if tuning.accuracy_with_copies is not None:
        lines.append(f"On rows that repeat as these do: {tuning.accuracy_with_copies:.1%}")
    return lines


def agreement_summary(model: Estimator) -> list[str]:
    """How often a compressed model answers as its original does."""
    if not hasattr(model, "agreement_"):
        return []
    found = "not measured"
    if model.agreement_:
        share, texts = model.agreement_
        found = f"{round(share * texts):,} of {counted(texts, 'text')} ({share:.1%})"
    return [f"Agreement with the whole model: {found}"]


def _shown(value: Any) -> Any:
    from textbayes.vectors.table import Vectors

    if isinstance(value, list | Mapping) and len(value) > _LONGEST_SETTING:
        return f"{len(value):,} entries"
    return value.name if isinstance(value, Vectors) else value
