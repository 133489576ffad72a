"""The commands under one name, and how each kind of failure ends."""

import warnings
from typing import Annotated

import typer

from textbayes import __version__
from textbayes.cli import audit, change, evaluate, explain, inspect, predict, serve, shares, train
from textbayes.cli.compile import compile_kernels
from textbayes.cli.compress import compress
from textbayes.cli.filter import filter_mail
from textbayes.cli.suggest import suggest
from textbayes.cli.terminal import note, show
from textbayes.cli.train import TRAINING_FLAGS, already_trained
from textbayes.cli.typer_glue import PlainHelp, with_groups
from textbayes.errors import TextBayesError

FAILED, MISUSED, INTERRUPTED, PIPE_CLOSED = 1, 2, 130, 141
TRY_AGAIN = 75  # EX_TEMPFAIL. After any other status, a mail system may bounce the message.

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    train.train,
    predict.predict,
    shares.shares,
    evaluate.evaluate,
    explain.explain,
    inspect.inspect,
    suggest,
    change.learn,
    change.forget,
    change.merge,
    compress,
    audit.audit,
    serve.serve,
):
    app.command(cls=PlainHelp)(with_groups(command))
app.command("filter", cls=PlainHelp)(filter_mail)
app.command("compile", cls=PlainHelp)(compile_kernels)


def _show_version(asked: bool) -> None:
    if asked:
        show(f"textbayes {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Fast, calibrated and explainable Naive Bayes text classification."""


def run(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    status = _run(arguments)
    return TRY_AGAIN if status and arguments[0] == "filter" else status


def _run(arguments: list[str]) -> int:
    root = typer.main.get_command(app)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            with root.make_context("textbayes", list(arguments) or ["--help"]) as context:
                root.invoke(context)
    except typer.Exit as end:
        return end.exit_code
    except typer.TyperException as error:
        note(f"Error: {_usage_message(error)}")
        return MISUSED
    except TextBayesError as error:
        note(f"Error: {error}")
        return FAILED
    except MemoryError:
        note("Error: Out of memory. Free some, or use less data or a smaller --ngrams.")
        return FAILED
    except RecursionError:
        note("Error: A value in the data is nested too deeply. Flatten it, or leave it out.")
        return FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    return 0


def _usage_message(error: typer.TyperException) -> str:
    context = getattr(error, "ctx", None)
    flag = getattr(error, "option_name", None)
    if flag in TRAINING_FLAGS and context and context.info_name not in ("textbayes", "audit"):
        return already_trained(str(flag))
    command = context.command_path if context else "textbayes"
    return f"{error.format_message()}\nSee `{command} --help`."
