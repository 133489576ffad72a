import pickle
import sys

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


@pytest.fixture(autouse=True)
def _kernels_get_the_types_that_they_declare():
    """`textbayes compile` builds only those, so any others would be compiled in a user's run."""
    compiling = sys.modules.get("textbayes.jit.compiling")
    kernels = compiling.KERNELS if compiling else {}
    before = {(name, each) for name, kernel in kernels.items() for each in kernel.overloads}
    yield
    if compiling := sys.modules.get("textbayes.jit.compiling"):
        for name, kernel in compiling.KERNELS.items():
            for given in kernel.overloads:
                if (name, given) not in before and given not in kernel.declared():
                    pytest.fail(
                        f"Mend the annotations of {name} (see docs/architecture.md).\n"
                        f"Given:\n{given}\nDeclared:\n{kernel.declared()}"
                    )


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
