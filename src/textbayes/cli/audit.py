"""`textbayes audit`."""

from itertools import chain
from typing import TYPE_CHECKING

import textbayes
from textbayes.cli.arguments import DataPaths, Jobs, WriteOptions
from textbayes.cli.read_options import LabelledReadOptions
from textbayes.cli.terminal import note
from textbayes.display import counted

if TYPE_CHECKING:
    import pyarrow as pa

    from textbayes.evaluation.auditing import Audit
    from textbayes.files.reading.dataset import Dataset


def audit(
    files: DataPaths,
    *,
    writing: WriteOptions,
    reading: LabelledReadOptions,
    jobs: Jobs = None,
) -> None:
    """List the rows whose label seems wrong, most suspect first."""
    with writing.open(files) as write:
        with reading.open("Auditing", files, keep_columns=True) as dataset:
            found = textbayes.audit(dataset, n_jobs=jobs)
            rows = _suspect_rows(dataset, found)
        write(rows)
    fault = "a wrong label, or lack one" if dataset.multilabel else "a wrong label"
    note(f"{counted(len(rows), 'row')} of {dataset.row_count:,} may have {fault}.")


def _suspect_rows(dataset: Dataset, audit: Audit) -> pa.RecordBatch:
    import numpy as np

    from textbayes.cli.chosen_rows import chosen_rows
    from textbayes.files.arrow import booleans, label_values, lists, numbers
    from textbayes.files.writing.output import with_columns

    columns, _, where = chosen_rows(dataset, audit.rows)
    suggested = audit.suggested.tolist()
    names = label_values(list(chain(*suggested)) if dataset.multilabel else suggested)
    if dataset.multilabel:
        names = lists(names, np.fromiter(map(len, suggested), np.int64))
    verdicts = {
        "suggested": names,
        "confidence": numbers(audit.confidence, valid=~np.isnan(audit.confidence)),
        "conflicting": booleans(audit.conflicting),
    }
    return with_columns(columns, verdicts, before=where)
