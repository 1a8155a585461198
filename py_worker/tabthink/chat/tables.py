"""Tables as models write them, rewritten so that GitHub splits their rows as web/shell/markdown/tables.ts does."""

import re

from tabthink.chat.fences import prefix_of

_RULE = re.compile(r"\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?")
#: Code, formulas and brackets, in which a bar may be a sign.
_ENCLOSED = r"`[^`]*`|\$(?=[^\s\d)])[^$]*[^\s(]\$|\([^()]*\)|\{[^{}]*\}"
_PLAIN, _SPACED = r"\\.|\|", r"\\.|(?<=\s)\|(?=\s)"
_READINGS = [
    re.compile(each) for each in (f"{_ENCLOSED}|{_PLAIN}", f"{_ENCLOSED}|{_SPACED}", _SPACED, _PLAIN)
]


def table_rows(lines: list[str]) -> list[range]:
    """The lines of each table: its head, its rule and its rows."""
    found, at = [], 1
    while at < len(lines):
        rule = lines[at].lstrip(" \t>").rstrip()
        if "|" in lines[at - 1] and "|" in rule and _RULE.fullmatch(rule):
            end = next((line for line in range(at + 1, len(lines)) if "|" not in lines[line]), len(lines))
            found.append(range(at - 1, end))
            at = end
        at += 1
    return found


def with_whole_cells(table: list[str]) -> list[str]:
    """GitHub splits a row at every bar, and drops the cells past the head's."""
    head, rule, *body = table
    count = len(re.findall("-+", rule))
    rows = [_row(line, count) for line in (head, *body)]
    width = max(cells for _, cells in [*rows, ("", count)])
    return [
        _widened(*rows[0], width, "   "),
        _widened(rule, count, width, "---"),
        *(row for row, _ in rows[1:]),
    ]


def _row(line: str, count: int) -> tuple[str, int]:
    """The line with the bars inside its cells escaped, and the number of its cells."""
    start, end = len(prefix_of(line)), len(line.rstrip())
    start += line.startswith("|", start)
    end -= line.endswith("|", start, end) and not line.endswith("\\|", start, end)
    inner = line[start:end]
    splits = [{bar.start() for bar in each.finditer(inner) if bar[0] == "|"} for each in _READINGS]
    bars = next((each for each in splits if len(each) + 1 == count), splits[0])
    # Half of a piece of code would no longer be code, and might be read as HTML.
    bars -= {at for code in re.finditer(r"\\.|(`+).+?\1", inner) for at in range(*code.span())}
    inner = re.sub(r"(?<!\\)\|", lambda bar: "|" if bar.start() in bars else "\\|", inner)
    return line[:start] + inner + line[end:], len(bars) + 1


def _widened(line: str, cells: int, width: int, filler: str) -> str:
    if cells == width:
        return line
    return line.rstrip() + "|" * (not line.rstrip().endswith("|")) + f"{filler}|" * (width - cells)
