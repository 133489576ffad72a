"""The package's own table of characters, against the Unicode data in `regex`."""

import sys
import unicodedata

import pytest
import regex

from textbayes import NaiveBayes
from textbayes.text.roles import role_name

# The first that matches wins.
RULES = {
    "letter": r"[0-9A-Za-z]",
    "ascii_sign": r"[!-~]",
    "joiner": r"\u200d",
    "keycap": r"\u20e3",
    "half_flag": r"\p{Regional_Indicator}",
    "emoji_tail": r"[\p{Emoji_Modifier}\U000e0020-\U000e007f]",
    "invisible": r"[\p{Cf}\p{Default_Ignorable_Code_Point}]",
    "emoji": r"\p{Extended_Pictographic}",
    "mark": r"\p{M}",
    "sign": r"[\p{P}\p{S}]",
    "solo": r"[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{Han}\p{Yi}\p{lb=SA}]",
    "letter beyond ASCII": r"[\p{L}\p{N}]",
    "space": r"(?s:.)",
}


def test_characters_of_long_standing_have_the_roles_that_unicode_gives_them():
    pattern = regex.compile("|".join(f"({rule})" for rule in RULES.values()))
    names = [name.split()[0] for name in RULES]
    for character in map(chr, range(sys.maxunicode + 1)):
        if unicodedata.ucd_3_2_0.category(character) not in ("Cn", "Co"):
            expected, role = names[pattern.match(character).lastindex - 1], role_name(character)
            assert expected in (("emoji", "sign") if role == "pictograph" else (role,)), character


@pytest.mark.parametrize("sign", "★♡♪☐♞🂡")
def test_pictographs_count_as_emoji_do(kind, sign):
    model = kind().fit([f"it {sign * 5}", "it is"], ["pos", "neg"])
    assert model.tokenize(f"it{sign}{sign}\ufe0f") == ["it", sign, sign]
    assert model.predict([sign], min_confidence=0.5).tolist() == ["pos"]
    assert NaiveBayes(negation=True).tokenize(f"no {sign} a") == ["no", f"NOT_{sign}", "NOT_a"]


def test_reading_texts_needs_no_regex(run_python):
    script = """
import sys
sys.modules["regex"] = None
import textbayes
print(len(textbayes.NaiveBayes().tokenize("caf\\xe9 \\u2605\\u2605 \\u2192")))
"""
    assert run_python(script) == ["3"]
