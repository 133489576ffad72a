"""Read lexicons and word lists, in the formats that they are published in."""

import csv
import json
import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from textbayes.errors import SettingsError

Source = str | os.PathLike[str] | Mapping[str, Any]
Lines = list[tuple[int, str]]  # Each with its number in the file.
Rows = list[tuple[int, list[str]]]
Pairs = Iterable[tuple[str, str]]  # An entry and one of its categories.

POLARITIES = {
    "positive": "positive",
    "pos": "positive",
    "negative": "negative",
    "neg": "negative",
}
WORD_HEADINGS = {"word", "words", "term", "token", "entry", "phrase", "lemma", "text"}
VALUE_HEADINGS = (
    *("category", "label", "class", "sentiment", "polarity", "emotion"),
    *("score", "valence", "value", "weight", "rating"),
)
MOST_WORDS_IN_ENTRY = 10

# VADER has entries such as ";)" and users have hashtags, so a comment mark needs a space after it.
COMMENT = re.compile(r"[;#]+( |$)")
NOT_A_LEXICON = re.compile(
    r"^[.~]|(^|\.)(readme|licen[cs]e(-\w+)?|copying|citation|notice|changelog)(\.|$)"
    r"|\.(md|rst|pdf|html|bib)$",
    re.IGNORECASE,
)


def read_lexicon(source: Source | Iterable[Source]) -> dict[str, tuple[str, ...]]:
    """Return each entry's sorted categories, from files, folders and mappings.

    A file's format is told from its content. A mapping takes each word to a category, a list of
    categories or a score. Scores become "positive" or "negative" by their sign; 0 is left out.
    """
    is_one = isinstance(source, str | Mapping) or not isinstance(source, Iterable)
    sources: Any = [source] if is_one else source
    lexicon: dict[str, tuple[str, ...]] = {}
    for one in sources:
        for entry, category in _source_pairs(one):
            others = lexicon.get(entry)
            lexicon[entry] = tuple(sorted({*others, category})) if others else (category,)
    if not lexicon:
        raise SettingsError("The lexicon has no entries. Give a file, a folder or a mapping.")
    return lexicon


def read_word_list(path: str | os.PathLike[str]) -> list[str]:
    """Return a file's distinct entries, written one to a line or with commas between them."""
    file = Path(path).expanduser()
    cells = [(n, cell) for n, line in _read_lines(file) for cell in re.split(r"[,;\t]", line)]
    words = _words(file, [(n, word) for n, cell in cells if (word := cell.strip(' "'))])
    if not words:
        raise SettingsError(f"{file} has no words. Write one word on each line.")
    return list(dict.fromkeys(words))


def _source_pairs(source: object) -> Pairs:
    if isinstance(source, Mapping):
        return _mapping_pairs(source, "The lexicon mapping")
    if not isinstance(source, str | os.PathLike):
        raise SettingsError(f"A lexicon is a path, several paths or a mapping, not {source!r}.")
    path = Path(source).expanduser()
    if not path.is_dir():
        return _file_pairs(path)
    files = [f for f in sorted(path.iterdir()) if f.is_file() and not NOT_A_LEXICON.search(f.name)]
    if not files:
        raise SettingsError(f"{path} holds no lexicon file. Name the folder that the files are in.")
    return [pair for file in files for pair in _file_pairs(file)]


def _file_pairs(path: Path) -> Pairs:
    lines = _read_lines(path)
    first = lines[0][1]
    if first == "%" or path.suffix.lower() == ".dic":
        reader = _liwc
    elif "word1=" in first or path.suffix.lower() == ".tff":
        reader = _mpqa
    elif re.match(r"Entry\WSource\WPositiv\WNegativ\W", first):
        reader = _general_inquirer
    elif path.suffix.lower() == ".json":
        reader = _json
    else:
        reader = _table_or_list
    pairs = list(reader(path, lines))
    if not pairs:
        raise SettingsError(f"{path} has no entries. Add words with a category or a score.")
    if all(entry == entry.upper() for entry, _ in pairs):
        return [(entry.lower(), category) for entry, category in pairs]
    return pairs


def _read_lines(path: Path) -> Lines:
    """Return the lines that are neither blank nor comments. There is at least one."""
    try:
        text = _decode(path)
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise SettingsError(f"{path} is not readable text. Save it as UTF-8 text or CSV.") from None
    # A leading tab stays: it is an empty first cell.
    numbered = enumerate((line.rstrip().lstrip(" ") for line in text.splitlines()), start=1)
    lines = [(n, line) for n, line in numbered if line and not COMMENT.match(line)]
    if not lines:
        raise SettingsError(f"{path} is empty. Write one entry on each line.")
    return lines


def _decode(path: Path) -> str:
    from textbayes.files.source import detect_encoding  # Late, because it loads pyarrow.

    data = path.read_bytes()
    text = data.decode(detect_encoding(data)).removeprefix("\ufeff")
    if "\0" in text:
        raise UnicodeError
    return text


def _fault(path: Path, line: int, cause: str) -> SettingsError:
    return SettingsError(f"{path}, line {line}: {cause}")


def _by_sign(score: float) -> list[str]:
    return ["positive" if score > 0 else "negative"] if score else []


def _mapping_pairs(mapping: Mapping[Any, Any], name: str) -> Pairs:
    pairs = []
    has_lists = False
    for word, value in mapping.items():
        if isinstance(value, list | tuple | set | frozenset):
            categories, has_lists = list(value), True
        elif isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            categories = _by_sign(float(value))
        else:
            categories = [value]
        if not all(isinstance(part, str) and part.strip() for part in (word, *categories)):
            raise SettingsError(
                f"{name} takes {word!r} to {value!r}. "
                "Take each word to a category, a list of categories or a finite score."
            )
        pairs += [(word, category) for category in categories]
    if not pairs:
        raise SettingsError(f"{name} has no entries. Add words with a category or a score.")
    # Words outnumber their categories, so lists that hold more names than there are keys may
    # well be lists of words.
    named = {category for _, category in pairs if category.lower() not in POLARITIES}
    keys_are_polarities = all(word.lower() in POLARITIES for word in mapping)
    if named and (keys_are_polarities or (has_lists and len(named) >= len(mapping))):
        raise SettingsError(
            f"{name} may take categories to words, but it must take words to categories, as in "
            "{'good': 'positive', 'great': 'positive'}. Turn it round. If its keys are words "
            "already, give a list of mappings, each with one category for a word."
        )
    return pairs


def _json(path: Path, lines: Lines) -> Pairs:
    try:
        mapping = json.loads("\n".join(line for _, line in lines))
    except json.JSONDecodeError as error:
        raise _fault(path, lines[error.lineno - 1][0], f"{error.msg}. Mend the JSON.") from None
    if not isinstance(mapping, dict):
        raise _fault(path, lines[0][0], 'expected a JSON object, such as {"good": "positive"}.')
    return _mapping_pairs(mapping, str(path))


def _mpqa(path: Path, lines: Lines) -> Pairs:
    polarities = {
        **dict.fromkeys(("positive", "weakpos", "strongpos"), ("positive",)),
        **dict.fromkeys(("negative", "weakneg", "strongneg"), ("negative",)),
        "both": ("positive", "negative"),
        "neutral": (),
    }
    for number, line in lines:
        clue = re.search(r"word1=(\S+).*priorpolarity=(\S+)", line)
        if not clue or clue[2] not in polarities:
            raise _fault(
                path,
                number,
                "an MPQA line needs word1= and priorpolarity=positive, negative, both or neutral.",
            )
        yield from ((clue[1], category) for category in polarities[clue[2]])


def _general_inquirer(path: Path, lines: Lines) -> Pairs:
    """Give a word each polarity that its senses have in a third or more of its uses.

    Taking every sense would make "hand" and "mind" both positive and negative, for rare idioms.
    """
    uses: Counter[str] = Counter()
    polar_uses: Counter[tuple[str, str]] = Counter()
    separator = lines[0][1][len("Entry")]
    for number, line in lines[1:]:
        entry, *cells = line.split(separator, 4)
        if not cells:
            raise _fault(
                path, number, "the Positiv and Negativ columns are missing. Mend the line."
            )
        word = entry.partition("#")[0]
        percent = re.search(r"\| *(\d+)%", line)
        share = max(int(percent[1]), 1) if percent else 1
        uses[word] += share
        for cell, category in zip(cells[1:], ("positive", "negative"), strict=False):
            if cell:
                polar_uses[word, category] += share
    return [pair for pair, share in polar_uses.items() if 3 * share >= uses[pair[0]]]


def _liwc(path: Path, lines: Lines) -> Pairs:
    lines = [(number, line.strip()) for number, line in lines]
    marks = [i for i, (_, line) in enumerate(lines) if line == "%"]
    if len(marks) < 2 or marks[0] != 0:
        raise _fault(
            path, lines[0][0], "a LIWC file starts with its categories between two % lines."
        )
    names = {}
    for number, line in lines[1 : marks[1]]:
        # LIWC 2015 describes a category in brackets after its name.
        category = re.fullmatch(r"(\d+)\s+(.+?)(\s+\(.*\))?", line)
        if not category:
            raise _fault(path, number, "expected a category's number and name, as in '1 posemo'.")
        names[int(category[1])] = category[2]
    for number, line in lines[marks[1] + 1 :]:
        # LIWC 2007 has a few rules such as "<of>131/125": keep what holds out of that context.
        plain = re.sub(r"(?<=\s)(<[^>]*>|\([\d ]*\))\d+/?", "", line)
        entry, _, codes = plain.partition("\t")
        if not codes and (spaced := re.fullmatch(r"(.+?)((?: +\d+)+)", plain)):
            entry, codes = spaced.groups()
        if plain == line and not codes:
            raise _fault(path, number, f"{entry!r} has no category. Put its number after a tab.")
        for code in codes.split():
            if not code.isdecimal() or int(code) not in names:
                raise _fault(path, number, f"category {code!r} is not listed between the % lines.")
            yield entry.strip(), names[int(code)]


def _table_or_list(path: Path, lines: Lines) -> Pairs:
    text = "\n".join(line for _, line in lines)
    if re.search(r"[\t,;]", text):
        return _table(path, _split(path, lines))
    scored = [re.fullmatch(r"(.*\S) +([-+]?[\d.]+)", line) for _, line in lines[:20]]
    if 2 * sum(map(bool, scored)) > len(scored):
        return _table(path, [(n, line.rsplit(maxsplit=1)) for n, line in lines])
    return _list(path, lines)


def _list(path: Path, lines: Lines) -> Pairs:
    parts = re.split(r"[\W_]+", path.stem.lower())
    polarities = {POLARITIES[part] for part in parts if part in POLARITIES}
    category = polarities.pop() if len(polarities) == 1 else path.stem
    return [(word, category) for word in _words(path, lines)]


def _words(path: Path, lines: Lines) -> list[str]:
    for number, line in lines:
        if line.count(" ") >= MOST_WORDS_IN_ENTRY:
            raise _fault(path, number, "this is too long for an entry. Write one on each line.")
    words = [line for _, line in lines]
    is_sheet = path.suffix.lower() in (".csv", ".tsv")
    return words[1:] if is_sheet and words and words[0].lower() in WORD_HEADINGS else words


def _split(path: Path, lines: Lines) -> Rows:
    """Split at the separator that most lines have. A tab wins a tie, since no entry holds one."""
    separator = max("\t;,", key=lambda mark: sum(mark in line for _, line in lines))
    rows = []
    for number, line in lines:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            raise _fault(path, number, "this is too long for an entry. Mend the line.") from None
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


def _has_flags(rows: Rows) -> bool:
    """Tell whether a third column says which rows hold, as in the NRC emotion lexicon."""
    return all(cells[2:] in (["0"], ["1"]) for _, cells in rows)


def _columns(path: Path, rows: Rows) -> tuple[int, int, Rows]:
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
        raise _fault(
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


def _table(path: Path, rows: Rows) -> Iterator[tuple[str, str]]:
    if all(len(cells) == 1 for _, cells in rows):
        yield from _list(path, [(number, cells[0]) for number, cells in rows])
        return
    word, value, rows = _columns(path, rows)
    for number, cells in rows:
        if len(cells) <= max(word, value) or not (cells[word] and cells[value]):
            raise _fault(path, number, "expected a word and its category or score. Mend the line.")
    scores = [_score(cells[value]) for _, cells in rows]
    if 2 * scores.count(None) > len(scores):
        has_flags = max(word, value) == 1 and _has_flags(rows)
        for _, cells in rows:
            if not has_flags or cells[2] == "1":
                yield cells[word], POLARITIES.get(cells[value].lower(), cells[value])
        return
    for (number, cells), score in zip(rows, scores, strict=True):
        if score is None or not math.isfinite(score):
            raise _fault(path, number, f"{cells[value]!r} is not a score. Write a finite number.")
        yield from ((cells[word], category) for category in _by_sign(score))
    if len(set(scores)) > 1 and not any(score and score < 0 for score in scores):
        raise SettingsError(
            f"{path} has no negative score, so every word would count as positive. Subtract the "
            "scale's neutral point from each score, or give categories in place of scores."
        )
