"""Give each class one spelling."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.files.arrays import strings


class Spellings:
    """Maps labels as typed to the spelling of their class.

    A model's own spelling wins, then the commonest among `first_labels`, then the first met.
    """

    def __init__(
        self, classes: Sequence[object], first_labels: Iterable[str], keep_case: bool
    ) -> None:
        self.merged: dict[str, str] = {}
        self._keep_case = keep_case
        self._known = {str(label) for label in classes}
        self._winners: dict[str, str] = {}
        for label in map(str, classes):
            self._winners.setdefault(self._key(label), label)
        for label, _ in Counter(first_labels).most_common():
            self._winners.setdefault(self._key(label), label)

    def respell(self, cells: pa.Array) -> pa.DictionaryArray:
        """Turn cells into labels, with null for a blank. Python sees each distinct cell once."""
        typed = pc.dictionary_encode(cells)
        spelled = strings(map(self._spell, typed.dictionary.to_pylist()))
        return pc.dictionary_encode(spelled.cast(pa.string())).take(typed.indices)

    def unknown(self, labels: pa.DictionaryArray) -> set[str]:
        return set(labels.dictionary.to_pylist()) - self._known

    def _spell(self, cell: str) -> str | None:
        label = cell.strip()
        if not label or label in self._known:
            return label or None
        winner = self._winners.setdefault(self._key(label), label)
        if winner != label:
            self.merged[label] = winner
        return winner

    def _key(self, label: str) -> str:
        # macOS stores an accent apart from its letter, most of all in the names of folders.
        label = unicodedata.normalize("NFC", label.strip())
        # Each format spells a boolean its own way, so that is no choice of the writer's.
        boolean = label.lower() in ("true", "false")
        return label if self._keep_case and not boolean else label.lower()
