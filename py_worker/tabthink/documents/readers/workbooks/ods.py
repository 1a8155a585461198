"""A LibreOffice workbook (ODS), which saves each cell's value together with the text that it shows."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from xml.etree.ElementTree import Element

from tabthink.documents.limits import PARSED_LIMIT, check_cells, locked
from tabthink.documents.marks import comment, unread
from tabthink.documents.readers.office.package import Package
from tabthink.documents.tables.cells import Area, Cell, Sheet
from tabthink.documents.tables.spellings import unit_of

_ROW_GROUPS = ("table-row-group", "table-header-rows", "table-rows")


def sheets_of_ods(data: bytes, progress: Callable[[int, int], None]) -> Iterator[Sheet]:
    package = Package(data, PARSED_LIMIT)
    if (
        "META-INF/manifest.xml" in package
        and package.xml("META-INF/manifest.xml").find(".//encryption-data") is not None
    ):
        raise locked()
    content = package.xml("content.xml")
    settings = {
        style.get("name", ""): {name: value for each in style for name, value in each.attrib.items()}
        for style in content.iter("style")
    }
    tables = content.findall("body/spreadsheet/table")
    for done, table in enumerate(tables, 1):
        yield _sheet(table, settings)
        progress(done, len(tables))


def _sheet(table: Element, settings: dict[str, dict[str, str]]) -> Sheet:
    hidden = settings.get(table.get("style-name", ""), {}).get("display") == "false"
    sheet, number, merged = Sheet(table.get("name", ""), hidden=hidden), 1, list[Area]()
    column = 0
    for columns in table.iter("table-column"):
        repeats = min(16384, int(columns.get("number-columns-repeated", 1)))
        if columns.get("visibility", "visible") != "visible":
            sheet.hidden_columns.update(range(column, column + repeats))
        column += repeats
    for row in _rows(table):
        repeats = int(row.get("number-rows-repeated", 1))
        # Empty rows are repeated to the end of the sheet, a million times.
        for each in (
            range(number, number + repeats)
            if any(len(cell) or cell.get("value-type") for cell in row)
            else []
        ):
            notes = _add_row(sheet, each, row, settings, merged)
            sheet.extras += [comment(text, sheet.place(each, column)) for column, text in notes]
            sheet.hidden_rows.update([each] * (row.get("visibility", "visible") != "visible"))
        number += repeats
    for area in merged:
        sheet.merge(area)
    sheet.extras += map(_drawn, table.iter("frame"))
    sheet.extras += filter(None, map(_text, table.iter("custom-shape")))
    return sheet


def _rows(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag == "table-row":
            yield child
        elif child.tag in _ROW_GROUPS:
            yield from _rows(child)


def _add_row(
    sheet: Sheet, number: int, row: Element, settings: dict[str, dict[str, str]], merged: list[Area]
) -> list[tuple[int, str]]:
    """Returns the row's comments, by column."""
    cells: list[str] = []
    column, notes = 0, []
    for element in row:
        repeats = int(element.get("number-columns-repeated", 1))
        notes += [(column, _text(note)) for note in element.findall("annotation")]
        if cell := _cell(element, settings.get(element.get("style-name", ""), {})):
            check_cells(column + repeats, 1)
            cells += [""] * (column - len(cells)) + [cell] * repeats
            down, across = (int(element.get(f"number-{way}-spanned", 1)) - 1 for way in ("rows", "columns"))
            merged += [Area(number, column, number + down, column + across)] * bool(down or across)
        column += repeats
    sheet.add(number, cells)
    return notes


def _cell(element: Element, settings: dict[str, str]) -> Cell:
    shown, formula = _text(element), _formula(element.get("formula", ""))
    if (stored := element.get("value")) and not shown.startswith(("#", "Err:")):
        value = Decimal(f"{float(stored):.15g}") * (100 if element.get("value-type") == "percentage" else 1)
        plain = f"{value.normalize():f}"
        is_code = re.fullmatch(r"0\d+|.*\d\)? ?-\d+", shown)
        # A negative number that is only red would read as positive.
        shown = f"-{shown}" if shown and value < 0 and not re.search("[-(−]", shown) else shown
        cell = Cell.of(shown, "code") if is_code else Cell.of(shown or plain, "number", plain, unit_of(shown))
    elif date := element.get("date-value"):
        cell = Cell.of(date.removesuffix("T00:00:00").replace("T", " "), "date")
    elif formula and not shown and not element.get("value-type"):
        cell = Cell.of(f"={formula}", "number") if element.find("p") is None else Cell.of("")
    else:
        cell = Cell.of(shown, "code" if element.get("time-value") else "text")
    if cell and settings.get("text-line-through-style", "none") != "none":
        cell = cell.struck()
    cell.bold, cell.formula = settings.get("font-weight") == "bold", formula
    return cell


def _formula(saved: str) -> str:
    """In Excel's notation: `of:=SUM([.B2:.B4];[$Other.A1])` is `SUM(B2:B4,Other!A1)`."""

    def reference(found: re.Match[str]) -> str:
        return (f"{found[1]}!" if found[1] else "") + found[2].replace(":.", ":")

    return re.sub(r"\[\$?([^.\]]*)\.([^\]]*)\]", reference, saved.partition("=")[2]).replace(";", ",")


def _text(element: Element) -> str:
    return "\n".join(map(_words, element.findall("p")))


def _words(element: Element) -> str:
    own = {"s": " ", "tab": "\t", "line-break": "\n"}.get(element.tag, element.text or "")
    return own + "".join(_words(child) + (child.tail or "") for child in element)


def _drawn(frame: Element) -> str:
    if (box := frame.find("text-box")) is not None:
        return _text(box)
    return unread("picture" if frame.find("object") is None else "chart", frame.findtext("title"))
