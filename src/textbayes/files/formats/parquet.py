"""Parquet."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from textbayes.errors import DataError
from textbayes.files.formats.file_table import BATCH_BYTES, SAMPLE_ROWS, FileTable
from textbayes.files.formats.source import Source

_MAX_BATCH_ROWS = 1 << 16


def open_parquet(source: Source) -> FileTable:
    with source.seekable() as file:
        parquet = _reader(file)
        metadata = parquet.metadata
        stored = sum(metadata.row_group(i).total_byte_size for i in range(metadata.num_row_groups))
        rows = min(BATCH_BYTES * metadata.num_rows // (stored + 1) + 1, _MAX_BATCH_ROWS)
        sample = next(parquet.iter_batches(min(rows, SAMPLE_ROWS), use_threads=False), None)
        if sample is None:
            raise DataError(f"{source.name} has no rows. Check the export that made it.")
        sample.validate(full=True)
    if len(set(sample.schema.names)) < sample.num_columns:
        raise DataError(f"{source.name} has two columns of the same name. Rename one of them.")
    # Repeated texts are stored once, so the sample may show rows to be longer than they seemed.
    rows = min(rows, BATCH_BYTES * len(sample) // (sample.nbytes + 1) + 1)

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        done = 0
        with source.seekable() as file:
            for batch in _reader(file).iter_batches(rows, columns=names, use_threads=False):
                batch.validate(full=True)  # Parquet's reader takes UTF-8 on trust.
                done += len(batch)
                source.progress = done / metadata.num_rows
                yield batch

    return FileTable("Parquet", sample.schema.names, sample, batches)


def _reader(file: object) -> pq.ParquetFile:
    # Without a buffer size, a whole row group is loaded at once, and some files are one group.
    return pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
