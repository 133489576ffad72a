"""`textbayes compress`."""

from typing import Annotated

from typer import Argument, Option

from textbayes.cli.arguments import Jobs, ModelPath, NewModelPath
from textbayes.cli.models import check_model_output, open_model, sole_writer
from textbayes.cli.read_options import ReadOptions
from textbayes.cli.summary import agreement_summary
from textbayes.cli.terminal import note, show
from textbayes.display import counted


def compress(
    model_path: ModelPath,
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="New texts, to measure how often the two models agree."),
    ] = None,
    *,
    output: NewModelPath,
    max_mb: Annotated[
        float, Option(metavar="N", help="The most that the file may take, in MB. By default 1.")
    ] = 1,
    reading: ReadOptions,
    jobs: Jobs = None,
) -> None:
    """Make a small model that predicts and explains, but cannot learn."""
    from textbayes.estimators.compressed import compress
    from textbayes.model.file import encode

    check_model_output(output, [model_path, *(files or [])])
    whole = open_model(model_path, jobs)
    if files:
        with reading.open("Comparing", files, whole) as dataset:
            small = compress(whole, max_mb, (batch.texts for batch in dataset))
    else:
        small = whole.compressed(max_mb)
    with sole_writer(output):
        small.save(output)
    size = len(encode(output, *small._saved())) / 1e6
    kept = f"{small.vocabulary_size_:,} of {counted(whole.vocabulary_size_, 'feature')}"
    show("\n".join([f"Saved {output}: {size:.3g} MB, {kept}", *agreement_summary(small)]))
    if small.agreement_ is None:
        note(f"To measure it, name a file of texts that are new to the model after {model_path}.")
