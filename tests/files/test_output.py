import csv
import datetime
import json
import os
import pty
import subprocess
import sys
import uuid

import openpyxl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from textbayes.errors import DataError, SettingsError, TextBayesError
from textbayes.files.reading.dataset import read
from textbayes.files.writing.output import OUTPUT_FORMATS, open_output, with_columns

CELLS = st.text(st.one_of(st.sampled_from(",;|\t\"'\\\r\n =-a"), st.characters(codec="utf-8")))
ROWS = st.lists(st.tuples(CELLS, CELLS.map(str.strip).filter(bool)), max_size=8)
ONE_ROW = pa.record_batch({"text": ["a"]})


def write(path, batch, **options):
    with open_output(path, **options) as send:
        send(batch.slice(0, 1))
        send(batch.slice(1))


def csv_rows(path, separator=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize("extension", [*OUTPUT_FORMATS, "csv.gz", "jsonl.zst"])
@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(rows=ROWS)
@example(rows=[("@you", "-"), ("'=1", "''+"), ("'-1", "-1"), ("'tis", "'")])
@example(rows=[("<r>&</r>", "_x0041_"), ("{=1+1}", "http://a.example")])
def test_any_texts_and_labels_come_back(tmp_path, extension, rows):
    texts, labels = map(list, zip(("first", "x"), *rows, strict=True))
    path = tmp_path / f"out.{extension}"
    write(path, pa.record_batch({"text": texts, "label": labels}))
    data = read(path, keep_label_case=True, encoding="utf-8", classes=labels)
    assert (data.texts, data.labels) == (texts, labels)
    if extension in ("csv", "tsv"):
        write(path, pa.record_batch({"text": texts, "label": labels}), raw=True)
        separator = "," if extension == "csv" else "\t"
        assert csv_rows(path, separator)[2:] == list(map(list, rows))
    if extension == "jsonl":
        assert [json.loads(line)["text"] for line in path.read_bytes().splitlines()] == texts


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    risky, plain = ["=1+1", "+A1", "-1+2", "@SUM(A1)", "\t=1", " =1"], ["-1", "+2.5", "-1e3", "a=b"]
    batch = pa.record_batch({"=name": risky + plain, "n": [-1] * 10})
    for name in ["out.csv", "out.xlsx"]:
        write(tmp_path / name, batch)
    escaped = [f"'{cell}" for cell in ["=name", *risky]]
    assert [row[0] for row in csv_rows(tmp_path / "out.csv")] == escaped + plain
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        (cell, "s") for cell in ["=name", *risky, *plain]
    ]
    assert sheet["B2"].value == -1


def test_columns_of_any_type(tmp_path):
    columns = {
        "id": [2**60, None],
        "score": [0.25, float("nan")],
        "ok": [True, None],
        "day": [datetime.date(2024, 1, 2), None],
        "tags": [["a", "b"], None],
        "class": pa.array(["x", None]).dictionary_encode(),
    }
    for kind in OUTPUT_FORMATS:
        write(tmp_path / f"out.{kind}", pa.record_batch(columns))
    first, second = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert list(first.values()) == [2**60, 0.25, True, "2024-01-02", ["a", "b"], "x"]
    assert second == dict.fromkeys(columns)
    spelled = [str(2**60), "0.25", "true", "2024-01-02", '["a", "b"]', "x"]
    assert csv_rows(tmp_path / "out.csv")[1:] == [spelled, [""] * 6]
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"].value == str(2**60)


def test_awkward_parquet_values_are_valid_json(tmp_path):
    key = uuid.UUID(bytes=b"sixteen letters!")
    columns = {
        "list": [[1.5, float("nan"), float("inf")]],
        "json": pa.array(['{\n  "a": "b\\nc"\r\n}'], pa.json_()),
        "id": pa.array([key.bytes], pa.uuid()),
    }
    write(tmp_path / "out.jsonl", pa.record_batch(columns))
    (line,) = (tmp_path / "out.jsonl").read_text().splitlines()
    assert json.loads(line) == {"list": [1.5, None, None], "json": {"a": "b\nc"}, "id": str(key)}


def test_escaped_cells_are_counted_in_a_note_and_an_escaped_name_comes_back(tmp_path):
    notes, path = [], tmp_path / "out.csv"
    batch = pa.record_batch({"@text": ["@a", "b", "@c"], "label": ["-", "+", "0"]})
    write(path, batch, note=notes.append, raw=True)
    assert not notes
    write(path, batch, note=notes.append)
    assert "4 cells" in notes[0]
    assert "--raw" in notes[0]
    assert read(path, text="@text").texts == ["@a", "b", "@c"]


def test_added_columns_leave_the_inputs_alone():
    batch = pa.record_batch({"Predicted": ["a"], "predicted_2": ["b"]})
    added = with_columns(batch, {"predicted": pa.array(["c"]), "confidence": pa.array([1.0])})
    assert added.to_pylist() == [
        {"Predicted": "a", "predicted_2": "b", "predicted_3": "c", "confidence": 1.0}
    ]


def test_an_input_is_never_overwritten(saved, tmp_path):
    source = saved("text\nkept\n")
    (tmp_path / "link.csv").symlink_to(source)
    with pytest.raises(SettingsError, match="overwrite"):
        write(tmp_path / "link.csv", ONE_ROW, inputs=[source])
    assert source.read_text() == "text\nkept\n"


@pytest.mark.parametrize("kind", OUTPUT_FORMATS)
def test_an_interruption_leaves_the_old_file(saved, tmp_path, kind):
    def interrupted():
        with open_output(path) as send:
            send(ONE_ROW)
            raise KeyboardInterrupt

    path = saved("old", f"out.{kind}")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("kind", OUTPUT_FORMATS)
def test_a_full_disk_is_explained(kind):
    batch = pa.record_batch({"text": [os.urandom(500).hex() for _ in range(100)]})
    with pytest.raises(TextBayesError, match="disk is full"):
        write("/dev/full", batch, format=kind)


@pytest.mark.parametrize("column", [pa.array(["a" * 32_768]), pa.nulls(1_048_576)])
def test_what_xlsx_cannot_hold_is_refused(tmp_path, column):
    with pytest.raises(DataError, match="xlsx holds at most"):
        write(tmp_path / "out.xlsx", pa.record_batch({"text": column}))
    assert not list(tmp_path.iterdir())


def test_an_unknown_extension_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="--format"):
        write(tmp_path / "out.xls", ONE_ROW)


def test_a_terminal_is_shown_control_characters_and_does_not_obey_them():
    script = (
        "import pyarrow as pa; from textbayes.files.arrow import strings\n"
        "from textbayes.files.writing.output import open_output\n"
        "with open_output(None) as write:\n"
        "    write(pa.RecordBatch.from_arrays([strings(['a\\x1b[2J\\x9b'])], ['text']))"
    )
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", script], stdout=terminal, check=True)
    shown = os.read(screen, 1000)
    os.close(screen)
    os.close(terminal)
    assert rb"a\u001b[2J\u009b" in shown
