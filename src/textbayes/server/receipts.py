"""Make a correction count once, however often it is sent."""

from hashlib import blake2b

from textbayes.errors import DataError
from textbayes.estimators.estimator import Estimator
from textbayes.server.live import Change, Outcome

_MOST_RECEIPTS = 1000


def once(key: str, request: str, change: Change, model: Estimator) -> Outcome:
    """The receipt is saved in the same write as the change, so every server of the file sees it."""
    receipts = model.metadata.setdefault("server_receipts", [])
    name, content = _digest(key), _digest(key + request)
    for their_name, their_content, *outcome in receipts:
        if their_name == name:
            if their_content != content:
                raise DataError("Another correction had this Idempotency-Key. Give each its own.")
            return Outcome(*outcome)
    done = change(model)
    receipts[:] = [*receipts, [name, content, *done]][-_MOST_RECEIPTS:]
    return done


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=10).hexdigest()
