import subprocess
import sys
from pathlib import Path

import pytest

import textbayes


@pytest.fixture(params=["NaiveBayes", "AutoNaiveBayes"])
def kind(request):
    """Each of the two classes, for the rules that they share."""
    return getattr(textbayes, request.param)


@pytest.fixture
def run_python():
    """Run a script in a fresh interpreter that can import `corpus`, and give what it prints."""

    def run_python(script, *arguments, **options):
        command = [sys.executable, "-c", script, *map(str, arguments)]
        options = {"cwd": Path(__file__).parents[1], **options}
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run_python
