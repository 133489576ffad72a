"""Bad input gets one message with the cause, and changes no file."""

import sys
from pathlib import Path

import pytest

from textbayes import NaiveBayes

REFUSALS = {
    "train missing.csv -o m.tb": "missing.csv does not exist",
    "train empty.csv -o m.tb": "empty.csv is empty",
    "train one.csv -o m.tb": "only one class",
    "train broken.csv -o m.tb": "broken.csv, line 4",
    "train tiny.csv -o m.tb --label queue": "no column 'queue'",
    "train tiny.csv -o tiny.csv": "would overwrite",
    "train tiny.csv -o tickets.csv": "seems to hold data",
    "train tiny.csv -o nowhere/m.tb": "folder does not exist",
    "train tiny.csv -o m.tb --colour": "--colour",
    "train tiny.csv -o m.tb --ngrams 2": "Add --classic",
    "train tiny.csv -o m.tb --classic --alpha 0": "alpha is 0",
    "train tiny.csv -o m.tb --classic --stem klingon": "no stemmer for the language 'klingon'",
    "train tiny.csv -o m.tb --classic --variant bernoulli --weighting tfidf": "cannot go with",
    "train tiny.csv -o m.tb --lexicon empty.csv": "empty.csv is empty",
    "train tiny.csv -o m.tb --class-weight pos": "LABEL=NUMBER",
    "train tiny.csv": "--output",
    "predict missing.tb tiny.csv -o out.csv": "Cannot open the model missing.tb",
    "predict cut.tb tiny.csv -o out.csv": "damaged",
    "predict tiny.csv m.tb -o out.csv": "not a textbayes model",
    "predict m.tb broken.csv -o out.csv": "broken.csv, line 4",
    "predict m.tb tiny.csv -o tiny.csv": "would overwrite",
    "predict m.tb tiny.csv -o m.tb --format csv": "would overwrite",
    "predict m.tb tiny.csv --min-confidence 90": "--min-confidence",
    "predict m.tb tiny.csv --ngrams 2": "keeps the settings",
    "evaluate tiny.csv": "--folds 5",
    "evaluate m.tb tiny.csv --folds 2": "cannot go with the model",
    "evaluate m.tb tiny.csv --report tiny.csv": "would overwrite",
    "explain m.tb good --against other": "no class 'other'",
    "explain numbers.tb good --label other": "no class 'other'",
    "learn m.tb tickets.csv broken.csv": "broken.csv, line 4",
    "learn m.tb wrong.csv --was old": "Nothing was changed",
    "learn fixed.tb tiny.csv": "cannot be changed exactly",
    "forget m.tb wrong.csv": "has not seen 'dull'",
    "merge m.tb pairs.tb -o m.tb": "differ in ngrams",
    "merge m.tb -o m.tb": "at least two",
    "audit one.csv -o out.csv": "only one class",
    "serve cut.tb": "damaged",
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".lock"}


@pytest.mark.parametrize(("line", "cause"), REFUSALS.items(), ids=REFUSALS)
def test_a_refusal_names_its_cause_and_changes_nothing(cli, folder, line, cause):
    cli("train tiny.csv -o m.tb --classic")
    cli("train tiny.csv -o pairs.tb --classic --ngrams 2")
    cli("train tiny.csv -o fixed.tb --classic --weighting tfidf")
    NaiveBayes().fit(["good", "bad"], [1, 0]).save("numbers.tb")
    Path("cut.tb").write_bytes(Path("m.tb").read_bytes()[:-9])
    Path("empty.csv").touch()
    Path("out.csv").write_text("an earlier result\n")
    Path("one.csv").write_text("text,label\ngood,pos\nfun,pos\n")
    Path("broken.csv").write_text("text,label\ngood,pos\nbad,neg\nso, so,neg\nfun,pos\n")
    Path("wrong.csv").write_text("text,label,old\ngood dull,pos,neg\n")
    before = contents(folder)
    done = cli(line, fails=True)
    assert done.err.count("Error: ") == 1
    assert cause in done.err
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("line", "library", "extra"),
    [("serve m.tb", "uvicorn", "serve"), ("evaluate m.tb x --report r.html", "jinja2", "report")],
)
def test_a_missing_extra_gives_its_install_command(cli, monkeypatch, line, library, extra):
    for name in list(sys.modules):
        if name.startswith(("textbayes.server", "textbayes.report")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, library, None)
    assert f'pip install ".[{extra}]"' in cli(line, fails=True).err
