import csv
import io
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from textbayes.cli.app import run

EXAMPLES = Path(__file__).parents[2] / "examples"


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out, newline="")))

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder that has tickets.csv, tickets-test.csv and tiny.csv."""
    for file in EXAMPLES.glob("*.csv"):
        shutil.copy(file, tmp_path)
    (tmp_path / "tiny.csv").write_text("text,label\ngood fun,pos\nbad dull,neg\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run a command line in this process. It must succeed, unless `fails` is set."""

    def cli(line, *more, stdin="", fails=False):
        pipe = io.BufferedReader(io.BytesIO(stdin.encode()))
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
        outcome = Outcome(run([*line.split(), *more]), *capfd.readouterr())
        assert bool(outcome.status) == fails, outcome.err
        return outcome

    return cli
