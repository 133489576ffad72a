import pickle

import pytest
from browser import browser, tab  # noqa: F401 (fixtures)
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],  # the first example may compile a kernel
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def file_of(tmp_path_factory):
    """The bytes that a model saves. Equal models have equal files."""
    path = tmp_path_factory.mktemp("saved") / "model.tb"

    def file_of(model):
        model.save(path)
        return path.read_bytes()

    return file_of


@pytest.fixture(scope="session")
def reopened():
    """A model as a later process would find it, with none of its texts at hand."""
    return lambda model: pickle.loads(pickle.dumps(model))
