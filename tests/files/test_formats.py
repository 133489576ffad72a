import json
import subprocess
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textbayes.errors import DataError
from textbayes.files.reading.dataset import read

RECORDS = [{"text": "2024-01-01", "label": 1}, {"text": "très bien", "label": 0}]
ECHO = """
import sys
from textbayes.files.reading.dataset import read
from textbayes.files.writing.output import open_output
data = read(sys.argv[1], labelled=False, keep_columns=True)
with open_output(None, format=sys.argv[2]) as write:
    for batch in data:
        write(batch.columns)
assert "pandas" not in sys.modules
"""


def echo(path="-", format="jsonl"):
    command = [sys.executable, "-c", ECHO, path, format]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("name", ["data.json", "data.jsonl", "data"])
@pytest.mark.parametrize(
    "content",
    [
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"version": 1, "data": RECORDS}),
        json.dumps({"text": ["2024-01-01", "très bien"], "label": [1.0, "0"]}),
        json.dumps({"text": {"0": "2024-01-01", "1": "très bien"}, "label": {"0": 1, "1": 0}}),
    ],
)
def test_json_in_each_shape(saved, content, name):
    data = read(saved(content, name))
    assert (data.texts, data.labels) == (["2024-01-01", "très bien"], ["1", "0"])


def test_json_lines_that_change_after_the_sample_lose_nothing(saved):
    records = [{"text": "a", "label": 1, "new": None}] * 1500
    records.append({"text": "b", "label": "x", "new": {"deep": [1, 2]}})
    path = saved(
        "\n".join(map(json.dumps, [*[{"text": "a", "label": 1}] * 1500, records[-1]])), "d"
    )
    assert read(path).labels == ["1"] * 1500 + ["x"]
    with echo(path) as process:
        assert list(map(json.loads, process.stdout)) == records
    assert process.returncode == 0


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ('{"text": "cut', "line 1501,"),
        ("[1]", "line 1501,"),
        ("null", "line 1501, is not a JSON object"),
        ('{"text": "a", "label": ["x", "y"]}', "row 1501, has the labels.*multilabel=True"),
    ],
)
def test_a_broken_json_line_is_named(saved, last, cause):
    with pytest.raises(DataError, match=cause):
        list(read(saved('{"text": "a", "label": "x"}\n' * 1500 + last, "d.jsonl")))


def test_half_an_emoji_in_json_leaves_valid_text(saved):
    assert read(saved('{"text": "hi \\ud83d", "label": 1}\n' * 2, "d.jsonl")).texts == ["hi ?"] * 2


def test_parquet_labels_are_spelled_as_in_csv(tmp_path):
    path = tmp_path / "data.parquet"
    columns = {"text": ["a", None, "c"], "label": [1.0, 2.5, float("nan")], "n": [1, 0, None]}
    pq.write_table(pa.table(columns), path)
    assert (read(path).texts, read(path).labels) == (["a", ""], ["1", "2.5"])
    assert read(path, label="n").labels == ["1", "0"]


def test_a_spreadsheet_with_a_title_numbers_and_a_merged_label(tmp_path):
    path = tmp_path / "data.xlsx"
    rows = [["Tickets"], [], ["Text", "Label"], ["one", 1], ["two"], [], [3, "007"]]
    book = workbook(path, notes=[["Made in May"]], tickets=rows)
    book["tickets"].merge_cells("B4:B5")
    book.save(path)
    data = read(path)
    assert (data.texts, data.labels) == (["one", "two", "3"], ["1", "1", "007"])


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path, header = tmp_path / "data.xlsx", ["text", "label"]
    workbook(path, May=[header, ["a", "x"]], June=[header, ["b", "y"]])
    with pytest.raises(DataError, match="--sheet: 'May', 'June'"):
        read(path)
    assert read(path, sheet="june").texts == ["b"]


def test_a_stray_cell_far_from_the_table_is_refused_before_room_is_made_for_it(tmp_path):
    path = tmp_path / "data.xlsx"
    book = workbook(path, only=[["text", "label"], ["a", "x"], ["b", "y"]])
    book["only"].cell(1_048_576, 91).number_format = "0%"  # A format alone takes no room.
    book.save(path)
    assert read(path).texts == ["a", "b"]
    book["only"].cell(1_048_576, 91, "oops")
    book.save(path)
    with pytest.raises(DataError, match="row 1,048,576 and column CM, but has only 7 cells"):
        read(path)


def test_a_null_line_that_arrives_alone_from_a_pipe_is_named():
    command = [sys.executable, "-c", ECHO.replace("=True)", "=True, live=True)"), "-", "jsonl"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        print('{"text": "a"}', file=process.stdin, flush=True)
        process.stdout.readline()
        assert "line 2, is not a JSON object" in process.communicate("null\n")[1]


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("d.json", '{"train": [["a", "x"]], "test": [["b", "y"]]}', "lists of rows: 'train', 'te"),
        ("d.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "lists of rows"),
        ("d.json", '{"train": [["a", "x"], ["b", "y"]]}', "not JSON objects"),
        ("d.arff", "% Made up\n@RELATION r\n@ATTRIBUTE text string\n@DATA\n'a'\n", "ARFF.*CSV"),
    ],
)
def test_a_refusal_says_what_the_file_is(saved, name, content, advice):
    with pytest.raises(DataError, match=advice):
        read(saved(content, name))


def test_fasttext_lines(saved):
    data = read(saved("__label__a one two\r\n\r\nthree __label__b\r\nno label\r\n", "d.txt"))
    assert (data.texts, data.labels) == (["one two", "three"], ["a", "b"])
    assert data.notes == ["Passed over 1 row with no label."]
    data = read(saved("__label__a one\n\n__label__a two __label__b\nthree\n", "d.txt"))
    assert (data.texts, data.labels) == (["one", "two", "three"], [["a"], ["a", "b"], []])


def test_a_folder_for_each_class(saved, tmp_path):
    for name in ["pos/1.txt", "pos/.hidden", "neg/more/2.txt", "README"]:
        saved(f"é {name}", name)
    data = read(tmp_path)
    assert (data.texts, data.labels) == (["é neg/more/2.txt", "é pos/1.txt"], ["neg", "pos"])


def test_plain_lines_stay_whole(saved):
    lines = ["text", "", 'a, "b', "c\td", ""]
    assert read(saved("\n".join(lines) + "\n", "in.txt"), labelled=False).texts == lines


def test_lines_from_a_pipe_are_answered_as_they_arrive():
    with echo() as process:
        for text in ["good, very good", "", "café"]:
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline()) == {"text": text}
        process.stdin.close()
    assert process.returncode == 0


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_table_from_a_pipe(kind):
    content = b'id,text\n1,"a, b"\n'
    stream = pa.BufferOutputStream()
    pq.write_table(pa.table({"id": [1], "text": ["a, b"]}), stream)
    with echo(format="csv") as process:
        sent = content if kind == "csv" else stream.getvalue().to_pybytes()
        assert process.communicate(sent)[0] == content
    assert process.returncode == 0


def test_parquet_with_a_repeated_column_name_is_refused(tmp_path):
    pq.write_table(pa.table([["a"], ["b"], ["c"]], ["text", "label", "label"]), tmp_path / "data")
    with pytest.raises(DataError, match="same name"):
        read(tmp_path / "data", label=2)
