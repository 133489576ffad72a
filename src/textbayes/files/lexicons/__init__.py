"""Read lexicons and word lists, in the formats that they are published in."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from textbayes.errors import SettingsError
from textbayes.files.lexicons.entries import Entries, mapping_pairs, read_json, read_lines
from textbayes.files.lexicons.published import read_general_inquirer, read_liwc, read_mpqa
from textbayes.files.lexicons.tables import checked_words, read_table_or_list

OneSource = str | os.PathLike[str] | Mapping[str, Any]

NOT_A_LEXICON = re.compile(
    r"^[.~]|(^|\.)(readme|licen[cs]e(-\w+)?|copying|citation|notice|changelog)(\.|$)"
    r"|\.(md|rst|pdf|html|bib)$",
    re.IGNORECASE,
)


def read_lexicon(source: OneSource | Iterable[OneSource]) -> dict[str, tuple[str, ...]]:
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
    cells = [(n, cell) for n, line in read_lines(file) for cell in re.split(r"[,;\t]", line)]
    words = checked_words(file, [(n, word) for n, cell in cells if (word := cell.strip(' "'))])
    if not words:
        raise SettingsError(f"{file} has no words. Write one word on each line.")
    return list(dict.fromkeys(words))


def _source_pairs(source: object) -> Entries:
    if isinstance(source, Mapping):
        return mapping_pairs(source, "The lexicon mapping")
    if not isinstance(source, str | os.PathLike):
        raise SettingsError(f"A lexicon is a path, several paths or a mapping, not {source!r}.")
    path = Path(source).expanduser()
    if not path.is_dir():
        return _file_pairs(path)
    files = [f for f in sorted(path.iterdir()) if f.is_file() and not NOT_A_LEXICON.search(f.name)]
    if not files:
        raise SettingsError(f"{path} holds no lexicon file. Name the folder that the files are in.")
    return [pair for file in files for pair in _file_pairs(file)]


def _file_pairs(path: Path) -> Entries:
    lines = read_lines(path)
    first = lines[0][1]
    if first == "%" or path.suffix.lower() == ".dic":
        reader = read_liwc
    elif "word1=" in first or path.suffix.lower() == ".tff":
        reader = read_mpqa
    elif re.match(r"Entry\WSource\WPositiv\WNegativ\W", first):
        reader = read_general_inquirer
    elif path.suffix.lower() == ".json":
        reader = read_json
    else:
        reader = read_table_or_list
    pairs = list(reader(path, lines))
    if not pairs:
        raise SettingsError(f"{path} has no entries. Add words with a category or a score.")
    if all(entry == entry.upper() for entry, _ in pairs):
        return [(entry.lower(), category) for entry, category in pairs]
    return pairs
