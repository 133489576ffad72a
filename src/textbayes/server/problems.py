"""Word every failure as {"detail": "the cause and the remedy"}."""

import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from textbayes.errors import ChangeError, DataError, TextBayesError
from textbayes.server.access import CORRECTIONS
from textbayes.server.limits import RefusalError

_HTTP_DETAILS = {
    400: "The body cannot be read as JSON. Encode it as UTF-8, and do not nest it.",
    404: "There is no such address. /openapi.json lists them.",
    405: "This address does not take this method. /openapi.json lists the right one.",
}


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(RefusalError)
    async def refused(_: Request, error: RefusalError) -> JSONResponse:
        return _problem(error.status, str(error))

    @app.exception_handler(HTTPException)
    async def unroutable(_: Request, error: HTTPException) -> JSONResponse:
        detail = _HTTP_DETAILS.get(error.status_code, error.detail)
        return JSONResponse({"detail": detail}, error.status_code, error.headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer would quote the input, texts and all.
        return _invalid(error.errors()[0])

    @app.exception_handler(TextBayesError)
    async def failed(request: Request, error: TextBayesError) -> JSONResponse:
        if isinstance(error, DataError) or request.scope["path"] not in CORRECTIONS:
            return _problem(422, str(error))
        if isinstance(error, ChangeError):
            return _problem(409, str(error))
        logging.getLogger("textbayes").warning("A correction was not saved. %s", error)
        return _problem(503, f"The correction was not saved. {error}")


def _invalid(error: Mapping[str, Any]) -> JSONResponse:
    kind, place = error["type"], error["loc"][1:]
    if kind == "json_invalid":
        reason = f"{error['ctx']['error']} (character {place[0]})"
        return _problem(400, f"The body is not valid JSON: {reason}.")
    if not place:
        return _problem(422, 'The body must be a JSON object, such as {"texts": ["a text"]}.')
    if kind in ("extra_forbidden", "invalid_key"):
        return _problem(422, "The body has an unknown field. /openapi.json lists the fields.")
    field = place[0] + "".join(f"[{row}]" for row in place[1:2])
    if kind == "too_long":
        limit = error["ctx"]["max_length"]
        return _problem(413, f"{field} is over the limit of {limit:,} items. Send fewer at a time.")
    if place[0] in ("precision", "thresholds"):
        return _problem(422, f'{place[0]}: Give numbers from 0 to 1, as in {{"spam": 0.9}}.')
    if len(place) > 2:  # one branch of the union of label types
        return _problem(
            422, f"{field}: Input should be a string, a number or a boolean, or a list of them."
        )
    return _problem(422, f"{field}: {error['msg']}.")


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail}, status)
