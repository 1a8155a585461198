"""How text shows what plain characters cannot: what was not read, raised and struck text, and tables."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal

from tabthink.protocol.documents import UNREAD

Style = Literal["", "raised", "lowered", "struck", "hidden"]
#: A stretch of text in one style.
Span = tuple[Style, str]

TICKED, UNTICKED = "☒", "☐"
#: Raised, but neither a power nor a note.
_ORNAMENT = re.compile(r"st|nd|rd|th|er|re|ème|[®™©°ºª*†‡]+|\[.*\]")
#: What no power follows: a sum of money, a word, or the end of a phrase.
_BEFORE_A_NOTE = re.compile(r"(?:[$€£¥] ?[\d.,]+|[^\W\d_]{4}|[.,;:!?%”’\"。，])$")


def unread(what: str, title: str | None = None) -> str:
    """Stands in the text where something was not read. `title` is what the file calls it."""
    called = " ".join((title or "").replace("]", ")").split())[:200]
    return f'{UNREAD}{what} "{called}"]' if called else f"{UNREAD}{what}]"


def without_unread(text: str) -> str:
    return re.sub(re.escape(UNREAD) + r"[^\]]*\]", "", text)


def comment(text: str, place: str = "") -> str:
    return f"[comment{f' on {place}' if place else ''}: {' '.join(text.split())}]"


def styled(spans: Iterable[Span]) -> str:
    """The text of `spans`, in which 10⁶ is not 106, and a struck price does not run into the new one."""
    groups = groupby((span for span in spans if span[1]), key=lambda span: span[0])
    joined = [(style, "".join(text for _, text in group)) for style, group in groups]
    texts = ["", *(text for _, text in joined), ""]
    return "".join(
        text.replace(bare, _marked(style, bare, texts[at][-20:], texts[at + 2][:1]), 1)
        if style and (bare := text.strip())
        else text
        for at, (style, text) in enumerate(joined)
    )


def _marked(style: Style, text: str, before: str, after: str) -> str:
    if style in ("struck", "hidden"):
        return f"[{'struck out' if style == 'struck' else style}: {text}]"
    if style == "raised" and _ORNAMENT.fullmatch(text):
        return text
    if style == "raised" and re.fullmatch(r"\d[\d,–]{0,8}", text):
        if not before:
            return f"[note {text}]" + " " * (after != " ")
        # After a space, it is a note unless a symbol follows, as in ¹⁴C.
        if _BEFORE_A_NOTE.search(before) or (before[-1] == " " and not after.isalnum()):
            return " " * (before[-1] != " ") + f"[note {text}]"
    sign = "^" if style == "raised" else "_"
    return sign + (text if re.fullmatch(r"[-−]?\d+|.", text) else f"{{{text}}}")


def grid(rows: Sequence[Sequence[str]]) -> str:
    """A table with a row to a line, and a bar between cells, so that an empty cell keeps its place."""
    width = max(map(len, rows), default=0)
    lines = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "\n".join(f"| {' | '.join(line + [''] * (width - len(line)))} |" for line in lines if any(line))


def numeral(number: int, system: str) -> str:
    """`system` is as in HTML: `a`, `A`, `i`, `I`, or anything else for digits."""
    if system in ("a", "A") and 0 < number < 1000:
        return chr(ord(system) + (number - 1) % 26) * ((number - 1) // 26 + 1)
    if system in ("i", "I") and 0 < number < 4000:
        roman = ""
        letters = ["M", "CM", "D", "CD", "C", "XC", "L", "XL", "X", "IX", "V", "IV", "I"]
        for worth, letter in zip(
            (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1), letters, strict=True
        ):
            count, number = divmod(number, worth)
            roman += letter * count
        return roman if system == "I" else roman.lower()
    return str(number)
