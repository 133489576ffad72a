"""Errors that a user can fix. Each message names the cause and the remedy."""


class TextBayesError(ValueError):
    """The base of every error that this package raises on purpose."""


class DataError(TextBayesError):
    """Texts, labels, weights or a data file cannot be used as given."""


class LateListsError(DataError):
    """A row far down a file has several labels. From its next pass, `dataset` gives lists."""

    def __init__(self, message: str, dataset: object = None) -> None:
        super().__init__(message)
        self.dataset = dataset


class SettingsError(TextBayesError):
    """An option has a wrong value, or does not go with another."""


class ModelFileError(TextBayesError):
    """A file is not a whole model that this release can open."""


class ChangeError(TextBayesError):
    """A model cannot learn, forget or merge exactly as asked, and was left unchanged."""


class NotFittedError(TextBayesError, AttributeError):
    """A model has not learnt enough to answer. `hasattr` sees this as a missing attribute."""


class TinyClassWarning(UserWarning):
    """A class has so few texts that its label may be a slip."""


class PrecisionWarning(UserWarning):
    """A precision cannot be promised, so texts were left with no label."""


class DriftWarning(UserWarning):
    """Far more of a batch's texts are unlike the training texts than is usual."""


class StemmerWarning(UserWarning):
    """The installed PyStemmer may stem words otherwise than the one that a model learnt with."""
