"""Spreadsheets: every visible sheet is a table, with its cells as they are shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import pairwise
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from unischema.errors import UnischemaError
from unischema.facts.reading import limits
from unischema.facts.reading.grid import Grid, cells_of
from unischema.facts.reading.names import as_text
from unischema.facts.reading.options import OptionsOf
from unischema.facts.reading.sources import ZIP, Upload

Shown = Iterator[tuple[int, int, int, str | None]]
"""The row and column of a cell, how many rows it spans, and its text if calamine's would differ."""

_PADDED = re.compile(r'("[^"]*"|\\.|[ ()-])*00(0|"[^"0]*"|\\[^0]|[ ()-])*')
"""A number format for codes, such as `00000` or `000-00-0000`."""
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_sheets(file: Upload, options: OptionsOf) -> Iterator[Grid]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        titles = [
            sheet.name
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        ]
        for title in titles:
            name = f"{file.name}/{title}" if len(titles) > 1 else file.name
            rows, top = _rows(book, title, file)
            cells = cells_of(rows, range(top + 1, top + 1 + len(rows)), name)
            yield Grid.of_cells(name, "spreadsheet", cells, options(name))
    except (CalamineError, SyntaxError, KeyError) as error:
        if "Cell limit" in str(error):  # calamine's own, which lies above ours
            limits.SHEET_CELLS.check(limits.SHEET_CELLS.most + 1, file.name)
        raise UnischemaError(
            f"{file.name} is not a readable spreadsheet: it is damaged, has a password, is too "
            "large or is another kind of document. Save it again as xlsx or CSV."
        ) from error


def _rows(book: CalamineWorkbook, title: str, file: Upload) -> tuple[list[list[str]], int]:
    """The text of a sheet, and the number of empty rows above it."""
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    limits.SHEET_CELLS.check(sheet.height * sheet.width, file.name)
    values = sheet.to_python(preserve_errors=True)
    rows = [
        [one.value if type(one) is CellError else as_text(one) for one in row] for row in values
    ]
    shown: list = [(row, at, last - row + 1, None) for (row, at), (last, to) in merged if at == to]
    members = zipfile.ZipFile(io.BytesIO(file.data)) if file.data.startswith(ZIP) else None
    if members and "content.xml" in members.namelist():
        shown += _shown_in_ods(members.read("content.xml"), title)
    elif members and "xl/styles.xml" in members.namelist():
        is_long = any(type(one) is float and abs(one) > 2**53 for row in values for one in row)
        if is_long or re.search(rb'formatCode="[^".]*00', members.read("xl/styles.xml")):
            shown = [*_shown_in_xlsx(file.data, title), *shown]
    top, left = sheet.start or (0, 0)
    for row, column, height, text in shown:
        if 0 <= row - top < len(rows) and 0 <= (at := column - left) < sheet.width:
            rows[row - top][at] = text or rows[row - top][at]
            # A cell merged down a column belongs to each of its rows.
            for above, below in pairwise(rows[row - top : row - top + height]):
                below[at] = above[at]
    return rows, top


def _shown_in_xlsx(data: bytes, title: str) -> Shown:
    """Padded and long numbers. openpyxl knows their formats and digits, but is far slower."""
    from openpyxl import load_workbook

    sheet = load_workbook(io.BytesIO(data), read_only=True, data_only=True)[title]
    sheet.reset_dimensions()
    for cell in (cell for row in sheet.iter_rows() for cell in row if type(cell.value) is int):
        text = str(cell.value)
        if cell.value >= 0 and _PADDED.fullmatch(form := cell.number_format):
            parts = re.findall(r'"([^"]*)"|\\(.)|([^0])|0', form)
            digits = [*text.zfill(slots := sum(not any(part) for part in parts))]
            digits[: len(digits) - slots + 1] = ["".join(digits[: len(digits) - slots + 1])]
            text = "".join("".join(part) or digits.pop(0) for part in parts)
        yield cell.row - 1, cell.column - 1, 1, text


def _shown_in_ods(content: bytes, title: str) -> Shown:
    """Merged cells, errors, and padded and long numbers, of which calamine tells nothing."""
    if not re.search(rb"rows-spanned|<text:p>(0[0-9]|#|[0-9]{16})", content):
        return
    row, sheet = 0, None
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        if event == "start" and element.tag == f"{_ODS}table":
            sheet = element.get(f"{_ODS}name")
        if event == "end" and element.tag == f"{_ODS}table-row":
            column = 0
            for cell in element if sheet == title else ():
                text = "".join(cell.itertext()).strip()
                differs = re.fullmatch(r"0[0-9]+|[0-9]{16,}|#[A-Z/0]+[!?]?", text)
                width = int(cell.get(f"{_ODS}number-columns-repeated", 1))
                height = int(cell.get(f"{_ODS}number-rows-spanned", 1))
                for at in range(min(width, limits.COLUMNS.most) if differs or height > 1 else 0):
                    yield row, column + at, height, text if differs else None
                column += width
            row += int(element.get(f"{_ODS}number-rows-repeated", 1)) * (sheet == title)
            element.clear()
