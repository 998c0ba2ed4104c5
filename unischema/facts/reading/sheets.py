"""Spreadsheets: every visible sheet is a table."""

import io
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, Hints
from unischema.facts.reading.names import as_text
from unischema.facts.reading.sources import Upload


def read_sheets(file: Upload, hints: Hints) -> Iterator[Grid]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        names = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        for title in names:
            name = f"{file.name}/{title}" if len(names) > 1 else file.name
            sheet = book.get_sheet_by_name(title)
            limits.SHEET_CELLS.check(sheet.height * sheet.width, name)
            rows = [[as_text(cell) for cell in row] for row in sheet.to_python()]
            first = (sheet.start or (0, 0))[0] + 1
            yield Grid.from_rows(name, "spreadsheet", rows, range(first, first + len(rows)), hints)
    except CalamineError as error:
        raise UnischemaError(
            f"{file.name} is not a readable spreadsheet: it is damaged, has a password or is "
            "another kind of document. Save it again as xlsx or CSV."
        ) from error
