"""Fast, calibrated and explainable Naive Bayes text classification."""

from importlib import import_module
from typing import TYPE_CHECKING

from textbayes.errors import TextBayesError as TextBayesError

if TYPE_CHECKING:
    from textbayes.estimators.auto import AutoNaiveBayes as AutoNaiveBayes
    from textbayes.estimators.classic import NaiveBayes as NaiveBayes
    from textbayes.estimators.loading import load as load
    from textbayes.evaluation.auditing import audit as audit
    from textbayes.evaluation.comparing import compare as compare
    from textbayes.evaluation.testing import cross_validate as cross_validate
    from textbayes.evaluation.testing import evaluate as evaluate
    from textbayes.files.reading.dataset import read as read

__version__ = "0.1.0"

# Each name is imported when it is first used, since Numba and pyarrow are slow to load.
_HOMES = {
    "AutoNaiveBayes": "estimators.auto",
    "NaiveBayes": "estimators.classic",
    "audit": "evaluation.auditing",
    "compare": "evaluation.comparing",
    "cross_validate": "evaluation.testing",
    "evaluate": "evaluation.testing",
    "load": "estimators.loading",
    "read": "files.reading.dataset",
}
__all__ = ["TextBayesError", *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'textbayes' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"textbayes.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
