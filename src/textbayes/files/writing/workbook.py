"""Write batches as an xlsx workbook, in which a text is never a formula."""

import io
import math
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textbayes.errors import DataError
from textbayes.files.arrow import as_text

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767
_EXACT_INTEGERS = 10**15  # Spreadsheets keep 15 digits, fewer than many ids have.


@contextmanager
def workbook_writer(file: BinaryIO) -> Iterator[Callable[[pa.RecordBatch], None]]:
    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="textbayes-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        workbook = xlsxwriter.Workbook(packed, options)
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        font = workbook.add_format()
        done = 0

        def write(batch: pa.RecordBatch) -> None:
            nonlocal done
            header = [] if done else [batch.schema.names]
            if done + len(header) + len(batch) > MAX_ROWS or batch.num_columns > MAX_COLUMNS:
                raise _too_big(f"{MAX_ROWS - 1:,} rows and {MAX_COLUMNS:,} columns")
            for row in [*header, *zip(*map(_values, batch.columns), strict=True)]:
                for column, value in enumerate(row):
                    _write_cell(sheet, font, done, column, value)
                done += 1

        try:
            yield write
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The system's own error, which the caller explains.
        finally:
            sheet.row_data_fh.close()
    file.write(packed.getbuffer())
    file.flush()


def _values(column: pa.Array) -> list[Any]:
    kind, types = column.type, pa.types
    native = types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind)
    return list((column if native else as_text(column)).to_pylist())


def _write_cell(sheet: Any, font: Any, row: int, column: int, value: Any) -> None:
    if value is None or value == "" or (isinstance(value, float) and math.isnan(value)):
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif not isinstance(value, str) and abs(value) < _EXACT_INTEGERS:
        sheet.write_number(row, column, value)
    elif len((text := str(value)).encode("utf-16-le")) > 2 * MAX_CHARACTERS:
        raise _too_big(f"{MAX_CHARACTERS:,} characters in a cell, and row {row} has more")
    elif text.startswith("<r>") and text.endswith("</r>"):
        # xlsxwriter would take this text for its own markup, and copy it in unescaped.
        sheet.write_rich_string(row, column, text[:1], font, text[1:])
    else:
        sheet.write_string(row, column, text)


def _too_big(limit: str) -> DataError:
    return DataError(f"xlsx holds at most {limit}. Write CSV, JSON Lines or Parquet instead.")
