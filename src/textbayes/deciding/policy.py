"""Which label each text gets, if any: for the library, the command, the server and Spark."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from textbayes.arrays import Array, Bools, Floats, Ids
from textbayes.deciding.bounds import lower_bound, precision_curve
from textbayes.deciding.track_record import TrackRecord
from textbayes.errors import SettingsError
from textbayes.inputs.labels import Classes, Label, plain_label, unknown_class
from textbayes.scoring.answers import Answers, check_confidence
from textbayes.scoring.familiarity import USUAL_UNFAMILIAR, no_left_out_scores
from textbayes.scoring.given import Floors, Given

Precision = float | Mapping[Any, float] | None  # in a mapping, None stands for all the answers
Thresholds = Mapping[Any, float] | None

_DRIFT = 4 * USUAL_UNFAMILIAR  # a norm from few texts may be off, but hardly by so much
_FEWEST_IN_DRIFT = 5


class Policy(NamedTuple):
    """What a caller asks for. Each class comes with its type, as Python takes 1 for True."""

    min_confidence: float | None = None
    precision: tuple[tuple[Label | None, type, float], ...] = ()
    thresholds: tuple[tuple[Label | None, type, float], ...] = ()


def policy_of(
    min_confidence: float | None = None, precision: Precision = None, thresholds: Thresholds = None
) -> Policy:
    if min_confidence is not None:
        check_confidence(min_confidence)
    if precision is None and thresholds is None:
        return Policy(min_confidence)
    if precision is not None and not isinstance(precision, Mapping):
        precision = {None: precision}
    if thresholds is not None and (not isinstance(thresholds, Mapping) or None in thresholds):
        raise SettingsError('thresholds must map labels to numbers, such as {"spam": 0.2}.')
    if precision and thresholds:
        raise SettingsError(
            "A precision chooses thresholds of its own, so it cannot go with others. "
            "Leave out one of the two."
        )
    for target in (precision or {}).values():
        if not (isinstance(target, Real) and 0 < float(target) < 1):
            raise SettingsError(
                f"The precision is {target!r:.60}. Give a number above 0 and below 1, such as 0.95."
            )
    for threshold in (thresholds or {}).values():
        check_confidence(threshold, "A threshold")
    return Policy(min_confidence, _entries(precision), _entries(thresholds))


def _entries(numbers: Thresholds) -> tuple[tuple[Label | None, type, float], ...]:
    plain = ((plain_label(label), float(number)) for label, number in (numbers or {}).items())
    return tuple((label, type(label), number) for label, number in plain)


class Decisions(NamedTuple):
    """One row for each text. With several labels, `answers.given` has those that it gets."""

    answers: Answers
    chosen: Ids  # a position in the classes
    confidence: Floats  # the probability of that class
    labelled: Bools  # whether the text gets it
    notes: tuple[str, ...]  # on what could not be promised
    abstaining: bool  # whether the policy may leave any text with no label

    def labels(self) -> Any:
        if self.answers.given is not None:
            return self.answers.labels()
        labels: Array = self.answers.classes.take(self.chosen)
        if self.abstaining:
            labels = labels.astype(object, copy=False)
            labels[~self.labelled] = None
        return labels


class Decider:
    """A policy, worked out for one state of a model."""

    def __init__(
        self, policy: Policy, classes: Array, record: TrackRecord | None, threshold: float
    ) -> None:
        """`threshold` is the model's own, if a text can have several labels, and otherwise 0."""
        self._policy, self._classes = policy, Classes(classes.tolist())
        self._notes: list[str] = []
        self._floors = np.zeros(len(classes))  # of the confidence, by the class that is chosen
        self._named = np.array([self._position(each[0]) for each in policy.thresholds], np.intp)
        self._thresholds = np.array([each[2] for each in policy.thresholds])
        self.needs_proba = bool(policy.thresholds) and not threshold
        if None not in [label for label, _, _ in policy.precision]:
            self._floors[:] = threshold
            self._floors[[self._position(each[0]) for each in policy.precision]] = 0
        # The whole comes last, since it is a promise on what the classes' thresholds let through.
        for label, _, target in sorted(policy.precision, key=lambda each: each[0] is None):
            if record is None:
                raise no_left_out_scores("A precision")
            self._promise(record, label, target)
        self.floors = None
        if threshold:
            self._floors = self._floors.clip(policy.min_confidence or 0)
            self._floors[self._named] = self._thresholds
            self.floors = Floors(self._floors)

    def _position(self, label: object) -> int:
        if (position := self._classes.find(label)) is None:
            raise unknown_class(label, self._classes.labels)
        return position

    def _promise(self, record: TrackRecord, label: Label | None, target: float) -> None:
        rows = record.familiar & (record.confidence >= self._floors[record.chosen])
        classes = slice(None) if label is None else self._position(label)
        if label is not None:
            rows &= record.chosen == classes
        columns: tuple[Array, ...] = record.confidence, record.right, record.weights, record.groups
        curve = precision_curve(*(column[rows] for column in columns))
        if (place := curve.laxest(target)) is not None:
            self._floors[classes] = np.maximum(self._floors[classes], curve.levels[place])
            return
        self._floors[classes] = np.inf
        needed = curve.rows_needed(target, record.texts)
        self._notes.append(_shortfall(record, label, target, needed))

    def decide(self, answers: Answers, proba: Floats | None = None) -> Decisions:
        """`proba`, the probability of every class, is for when it `needs_proba`."""
        if answers.given is not None:
            return self._decide_several(answers, answers.given)
        policy, chosen, confidence = self._policy, answers.best, answers.confidence
        if policy.thresholds:
            assert proba is not None
            chosen, confidence, reached = self._by_thresholds(proba)
        if floored := policy.min_confidence is not None or bool(policy.precision):
            labelled = answers._replace(confidence=confidence).sure(policy.min_confidence or 0)
        else:
            labelled = np.ones(len(chosen), np.bool_)
        all_named = len(self._named) == len(self._floors)
        if policy.precision:
            labelled &= (confidence >= self._floors[chosen]) & ~(answers.familiarity < 0)
        if policy.thresholds:
            labelled = reached if all_named else reached | labelled
        return Decisions(
            answers, chosen, confidence, labelled, tuple(self._notes), floored or all_named
        )

    def _decide_several(self, answers: Answers, given: Given) -> Decisions:
        """The labels have reached their floors already."""
        policy = self._policy
        if floored := policy.min_confidence is not None or bool(policy.precision):
            trusted = answers.known & ~((answers.familiarity < 0) & bool(policy.precision))
            named = np.isin(given.lists.numbers, self._named)
            given = given.where(trusted[given.lists.rows()] | named)
        labelled, notes = np.diff(given.lists.offsets) > 0, tuple(self._notes)
        answers = answers._replace(given=given)
        return Decisions(answers, answers.best, answers.confidence, labelled, notes, floored)

    def _by_thresholds(self, proba: Floats) -> tuple[Ids, Floats, Bools]:
        """The likeliest class that reaches its threshold, or else the likeliest that has none."""
        named = proba[:, self._named]
        reached = named >= self._thresholds
        merits = proba.copy()
        merits[:, self._named] = np.where(reached, 2 + named, named - 2)
        chosen = merits.argmax(axis=1).astype(np.int32)
        confidence = proba[np.arange(len(proba)), chosen]
        return chosen, confidence, np.asarray(reached.any(axis=1))


def _shortfall(record: TrackRecord, label: Label | None, target: float, needed: int | None) -> str:
    subject, outcome = ("", "a label") if label is None else (f" for {label!r}", "that label")
    start = (
        f"A precision of {100 * target:g}%{subject} cannot be promised, so no text gets {outcome}."
    )
    if needed is None:
        return (
            f"{start} Even the model's surest answers are not right so often. Ask for less, or "
            "train on more or better labelled texts."
        )
    if needed > record.most_texts:
        return (
            f"{start} It would take about {needed:,} left-out texts, and a model keeps fewer. "
            "Ask for less, or choose a threshold by evaluating on so many labelled rows."
        )
    return (
        f"{start} It would take about {needed:,} training texts, where the model has "
        f"{record.texts:,} to go by. Ask for less, or train on more."
    )


def drift_note(unfamiliar: int, rows: int) -> str | None:
    """What to tell the user, if far more rows are unfamiliar than is usual."""
    if not rows or lower_bound(unfamiliar / rows, rows) <= _DRIFT or unfamiliar < _FEWEST_IN_DRIFT:
        return None
    return (
        f"{unfamiliar:,} of {rows:,} texts ({unfamiliar / rows:.0%}) are unlike the training "
        f"texts, where about {USUAL_UNFAMILIAR:.0%} is usual. The data may have drifted: label "
        "some of them, and have the model learn those."
    )
