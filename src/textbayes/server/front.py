"""The first stop of every request: refuse it early, answer it at once, or pass it to FastAPI."""

import asyncio
import math
import time
from contextlib import nullcontext, suppress
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textbayes.errors import TextBayesError
from textbayes.server.access import CORRECTIONS, Access, RawHeaders
from textbayes.server.limits import (
    MOST_BODY_BYTES,
    MOST_PAUSE_SECONDS,
    MOST_UPLOAD_SECONDS,
    RefusalError,
    check_size,
    check_values,
)
from textbayes.server.live import LiveModel
from textbayes.server.schemas import PredictRequest

# Up to these sizes, predicting costs less than FastAPI's routing and a hop to another thread.
_QUICK_BODY_BYTES = 16 << 10
_QUICK_ANSWER_BYTES = 32 << 10
# From these sizes, a request takes much memory, so one is answered at a time.
_HEAVY_BODY_BYTES = {"/predict": 4 << 20, "/shares": 4 << 20, "/explain": 128 << 10}
_JSON = b"content-type", b"application/json"


class Front:
    def __init__(self, app: ASGIApp, live: LiveModel, access: Access) -> None:
        self._app = app
        self._live = live
        self._access = access
        self._heavy = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        upload = _Upload(receive)
        try:
            await self._answer(scope, upload, receive, send)
        finally:
            if upload.size > 8 * _QUICK_BODY_BYTES:
                self._live.tidy_soon()

    async def _answer(self, scope: Scope, upload: _Upload, receive: Receive, send: Send) -> None:
        try:
            self._admit(scope["method"], scope["path"], dict(scope["headers"]))
            body = await upload.read()
            check_values(body)
        except RefusalError as refusal:
            return await _refuse(refusal, upload, send)
        except ClientDisconnect:
            return None
        is_prediction = scope["path"] == "/predict" and scope["method"] == "POST"
        if is_prediction and (answer := self._quick_answer(body)):
            await send(_start(200, answer))
            return await send({"type": "http.response.body", "body": answer})
        is_heavy = len(body) >= _HEAVY_BODY_BYTES.get(scope["path"], math.inf)
        async with self._heavy if is_heavy else nullcontext():
            return await self._app(scope, _replaying(body, receive), send)

    def _admit(self, method: str, path: str, headers: RawHeaders) -> None:
        """Refuse what the headers alone rule out, before any of the body is read."""
        self._access.check_host(headers)
        if (method, path) != ("GET", "/"):  # any site may link to the page
            self._access.check_site(headers)
        if path in CORRECTIONS:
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
        try:
            return edition.predict(request)
        except TextBayesError:
            return None


def _check_body_size(size: int) -> None:
    check_size("The size of the request in bytes", size, MOST_BODY_BYTES)


class _Upload:
    """A request's body, as it arrives."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._has_more = True
        self.size = 0

    async def read(self) -> bytes:
        parts, end = [], time.monotonic() + MOST_UPLOAD_SECONDS
        while self._has_more:
            try:
                parts.append(await self._next_part(min(MOST_PAUSE_SECONDS, end - time.monotonic())))
            except TimeoutError:
                self._has_more = False
                raise RefusalError(408, "The body came too slowly. Send it again.") from None
            self.size += len(parts[-1])
            _check_body_size(self.size)  # a chunked request states no length
        return b"".join(parts)

    async def drain(self) -> None:
        with suppress(ClientDisconnect, TimeoutError):
            async with asyncio.timeout(MOST_PAUSE_SECONDS):
                while self._has_more:
                    await self._next_part(MOST_PAUSE_SECONDS)

    async def _next_part(self, seconds: float) -> bytes:
        # Most bodies have arrived already, and a timer would cost more than their prediction.
        receiving: Any = self._receive()
        arrival = asyncio.Task(receiving, loop=asyncio.get_running_loop(), eager_start=True)
        message = arrival.result() if arrival.done() else await asyncio.wait_for(arrival, seconds)
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._has_more = message["more_body"]
        part: bytes = message["body"]
        return part


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


async def _refuse(refusal: RefusalError, upload: _Upload, send: Send) -> None:
    body = to_json({"detail": str(refusal)})
    await send(_start(refusal.status, body))
    await send({"type": "http.response.body", "body": body, "more_body": True})
    # Many clients read only when they have sent everything. Hanging up would hide the reason.
    await upload.drain()
    await send({"type": "http.response.body"})


def _start(status: int, body: bytes) -> Message:
    headers = [_JSON, (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    if status == 408:
        headers.append((b"connection", b"close"))
    return {"type": "http.response.start", "status": status, "headers": headers}
