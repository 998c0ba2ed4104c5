"""Spreadsheets: every visible sheet is a table."""

import io
from collections.abc import Iterator
from itertools import pairwise

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, Hints
from unischema.facts.reading.names import as_text
from unischema.facts.reading.sources import Upload


def read_sheets(file: Upload, hints: Hints) -> Iterator[Grid]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        for title in titles:
            yield _grid(
                book, title, f"{file.name}/{title}" if len(titles) > 1 else file.name, hints
            )
    except CalamineError as error:
        if "Cell limit" in str(error):  # calamine's own, which lies above ours
            limits.SHEET_CELLS.check(limits.SHEET_CELLS.most + 1, file.name)
        raise UnischemaError(
            f"{file.name} is not a readable spreadsheet: it is damaged, has a password, is too "
            "large or is another kind of document. Save it again as xlsx or CSV."
        ) from error


def _grid(book: CalamineWorkbook, title: str, name: str, hints: Hints) -> Grid:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    limits.SHEET_CELLS.check(sheet.height * sheet.width, name)
    rows = [[as_text(cell) for cell in row] for row in sheet.to_python()]
    top, left = sheet.start or (0, 0)
    # A cell merged down a column belongs to each of its rows.
    for (first, column), (last, last_column) in merged:
        if column == last_column and first >= top and 0 <= column - left < sheet.width:
            for above, row in pairwise(rows[first - top : last - top + 1]):
                row[column - left] = above[column - left]
    return Grid.from_rows(name, "spreadsheet", rows, range(top + 1, top + 1 + len(rows)), hints)
