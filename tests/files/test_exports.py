"""Made-up, model-labelled rows in the shapes that labelling tools export."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textbayes.errors import DataError
from textbayes.files.reading.dataset import read

ROWS = [("I was charged twice", "billing"), ("Where is it?", "delivery"), ("Refund", "billing")]
CLASSES = ["billing", "delivery"]


def annotation(*labels, **more):
    return {"result": [{"type": "choices", "value": {"choices": labels}}], **more}


def label_studio(text, label, key="text"):
    done = [annotation("skipped", was_cancelled=True), annotation(label), annotation(label)]
    return {
        "id": 1,
        "data": {key: text, "n": 2},
        "annotations": done if label else [],
        "predictions": [annotation("guessed")],
    }


EXPORTS = {
    "doccano": lambda text, label: {"text": text, "label": [label][: bool(label)], "Comments": []},
    "doccano 1.3": lambda text, label: {"id": 7, "data": text, "label": [label][: bool(label)]},
    "spaCy": lambda text, label: {"text": text, "cats": {c: float(c == label) for c in CLASSES}},
    "spaCy, true": lambda text, label: {"text": text, "cats": {c: c == label for c in CLASSES}},
    "Prodigy, binary": lambda text, label: {"text": text, "label": label, "answer": "accept"},
    "Prodigy, choice": lambda text, label: {
        "text": text,
        "options": [{"id": each, "text": each} for each in CLASSES],
        "accept": [label][: bool(label)],
        "answer": "accept",
    },
    "Label Studio": label_studio,
    "Label Studio, own key": lambda text, label: label_studio(text, label, "ticket"),
}


def lines(records):
    return "\n".join(map(json.dumps, records))


def pairs(data):
    return list(zip(data.texts, data.labels, strict=True))


@pytest.mark.parametrize("write", [lines, json.dumps])
@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_needs_no_flags(saved, tool, write):
    records = [EXPORTS[tool](*row) for row in [("Not labelled yet", None), *ROWS]]
    path = saved(write(records), "export.json")
    data = read(path)
    assert pairs(data) == ROWS
    assert data.notes == ["Passed over 1 row with no label."]
    batches = list(read(path, labelled=False, keep_columns=True, remembered=data.remembered))
    assert [text for batch in batches for text in batch.texts.to_pylist()][1:] == data.texts
    assert batches[0].columns.schema.names == list(records[0])


@pytest.mark.parametrize("tool", ["Prodigy, binary", "Prodigy, choice"])
def test_rejected_and_ignored_rows_teach_nothing(saved, tool):
    records = [EXPORTS[tool](*row) for row in ROWS]
    records += [EXPORTS[tool]("wrong", "billing") | {"answer": no} for no in ("reject", "ignore")]
    path = saved(lines(records), "export.jsonl")
    data = read(path)
    assert pairs(data) == ROWS
    assert data.notes == ["Passed over 2 rows answered 'reject' or 'ignore'."]
    assert len(read(path, labelled=False).texts) == len(read(path, label="answer").texts) == 5


def test_a_question_about_one_label_has_two_classes(saved):
    asked = [{"text": a, "label": "rude", "answer": a} for a in ("accept", "reject", "ignore")]
    path = saved(lines(asked), "one.jsonl")
    assert pairs(read(path)) == [("accept", "rude"), ("reject", "not rude")]
    assert read(path, classes=["not rude", "rude"]).labels == ["rude", "not rude"]
    assert read(path, classes=["kind", "rude"]).labels == ["rude"]
    late = saved(lines([*asked * 400, asked[0] | {"label": "kind"}]), "two.jsonl")
    assert set(read(late).labels) == {"rude", "kind"}
    cats = saved(lines({"text": "a", "cats": {"rude": score}} for score in (1, 0)), "cats.jsonl")
    assert read(cats).labels == ["rude", "not rude"]


@pytest.mark.parametrize(
    "export",
    [
        lambda labels: {"text": "a", "label": labels},
        lambda labels: {"text": "a", "cats": {each: each in labels for each in "xyz"}},
        lambda labels: {"text": "a", "accept": labels, "answer": "accept"},
        lambda labels: {"text": "a", "label": {"choices": labels} if labels != ["z"] else "z"},
        lambda labels: {
            "data": {"text": "a"},
            "annotations": [annotation(*labels), annotation(*labels[::-1])],
        },
    ],
)
def test_an_export_with_several_labels(saved, export):
    labels = [["z"], ["x", "y"], []]
    assert read(saved(lines(map(export, labels)), "export.json")).labels == labels


def test_people_who_disagree_do_not_make_several_labels(saved):
    both = {"data": {"text": "a"}, "annotations": [annotation("x"), annotation("y", "z")]}
    path = saved(lines([both | {"annotations": []}, both]), "export.json")
    with pytest.raises(DataError, match=r"row 2.*disagree.*annotations\.0\.result"):
        read(path)
    assert read(path, label="annotations.1.result.value.choices").labels == [["y", "z"]]


def test_dotted_paths(saved, tmp_path):
    records = [
        {"m": {"h": "Hi", "b": text}, "tags": [{"n": label}, {"n": "x"}]} for text, label in ROWS
    ]
    pq.write_table(pa.Table.from_pylist(records), tmp_path / "d.parquet")
    for path in saved(lines(records), "d.jsonl"), tmp_path / "d.parquet":
        data = read(path, text=["m.h", "m.b"], label="tags.0.n")
        assert pairs(data) == [(f"Hi\n{text}", label) for text, label in ROWS]
        assert pairs(read(path, remembered=data.remembered)) == pairs(data)
        with pytest.raises(DataError, match=r"no column 'm\.typo'"):
            read(path, text="m.typo")
