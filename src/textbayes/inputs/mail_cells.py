"""Raw messages that come as strings, read as those in files are. Other texts stay as they are."""

from collections.abc import Iterable, Iterator

from textbayes.inputs.columns import Column, is_stored
from textbayes.inputs.examples import Batch, Columns
from textbayes.inputs.texts import text_chunks


def is_mail(texts: object) -> bool:
    """Whether these are what `read` returns for mail, in which each message is text already."""
    return getattr(texts, "is_mail", False) is True


def mail_text(text: str) -> str:
    from textbayes.inputs.message import MESSAGE_BYTES, is_message, read_message

    if not isinstance(text, str):
        return text  # for the caller to refuse
    raw = text[:MESSAGE_BYTES].encode(errors="replace")
    return read_message(raw).text if is_message(raw) else text


def mail_texts(texts: Column) -> Column:
    chunks = text_chunks(texts)
    read = (mail_text(c.raw(row).decode(errors="replace")) for c in chunks for row in range(c.rows))
    return list(read) if is_stored(texts) else read


def mail_batches(batches: Iterable[Batch]) -> Iterator[Batch]:
    for batch in batches:
        is_labelled = getattr(batch, "labels", None) is not None  # If not, the caller refuses it.
        yield (
            Columns(mail_texts(batch.texts), batch.labels, batch.weights) if is_labelled else batch
        )
