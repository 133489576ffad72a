"""Spreadsheets: xlsx and xls."""

from collections.abc import Iterator

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from textbayes.errors import DataError
from textbayes.files.formats.file_table import SAMPLE_ROWS, FileTable, Request, in_groups
from textbayes.files.formats.grid import Row, filled, find_layout, named_header
from textbayes.files.formats.source import Source


def open_spreadsheet(source: Source, request: Request) -> FileTable:
    try:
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
        done = layout.start
        for group in in_groups(rows[layout.start :], lambda row: sum(map(len, row))):
            done += len(group)
            source.progress = done / len(rows)
            yield layout.batch(group).select(names)

    sample = layout.batch(rows[layout.start : SAMPLE_ROWS])
    return FileTable(f"sheet {name!r}, {layout.how}", layout.header, sample, batches)


def _candidates(file: str, workbook: CalamineWorkbook, wanted: str | None) -> list[str]:
    if wanted is None:
        sheets = workbook.sheets_metadata
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = workbook.sheet_names
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    found = (by_position | {name.lower(): name for name in names}).get(wanted.lower())
    if found is None:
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
