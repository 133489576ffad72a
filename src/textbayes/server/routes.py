"""The routes. `Front` has checked each request's host, origin, token and size."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Annotated, Any

from fastapi import Depends, FastAPI, Header, Response
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp

from textbayes import __version__
from textbayes.estimators.estimator import Estimator
from textbayes.server import corrections, schemas
from textbayes.server.access import Access
from textbayes.server.front import Front
from textbayes.server.live import Change, LiveModel, Writer
from textbayes.server.problems import handle_problems

_Key = Annotated[
    str | None,
    Header(alias="Idempotency-Key", description="A correction sent again with it counts once."),
]
_PAGE_FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_PAGE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def create_app(live: LiveModel, access: Access) -> ASGIApp:
    app = FastAPI(
        title="textbayes",
        version=__version__,
        docs_url=None,  # both pages would load scripts from another host
        redoc_url=None,
        redirect_slashes=False,
        responses={"4XX": {"model": schemas.Refusal, "description": "The request was refused."}},
        generate_unique_id_function=lambda route: route.name,
    )
    handle_problems(app)
    _add_questions(app, live, access)
    _add_corrections(app, Writer(live))
    for path, (name, media_type) in _PAGE_FILES.items():
        content = (files("textbayes.server") / "page" / name).read_bytes()
        app.add_route(path, _constant(content, media_type), include_in_schema=False)
    return Front(app, live, access)


def _constant(content: bytes, media_type: str) -> Callable[[object], Response]:
    return lambda _: Response(content, headers=_PAGE_HEADERS, media_type=media_type)


def _add_questions(app: FastAPI, live: LiveModel, access: Access) -> None:
    @app.post("/predict", response_model=schemas.Predictions)
    def predict(request: schemas.PredictRequest) -> Response:
        """Each text's likeliest class, and the probability of every class."""
        return Response(live.edition.predict(request), media_type="application/json")

    @app.post("/shares", response_model=schemas.GroupShares)
    def shares(request: schemas.SharesRequest) -> Response:
        """Each class's share of the texts, or of each group of them, with a 95 % interval."""
        return Response(live.edition.shares(request), media_type="application/json")

    @app.post("/explain", response_model=schemas.Explanations)
    def explain(request: schemas.ExplainRequest) -> Response:
        """Each text's prediction, with the evidence of its words against the runner-up."""
        answer = live.edition.explain(request.texts, request.label)
        return Response(answer, media_type="application/json")

    @app.get("/health")
    async def health() -> schemas.Health:
        """What is served. The server answers only once it is warm."""
        edition = live.edition
        return schemas.Health(
            status="ok",
            documents=edition.documents,
            classes=edition.classes,
            multilabel=edition.multilabel,
            corrections=access.corrections,
            fixed=edition.fixed,
            edition=edition.name,
        )


def _add_corrections(app: FastAPI, writer: Writer) -> None:
    described: dict[str, Any] = {
        "dependencies": [Depends(HTTPBearer(auto_error=False))],
        "responses": {503: {"model": schemas.Refusal, "description": "Nothing was saved."}},
    }

    async def correct[Correction: (schemas.LearnRequest, schemas.ForgetRequest)](
        action: Callable[[Correction, Estimator], None], request: Correction, key: str | None
    ) -> schemas.Corrected:
        change: Change = partial(corrections.applied, partial(action, request))
        if key:
            change = partial(corrections.once, key, repr(request), change)
        outcome = await writer.correct(change)
        return schemas.Corrected(rows=len(request.texts), **outcome._asdict())

    @app.post("/learn", **described)
    async def learn(request: schemas.LearnRequest, key: _Key = None) -> schemas.Corrected:
        """Learn texts, or move them to other labels. It is saved before the answer."""
        return await correct(corrections.learn, request, key)

    @app.post("/forget", **described)
    async def forget(request: schemas.ForgetRequest, key: _Key = None) -> schemas.Corrected:
        """Take away what texts taught. It is saved before the answer."""
        return await correct(corrections.forget, request, key)
