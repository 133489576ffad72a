"""`textbayes serve`."""

import gc
from typing import Annotated

from typer import Option

from textbayes.cli.arguments import ModelPath
from textbayes.cli.terminal import needs_extra


def serve(
    model_path: ModelPath,
    host: Annotated[
        str,
        Option(metavar="ADDRESS", help="By default 127.0.0.1, which only this machine reaches."),
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="By default 8000.")] = 8000,
    token: Annotated[
        str | None,
        Option(
            metavar="SECRET",
            envvar="TEXTBAYES_TOKEN",
            help="Turn on corrections for callers that send it. Also read from TEXTBAYES_TOKEN.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A host name that clients may use. May be repeated."),
    ] = None,
) -> None:
    """Answer over HTTP, with a page for trying texts."""
    with needs_extra("serve"):
        from textbayes.server import run

    gc.set_threshold(10_000)  # `main` puts collections off, which suits only a short run.
    run.serve(model_path, host, port, token, allow_host or ())
