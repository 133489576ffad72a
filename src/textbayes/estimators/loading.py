"""Open a saved model as the class that saved it."""

from textbayes.estimators.auto import AutoNaiveBayes
from textbayes.estimators.classic import NaiveBayes
from textbayes.estimators.estimator import Estimator
from textbayes.model import file

_KINDS: dict[str, type[Estimator]] = {"auto": AutoNaiveBayes, "classic": NaiveBayes}


def load(path: file.FilePath) -> Estimator:
    """Read a model file. It is checked in full, and no code in it can run."""
    description, arrays = file.read(path)
    try:
        return _KINDS[description["kind"]].from_saved(description, arrays)
    except file.MISFITS as error:
        raise file.damaged(path, f"its contents do not fit together ({error})") from None
