"""Markdown split into code and prose, by CommonMark's rules for fences, lists and quotations."""

import re
from dataclasses import dataclass
from typing import Literal

#: Indentation, and the markers of the lists and quotations that a line opens or continues.
PREFIX = re.compile(r"(?:[ \t]*+(?:>|[-*+] |\d{1,9}[.)] )){0,16}[ \t]*")
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,}+) *(\S*)")


@dataclass(slots=True)
class Block:
    kind: Literal["prose", "indented", "fenced"]
    lines: list[str]
    #: The column at which the content of its list item starts.
    margin: int = 0
    #: For fenced code: its language, the line that would end it, and whether it has such a line.
    language: str = ""
    closer: str = ""
    closed: bool = False

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def blocks_of(text: str) -> list[Block]:
    blocks = [Block("prose", [])]
    margins = [0]
    for line in re.split(r"\r\n?|\n", text):
        last = blocks[-1]
        indent = _indent(line)
        if last.kind == "fenced" and not last.closed and _continues(last, line):
            last.lines.append(line)
            last.closed = _closes(last, line)
            continue
        while line.strip() and indent < margins[-1]:
            margins.pop()
        block = Block("prose", [line], margins[-1])
        in_paragraph = last.kind == "prose" and last.lines and last.lines[-1].strip()
        if indent - block.margin < 4:
            prefix = prefix_of(line)
            if prefix.strip(" \t>") and ">" not in prefix:
                margins.append(len(prefix))
            if fence := _FENCE.match(line, len(prefix)):
                block = Block("fenced", [line], margins[-1], fence[2], continuing(prefix) + fence[1])
        elif line.strip() and not in_paragraph:
            block.kind = "indented"
        if block.kind != "fenced" and (
            block.kind == last.kind or (last.kind == "indented" and not line.strip())
        ):
            last.lines.append(line)
        else:
            blocks.append(block)
    return [block for block in blocks if block.lines]


def prefix_of(line: str) -> str:
    return found[0] if (found := PREFIX.match(line)) else ""


def continuing(prefix: str) -> str:
    """What starts a further line of the same list item or quotation."""
    return re.sub(r"[^\s>]", " ", prefix)


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _continues(fenced: Block, line: str) -> bool:
    """Code ends, closed or not, with the quotation or list item that holds it."""
    if ">" in fenced.closer:
        return line.lstrip().startswith(">")
    return not line.strip() or _indent(line) >= fenced.margin


def _closes(fenced: Block, line: str) -> bool:
    fence, quoted = fenced.closer.lstrip(" \t>"), ">" in fenced.closer
    mark = line.lstrip(" \t>" if quoted else None).rstrip()
    return (
        mark.startswith(fence) and not mark.strip(fence[0]) and (quoted or _indent(line) - fenced.margin < 4)
    )
