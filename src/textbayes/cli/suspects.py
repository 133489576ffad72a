"""The rows that `audit` writes."""

import numpy as np
import pyarrow as pa

from textbayes.evaluation.auditing import Audit
from textbayes.files.arrow import label_values, numbers, strings
from textbayes.files.reading.dataset import Dataset
from textbayes.files.writing.output import with_columns


def suspect_rows(dataset: Dataset, audit: Audit, name_files: bool) -> pa.RecordBatch:
    """Read the data once more for the audit's rows, and give them in the audit's order."""
    wanted = np.sort(audit.rows)
    found, places, files = [], [], []
    start = 0
    for batch in dataset:
        assert batch.columns is not None
        first, last = np.searchsorted(wanted, [start, start + len(batch)])
        chosen = wanted[first:last] - start
        found.append(batch.columns.take(numbers(chosen)))
        places.append(batch.rows[chosen])
        files += [batch.file] * len(chosen)
        start += len(batch)

    order = numbers(np.searchsorted(wanted, audit.rows))
    where = {"file": strings(files).take(order)} if name_files else {}
    where["row"] = numbers(np.concatenate(places)).take(order)
    verdicts = {
        "suggested": label_values(audit.suggested.tolist()),
        "confidence": numbers(audit.confidence),
        "conflicting": numbers(audit.conflicting.astype(np.uint8)).cast(pa.bool_()),
    }
    return with_columns(pa.concat_batches(found).take(order), verdicts, before=where)
