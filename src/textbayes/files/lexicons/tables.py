"""Lists of words, and tables of words with a category or a score."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

from textbayes.errors import SettingsError
from textbayes.files.lexicons.entries import POLARITIES, Entries, Lines, by_sign, fault

SplitLines = list[tuple[int, list[str]]]

WORD_HEADINGS = {"word", "words", "term", "token", "entry", "phrase", "lemma", "text"}
VALUE_HEADINGS = (
    *("category", "label", "class", "sentiment", "polarity", "emotion"),
    *("score", "valence", "value", "weight", "rating"),
)
MOST_WORDS_IN_ENTRY = 10


def read_table_or_list(path: Path, lines: Lines) -> Entries:
    text = "\n".join(line for _, line in lines)
    if re.search(r"[\t,;]", text):
        return _table(path, _split(path, lines))
    scored = [re.fullmatch(r"(.*\S) +([-+]?[\d.]+)", line) for _, line in lines[:20]]
    if 2 * sum(map(bool, scored)) > len(scored):
        return _table(path, [(n, line.rsplit(maxsplit=1)) for n, line in lines])
    return _list(path, lines)


def _list(path: Path, lines: Lines) -> Entries:
    parts = re.split(r"[\W_]+", path.stem.lower())
    polarities = {POLARITIES[part] for part in parts if part in POLARITIES}
    category = polarities.pop() if len(polarities) == 1 else path.stem
    return [(word, category) for word in checked_words(path, lines)]


def checked_words(path: Path, lines: Lines) -> list[str]:
    for number, line in lines:
        if line.count(" ") >= MOST_WORDS_IN_ENTRY:
            raise fault(path, number, "this is too long for an entry. Write one on each line.")
    words = [line for _, line in lines]
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    return words[1:] if is_sheet and words and words[0].lower() in WORD_HEADINGS else words


def _split(path: Path, lines: Lines) -> SplitLines:
    """Split at the separator that most lines have. A tab wins a tie, since no entry holds one."""
    separator = max("\t;,", key=lambda mark: sum(mark in line for _, line in lines))
    rows = []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise fault(path, number, "this is too long for an entry. Mend the line.") from None
        cells = [cell.strip() for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    return rows


def _score(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _has_flags(rows: SplitLines) -> bool:
    """Tell whether a third column says which rows hold, as in the NRC emotion lexicon."""
    return all(cells[2:] in (["0"], ["1"]) for _, cells in rows)


def _columns(path: Path, rows: SplitLines) -> tuple[int, int, SplitLines]:
    """Return the word's column, the value's column and the rows below any title and header."""
    for i, (_, cells) in enumerate(rows[:5]):
        names = [cell.lower() for cell in cells]
        words = [column for column, name in enumerate(names) if name in WORD_HEADINGS]
        values = [names.index(name) for name in VALUE_HEADINGS if name in names]
        if words and values:
            return words[0], values[0], rows[i + 1 :]
    number, last = rows[-1]
    scores = [column for column, cell in enumerate(last) if _score(cell) is not None]
    if len(last) > 2 and 1 not in scores and (0 in scores or not _has_flags(rows)):
        raise fault(
            path,
            number,
            "cannot tell which columns to read. Write one word on each line, or add a header "
            "that names a 'word' column and a 'category' or 'score' column.",
        )
    is_polar = all(cells[0].lower() in POLARITIES for _, cells in rows[1:] or rows)
    word, value = (1, 0) if scores == [0] or (is_polar and not scores) else (0, 1)
    first = rows[0][1]
    is_named = len(first) > 1 and _score(first[value]) is None
    is_header = is_named and (value in scores or first[word].lower() == "word")
    return word, value, rows[1:] if is_header else rows


def _table(path: Path, rows: SplitLines) -> Iterator[tuple[str, str]]:
    if all(len(cells) == 1 for _, cells in rows):
        yield from _list(path, [(number, cells[0]) for number, cells in rows])
        return
    word, value, rows = _columns(path, rows)
    for number, cells in rows:
        if len(cells) <= max(word, value) or not (cells[word] and cells[value]):
            raise fault(path, number, "expected a word and its category or score. Mend the line.")
    scores = [_score(cells[value]) for _, cells in rows]
    if 2 * scores.count(None) > len(scores):
        has_flags = max(word, value) == 1 and _has_flags(rows)
        for _, cells in rows:
            if not has_flags or cells[2] == "1":
                yield cells[word], POLARITIES.get(cells[value].lower(), cells[value])
        return
    for (number, cells), score in zip(rows, scores, strict=True):
        if score is None or not math.isfinite(score):
            raise fault(path, number, f"{cells[value]!r} is not a score. Write a finite number.")
        yield from ((cells[word], category) for category in by_sign(score))
    if len(set(scores)) > 1 and not any(score and score < 0 for score in scores):
        raise SettingsError(
            f"{path} has no negative score, so every word would count as positive. Subtract the "
            "scale's neutral point from each score, or give categories in place of scores."
        )
