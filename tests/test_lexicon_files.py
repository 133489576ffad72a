import numpy as np
import pytest

from textbayes.errors import SettingsError
from textbayes.files.lexicons import read_lexicon, read_word_list

POSITIVE, NEGATIVE, BOTH = ("positive",), ("negative",), ("negative", "positive")
GOOD_AND_BAD = {"good": POSITIVE, "bad": NEGATIVE}


@pytest.fixture
def write(tmp_path):
    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


def test_a_folder_of_lists_takes_categories_from_file_names(write, tmp_path):
    lists = [
        write("positive-words.txt", ";;;;\n; Notes, with a comma\n;\n\ngood\nsharp\n"),
        write("Negative_Words.txt", "bad\r\nsharp\r\n"),
        write("postage.txt", "first class\n#stamp\n"),
    ]
    for name in ("README.txt", "LICENSE", "words.LICENSE.txt", "CITATION", ".DS_Store"):
        write(name, "prose")
    expected = {**GOOD_AND_BAD, "sharp": BOTH, "first class": ("postage",), "#stamp": ("postage",)}
    assert read_lexicon(tmp_path) == read_lexicon(map(str, lists)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    words = ["désagréable", "décevant", "ennuyeux", "médiocre", "pénible", "raté", "très mauvais"]
    assert list(read_lexicon(write("negative.txt", "\n".join(words), encoding))) == words


def test_mpqa(write):
    clues = {"good": "positive", "bad": "weakneg", "brag": "both", "feel": "neutral"}
    lines = [f"type=weaksubj len=1 word1={w} pos1=adj priorpolarity={p}" for w, p in clues.items()]
    assert read_lexicon(write("clues.tff", "\n".join(lines))) == {**GOOD_AND_BAD, "brag": BOTH}


def test_general_inquirer_leaves_out_rare_senses(write):
    text = (
        "Entry\tSource\tPositiv\tNegativ\tDefined\n"
        "BAD\tH4\t\tNegativ\t|\n"
        "GOOD#1\tH4\tPositiv\t\t| 95% adj\n"
        "GOOD#_10\tH4\t\tNegativ\t| 5% idiom\n"
        "FOOT#1\tH4\t\t\t| 99% noun\n"
        "FOOT#2\tH4\t\tNegativ\t| 1% idiom\n"
        "TABLE\tH4\t\t\t\n"
    )
    assert read_lexicon(write("inquirer.txt", text)) == GOOD_AND_BAD


@pytest.mark.parametrize("newline", ["\n", "\r", "\r\n"])
def test_liwc(write, newline):
    lines = [
        *("%", "01\tjoy (Joyful words)", "2    care", "%", ""),
        *("happ*\t1", "look after\t\t02 01", "catch 22\t1", "nurse  2", "kind\t<of>1/2"),
    ]
    assert read_lexicon(write("mine.dic", newline.join(lines))) == {
        "happ*": ("joy",),
        "look after": ("care", "joy"),
        "catch 22": ("joy",),
        "nurse": ("care",),
        "kind": ("care",),
    }


def test_vader_keeps_emoticons_as_written(write):
    text = (
        ";)\t0.9\t0.5\t[1, 1]\n:D\t2.3\t0.5\t[2, 3]\n,-:\t-1\t0\t[-1, -1]\nfed up\t-2\t0\t[-2, -2]"
    )
    expected = {";)": POSITIVE, ":D": POSITIVE, ",-:": NEGATIVE, "fed up": NEGATIVE}
    assert read_lexicon(write("vader.txt", text)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "good\t3\nbad\t-3\nokay\t0\n",
        "good 3\nbad -3\n",
        "GOOD,3\nBAD,-3\n",
        "\tword\tscore\n0\tgood\t3\n1\tbad\t-3\n",
        "3,good\n-3,bad\n",
        'word,score\n"good", +0.5\n,\n\nbad,−0.5\n',
        "Wort;Wert\ngood;0,5\nbad;-0,5\n",
        "My lexicon,,\n,,\nID,Score,Word\n1,2,good\n2,-2,bad\n",
        "good,positive\nbad,negative\n",
        "positive,good\nnegative,bad\n",
        "word,mood\ngood,pos\nbad,neg\n",
        "Sentiment\tTerm\nPositive\tgood\nNEGATIVE\tbad\n",
        "good\tnegative\t0\ngood\tpositive\t1\nbad\tnegative\t1\nbad\tpositive\t0\n",
    ],
)
def test_tables_as_people_save_them(write, text):
    assert read_lexicon(write("table.csv", text)) == GOOD_AND_BAD


def test_a_sheet_of_one_column_is_a_list(write):
    path = write("billing.csv", "Word,\nrefund,\ninvoice,\n")
    assert read_lexicon(path) == {"refund": ("billing",), "invoice": ("billing",)}


def test_mappings(write):
    assert read_lexicon({"good": "positive", "bad": "negative"}) == GOOD_AND_BAD
    assert read_lexicon({"good": ["positive"], "bad": {"negative"}}) == GOOD_AND_BAD
    assert read_lexicon({"good": np.float32(0.5), "bad": -2, "okay": 0}) == GOOD_AND_BAD
    assert read_lexicon(write("scores.json", '{"good": 1,\n"bad": -1}')) == GOOD_AND_BAD
    assert read_lexicon([{"fee": "money"}, {"fee": "bills"}]) == {"fee": ("bills", "money")}
    assert read_lexicon({"fee": ["bills", "negative"], "tax": ["bills"]})["tax"] == ("bills",)


@pytest.mark.parametrize(
    "mapping",
    [
        {"positive": ["good", "great"], "negative": ["bad"]},
        {"positive": "good", "negative": "bad"},
        {"billing": ["refund"], "bugs": ["crash"]},
    ],
)
def test_categories_to_words_is_refused(mapping):
    with pytest.raises(SettingsError, match="Turn it round"):
        read_lexicon(mapping)


@pytest.mark.parametrize(
    "source", [{}, [], 3, [None], {"a": None}, {"a": float("nan")}, {1: "a"}, {"a": [1]}, {"a": 0}]
)
def test_other_sources_are_refused(source):
    with pytest.raises(SettingsError, match="lexicon"):
        read_lexicon(source)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "; only a comment\n\n", " is empty"),
        ("a.csv", "word,score\n", " has no entries"),
        ("a.csv", ",,\n", " has no entries"),
        ("a.txt", "good\t1\n\nbad\tawful\nsad\t-1\n", ", line 3: 'awful' is not a score"),
        ("a.txt", "good\t1\nbad\tnan\n", ", line 2: 'nan' is not a score"),
        ("a.txt", "good\t1\nbad\nsad\t-1\n", ", line 2: expected a word and its"),
        ("a.csv", "bad,JJ,-1\ngood,JJ,1\n", ", line 2: cannot tell which columns"),
        ("a.txt", "good, great, fine\n", ", line 1: cannot tell which columns"),
        ("a.txt", "good\n" + "some prose " * 9, ", line 2: this is too long"),
        ("a.csv", "good,8.2\nbad,1.9\n", " has no negative score"),
        ("a.tff", "word1=good priorpolarity=positive\nword1=bad\n", ", line 2: an MPQA line"),
        ("a.dic", "%\n1\tjoy\nhappy\t1\n", ", line 1: a LIWC file starts"),
        ("a.dic", "%\njoy\n%\n", ", line 2: expected a category's number"),
        ("a.dic", "%\n1\tjoy\n%\nhappy\t7\n", ", line 4: category '7' is not listed"),
        ("a.dic", "%\n1\tjoy\n%\nhappy\n", ", line 4: 'happy' has no category"),
        ("a.txt", "Entry\tSource\tPositiv\tNegativ\tX\nGOOD\n", ", line 2: the Positiv and"),
        ("a.json", '{\n\n"good": }', ", line 3: Expecting value"),
        ("a.xlsx", "PK\3\4\0\0\0\0\1\2" * 20, " is not"),
    ],
)
def test_a_malformed_file_is_named_with_its_fault(write, name, text, message):
    with pytest.raises(SettingsError) as caught:
        read_lexicon(write(name, text))
    assert name + message in str(caught.value)


def test_missing_files_are_named(tmp_path):
    with pytest.raises(SettingsError, match="holds no lexicon file"):
        read_lexicon(tmp_path)
    for read in (read_lexicon, read_word_list):
        with pytest.raises(SettingsError, match=r"absent\.txt"):
            read(tmp_path / "absent.txt")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# Negators\nnot\n\n don't \nnot\nno longer\n"),
        ("a.txt", "not, don't, no longer"),
        ("a.csv", 'word\n"not"\ndon\'t,\nno longer\n'),
    ],
)
def test_word_lists(write, name, text):
    assert read_word_list(write(name, text)) == ["not", "don't", "no longer"]
