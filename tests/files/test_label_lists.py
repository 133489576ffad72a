"""Several labels for one text, in the ways that files hold them."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textbayes.errors import DataError, SettingsError
from textbayes.files.reading.dataset import read

LISTS = [["billing"], ["delivery"], ["billing", "delivery"], []]


def table(*cells, header=("label",)):
    out = io.StringIO()
    rows = ([f"text {i}", *([c] if len(header) == 1 else c)] for i, c in enumerate(cells))
    csv.writer(out).writerows([["text", *header], *rows])
    return out.getvalue()


@pytest.mark.parametrize(
    "write",
    [
        json.dumps,
        repr,
        lambda labels: repr(tuple(labels)),
        lambda labels: repr(dict.fromkeys(labels)).replace(": None", "") if labels else "set()",
        lambda labels: repr(labels).replace(",", "\n"),  # NumPy
        lambda labels: "[" + ", ".join(f"np.str_({each!r})" for each in labels) + "]",
        lambda labels: "[" + ", ".join(labels) + "]",  # Spark
        lambda labels: json.dumps({"choices": labels}) if labels[1:] else "".join(labels),
        "#".join,
    ],
)
def test_cells_that_plainly_hold_a_list(saved, write):
    data = read(saved(table(*map(write, LISTS))))
    assert data.labels == LISTS
    assert "several labels" in data.description
    assert data.notes == ["Took 1 row with no label to have none of the labels."]


def test_items_are_labels_like_any_other(saved):
    cells = ["""["it's", 'a, b', 'A, B ', '']""", "[1, 2.0]", "[2 1]", r"['\xe9']", ""]
    data = read(saved(table(*cells)))
    assert data.labels == [["it's", "a, b"], ["1", "2"], ["2", "1"], ["é"]]
    assert "Passed over 1 row with no label." in data.notes
    assert read(saved(table("[1, 2]", "3")), classes=[1, 2]).labels == [[1, 2], [3]]


def test_labels_with_marks_in_them_stay_whole(saved):
    labels = ["C", "C#", "F#", "#urgent", "urgent", "room #4", "room", "4", "Billing / refunds"]
    labels += ["Billing", "refunds", "[bug]", "(none)", "(1)", "Food, drink", "{x}"]
    data = read(saved(table(*labels)))
    assert (data.labels, data.notes) == (labels, [])
    cut = read(saved(table("C#", "F#", "C##F#", "Billing / refunds#C#")))
    assert cut.labels == [["C#"], ["F#"], ["C#", "F#"], ["Billing / refunds", "C#"]]


@pytest.mark.parametrize("separator", [",", "; ", "|"])
def test_a_doubtful_separator_is_asked_for(saved, separator):
    cells = list(map(separator.join, LISTS))
    path = saved(table(*cells))
    with pytest.raises(DataError, match=f"--label-separator '\\{separator[0]}'.*--no-multilabel"):
        read(path)
    data = read(path, label_separator=separator[0])
    assert data.labels == read(path, remembered=data.remembered).labels == LISTS
    assert read(path, multilabel=False).labels == read(path, classes=cells).labels == cells[:3]
    weaker = read(saved(table(f"a{separator}b", f"a{separator}c")))
    assert len(weaker.labels) == 2
    assert "--label-separator" in weaker.notes[0]
    with pytest.raises(SettingsError):
        read(path, label_separator=separator, multilabel=False)


@pytest.mark.parametrize(
    "kind", [pa.list_(pa.string()), pa.large_list(pa.large_string()), pa.list_(pa.binary())]
)
def test_lists_in_parquet(tmp_path, kind):
    labels = pa.array([None, ["billing", None], *LISTS[1:]], kind)
    pq.write_table(pa.table({"text": list("abcde"), "tags": labels}), tmp_path / "d.parquet")
    data = read(tmp_path / "d.parquet", text="text")
    assert (data.texts, data.labels) == (list("bcde"), LISTS)


def test_lists_of_one_give_plain_labels_unless_lists_are_asked_for(saved):
    path = saved(table("['a']", "['b', 'b']", "[]"))
    assert read(path).labels == ["a", "b"]
    assert read(path, multilabel=True).labels == [["a"], ["b"], []]
    assert read(saved(table("a", "")), multilabel=True).labels == [["a"], []]
    assert read(saved(table("a")), as_label=["x", "y"]).labels == [["x", "y"]]
    assert read(saved(table("a", "[0, 9]")), multilabel=False).labels == ["a", "[0, 9]"]
    for lines in "__label__a __label__b text", '{"text": "a", "label": ["a", "b"]}':
        with pytest.raises(DataError, match=r"row 1.*--no-multilabel"):
            list(read(saved(lines, "lines"), multilabel=False))


def test_ranges_and_spans_are_no_lists_of_labels(saved):
    ranges = ["[0,10]", "(10,20]"]
    assert read(saved(table(*ranges))).labels == ranges
    with pytest.raises(DataError, match="row 1, has no label or list of labels"):
        read(saved('{"text": "Ada wrote", "label": [[0, 3, "PERSON"]]}', "spans.jsonl"))


def test_no_label_need_stand_alone(saved):
    assert read(saved(table("a#b", "b#a"))).labels == [["a", "b"], ["b", "a"]]
    paths = ["billing|refund", "billing|other", "delivery|other"]
    assert read(saved(table(*paths))).labels == paths
    assert "--label-separator ' '" in read(saved(table("a", "b", "a b"))).notes[0]


@pytest.mark.parametrize("late", ["a#b", "['a', 'b']"])
def test_the_first_list_may_come_late(saved, late):
    path = saved(table(*["a", "b", ""] * 600, late))
    data = read(path)
    assert not data.multilabel
    assert data.labels == [*[["a"], ["b"], []] * 600, ["a", "b"]]
    assert data.row_count == 1801
    with pytest.raises(DataError, match="multilabel=True"):
        list(read(path))


def test_a_label_from_each_column(saved):
    path = saved(table(["a", "x"], ["b", ""], ["a", "A"], header=["main", "sub"]))
    data = read(path, label=["main", "sub"])
    assert data.labels == [["a", "x"], ["b"], ["a"]]
    assert read(path, remembered=json.loads(json.dumps(data.remembered))).labels == data.labels


def test_columns_of_0_and_1_give_their_names(saved):
    def labels(*rows):
        names = ["billing", "delivery"]
        return read(saved(table(*rows, header=names)), label=names).labels

    assert labels([1, 0], ["", "TRUE"], [1.0, 1], [0, 0], ["", ""]) == LISTS
    assert labels([1, 0], [0, 1]) == ["billing", "delivery"]
    assert labels([1, 0], [0, 0]) == [["billing"], []]
    assert labels(["rude", 1], ["kind", 0]) == [["rude", "delivery"], ["kind"]]
    one = saved(table(1, 0, header=["billing"]))
    assert read(one, label="billing", classes=["billing"], multilabel=True).labels == LISTS[::3]
    for rows in [[1, 1], [0, -1]], [[1, 0.7]], [[1, 1]] * 1200 + [[1, 2]]:
        with pytest.raises(DataError, match=f"row {len(rows)}, has .* in 'delivery'"):
            labels(*rows)
    with pytest.raises(DataError, match="lists of 0 and 1"):
        read(saved(table("[0, 1, 1]", "[1, 0, 0]")))


def test_former_labels_are_lists_too(saved):
    rows = [["a#b", "a"], ["a", "[]"], ["b", ""]]
    (batch,) = read(saved(table(*rows, header=["label", "old"])), was="old")
    assert batch.was.to_pylist() == [["a"], [], None]


def test_many_combinations_are_not_taken_for_ids(saved):
    cells = [json.dumps([i % 1500, (i * 7 + 1) % 1500]) for i in range(1500)]
    assert len(read(saved(table(*cells))).labels) == 1500
