"""Each limit in the manual is tried in a process whose memory and processor time are capped.

The server's limits are in tests/server, and those on mail in tests/files/test_mail.py.
"""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's /proc")

MB = 1 << 20
SECONDS = 60  # of processor time for one case, which leaves room for compiling a kernel

# It forks for each case, and prints what that gave or why it was refused, and the memory it took.
RUNNER = f"""
import gzip, os, resource, sys, tempfile, traceback
import numpy as np, pyarrow as pa, textbayes
from corpus import TINY, generate
from textbayes import AutoNaiveBayes, NaiveBayes
from textbayes.files.writing.output import open_output
from textbayes.vocabulary.vocabulary import Vocabulary

MB = 1 << 20
auto, classic = AutoNaiveBayes().fit(*generate(200)).partial_fit(*TINY), NaiveBayes().fit(*TINY)
auto.predict(["good", "é"]), classic.predict(["good", "é"])

def size(name):
    return int(open("/proc/self/status").read().split(name + ":")[1].split()[0]) << 10

def rows(name, *parts, **options):
    with open(name, "wb") as file:
        file.writelines(parts)
    return sum(map(len, textbayes.read(name, **options)))

def classes(count, words=1):
    texts = [" ".join(f"w{{row}}x{{word}}" for word in range(words)) for row in range(count)]
    return texts, list(range(count))

def sheet(columns):
    with open_output("out.xlsx", note=str) as write:
        write(pa.record_batch(columns))
    return "written"

for line in sys.stdin:
    with tempfile.TemporaryDirectory() as folder:
        if child := os.fork():
            if status := os.waitpid(child, 0)[1]:
                print("died with", status, 0, flush=True)
            continue
        os.chdir(folder)
        resource.setrlimit(resource.RLIMIT_CPU, ({SECONDS}, {SECONDS}))
        resource.setrlimit(resource.RLIMIT_DATA, (size("VmData") + 6000 * MB,) * 2)
        before = size("VmRSS")
        try:
            outcome = eval(line)
        except textbayes.TextBayesError as error:
            outcome = f"refused: {{error}}"
        except BaseException:
            outcome = repr(traceback.format_exc())
        print(outcome, size("VmHWM") - before, flush=True)
        os._exit(0)
"""


@pytest.fixture(scope="module")
def attempt():
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    command = [sys.executable, "-X", "utf8", "-c", RUNNER]
    with subprocess.Popen(command, cwd=Path(__file__).parent, **options) as runner:

        def attempt(code):
            print(code, file=runner.stdin, flush=True)
            outcome, _, memory = runner.stdout.readline().rpartition(" ")
            return outcome, int(memory) / MB

        yield attempt


# The code, a part of what it gives, and the most memory that it may take in MB.
CASES = {
    "a text at the limit": ('auto.predict(["good fun" * 2 * MB])', "pos", 70 * 16),
    "a token at every byte": ('auto.predict(["a." * 8 * MB]).shape', "(1,)", 70 * 16),
    "learning it": (
        'NaiveBayes().fit(["a." * 8 * MB, "b"], [0, 1]).vocabulary_size_',
        "2",
        70 * 16,
    ),
    "a byte more": ('classic.predict(["a" * (16 * MB + 1)])', "limit is 16 MB", 100),
    "60 MB to learn": ('auto.partial_fit(["a b" * 20 * MB], ["pos"])', "limit is 16 MB", 300),
    "a text to explain": ('len(auto.explain("good fun. " * 100_000).text)', "1000000", 600),
    "a character more": ('auto.explain("a" * 1_000_001)', "1,000,000", 20),
    "a text that grows": ('auto.predict(["a", "\\ufdfa" * 5 * MB])', "row 1 (counting", 150),
    "20 MB of it": ('auto.predict(["\\ufdfa" * 7 * MB])', "limit is 16 MB", 200),
    "a long word": ('len(classic.tokenize("a" * 16 * MB)[0])', "65535", 200),
    "50,000 classes": ("len(NaiveBayes().fit(*classes(50_000)).predict(['a']))", "1", 300),
    "50,000 tuned": ("len(AutoNaiveBayes().fit(*classes(50_000)).predict(['a']))", "1", 1000),
    "a class more": ("NaiveBayes().fit(*classes(50_001))", "50,000 different labels", 100),
    "features": ("Vocabulary().reserve(2**29 + 1)", "536,870,912 different features", 20),
    "8-grams": ('NaiveBayes(ngrams=8).fit(["a b" * MB, "c"], [0, 1]).vocabulary_size_', "25", 400),
    "9-grams": ("NaiveBayes(ngrams=9).fit(*TINY)", "from 1 to 8", 20),
    "shares of 500 classes": (
        "len(AutoNaiveBayes().fit(*generate(6000, 500, words=5000)).shares(TINY.texts))",
        "500",
        1000,
    ),
    "shares of 501": (
        "AutoNaiveBayes().fit(*generate(3000, 501, words=5000)).shares(TINY.texts)",
        "at most 500 classes",
        1000,
    ),
    "groups": ("auto._shares([(['a'], np.array([1_000_000]))])", "1,000,000", 50),
    "light weights": ("NaiveBayes().fit(*TINY, [9e-6] * 2)", "less than 1e-05", 20),
    "heavy weights": ("NaiveBayes().fit(*TINY, [2**35] * 2).predict(['good'])", "pos", 20),
    "heavier weights": ("NaiveBayes().fit(*TINY, [2**37] * 2)", "which is the limit", 20),
    "a table": ("NaiveBayes().fit(*classes(5000, 4)).feature_table()", "over the limit", 100),
    "a long line": ('rows("a.txt", b"a" * 127 * MB, labelled=False)', "1", 1300),
    "a longer line": ('rows("a.txt", *[b"a" * MB] * 300, labelled=False)', "128 MB", 600),
    "a file in a folder": (
        'os.makedirs("d/x") or open("d/x/a.txt", "w").truncate(129 * MB) and '
        'list(textbayes.read("d"))',
        "128 MB",
        100,
    ),
    "a column of ids": (
        'rows("a.csv", b"text,label\\n", *(b"a b,n%d\\n" % row for row in range(2000)))',
        "seems to hold ids",
        100,
    ),
    "29 rows above a header": (
        'rows("a.csv", b"Report\\n" * 29, b"text,label\\n", b"a b,x\\nc d,y\\n" * 50)',
        "100",
        100,
    ),
    "a JSON document": (
        'rows("a.json.gz", gzip.compress(b"[\\n"), '
        '*[gzip.compress(b\'{"text": "%b"},\\n\' % (b"a" * 1000) * 1000)] * 3000)',
        "over 1 GB",
        1500,
    ),
    "a JSON document in one line": (
        'rows("a.json.gz", gzip.compress(b"["), '
        '*[gzip.compress(b\'{"text": "%b"},\' % (b"a" * 1000) * 1000)] * 3000)',
        "over 1 GB",
        1500,
    ),
    "empty cells": (
        'sheet({"text": ["a"] + [None] * 20_000 + ["b"]} | '
        '{f"c{n}": pa.nulls(20_002, pa.string()) for n in range(60)}) and '
        'list(textbayes.read("out.xlsx"))',
        "has only",
        100,
    ),
    "xlsx rows": ('sheet({"a": np.zeros(2**20)})', "1,048,575 rows", 100),
    "xlsx columns": ("sheet({str(n): [1] for n in range(16_385)})", "16,384 columns", 100),
    "a full xlsx cell": ('sheet({"a": ["a" * 32_767]})', "written", 100),
    "an overfull one": ('sheet({"a": ["a" * 32_768]})', "32,767 characters", 100),
}


@pytest.mark.parametrize("name", CASES)
def test_a_limit(attempt, name):
    code, expected, most_memory = CASES[name]
    outcome, memory = attempt(code)
    assert not outcome.startswith(("died", "'Traceback", '"Traceback'))
    assert expected in outcome
    assert memory < most_memory
