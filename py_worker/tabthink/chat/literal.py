"""What a user typed, as Markdown that shows exactly that."""

import re

from tabthink.chat.fences import blocks_of
from tabthink.chat.history import fenced

_MARKS = re.compile(
    r"[\\`*\[\]<$~|]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|^[-+=>#:]|^\d+(?P<ordinal>[.)])(?!\S)|(?<=\s)#+$",
    re.MULTILINE,
)
#: Markdown drops indentation, and runs of spaces.
_LAID_OUT = re.compile(r"^[ \t]+\S|\S(?:\t| {3})\s*\S", re.MULTILINE)


def escaped(text: str) -> str:
    """For text with no indentation. Its lines stay lines."""

    def escape(found: re.Match[str]) -> str:
        return f"{found[0][:-1]}\\{found[0][-1]}" if found["ordinal"] else "\\" + found[0]

    bare = re.sub(r"[ \t]+$", "", text.strip(), flags=re.MULTILINE)
    return re.sub(r"(?<=[^\n])\n(?=[^\n])", "  \n", _MARKS.sub(escape, bare))


def literal(text: str) -> str:
    """Code that the user fenced stays as it is, and other text whose spacing matters is fenced too."""
    parts, prose = [], list[str]()

    def end_prose() -> None:
        if (lines := "\n".join(prose).strip("\n")).strip():
            parts.append(fenced(lines) if _LAID_OUT.search(lines) else escaped(lines))
        prose.clear()

    for block in blocks_of(text):
        if (
            block.closed
            and re.fullmatch(r"(?:`+|~+)[\w +#.-]*", block.lines[0])
            and block.lines[-1].rstrip() == block.closer
        ):
            end_prose()
            parts.append(block.text)
        else:
            prose += block.lines
    end_prose()
    return "\n".join(parts)
