"""A method turns counts into weights, and owns whatever else it needs for that."""

import copy
from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

from textbayes.arrays import Array, Floats, Ids
from textbayes.counts import snapshot
from textbayes.counts.counting import Job, Tally
from textbayes.counts.counts import Counts
from textbayes.counts.sample import Sample
from textbayes.counts.subtract import subtract
from textbayes.deciding.track_record import TrackRecord
from textbayes.errors import ChangeError
from textbayes.scoring.weights import Weights
from textbayes.text.analyzer import Analyzer


class Method(ABC):
    """Not thread-safe: `Model` guards it. Any refusal comes before any change."""

    kind: ClassVar[str]  # as the model file names it
    has_counts: ClassVar[bool] = True
    remembering = False  # whether it takes the fingerprints of the texts that it counts

    def __init__(self, analyzer: Analyzer, counts: Counts) -> None:
        self.analyzer = analyzer
        self.counts = counts

    def job(self) -> Job:
        """How to count texts for this method."""
        return Job(self.analyzer, self.remembering, multilabel=self.counts.multilabel)

    def check_addable(self, counts: Counts) -> None:
        self.counts.check_addable(counts)

    def add(self, tally: Tally) -> None:
        self.check_addable(tally.counts)
        self._touch(self.counts.add(tally.counts))

    def subtract(self, counts: Counts) -> None:
        self._touch(subtract(self.counts, counts, self.analyzer.settings.weighting == "binary"))

    def merge(self, other: Self) -> None:
        """Add another that `check_mergeable` has passed."""
        self.add(Tally(other.counts, Sample()))

    def copy(self) -> Self:
        """One that later changes to this one leave alone, to be merged into another."""
        twin = copy.copy(self)
        twin.counts = Counts()
        twin.counts.add(self.counts)
        return twin

    def _touch(self, features: Ids) -> None:  # noqa: B027 (optional)
        """Hear which features' counts have changed."""

    def settle(self, threads: int) -> None:  # noqa: B027 (optional)
        """Catch up with the changes so far. This comes before `weights` and `saved`."""

    def track_record(self) -> TrackRecord | None:
        """How left-out texts were answered, if the method knows. This comes after `settle`."""
        return None

    def likelihoods(self, weights: Floats) -> Floats | None:
        """P(feature | class) from its weight, where weights are logarithms of such."""
        return None

    def table(self) -> dict[str, Array]:
        """The counts' part of the model file."""
        return snapshot.take(self.counts).arrays

    @abstractmethod
    def check_mergeable(self, other: Self) -> None: ...

    @abstractmethod
    def weights(self, threads: int) -> Weights: ...

    @abstractmethod
    def saved(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Its part of the model file: JSON, and arrays."""


def check_mergeable(name: str, ours: object, theirs: object) -> None:
    if ours != theirs:
        raise ChangeError(
            f"Cannot merge models that differ in {name}: {ours!r:.50} and {theirs!r:.50}. "
            "Train both with the same settings."
        )
