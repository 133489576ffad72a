"""The command line

Whole processes on ten copies of imdb as CSV, against a pandas and scikit-learn script. Both sides
write the input's columns, the label and the confidence.
"""

from collections.abc import Iterator
from pathlib import Path

from pyarrow.csv import write_csv

from benchmarks.data import Data
from benchmarks.measure import python_cost
from benchmarks.results import Goal, Row, race

_SCRIPT = Path(__file__).parent.parent / "peers" / "script.py"


def run(data: Data) -> Iterator[Row]:
    train, test, model, pickled, out = (
        data.scratch / name for name in ("train.csv", "test.csv", "model", "pickle", "out.csv")
    )
    commands: dict[str, tuple[list[object], list[object]]] = {
        "`train --classic`": (
            ["train", train, "-o", model, "--classic"],
            ["train", train, pickled],
        ),
        "`predict`": (["predict", model, test, "-o", out], ["predict", pickled, test, out]),
    }
    corpus = data.corpus("imdb")

    def write(copies: int) -> None:
        write_csv(corpus.train.repeated(copies).table(), train)
        write_csv(corpus.test.repeated(copies).table(), test)

    write(1)  # to warm the compile cache
    for arguments, _ in commands.values():
        python_cost("-m", "textbayes", *arguments)
    write(10)
    for work, (arguments, peer_arguments) in commands.items():
        ours = python_cost("-m", "textbayes", *arguments)
        peer = python_cost(_SCRIPT, *peer_arguments)
        goal = Goal(14 if arguments[0] == "train" else 10, 25)
        yield race("Time of a command", work, ours.seconds, peer.seconds, goal)
        memory = {"Work": work, "Peer": peer.megabytes, "textbayes": ours.megabytes}
        yield Row("Peak memory of a command (MB)", memory, Goal(600, at_most=True))
