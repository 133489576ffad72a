"""The first stop of every request: refuse it early, answer it at once, or pass it to FastAPI."""

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textbayes.server.access import Access, Headers
from textbayes.server.limits import MOST_BODY_BYTES, RefusalError, check_size
from textbayes.server.live import LiveModel
from textbayes.server.schemas import PredictRequest

# Up to these sizes, predicting costs less than FastAPI's routing and a hop to another thread.
_QUICK_BODY_BYTES = 16 << 10
_QUICK_ANSWER_BYTES = 32 << 10


class Front:
    def __init__(self, app: ASGIApp, live: LiveModel, access: Access) -> None:
        self._app = app
        self._live = live
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._admit(scope["method"], scope["path"], dict(scope["headers"]))
            body = await _read_body(receive)
        except RefusalError as refusal:
            return await _send_json(send, refusal.status, to_json({"detail": refusal.detail}))
        except ClientDisconnect:
            return None
        is_prediction = scope["path"] == "/predict" and scope["method"] == "POST"
        if is_prediction and (answer := self._quick_answer(body)):
            return await _send_json(send, 200, answer)
        return await self._app(scope, _replaying(body, receive), send)

    def _admit(self, method: str, path: str, headers: Headers) -> None:
        """Refuse what the headers alone rule out, before any of the body is read."""
        self._access.check_host(headers)
        if (method, path) != ("GET", "/"):  # any site may link to the page
            self._access.check_site(headers)
        if path in ("/learn", "/forget"):
            self._access.check_token(headers)
        _check_body_size(int(headers.get(b"content-length", 0)))
        # No form can send this type, and another site's script would need the server's consent.
        media_type = headers.get(b"content-type", b"").partition(b";")[0]
        if method == "POST" and media_type.strip().lower() != b"application/json":
            raise RefusalError(415, "Send JSON, with the header 'Content-Type: application/json'.")

    def _quick_answer(self, body: bytes) -> bytes | None:
        """The answer to a small, valid request. FastAPI takes the rest, and words any error."""
        if len(body) > _QUICK_BODY_BYTES:
            return None
        try:
            request = PredictRequest.model_validate_json(body)
        except ValidationError:
            return None
        edition = self._live.edition
        if edition.answer_bytes(request.texts) > _QUICK_ANSWER_BYTES:
            return None
        return edition.predict(request.texts, request.min_confidence)


def _check_body_size(size: int) -> None:
    check_size("The size of the request in bytes", size, MOST_BODY_BYTES)


async def _read_body(receive: Receive) -> bytes:
    parts, size = [], 0
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        parts.append(message["body"])
        size += len(parts[-1])
        _check_body_size(size)  # a chunked request states no length
        if not message["more_body"]:
            return b"".join(parts)


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


async def _send_json(send: Send, status: int, body: bytes) -> None:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
