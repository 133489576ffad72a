"""Cases: left-out scores of learnt texts. They hold no words, so a model saves and merges them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textbayes.arrays import Array, Floats, Ids, Ints
from textbayes.tuning.families import PARAMETERS
from textbayes.tuning.rivals import DRAWN, MOST_LABELS, STRONGEST

NO_CLASS = -1

# The columns of `Cases.facts`, all as they were when the case was scored:
TOKENS = 0
GROUP_SIZE = 1  # how many distinct texts were left out together
MODEL_SIZE = 2  # how many distinct texts the model had
CLASSES = 3
LATER = 4  # if it was one of a few texts added to a larger model: RIGHT or WRONG by that model
OUTDATED = 5  # 1 if much of that model has been forgotten since
AMONG_COPIES = 6  # if it was scored with its near-copies in as well: RIGHT or WRONG then
COVERAGE = 7  # how well the other texts attest its words and pairs
DOUBTED = 8  # if the model was unusually unsure of the texts that it came with: MODEL_SIZE then
FACTS = 9
RIGHT, WRONG = 1, 2

_ARRAYS = {"fingerprints": "int64", "candidates": "int32", "leads": "float16", "facts": "int32"}


class Cases(NamedTuple):
    """A case is a text with one of its labels; or with EVERY_TEXT, where it can have several."""

    fingerprints: Ints
    candidates: Ids  # its own class and the rivals, or NO_CLASS. Without a rival it is unscored
    leads: NDArray[np.float16]  # by rival and parameter: the rival's score less the own class's
    facts: Ids

    @property
    def labels(self) -> Ids:
        return self.candidates[:, 0]

    def take(self, rows: Array) -> Cases:
        return Cases._make(each[rows] for each in self)

    def renumbered(self, numbers: Ids) -> Cases:
        """With other numbers for the classes, in order of fingerprint and class."""
        candidates = np.append(numbers, np.int32(NO_CLASS))[self.candidates]
        order = np.lexsort((candidates[:, 0], self.fingerprints))
        return self._replace(candidates=candidates).take(order)

    def offsets(self) -> Floats:
        """By rival, the log of how many classes it stands for. NO_CLASS stands for none."""
        offsets = np.zeros(self.leads.shape[:2])
        strongest = max(self.leads.shape[1] - DRAWN, STRONGEST)
        others = (self.facts[:, CLASSES] - 1 - strongest) / DRAWN
        offsets[:, strongest:] = np.log(others.clip(1))[:, None]
        return np.where(self.candidates[:, 1:] == NO_CLASS, -1e6, offsets)

    def scores(self, mix: Floats) -> Floats:
        """By rival, its lead by the evidence alone."""
        used = mix.ravel()[: self.leads.shape[2]].astype(np.float32)
        return np.asarray(self.leads.astype(np.float32) @ used, np.float64)

    def verdicts(self, evidence: Floats, biases: Floats) -> Ids:
        """RIGHT or WRONG, by these leads and biases."""
        leads = evidence + rival_leads(biases, self.candidates)
        beaten = ((leads >= 0) & (self.candidates[:, 1:] != NO_CLASS)).any(axis=1)
        return np.where(beaten, WRONG, RIGHT).astype(np.int32)

    def arrays(self) -> dict[str, Array]:
        return {f"case_{name}": array for name, array in self._asdict().items()}


NO_CASES = Cases(
    np.zeros(0, np.int64),
    np.zeros((0, 2), np.int32),
    np.zeros((0, 1, PARAMETERS), np.float16),
    np.zeros((0, FACTS), np.int32),
)


def rival_leads(by_class: Floats, candidates: Ids) -> Floats:
    """By case and rival, the rival's number less the own class's."""
    return by_class[candidates[:, 1:]] - by_class[candidates[:, :1]]


def joined(parts: Sequence[Cases]) -> Cases:
    """Cases with fewer rivals are padded."""
    parts = [part for part in parts if len(part.fingerprints)] or [NO_CASES]
    width = max(part.candidates.shape[1] for part in parts)

    def padded(part: Cases) -> Cases:
        if not (more := width - part.candidates.shape[1]):
            return part
        return part._replace(
            candidates=np.pad(part.candidates, [(0, 0), (0, more)], constant_values=NO_CLASS),
            leads=np.pad(part.leads, [(0, 0), (0, more), (0, 0)]),
        )

    return (
        parts[0]
        if len(parts) == 1
        else Cases._make(map(np.concatenate, zip(*map(padded, parts), strict=True)))
    )


def restored(arrays: dict[str, Array], classes: int, parameters: int) -> Cases:
    """Check saved cases fully, since kernels check no bounds."""
    cases = Cases._make(arrays[f"case_{name}"].copy() for name in _ARRAYS)
    rows, rivals, width = cases.leads.shape
    shapes = [
        (rows,),
        (rows, 1 + rivals),
        (rows, rivals, parameters if rows else width),
        (rows, FACTS),
    ]
    if not (
        [each.dtype.name for each in cases] == list(_ARRAYS.values())
        and [each.shape for each in cases] == shapes
        and width in (PARAMETERS, parameters)
        and 1 <= rivals <= MOST_LABELS
        and ((cases.candidates >= NO_CLASS) & (cases.candidates < classes)).all()
        and (cases.labels >= 0).all()
        and (cases.facts[:, GROUP_SIZE:LATER] > 0).all()
        and (cases.facts >= 0).all()
        and (cases.leads.view(np.uint16) & 0x7C00 != 0x7C00).all()  # finite
    ):
        raise ValueError("cases")
    return cases
