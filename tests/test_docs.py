"""The manual's examples run, and print what it says they print.

A page's `pycon` and `console` blocks run in order, in one folder that has a copy of examples/.
In expected output `...` stands for any text, and all runs of white space are equal.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE

BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^ *\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]*))?\)")


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def run_pycon(code, names, page, line):
    test = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=FLAGS)
    failed, attempted = runner.run(test, out=report.append, clear_globs=False)
    assert attempted, f"{page.name}, line {line}: a pycon block needs a >>> line"
    assert not failed, "".join(report)
    names.update(test.globs)


def run_console(code):
    before, *parts = COMMAND.split(code)
    assert not before, f"a console block starts with a $ line, not {before!r}"
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "100"}
    for command, expected in zip(parts[::2], parts[1::2], strict=True):
        options = {"env": environment, "input": "", "capture_output": True, "encoding": "utf-8"}
        result = subprocess.run(command, shell=True, timeout=300, **options)
        assert result.returncode == 0, f"$ {command}\n{result.stderr}"
        matches = doctest.OutputChecker().check_output(expected, result.stdout, FLAGS)
        assert matches, f"$ {command}\nExpected:\n{expected}Got:\n{result.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for block in BLOCK.finditer(text):
        _, language, code = block.groups()
        if language == "pycon":
            run_pycon(code, names, page, text.count("\n", 0, block.start(3)))
        elif language == "console":
            run_console(code)


def prose_of(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links(page):
    for file, anchor in LINK.findall(prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), f"{page.name} links to {file}, which is missing"
        assert not anchor or anchor in anchors_of(target), f"{target.name} has no #{anchor}"
