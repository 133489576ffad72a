"""Refuse a corpus that no model can be fitted on, and warn of one that looks like a slip."""

import warnings

from textbayes.counts.count_texts import ONE
from textbayes.counts.counting import Job, Runner, Tally
from textbayes.counts.counts import DOCUMENTS, TOTAL, WEIGHT, Counts
from textbayes.errors import DataError, TinyClassWarning
from textbayes.inputs.labels import Label

_TINY, _LARGE = 2, 200  # a class this small, beside one this large, gets a warning
_LIGHTEST = 1e-5  # a mean sample weight below this would be rounded too coarsely


def checked(run: Runner) -> Runner:
    def run_and_check(job: Job) -> Tally:
        tally = run(job)
        _check_corpus(tally.counts)
        return tally

    return run_and_check


def _check_corpus(counts: Counts) -> None:
    classes = counts.sorted_classes()
    if len(classes) == 0 and counts.texts:
        raise DataError("No text has a label: every list is empty. Give some texts a label.")
    if len(classes) == 0:
        raise DataError("There are no texts to learn from. Give labelled texts of weight above 0.")
    if len(classes) == 1 and not counts.multilabel:
        raise DataError(
            "There is only one class: every text has the label "
            f"{counts.classes.labels[classes[0]]!r}. Give texts of at least two classes."
        )
    if counts.sizes[:, WEIGHT].sum() < _LIGHTEST * ONE * counts.sizes[:, DOCUMENTS].sum():
        raise DataError(
            f"The sample weights average less than {_LIGHTEST:g}, which is too little to count. "
            "Multiply them by a common factor: a weight of 1 stands for one text."
        )
    if not counts.sizes[:, TOTAL].any():
        raise DataError(
            "Every text is empty, or has no word left once it is prepared. "
            "Check that these are the texts, and any stop words."
        )


def warn_of_tiny_classes(documents: dict[Label, int]) -> None:
    tiny = [label for label, count in documents.items() if count <= _TINY]
    if tiny and max(documents.values()) >= _LARGE:
        names = ", ".join(map(repr, tiny[:5])) + (" and others" if len(tiny) > 5 else "")
        message = f"Only one or two texts have the label {names}. Check for a slip in the labels."
        warnings.warn(message, TinyClassWarning, stacklevel=6)  # the caller of `fit`
