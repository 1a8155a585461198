"""An XLSX workbook. Its sheets are read as streams, for each cell's value, format and formula in one pass."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, iterparse

from tabthink.documents.limits import UNPACKED_LIMIT, check_cells
from tabthink.documents.marks import Span, Style, comment, styled, unread
from tabthink.documents.readers.office.drawings import texts_of
from tabthink.documents.readers.office.package import Package, is_on, local_name, value, without_namespaces
from tabthink.documents.readers.workbooks.formats import BUILT_IN, cell_of_number
from tabthink.documents.tables.cells import Area, Cell, Sheet, column_index
from tabthink.documents.tables.formulas import moved

_ADDRESS = re.compile(r"\$?([A-Z]+)\$?(\d+)")
#: How the file spells a character that XML cannot hold.
_ESCAPED = re.compile(r"_x([0-9A-Fa-f]{4})_")
_TRUE = ("1", "true")


@dataclass(slots=True, frozen=True)
class _Look:
    form: str = "General"
    bold: bool = False
    struck: bool = False


def sheets_of_xlsx(data: bytes, progress: Callable[[int, int], None]) -> Iterator[Sheet]:
    book = _Book(Package(data, UNPACKED_LIMIT))
    for done, listed in enumerate(book.listed, 1):
        yield book.sheet(listed)
        progress(done, len(book.listed))


class _Book:
    def __init__(self, package: Package) -> None:
        self._package, main = package, package.main
        book = package.xml(main)
        self.listed = book.findall("sheets/sheet")
        self._from_1904 = any(each.get("date1904") in _TRUE for each in book.findall("workbookPr"))
        # Programs that do not calculate save 0 for every formula, and ask Excel to work them out on opening.
        self._uncalculated = any(each.get("fullCalcOnLoad") in _TRUE for each in book.findall("calcPr"))
        self._strings = [
            _text(each) for part in package.linked(main, "sharedStrings") for each in self._each(part, {"si"})
        ]
        self._looks = _looks(package.linked_xml(main, "styles"))
        #: Formulas that several cells share, each with the row and the column of the cell that spells it out.
        self._shared: dict[str | None, tuple[str, int, int]] = {}

    def _each(self, part: str, tags: set[str]) -> Iterator[Element]:
        with self._package.open(part) as stream:
            for _, element in iterparse(stream):
                if local_name(element.tag) in tags:
                    yield without_namespaces(element)
                    element.clear()

    def sheet(self, listed: Element) -> Sheet:
        sheet = Sheet(_unescaped(listed.get("name", "")), hidden=listed.get("state", "visible") != "visible")
        part = self._package.links(self._package.main).get(listed.get("r:id", ""), ("", ""))[1]
        if part not in self._package:
            sheet.extras.append(unread("sheet"))
            return sheet
        number = 0
        for element in self._each(part, {"row", "col", "mergeCell", "oleObjects"}):
            hidden = element.get("hidden") in _TRUE
            if element.tag == "row":
                number = int(element.get("r", number + 1))
                sheet.add(number, self._cells(element, number))
                sheet.hidden_rows.update([number] * hidden)
            elif element.tag == "col" and hidden:
                sheet.hidden_columns.update(
                    range(int(element.attrib["min"]) - 1, min(16384, int(element.attrib["max"])))
                )
            elif element.tag == "mergeCell":
                sheet.merge(_area(element.attrib["ref"]))
            elif element.tag == "oleObjects":
                sheet.extras += [unread("embedded object")] * len(element)
        self._add_linked(sheet, part)
        return sheet

    def _add_linked(self, sheet: Sheet, part: str) -> None:
        package = self._package
        tables = map(package.xml, package.linked(part, "table"))
        sheet.declared = [
            _area(table.attrib["ref"]) for table in tables if table.get("headerRowCount") != "0"
        ]
        for note in package.linked_xml(part, "comments").iter("comment"):
            sheet.extras += [
                comment(_text(text), _place(sheet, note.get("ref", ""))) for text in note.findall("text")
            ]
        for drawing in package.linked(part, "drawing"):
            sheet.extras += filter(None, texts_of(package.xml(drawing), package, drawing))

    def _cells(self, row: Element, number: int) -> list[str]:
        cells: list[str] = []
        column = -1
        for element in row.findall("c"):
            address = element.get("r")
            column = column_index(address.rstrip("0123456789")) if address else column + 1
            if len(element) and (cell := self._cell(element, number, column)):
                check_cells(column + 1, 1)
                cells += [""] * (column + 1 - len(cells))
                cells[column] = cell
        return cells

    def _cell(self, element: Element, row: int, column: int) -> Cell:
        kind, stored = element.get("t", "n"), element.findtext("v")
        look, formula = self._looks.get(element.get("s", "0"), _Look()), self._formula(element, row, column)
        if formula and kind != "str" and (not stored or (stored == "0" and self._uncalculated)):
            cell = Cell.of(f"={formula}", "number")
        elif kind == "inlineStr":
            cell = Cell.of("".join(map(_text, element.findall("is"))))
        elif not stored:
            return Cell.of("")
        elif kind == "n":
            cell = cell_of_number(float(stored), look.form, from_1904=self._from_1904)
        elif kind == "s":
            cell = Cell.of(self._strings[int(stored)])
        elif kind == "b":
            cell = Cell.of("TRUE" if stored in _TRUE else "FALSE")
        elif kind == "d":
            cell = Cell.of(re.sub(r"T00:00:00[.0]*Z?$", "", stored).replace("T", " "), "date")
        else:
            cell = Cell.of(_unescaped(stored), "blank" if kind == "e" else "text")
        if look.struck and cell:
            cell = cell.struck()
        cell.bold, cell.formula = look.bold, formula
        return cell

    def _formula(self, cell: Element, row: int, column: int) -> str:
        if (formula := cell.find("f")) is None:
            return ""
        if formula.text:
            self._shared[formula.get("si")] = formula.text, row, column
            return formula.text
        text, top, left = self._shared.get(formula.get("si", ""), ("", 0, 0))
        return moved(text, row - top, column - left)


def _looks(styles: Element) -> dict[str, _Look]:
    """By the number that a cell names."""
    forms = BUILT_IN | {
        int(each.attrib["numFmtId"]): each.get("formatCode", "") for each in styles.findall("numFmts/numFmt")
    }
    fonts = dict(enumerate(styles.findall("fonts/font")))
    return {
        str(at): _Look(
            forms.get(int(each.get("numFmtId", 0)), "General"), is_on(font, "b"), is_on(font, "strike")
        )
        for at, each in enumerate(styles.findall("cellXfs/xf"))
        for font in [fonts.get(int(each.get("fontId", 0)))]
    }


def _text(string: Element) -> str:
    """Without the pronunciation that Japanese workbooks keep beside it."""
    spans: list[Span] = [("", string.findtext("t", ""))]
    for run in string.findall("r"):
        places: dict[str, Style] = {"superscript": "raised", "subscript": "lowered"}
        style = "struck" if is_on(run, "rPr/strike") else places.get(value(run, "rPr/vertAlign"), "")
        spans.append((style, run.findtext("t", "")))
    return _unescaped(styled(spans) if len(spans) > 1 else spans[0][1])


def _unescaped(text: str) -> str:
    if "_x" in text:
        text = _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
        # A character beyond the first plane is escaped as two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _area(reference: str) -> Area:
    corners = _ADDRESS.findall(reference)
    (left, top), (right, bottom) = corners[0], corners[-1]
    return Area(int(top), column_index(left), int(bottom), column_index(right))


def _place(sheet: Sheet, address: str) -> str:
    area = _area(address)
    return sheet.place(area.top, area.left)
