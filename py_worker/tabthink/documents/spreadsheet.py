"""The table of "Ask each file" as text: Markdown for the chat's history and exports, and CSV for the terminal."""

import re

from tabthink.protocol.documents import FileTable, TableCell, TableRow

_WORDING = {
    "found": "{}",
    "unquoted": "{} [unverified: the quotation is not in the file]",
    "unsupported": "{} [unverified: the value is not in the quotation]",
    "absent": "not found",
    "unseen": "not found in the parts read",
    "failed": "no answer",
}
#: What a spreadsheet would run as a formula. A plain negative number is none.
_FORMULA = re.compile(r"(?![-+]?[\d.,]+%?$)\s*[-=+@＝＋－＠]|[\t\r]")


def wording_of(cell: TableCell) -> str:
    return _WORDING[cell.state].format(cell.value)


def markdown_of(table: FileTable) -> str:
    """Only the rows that are finished."""
    lines = [["File", *table.fields]]
    for row in table.rows:
        if row.cells:
            pages = (
                f" (page {it.citation.page})" if it.citation and it.citation.page else "" for it in row.cells
            )
            lines.append([row.name, *map(str.__add__, map(wording_of, row.cells), pages)])
    head, *body = (
        "| " + " | ".join(re.sub(r"[\\|`*_\[\]<>$]", r"\\\g<0>", it) for it in line) + " |" for line in lines
    )
    return "\n".join([head, "|---" * len(lines[0]) + "|", *body]) if body else ""


def csv_header(table: FileTable) -> list[str]:
    extra = [f"{field}: {what}" for what in ("page", "quotation") for field in table.fields]
    return [*map(_as_text, ["File", *table.fields, *extra])]


def csv_row(row: TableRow) -> list[str]:
    cells = row.cells or []
    pages = [str(cell.citation.page or "") if cell.citation else "" for cell in cells]
    return [*map(_as_text, [row.name, *map(wording_of, cells), *pages, *(cell.quotation for cell in cells)])]


def _as_text(value: str) -> str:
    return "'" + value if _FORMULA.match(value) else value
