"""What one request may ask for, and how a request is turned down."""

import re

MOST_BODY_BYTES = 64 << 20  # a text of 16 MB fits, even in a script that JSON escapes throughout
MOST_TEXTS = 100_000
MOST_ANSWER_BYTES = 256 << 20
MOST_GROUPS = 1000
MOST_PAUSE_SECONDS, MOST_UPLOAD_SECONDS = 10, 600
# An explanation lists every word, so it is far larger and slower than a prediction.
MOST_EXPLAINED_TEXTS = 1_000
MOST_EXPLAINED_CHARACTERS = 1_000_000

_MOST_VALUES = 3 * MOST_TEXTS + 16  # texts, labels and former labels, with their field names
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class RefusalError(Exception):
    """An HTTP status, with the cause and the remedy. It never quotes a text."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise RefusalError(413, f"{what} is over the limit of {limit:,}. Send less at a time.")


def check_values(body: bytes) -> None:
    """Refuse millions of tiny values unparsed. As objects they would take seconds and gigabytes."""
    # Punctuation inside texts does not count, but taking the texts out is seldom needed.
    if _is_crowded(body) and _is_crowded(_STRING.sub(b"", body, _MOST_VALUES)):
        raise RefusalError(
            413,
            f"The body is over the limit of {MOST_TEXTS:,} texts, or of {3 * MOST_TEXTS:,} texts, "
            "labels and lists in all. Send fewer at a time.",
        )


def _is_crowded(json: bytes) -> bool:
    return len(json) > _MOST_VALUES and sum(map(json.count, b",[{")) > _MOST_VALUES
