import csv
import gzip
import io

import pyarrow as pa
import pytest

from textbayes.errors import DataError, SettingsError
from textbayes.files.reading.dataset import read

TEXTS = ["Great café, go there", 'He said "no" twice', "It's fine; not more", "Dull and too long"]
LABELS = ["pos", "neg", "pos", "neg"]
ROWS = list(zip(TEXTS, LABELS, strict=True))


def table(rows=ROWS, header=("text", "label"), **dialect):
    file = io.StringIO()
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows(filter(None, [header, *rows]))
    return file.getvalue()


CLEAN = table()
FORMS = {
    "clean": CLEAN,
    "crlf": table(lineterminator="\r\n"),
    "cr": table(lineterminator="\r"),
    "no last line end": CLEAN.rstrip(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bars": table(delimiter="|"),
    "all quoted": table(quoting=csv.QUOTE_ALL),
    "apostrophes": table(quotechar="'", quoting=csv.QUOTE_ALL),
    "backslashes": table(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "spaced": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "header case": table(header=(" TEXT ", "Label")),
    "usual names": table(header=("Review Text", "sentiment")),
    "unusual names": table(header=("v1", "v2")),
    "pandas numbers": table(header=("0", "1")),
    "pandas index": table([(i, *row) for i, row in enumerate(ROWS)], ("", "a", "b")),
    "unnamed columns": table([(*row, "", "") for row in ROWS], ("v1", "v2", "", "")),
    "no header": table(header=None),
    "no header, semicolons": table(header=None, delimiter=";"),
    "no header, label first": table([row[::-1] for row in ROWS], None),
    "tabs with no quoting": "".join(f"{label}\t{text}\n" for text, label in ROWS),
    "title": "Reviews\n\n" + CLEAN,
    "title over unusual names": "Reviews\n" + table(header=("v1", "v2")),
    "export details": "Subject,Reviews\nExported,2024-01-01\n\n" + CLEAN,
    "sep line": "sep=;\n" + table(header=None, delimiter=";"),
    "empty rows": CLEAN.replace("pos\n", "pos\n\n,\n   \n"),
    "joined files": table(ROWS[:2]) + table(ROWS[2:]),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_reads_like_the_clean_one(saved, form):
    path = saved(FORMS[form])
    data = read(path)
    assert (data.texts, data.labels) == (TEXTS, LABELS)
    assert read(path, labelled=False).texts == TEXTS


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Очень хороший фильм, всем советую посмотреть"),
        ("gb18030", "这家店的菜很好吃，送餐也很快"),
        ("cp932", "この映画はとても面白かったです"),
        ("cp1250", "Przesyłka nie dotarła, proszę o zwrot pieniędzy za zamówienie"),
        ("cp1253", "Η παραγγελία μου δεν έφτασε ποτέ και θέλω τα χρήματά μου"),
        ("cp1254", "Siparişim hâlâ gelmedi, kargo şirketi çok yavaş çalışıyor"),
        ("cp1255", "החבילה שלי לא הגיעה ואני רוצה החזר כספי"),
        ("cp1256", "لم يصل الطلب حتى الآن وأريد استرداد المبلغ"),
        ("cp1257", "Mano siuntinys dar neatvyko, prašau grąžinti pinigus už užsakymą"),
        ("cp874", "พัสดุของฉันยังมาไม่ถึง ต้องการขอเงินคืน"),
        ("big5", "這家餐廳的菜很好吃，服務也很親切，我們下次還會再來"),
        ("cp949", "이 영화는 정말 재미있었습니다"),
    ],
)
def test_legacy_encodings(saved, encoding, text):
    assert read(saved(table([(text, "pos")]).encode(encoding))).texts == [text]


def test_a_late_byte_of_another_encoding_is_never_garbled(saved):
    path = saved(b"text,label\n" + b"plain words,a\n" * 20_000 + b"caf\xe9,b\n")
    with pytest.raises(DataError, match=r"line 20002.*--encoding"):
        list(read(path))
    assert read(path, encoding="cp1252").texts[-1] == "café"


def test_a_quotation_left_open_in_unquoted_tabs_swallows_no_row(saved):
    rows = ["a\tsome words"] * 30_000 + ['b\t"Wait for it', "a\tmore", 'b\t"Done" she said']
    assert read(saved("\n".join(rows), "sms")).texts[-3:] == [row[2:] for row in rows[-3:]]


@pytest.mark.parametrize(
    "broken", ["one, two,a\n", "alone\n", '"never closed,a\nmore,b\n', '"open,a\n"next",b\n']
)
@pytest.mark.parametrize("before", [2, 5_000])
def test_a_broken_row_is_named_by_its_line(saved, broken, before):
    row = '"' + "word " * 200 + '\nsecond line",a\n'
    with pytest.raises(DataError, match=f"line {2 * before + 2},"):
        list(read(saved("text,label\n" + row * before + broken)))


@pytest.mark.parametrize("oddity", ["", 'a 5" disk,b\n'])
def test_a_text_of_16_mb_among_cells_that_cross_blocks(saved, oddity):
    texts = [f'line "{i}"\n' * 100 for i in range(5000)] + ["a, b\n" * (17 * 2**20 // 5), "end"]
    content = "text,label\n" + oddity + table([(text, "a") for text in texts], None)
    limit = csv.field_size_limit()
    assert read(saved(content)).texts[bool(oddity) :] == texts
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("top", ["", "text\n", "Feedback in May\n\ntext\n", "# In May\ntext\n"])
def test_one_column_keeps_its_commas_and_its_blank_texts(saved, top):
    texts = ["Good, really good, yes", "", "Bad film", "nice, review", "Just so"]
    assert read(saved(top + "\n".join(texts) + "\n"), labelled=False).texts == texts


def test_a_doubtful_first_row_is_not_guessed(saved):
    path = saved("good,pos\nbad,neg\n")
    with pytest.raises(DataError, match="--header or --no-header"):
        read(path)
    assert read(path, header=False, text=1, label=2).labels == ["pos", "neg"]
    assert read(path, header=True, text=1, label=2).labels == ["neg"]


def test_a_label_that_is_a_usual_column_name_makes_no_header(saved):
    path = saved("how so,question\nnice one,comment\nwhy not then,question\n")
    assert read(path, text=1, label=2).labels == ["question", "comment", "question"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("text,label\n", "has no rows"),
        ("text,label\nwords,\n", "No row has a label"),
        ("text,label\n,a\n", "No row has a text"),
        ("text\nsome words\n", "no label column"),
        (gzip.compress(CLEAN.encode())[:-20], "whole and readable"),
        (b"%PDF-1.7", "does not read"),
        (b"PK\x03\x04 cut short", "not a spreadsheet"),
        (b"PAR1\x15 cut short", "whole and readable"),
        (bytes(range(256)), "--encoding"),
    ],
)
def test_an_unusable_file_is_explained(saved, content, cause):
    with pytest.raises(DataError, match=cause):
        list(read(saved(content)))


def test_a_missing_file_is_explained(tmp_path):
    with pytest.raises(DataError, match="does not exist"):
        read(tmp_path / "absent.csv")


@pytest.mark.parametrize("option", ["encoding", "separator", "format"])
def test_a_wrong_option_is_explained(saved, option):
    with pytest.raises(SettingsError, match=option):
        read(saved(CLEAN), **{option: "nonsense"})


@pytest.mark.parametrize("start", ["page\fbreak" + "a" * 200_000, "a" * 199_988], ids=["ff", "cut"])
def test_utf_8_that_first_shows_at_or_after_the_end_of_the_sample(saved, start):
    assert read(saved(f"text,label\n{start}é,x\n")).texts[0][-2:] == "aé"


def test_long_cells_of_many_lines_with_no_header(saved):
    rows = [(f"Dear {i},\n" + "one, two\tthree\n" * 600, "ab"[i % 2]) for i in range(6)]
    assert read(saved(table(rows, None, delimiter=";"))).labels == list("ababab")
