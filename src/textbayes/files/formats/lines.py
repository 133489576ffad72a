"""One text a line: plain, or with fastText's `__label__` marks."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from textbayes.files.arrow import is_blank, one_string, string, strings, to_json
from textbayes.files.formats.file_table import SAMPLE_ROWS, FileTable
from textbayes.files.formats.source import Source

FASTTEXT_LABEL = r"(?:^|\s)__label__(?P<label>\S+)"


def open_lines(source: Source) -> FileTable:
    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for block in source.blocks():
            yield pa.RecordBatch.from_arrays([_split(block.data)], ["text"])

    # Sampling a pipe would use it up, so the first line stands in.
    sample = pa.RecordBatch.from_arrays([strings([source.head.partition("\n")[0]])], ["text"])
    return FileTable(f"{source.encoding} text, one text a line", ["text"], sample, batches)


def open_fasttext(source: Source) -> FileTable:
    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for block in source.blocks():
            lines = _split(block.data)
            lines = lines.filter(pc.invert(is_blank(lines)))
            texts = pc.utf8_trim_whitespace(pc.replace_substring_regex(lines, FASTTEXT_LABEL, ""))
            yield pa.RecordBatch.from_arrays([texts, _labels(lines)], header).select(names)

    header = ["text", "label"]
    sample = next(batches(header)).slice(0, SAMPLE_ROWS)
    return FileTable(f"{source.encoding} fastText lines", header, sample, batches)


def _split(data: bytes) -> pa.Array:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    lines = pc.split_pattern(one_string(data), "\n").flatten()
    return lines[:-1] if lines[-1].equals(string("")) else lines


def _labels(lines: pa.Array) -> pa.Array:
    """Each line's label, or a list in JSON where it has several."""
    labels = pc.struct_field(pc.extract_regex(lines, FASTTEXT_LABEL), "label")
    several = pc.match_substring_regex(lines, FASTTEXT_LABEL + r".*\s__label__\S")
    if not several.true_count:
        return labels
    find = re.compile(FASTTEXT_LABEL, re.ASCII).findall
    listed = strings(to_json(find(line)) for line in lines.filter(several).to_pylist())
    return pc.replace_with_mask(labels, several, listed)
