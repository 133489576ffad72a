"""What one request may ask for, and how a request is turned down."""

MOST_BODY_BYTES = 64 << 20  # a text of 16 MB fits, even in a script that JSON escapes throughout
MOST_TEXTS = 100_000
MOST_ANSWER_BYTES = 256 << 20
# An explanation lists every word, so it is far larger and slower than a prediction.
MOST_EXPLAINED_TEXTS = 1_000
MOST_EXPLAINED_CHARACTERS = 1_000_000


class RefusalError(Exception):
    """An HTTP status, with the cause and the remedy. It never quotes a text."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail


def check_size(what: str, size: int, limit: int) -> None:
    if size > limit:
        raise RefusalError(413, f"{what} is over the limit of {limit:,}. Send less at a time.")
