"""A workbook in Excel's format from before 2007, by xlrd. It gives a formula's saved value, and not the formula."""

import io
import struct
from collections.abc import Callable, Iterator
from typing import Any

import xlrd

from tabthink.documents.limits import locked
from tabthink.documents.marks import comment, unread
from tabthink.documents.readers.workbooks.formats import BUILT_IN, cell_of_number
from tabthink.documents.tables.cells import Area, Cell, Sheet

#: The record that describes a drawn object, by the object's type.
_OBJECTS = {5: "chart", 6: "text box", 8: "picture"}
_OBJECT_RECORD, _START_RECORD, _END_RECORD = 0x5D, 0x809, 0x0A


def sheets_of_xls(data: bytes, progress: Callable[[int, int], None]) -> Iterator[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
        )
    except xlrd.XLRDError as error:
        raise locked() if "encrypted" in str(error) else error from None
    for index in range(book.nsheets):
        given = book.sheet_by_index(index)
        sheet = Sheet(given.name, hidden=bool(given.visibility))
        for at in range(given.nrows):
            sheet.add(at + 1, [_cell(book, cell) for cell in given.row(at)])
        for top, bottom, left, right in given.merged_cells:
            sheet.merge(Area(top + 1, left, bottom, right - 1))
        sheet.hidden_rows = {at + 1 for at, row in given.rowinfo_map.items() if row.hidden}
        sheet.hidden_columns = {at for at, column in given.colinfo_map.items() if column.hidden}
        notes = given.cell_note_map.items()
        sheet.extras = [comment(note.text, sheet.place(row + 1, column)) for (row, column), note in notes]
        sheet.extras += map(unread, _drawn(book.mem, book._sh_abs_posn[index]))
        yield sheet
        book.unload_sheet(index)
        progress(index + 1, book.nsheets)
    # xlrd lists only the sheets that have cells.
    if charts := book._all_sheets_map.count(-1):
        yield Sheet("charts", extras=[unread("chart")] * charts)


def _cell(book: Any, given: Any) -> str:
    look = book.xf_list[given.xf_index]
    if given.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        form = BUILT_IN.get(look.format_key) or book.format_map[look.format_key].format_str
        cell = cell_of_number(given.value, form, from_1904=bool(book.datemode))
    elif given.ctype == xlrd.XL_CELL_BOOLEAN:
        cell = Cell.of("TRUE" if given.value else "FALSE")
    elif given.ctype == xlrd.XL_CELL_ERROR:
        cell = Cell.of(xlrd.error_text_from_code.get(given.value, "#N/A"), "blank")
    else:
        cell = Cell.of(given.value.replace("\r\n", "\n"))
    font = book.font_list[look.font_index]
    cell = cell.struck() if font.struck_out and cell else cell
    cell.bold = font.weight > 400
    return cell or ""


def _drawn(stream: bytes, at: int) -> Iterator[str]:
    """What is drawn on the sheet whose records start there. xlrd passes over it."""
    depth = 0
    while at + 10 <= len(stream):
        record, length, _, _, kind = struct.unpack_from("<5H", stream, at)
        depth += (record == _START_RECORD) - (record == _END_RECORD)
        if not depth:
            return
        if record == _OBJECT_RECORD and depth == 1 and kind in _OBJECTS:
            yield _OBJECTS[kind]
        at += 4 + length
