import io
import json

import pytest

from textbayes.errors import DataError
from textbayes.files.reading.dataset import read

MAIL = "id,subject,body,queue,team\n1,Hi,Pay me now,bills,a\n2,Oh,It broke again,help,a\n"


def labelled(*labels):
    return "text,label\n" + "".join(f"text {i},{label}\n" for i, label in enumerate(labels))


def test_doubtful_columns_are_listed_with_the_flag(saved):
    with pytest.raises(DataError, match=r"--text.*'body'.*'subject'"):
        read(saved(MAIL))
    with pytest.raises(DataError, match=r"--label.*'queue'.*'team'"):
        read(saved(MAIL), text="body")
    with pytest.raises(DataError, match=r"no column 'qeue'.*'queue'"):
        read(saved(MAIL), text="body", label="qeue")
    with pytest.raises(DataError, match="twice"):
        read(saved(MAIL), text="body", label=3)


def test_ids_and_labels_do_not_stand_in_for_a_missing_column(saved):
    with pytest.raises(DataError, match="--label"):
        read(saved("id,text\n1,one\n2,two\n3,three\n"))
    with pytest.raises(DataError, match="--text"):
        read(saved("v1,v2\n" + "pos,\nneg,\n" * 3), labelled=False)


def test_remembered_columns_are_used_where_a_file_has_them(saved):
    first = read(saved(MAIL), text=["SUBJECT", 3], label="queue")
    assert first.texts == ["Hi\nPay me now", "Oh\nIt broke again"]
    assert "text from 'subject' + 'body', label from 'queue'" in first.description
    remembered = json.loads(json.dumps(first.remembered))
    later = read(saved("Queue,Body,Subject\nhelp,b,s\n"), remembered=remembered)
    assert (later.texts, later.labels) == (["s\nb"], ["help"])
    other = read(saved(labelled("a")), remembered=remembered)
    assert other.texts == ["text 0"]
    assert "'subject', 'body'" in other.notes[0]


def test_remembered_positions_apply_only_to_a_file_of_the_same_shape(saved):
    wide = "1,someone,a long enough text\n0,other,another long text\n"
    remembered = read(saved(wide), text=3, label=1).remembered
    assert read(saved(wide), remembered=remembered).labels == ["1", "0"]
    remembered = read(saved("1,a long text\n0,another text\n")).remembered
    assert read(saved("a long text,1\nanother text,0\n"), remembered=remembered).labels == [
        "1",
        "0",
    ]


def test_labels_stay_as_typed(saved):
    labels = ["007", "7", "2.10", "2.1", "NA", "null", "配送", "Billing / refunds"]
    assert read(saved(labelled(*labels, " 7 "))).labels == [*labels, "7"]


def test_the_commonest_spelling_names_the_class(saved):
    path = saved(labelled("POS", "pos", "pos", "Neg", "neg"))
    data = read(path)
    assert data.labels == ["pos", "pos", "pos", "Neg", "Neg"]
    assert "'POS' as 'pos'" in data.notes[0]
    assert read(path, keep_label_case=True).labels == ["POS", "pos", "pos", "Neg", "neg"]


def test_a_whole_number_is_one_class_with_or_without_its_point(saved):
    floats, whole = saved(labelled("1.0", "1.0", "0.0", "-1.0"), "f.csv"), saved(labelled(1, 0, -1))
    data = read([floats, whole])
    assert data.labels == ["1", "1", "0", "-1", "1", "0", "-1"]
    assert "same whole number" in data.notes[0]
    assert read(floats, classes=["0", "1"]).labels == ["1", "1", "0", "-1.0"]
    assert read(whole, classes=["0.0", "1.0"]).labels == ["1.0", "0.0", "-1"]


def test_one_label_for_every_row(saved):
    data = read(
        [saved(labelled("a", "")), saved("x, y\nz\n", "in.txt")], as_label="B", classes="ab"
    )
    assert (data.texts, data.labels) == (["text 0", "text 1", "x, y", "z"], ["b"] * 4)


def test_a_models_spelling_wins(saved):
    path = saved(labelled("pos", "true", "1", "a", "A", "new"))
    labels = read(path, classes=["Pos", True, 1, "A", "a"]).labels
    assert labels == ["Pos", "True", "1", "a", "A", "new"]


def test_rows_with_no_label_are_counted_and_the_rest_stay_aligned(saved):
    path = saved("text,label,was,w\none,a, b,1.5\ntwo, ,,\n\n,b,,2\n")
    data = read(path, was="was", weight="w", keep_columns=True)
    for _ in range(2):
        (batch,) = data
        assert batch.rows.tolist() == [1, 3]
        assert batch.was.to_pylist() == ["b", None]
        assert batch.weights.tolist() == [1.5, 2]
        assert batch.columns["w"].to_pylist() == ["1.5", "2"]
        assert data.notes == ["Passed over 1 row with no label.", "Found 1 row with no text."]
        assert (data.row_count, data.progress) == (2, 1)
    assert read(path, labelled=False).texts == ["one", "two", ""]


@pytest.mark.parametrize("weight", ["", "-1", "nan", "1e999", '"1,5"'])
def test_a_bad_weight_is_named(saved, weight):
    with pytest.raises(DataError, match=r"row 2.*--weight"):
        list(read(saved(f"text,label,w\na,x,1\nb,y,{weight}\n"), weight="w"))


def test_unique_ids_are_refused_before_the_first_batch(saved):
    with pytest.raises(DataError, match=r"ids.*--label"):
        read(saved(labelled(*range(1001))))


def test_ten_thousand_classes(saved):
    assert len(set(read(saved(labelled(*range(10_000), *range(10_000)))).labels)) == 10_000


def test_several_files_share_classes_and_columns(saved):
    paths = [saved("id,text,label\nx,a,1\n"), saved('{"text": "b", "label": 1, "n": 2}', "b.json")]
    data = read(paths, keep_columns=True)
    assert data.labels == ["1", "1"]
    assert [batch.columns.to_pylist() for batch in data] == [
        [{"id": "x", "text": "a", "label": "1", "n": None}],
        [{"id": None, "text": "b", "label": "1", "n": 2}],
    ]


def test_standard_input_can_be_read_twice(monkeypatch):
    piped = io.BufferedReader(io.BytesIO(labelled("a", "b").encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    data = read("-")
    assert [sum(map(len, data)) for _ in range(2)] == [2, 2]


def test_a_large_file_comes_in_small_batches(saved):
    data = read(saved("text,label\n" + ("word " * 200 + ",a\n") * 13_000))
    seen = [(batch.texts.nbytes, data.progress) for batch in data]
    assert max(size for size, _ in seen) < 5 * 2**20
    assert 0 < seen[0][1] < seen[1][1] < seen[-1][1] == 1
