"""Start a job again when its file turns out to have several labels a text.

The other way, a pass ahead of the job, would slow down every file that has one.
"""

from collections.abc import Callable
from functools import wraps

from textbayes.errors import LateListsError


def again_for_lists[**Arguments, Result](
    job: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """For a job that changes nothing until it has read its dataset to the end."""

    @wraps(job)
    def repeated(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        while True:
            try:
                return job(*args, **kwargs)
            except LateListsError as late:
                # A generator over the dataset could not be read from its start again.
                if not any(each is late.dataset for each in (*args, *kwargs.values())):
                    raise

    return repeated
