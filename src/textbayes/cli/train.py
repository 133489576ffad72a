"""`textbayes train`."""

from textbayes.cli.models import check_model_output, sole_writer
from textbayes.cli.options import DataPaths, Jobs, Json, NewModelPath, Weight
from textbayes.cli.reading import LabelledReading, working_on
from textbayes.cli.summary import facts, size_of, tuning_summary
from textbayes.cli.terminal import show, show_json
from textbayes.cli.training import Training


def train(
    files: DataPaths,
    *,
    output: NewModelPath,
    reading: LabelledReading,
    training: Training,
    weight: Weight = None,
    json: Json = False,
    jobs: Jobs = None,
) -> None:
    """Learn from labelled texts, and save a model."""
    training.check_kind()
    check_model_output(output, [*files, *training.files])
    dataset = reading.open(files, weight=weight)
    with working_on(dataset, "Training"):
        model = training.estimator(dataset, jobs).fit(dataset)
    model.metadata["columns"] = dataset.remembered
    with sole_writer(output):
        model.save(output)
    if json:
        show_json(facts(model))
    else:
        show("\n".join([f"Saved {output}: {size_of(model)}", *tuning_summary(model)]))
