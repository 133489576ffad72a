"""Spreadsheets: xlsx and xls."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from textbayes.display import counted
from textbayes.errors import DataError
from textbayes.files.formats.file_table import (
    BATCH_BYTES,
    SAMPLE_ROWS,
    FileTable,
    Request,
    by_name_or_position,
    in_groups,
)
from textbayes.files.formats.grid import Row, filled, find_layout, named_header
from textbayes.files.formats.source import Source

_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c (?:[^<>]*? )?r=["']([A-Z]{1,3})(\d{1,9})[^<>/]*>""")
_SPARE_CELLS, _SPARSEST = 1_000_000, 50  # empty cells: in any sheet, and for each filled one
_BROKEN_ZIP = BadZipFile, EOFError, RuntimeError, zlib.error


def open_spreadsheet(source: Source, request: Request) -> FileTable:
    try:
        _refuse_stray_cells(source)
        with source.seekable() as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = {
                name: _rows(workbook.get_sheet_by_name(name, load_merged_cells=True))
                for name in _candidates(source.name, workbook, request.sheet)
            }
    except CalamineError as error:
        raise DataError(
            f"{source.name} is not a spreadsheet that can be opened ({error}). If it is a zip "
            "archive, unpack it. If it has a password, save a copy without one."
        ) from error
    name = _choose(source.name, sheets, request)
    rows = sheets[name]
    layout = find_layout(source.name, rows[:SAMPLE_ROWS], request)

    def batches(names: list[str]) -> Iterator[pa.RecordBatch]:
        for group in in_groups(source.tracked(rows[layout.start :]), lambda r: sum(map(len, r))):
            yield layout.batch(group).select(names)

    sample = layout.batch(rows[layout.start : SAMPLE_ROWS])
    return FileTable(f"sheet {name!r}, {layout.how}", layout.header, sample, batches)


def _refuse_stray_cells(source: Source) -> None:
    """The reader sets memory aside for every cell up to the last row and column in use."""
    # What is wrong with a broken file is left for the reader to say.
    with source.seekable() as file, suppress(*_BROKEN_ZIP), ZipFile(file) as archive:
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            cells, height, last = 0, 0, b""
            with archive.open(name) as sheet:
                rest = b""
                while piece := sheet.read(BATCH_BYTES):
                    whole, _, rest = (rest[-1000:] + piece).rpartition(b">")
                    found = _FILLED_CELL.findall(whole + b">")
                    cells += len(found)
                    height = max([height, *map(int, {row for _, row in found})])
                    last = max([last, *{column for column, _ in found}], key=_column_number)
            if height * _column_number(last) > _SPARE_CELLS + _SPARSEST * cells:
                raise DataError(
                    f"A sheet of {source.name} reaches row {height:,} and column {last.decode()}, "
                    f"but has only {counted(cells, 'cell')} filled. Delete the stray cells beyond "
                    "the table, or copy the table to a new file."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _candidates(file: str, workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        sheets = workbook.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = workbook.sheet_names
    if (found := by_name_or_position(names, wanted)) is None:
        listed = ", ".join(map(repr, names))
        raise DataError(f"{file} has no sheet {wanted!r}. Give --sheet one of: {listed}.")
    return [found]


def _choose(file: str, sheets: dict[str, list[Row]], request: Request) -> str:
    used = [name for name, rows in sheets.items() if any(map(filled, rows))]
    if not used:
        raise DataError(f"{file} is empty. Check the export that made it.")
    named = [name for name in used if named_header(sheets[name][:SAMPLE_ROWS], request) is not None]
    choices = named or used
    if len(choices) > 1:
        listed = ", ".join(map(repr, choices))
        raise DataError(f"{file} has several sheets. Choose with --sheet: {listed}.")
    return choices[0]


def _rows(sheet: CalamineSheet) -> list[Row]:
    rows = [list(map(_spell, row)) for row in sheet.to_python(skip_empty_area=False)]
    # A cell merged downwards, such as one label beside several texts, belongs to each row.
    for (top, column), (bottom, right) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            if column == right < len(row):
                row[column] = rows[top][column]
    return rows


def _spell(value: object) -> str:
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
