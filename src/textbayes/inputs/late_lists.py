"""Start a job again when its file turns out to have several labels a text.

The other way, a pass ahead of the job, would slow down every file that has one.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from textbayes.errors import LateListsError

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def again_for_lists(job: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """For a job that changes nothing until it has read its dataset to the end."""

    @wraps(job)
    def repeated(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        while True:
            try:
                return job(*args, **kwargs)
            except LateListsError as late:
                # A generator over the dataset could not be read from its start again.
                if not any(each is late.dataset for each in (*args, *kwargs.values())):
                    raise

    return repeated
