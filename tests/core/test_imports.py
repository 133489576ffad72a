"""Nothing heavy is loaded before it is needed."""

import pytest

import textbayes

LOADED = """
import sys
print(*sorted({"numba", "pyarrow", "pandas", "sklearn"} & sys.modules.keys()))
"""


def test_importing_the_package_loads_neither_numba_nor_pyarrow(run_python):
    assert run_python("import textbayes" + LOADED) == []


def test_lists_of_texts_need_only_numba(run_python, tmp_path):
    script = """
import sys, textbayes
textbayes.AutoNaiveBayes().fit(["good", "bad"], [1, 0]).save(sys.argv[1])
textbayes.load(sys.argv[1]).predict(["good"])
"""
    assert run_python(script + LOADED, tmp_path / "model.tb") == ["numba"]


def test_every_public_name_is_there_and_no_other():
    assert [getattr(textbayes, name).__name__ for name in textbayes.__all__] == textbayes.__all__
    with pytest.raises(AttributeError, match="MultinomialNB"):
        _ = textbayes.MultinomialNB
