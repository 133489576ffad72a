"""Open a saved model as the class that saved it."""

from textbayes.errors import ModelFileError
from textbayes.estimators.auto import AutoNaiveBayes
from textbayes.estimators.classic import NaiveBayes
from textbayes.estimators.compressed import CompressedModel
from textbayes.estimators.estimator import Estimator
from textbayes.files.atomic import FilePath
from textbayes.model import file
from textbayes.text.stemming import MissingStemmerError

_KINDS: dict[str, type[Estimator]] = {
    "auto": AutoNaiveBayes,
    "classic": NaiveBayes,
    "compressed": CompressedModel,
}


def load(path: FilePath) -> Estimator:
    """Read a model file. It is checked in full, and no code in it can run."""
    description, arrays = file.read(path)
    try:
        return _KINDS[description["kind"]]._from_saved(description, arrays)
    except MissingStemmerError as error:
        raise ModelFileError(f"Cannot open the model {path}. {error}") from None
    except file.MISFITS as error:
        raise file.misfit(path, error) from None
