"""From the sheets of a workbook or a CSV file to a document's sections, and to the files that Run gets.

`regions` cuts a sheet apart, `frame` finds each table's header and body, `totals` finds the rows that are no data,
`columns` reads the values, and `profile` states the figures. Every cell ends up in the text of some section.
"""

from collections.abc import Iterable
from pathlib import PurePosixPath

from tabthink.documents.tables.cells import Row, Sheet, csv_of, with_gaps
from tabthink.documents.tables.frame import Frame, frame_of
from tabthink.documents.tables.profile import profile_of
from tabthink.documents.tables.regions import cut_out, regions_of
from tabthink.documents.tables.table import Table, table_of
from tabthink.protocol.documents import Section

#: Characters of a table's rows that are searched. Run has them all.
SEARCHED = 1_000_000


def read_sheets(name: str, sheets: Iterable[Sheet]) -> tuple[list[Section], dict[str, bytes]]:
    """A section for each table, and one for each stretch of notes between them."""
    sections: list[Section] = []
    files: dict[str, bytes] = {}
    for sheet in sheets:
        label = f"{sheet.name} (hidden)" if sheet.hidden else sheet.name
        notes: list[str] = []
        frames = _frames(sheet)
        for frame in frames:
            notes += map(_line, frame.above)
            if frame.body:
                sections += [Section("\n".join(notes), sheet=label)] * bool(notes)
                table, file = table_of(frame, sheet), _free_name(name, sheet, files)
                files[file] = csv_of(table.cleaned()).encode()
                sections.append(_section(table, [*notes, *map(_line, frame.below)], file, label))
                notes = []
            notes += map(_line, frame.below)
        if notes := notes + sheet.extras:
            sections.append(Section("\n".join(notes), sheet=label))
    return sections, files


def _frames(sheet: Sheet) -> list[Frame]:
    """In reading order. Rows that are no table become notes of the next one."""
    rest, declared = with_gaps(sheet.rows.values()), []
    for area in sheet.declared:
        inside, outside = cut_out(rest, area)
        # Rows that were typed under a table without extending it belong to it all the same.
        beneath = [row for row in outside if row.number == area.bottom + 1]
        grown = (
            beneath
            and len(beneath[0].within(area.left, area.right + 1).filled) > (area.right - area.left + 1) / 2
        )
        if len(inside) > 1 and not grown:
            declared.append(Frame([], inside[:1], inside[1:]))
            rest = outside
    found = [frame_of(region) for region in regions_of(rest)]
    tables = [frame for frame in found if frame.body and not frame.looks_like_notes]
    if not tables and not declared:
        tables = [frame for frame in found if frame.body and not frame.is_form][-1:]
    if declared:
        tables = sorted([*declared, *tables], key=lambda frame: frame.rows[0].number)
    kept = set(map(id, tables))
    notes: dict[int, list[str]] = {}
    for row in (row for frame in found if id(frame) not in kept for row in frame.rows):
        notes.setdefault(row.number, []).extend(filter(None, row.cells))
    tables = tables or [Frame()]
    for number in sorted(notes):
        following = next((frame for frame in tables if frame.body and frame.body[-1].number >= number), None)
        (following.above if following else tables[-1].below).append(Row(number, notes[number]))
    for frame in tables:
        frame.above.sort(key=lambda row: row.number)
    return tables


def _line(row: Row) -> str:
    return " | ".join(filter(None, row.cells))


def _free_name(name: str, sheet: Sheet, taken: dict[str, bytes]) -> str:
    """`sales.csv` or `book.SHEET.csv`, and for a sheet's second table `sales.2.csv` or `book.SHEET.2.csv`."""
    stem = name.removesuffix(PurePosixPath(name).suffix)
    if sheet.name is not None:
        stem += "." + sheet.name.replace("/", "-")
    file, count = name if sheet.name is None else f"{stem}.csv", 1
    while file in taken:
        count += 1
        file = f"{stem}.{count}.csv"
    return file


def _section(table: Table, notes: list[str], file: str, sheet: str | None) -> Section:
    lines, length = [], 0
    for row in table.shown():
        lines.append(csv_of([[" ".join(cell.split()) for cell in row]]))
        if (length := length + len(lines[-1])) > SEARCHED:
            break
    profile = profile_of(table, notes)
    if len(lines) <= len(table.body):
        profile.append(f"Only the first {len(lines) - 1} rows are searched.")
    profile.append(f"Python code can open its rows as {file!r} (UTF-8, commas, one header row).")
    return Section("".join(lines), sheet=sheet, profile="\n".join(profile))
