"""Read texts and labels from files as people have them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from textbayes.arrays import Floats
from textbayes.display import counted, some
from textbayes.errors import DataError, LateListsError, SettingsError
from textbayes.files.arrow import is_blank, lengths, strings, to_json
from textbayes.files.atomic import FilePath
from textbayes.files.formats.detection import INPUT_FORMATS
from textbayes.files.formats.dialect import checked_separator
from textbayes.files.formats.file_table import Request
from textbayes.files.formats.source import Source
from textbayes.files.reading.input_file import FileBatch, InputFile, shared_schema
from textbayes.files.reading.label_cells import CellSplitter
from textbayes.files.reading.spellings import Spellings
from textbayes.inputs.examples import again_for_lists
from textbayes.inputs.labels import MOST_CLASSES
from textbayes.inputs.mail_cells import mail_texts

_FEWEST_ROWS_OF_IDS = 1000

Key = str | int  # of a column: its name, its position or its path


def read(
    paths: FilePath | Iterable[FilePath],
    *,
    text: Key | Sequence[Key] | None = None,
    label: Key | Sequence[Key] | None = None,
    was: Key | None = None,
    weight: Key | None = None,
    as_label: object = None,
    labelled: bool = True,
    multilabel: bool | None = None,
    label_separator: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    remembered: Mapping[str, Any] | None = None,
    classes: Iterable[object] = (),
    keep_label_case: bool = False,
    keep_columns: bool = False,
    live: bool = False,
) -> Dataset:
    """Open files, folders or `-` (standard input). Whatever is left as None is detected.

    Args:
        text, label: A column's name, its position from 1, or a dotted path into nested JSON.
            Several text columns are joined. Several label columns give a label each.
        was: A column of the labels that the rows had before.
        weight: A column of sample weights.
        as_label: The label of every row, or a list of them, whatever the files say.
        labelled: False reads texts alone, keeps rows with no label and allows plain lines.
        multilabel: Whether each row gives a list of labels. By default, if any row has several.
        label_separator: What stands between the labels in one cell.
        encoding, separator, header, sheet: Override what is detected.
        format: One of `INPUT_FORMATS`.
        remembered: An earlier dataset's `remembered`. Its columns are used where a file has them.
        classes: A model's labels. Labels take their spelling and their type.
        keep_label_case: Keep labels apart that differ only in letter case.
        keep_columns: Give each batch all of the input's columns.
        live: Give JSON Lines from a pipe as they arrive, in one pass. A batch's columns are then
            the keys met so far.
    """
    files = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    names = [os.fspath(file) for file in files]
    if not names or names.count("-") > 1:
        raise SettingsError("Name at least one file to read, and - (standard input) at most once.")
    if format not in (None, *INPUT_FORMATS):
        raise SettingsError(f"--input-format must be one of: {', '.join(INPUT_FORMATS)}.")
    if isinstance(as_label, list | tuple):
        as_label = as_label[0] if len(as_label) == 1 else to_json(as_label)
    if as_label is not None and (label is not None or not str(as_label).strip()):
        raise SettingsError("Give --as a label that is not blank, and no --label beside it.")
    if label_separator == "" or (label_separator and multilabel is False):
        raise SettingsError("Give --label-separator a character, and no --no-multilabel beside it.")
    request = Request(
        text=_columns(text),
        label=_columns(label),
        was=_optional(was),
        weight=_optional(weight),
        as_label=_optional(as_label),
        labelled=labelled and as_label is None,
        multilabel=multilabel,
        label_separator="\t" if label_separator == "tab" else label_separator,
        separator=checked_separator(separator or ("\t" if format == "tsv" else None)),
        header=header,
        format=format,
        sheet=_optional(sheet),
        remembered=remembered or {},
        classes=list(classes),
        keep_columns=keep_columns,
        live=live,
    )
    return Dataset([Source(name, encoding) for name in names], request, keep_label_case)


@dataclass
class _Census:
    """What one pass has met."""

    rows: int = 0
    unlabelled: int = 0
    blank: int = 0
    labels: int = 0
    empty_lists: int = 0
    new_labels: set[object] = field(default_factory=set)


class Dataset:
    """Texts and labels in batches. Each `for` loop over it reads the files afresh."""

    def __init__(self, sources: list[Source], request: Request, keep_label_case: bool) -> None:
        self._request, self._keep_label_case = request, keep_label_case
        self._splitter = CellSplitter(request)
        alone = len(sources) == 1
        self._inputs = inputs = [
            InputFile(each, request, self._splitter, alone) for each in sources
        ]
        self._labelled = request.labelled or request.as_label is not None
        self._schema = shared_schema(inputs) if request.keep_columns else None
        self._sizes = [each.source.size for each in inputs]
        self._census = _Census()
        first_labels = self._start()
        if self._splitter.find_separator():
            first_labels = self._start()
        if len(first_labels) > 20 and _nearly_all(len(set(first_labels)), len(first_labels)):
            self._read_through()  # These may be ids. Find out before anyone works on them.

    def _start(self) -> list[str]:
        """Judge the first rows, and give their labels."""
        found = [each.first_labels() for each in self._inputs]
        if self._request.multilabel is None and any(several for _, several in found):
            self._splitter.several = True
        first_labels = [label for labels, _ in found for label in labels]
        self._spellings = Spellings(self._request.classes, first_labels, self._keep_label_case)
        return first_labels

    @again_for_lists
    def _read_through(self) -> None:
        for _ in self:
            pass

    @property
    def multilabel(self) -> bool:
        """Whether each row gives a list of labels. A late row with several can make it so."""
        return self._splitter.several

    @property
    def description(self) -> str:
        """One line on what is read and how."""
        files: dict[str, list[str]] = {}
        for each in self._inputs:
            files.setdefault(each.how, []).append(each.source.name)
        read = "; ".join(f"{some(names)} ({how})" for how, names in files.items())
        cut = f", cut at {self._splitter.separator!r}" if self._splitter.separator else ""
        return f"{read}, with several labels a text{cut}" if self.multilabel else read

    @property
    def files(self) -> list[str]:
        return [each.source.name for each in self._inputs]

    @property
    def remembered(self) -> dict[str, Any]:
        """The columns in use, as JSON for a model to keep and hand back to `read`."""
        first = self._inputs[0]
        cut = {"label_separator": self._splitter.separator} if self._splitter.separator else {}
        return first.columns.to_remember(first.table) | cut

    @property
    def is_mail(self) -> bool:
        """Whether any of the texts are made from mail messages."""
        return any(each.is_mail for each in self._inputs)

    @property
    def row_count(self) -> int:
        """The rows that the latest pass has given so far."""
        return self._census.rows

    @property
    def progress(self) -> float | None:
        """How far the latest pass has come, from 0 to 1, or None for lines from a pipe."""
        if not all(self._sizes):
            return None
        shares = [each.source.progress for each in self._inputs]
        return float(np.average(shares, weights=self._sizes))

    @property
    def notes(self) -> list[str]:
        """What the user should know. Complete once a pass has ended."""
        notes = [note for each in self._inputs for note in each.notes]
        if rejected := sum(each.rejected for each in self._inputs):
            notes.append(f"Passed over {counted(rejected, 'row')} answered 'reject' or 'ignore'.")
        if self._census.unlabelled:
            notes.append(f"Passed over {counted(self._census.unlabelled, 'row')} with no label.")
        if self._census.empty_lists:
            rows = counted(self._census.empty_lists, "row")
            notes.append(f"Took {rows} with no label to have none of the labels.")
        if self._census.blank:
            notes.append(f"Found {counted(self._census.blank, 'row')} with no text.")
        merged = self._spellings.merged.items()
        if pairs := some([f"{a!r} as {b!r}" for a, b in merged if a + ".0" == b or a == b + ".0"]):
            notes.append(f"Labels that are the same whole number are one class: read {pairs}.")
        if pairs := some([f"{a!r} as {b!r}" for a, b in merged if a + ".0" != b and a != b + ".0"]):
            notes.append(
                f"Labels that differ only in letter case are one class: read {pairs}. "
                "--keep-label-case keeps them apart."
            )
        if alike := self._spellings.alike:
            pairs = some([f"{one!r} and {other!r}" for one, other in alike])
            notes.append(f"Some labels look alike, but are different classes: {pairs}.")
        return notes + self._splitter.notes

    @property
    def texts(self) -> list[str]:
        """Every text, in memory."""
        return self._whole[0]

    @property
    def labels(self) -> list[Any] | None:
        """Every row's label, or list of labels, in memory."""
        return self._whole[1] if self._labelled else None

    @property
    def weights(self) -> Floats | None:
        """Every weight, in memory."""
        return np.concatenate(self._whole[2]) if self._whole[2] else None

    def spool(self) -> None:
        """Before the first pass: let plain lines from a pipe be read more than once too."""
        for each in self._inputs:
            each.source.spool()

    def spelling(self, label: str) -> str:
        """The class that this label would belong to, if it stood in the files."""
        return self._spellings.spell(label) or label

    def __iter__(self) -> Iterator[FileBatch]:
        try:
            yield from self._batches()
        except LateListsError as late:
            if self._request.multilabel is False:
                raise DataError(f"{late}. Keep one a row, or leave out --no-multilabel.") from None
            self._splitter.several = True
            self._start()
            advice = "though the first rows have one each. Read again, or give multilabel=True"
            raise LateListsError(f"{late}, {advice}.", self) from None

    def _batches(self) -> Iterator[FileBatch]:
        census = self._census = _Census()
        has_mail = self.is_mail
        for each in self._inputs:
            each.source.progress = 0.0
        for each in self._inputs:
            for batch, unlabelled in each.batches(self._spellings, self._schema):
                if has_mail and not each.is_mail:  # Its cells may hold raw messages too.
                    batch = replace(batch, texts=strings(mail_texts(batch.texts)))
                census.unlabelled += unlabelled
                census.rows += len(batch)
                census.blank += is_blank(batch.texts).true_count
                if batch.labels is not None:
                    batch = self._counted(batch)
                if len(census.new_labels) > MOST_CLASSES:
                    raise self._too_many_labels(f"more than the limit of {MOST_CLASSES:,} classes")
                if len(batch):
                    yield batch
            each.source.progress = 1.0
        if cell := self._splitter.find_separator():
            raise LateListsError(f"The cell {cell[:60]!r} holds several labels")
        if census.rows > _FEWEST_ROWS_OF_IDS and _nearly_all(len(census.new_labels), census.labels):
            raise self._too_many_labels(
                f"{len(census.new_labels):,} labels in {counted(census.rows, 'row')}"
            )
        needs_labels = not self._request.classes or all(each.is_unfilled for each in self._inputs)
        if not census.rows or (self._labelled and not census.labels and needs_labels):
            none = ", with [] for none of the labels" * self.multilabel
            raise DataError(
                f"No row has a label in {self.description}. Fill in the label column{none}, or "
                "choose another with --label."
            )
        if self._labelled and census.blank == census.rows:
            raise DataError(f"No row has a text in {self.description}. Check --text.")

    def _counted(self, batch: FileBatch) -> FileBatch:
        labels: Any = batch.labels
        flat = labels.flatten() if self.multilabel else labels
        self._census.labels += len(flat)
        self._census.new_labels |= self._spellings.unknown(flat)
        if not self.multilabel:
            return batch
        self._census.empty_lists += int(np.count_nonzero(lengths(labels) == 0))
        plain = pa.large_list(flat.type.value_type)
        was = None if batch.was is None else batch.was.cast(plain)
        return replace(batch, labels=labels.cast(plain), was=was)

    def __repr__(self) -> str:
        return f"<Dataset {self.description}>"

    @cached_property
    @again_for_lists
    def _whole(self) -> tuple[list[str], list[Any], list[Floats]]:
        texts, labels, weights = [], [], []
        for batch in self:
            texts += batch.texts.to_pylist()
            if batch.labels is not None:
                plain = batch.labels if self.multilabel else batch.labels.dictionary_decode()
                labels += plain.to_pylist()
            if batch.weights is not None:
                weights.append(batch.weights)
        return texts, labels, weights

    def _too_many_labels(self, found: str) -> DataError:
        return DataError(
            f"Found {found}, so the label column seems to hold ids: {self.description}. "
            "Choose the column of classes with --label, or cut its cells with --label-separator."
        )


def _nearly_all(part: int, whole: int) -> bool:
    return part > 0.95 * whole


def _columns(given: Key | Sequence[Key] | None) -> list[str]:
    return [str(given)] if isinstance(given, str | int) else list(map(str, given or ()))


def _optional(column: object) -> str | None:
    return None if column is None else str(column)
