"""The formats of MPQA, the General Inquirer and LIWC."""

import re
from collections import Counter
from pathlib import Path

from textbayes.files.lexicons.entries import Entries, Lines, fault


def read_mpqa(path: Path, lines: Lines) -> Entries:
    polarities = {
        **dict.fromkeys(("positive", "weakpos", "strongpos"), ("positive",)),
        **dict.fromkeys(("negative", "weakneg", "strongneg"), ("negative",)),
        "both": ("positive", "negative"),
        "neutral": (),
    }
    for number, line in lines:
        clue = re.search(r"word1=(\S+).*priorpolarity=(\S+)", line)
        if not clue or clue[2] not in polarities:
            raise fault(
                path,
                number,
                "an MPQA line needs word1= and priorpolarity=positive, negative, both or neutral.",
            )
        yield from ((clue[1], category) for category in polarities[clue[2]])


def read_general_inquirer(path: Path, lines: Lines) -> Entries:
    """Give a word each polarity that its senses have in a third or more of its uses.

    Taking every sense would make "hand" and "mind" both positive and negative, for rare idioms.
    """
    uses: Counter[str] = Counter()
    polar_uses: Counter[tuple[str, str]] = Counter()
    separator = lines[0][1][len("Entry")]
    for number, line in lines[1:]:
        entry, *cells = line.split(separator, 4)
        if not cells:
            raise fault(path, number, "the Positiv and Negativ columns are missing. Mend the line.")
        word = entry.partition("#")[0]
        percent = re.search(r"\| *(\d+)%", line)
        share = max(int(percent[1]), 1) if percent else 1
        uses[word] += share
        for cell, category in zip(cells[1:], ("positive", "negative"), strict=False):
            if cell:
                polar_uses[word, category] += share
    return [pair for pair, share in polar_uses.items() if 3 * share >= uses[pair[0]]]


def read_liwc(path: Path, lines: Lines) -> Entries:
    lines = [(number, line.strip()) for number, line in lines]
    marks = [i for i, (_, line) in enumerate(lines) if line == "%"]
    if len(marks) < 2 or marks[0] != 0:
        raise fault(
            path, lines[0][0], "a LIWC file starts with its categories between two % lines."
        )
    names = {}
    for number, line in lines[1 : marks[1]]:
        # LIWC 2015 describes a category in brackets after its name.
        category = re.fullmatch(r"(\d+)\s+(.+?)(\s+\(.*\))?", line)
        if not category:
            raise fault(path, number, "expected a category's number and name, as in '1 posemo'.")
        names[int(category[1])] = category[2]
    for number, line in lines[marks[1] + 1 :]:
        # LIWC 2007 has a few rules such as "<of>131/125": keep what holds out of that context.
        plain = re.sub(r"(?<=\s)(<[^>]*>|\([\d ]*\))\d+/?", "", line)
        entry, _, codes = plain.partition("\t")
        if not codes and (spaced := re.fullmatch(r"(.+?)((?: +\d+)+)", plain)):
            entry, codes = spaced.groups()
        if plain == line and not codes:
            raise fault(path, number, f"{entry!r} has no category. Put its number after a tab.")
        for code in codes.split():
            if not code.isdecimal() or int(code) not in names:
                raise fault(path, number, f"category {code!r} is not listed between the % lines.")
            yield entry.strip(), names[int(code)]
