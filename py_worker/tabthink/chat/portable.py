"""A message's Markdown, rewritten so that GitHub and Jupyter show what the page shows.

They know formulas only between dollars, read HTML, and take the signs of `2*3*4` for emphasis.
"""

import re
import textwrap
from collections.abc import Iterable

from tabthink.chat.fences import Block, continuing, prefix_of

_INDENTED_MATHS = re.compile(
    r"^\s*(?:\\[([]|\\boxed\{|\\begin\{|\$.*\$\s*$)|\s\\[([].{0,500}\\[])]", re.MULTILINE
)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_OPERAND = re.compile(rf"(?![_{_UNSPACED}])[\w)\]}}%°!$^]")
_SPECIAL = re.compile(
    r"""(?P<kept>(?<!`)(`++)[^\n]{1,3000}?(?<!`)\2(?!`) | <?https?://[^\s<>]+ | <br\ ?/?>)
    | \\\((?P<inline>(?:(?!\\[()]|\n\s*\n)(?>\\.|.)){1,3000}+)\\\)
    | \\\[(?P<display>(?:(?!\\[][])(?>\\.|.)){1,3000}+)\\\]
    | \$\$(?P<dollars>(?:(?!\$\$|\n\s*\n).){1,3000}+)\$\$
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z*]+)\}.{0,3000}?\\end\{(?P=name)\})
    | (?P<boxed>\\boxed\{)
    | (?P<dollar>\$)
    | (?P<stars>\*++)
    | (?P<escaped>\\[][()] | <(?=[a-zA-Z/!?]) | (?<!~)~(?!~) | ^\[(?=[^]\n]{1,200}\]:))
    | (?P<column>^\ *\+(?=\ +[\d$(]) | ^\ *[\d.,]+\ *\n\ *[-*](?=\ +[\d.,]+\ *$))
    | (?P<underline>(?<=[^\n]\n)(?=[-=]{3,}\ *$))
    | \\. """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
#: What follows a dollar that opens a formula, and not a price.
_BETWEEN_DOLLARS = re.compile(r"(?![)\],;:/?!%，。])((?:\\[^([\n]|(?!\*\*)[^$\n`\\]){1,3000}+)\$(?!\d)")


def portable(blocks: Iterable[Block], *, spaced: bool = True) -> str:
    """Code that was left open is closed. `spaced` puts blank lines around displayed formulas, as GitHub needs."""
    parts = []
    for block in blocks:
        text = block.text
        if block.kind == "prose":
            text = _Prose(text, spaced).rewritten()
        elif block.kind == "indented" and _INDENTED_MATHS.search(text):
            text = _Prose(textwrap.indent(textwrap.dedent(text), " " * block.margin), spaced).rewritten()
        elif block.kind == "fenced" and not block.closed:
            text = text.rstrip("\n") + "\n" + block.closer
        parts.append(text)
    return "\n".join(parts).strip("\n")


class _Prose:
    def __init__(self, text: str, spaced: bool) -> None:
        self._text = text
        self._spaced = spaced
        #: The emphasis marks that are open.
        self._open: set[str] = set()

    def rewritten(self) -> str:
        parts, at = [], 0
        while found := _SPECIAL.search(self._text, at):
            between = self._text[at : found.start()]
            if "\n" in between:
                self._open.clear()
            replacement, at = self._rewrite(found)
            parts += [between, replacement]
        return "\n".join(map(_with_whole_cells, "".join([*parts, self._text[at:]]).split("\n")))

    def _rewrite(self, found: re.Match[str]) -> tuple[str, int]:
        """What stands in place of `found`, and where the text goes on."""
        start, end = found.span()
        match found.lastgroup:
            case "inline":
                return self._inline(found["inline"], start), end
            case "display" | "dollars" | "environment":
                return self._display(found[found.lastgroup], start, end)
            case "boxed" if closed := _after_closing_brace(self._text, end):
                return self._inline(self._text[start:closed], start), closed
            case "dollar" if formula := self._formula_after(end):
                return self._inline(formula[1], start), formula.end()
            case "stars" if self._is_sign(found[0], start, end):
                return "\\*" * len(found[0]), end
            case "dollar" | "escaped":
                return "\\" + found[0], end
            case "column":
                # In a sum written down the page, `+ 26` is no list item.
                return f"{found[0][:-1]}\\{found[0][-1]}", end
            case "underline":
                # Without a blank line, a rule would turn the line above it into a heading.
                return "\n" + self._text[end], end + 1
        return found[0], end

    def _line_before(self, at: int) -> str:
        return self._text[max(0, at - 1000) : at].rpartition("\n")[2]

    def _inline(self, tex: str, start: int) -> str:
        line = self._line_before(start)
        tex = _tex(tex, line)
        if line.lstrip().startswith("|"):
            tex = tex.replace("\\|", "\\Vert ").replace("|", "\\vert ").strip()
        return f"${tex}$" if tex else ""

    def _display(self, tex: str, start: int, end: int) -> tuple[str, int]:
        line = self._line_before(start)
        if self._open or line.lstrip().startswith(("|", "#")):
            return self._inline(tex, start), end
        prefix = prefix_of(line)
        newline = "\n" + continuing(prefix)
        gap = newline.rstrip(" ") if self._spaced else ""
        above = self._text[max(0, start - 1000) : start - len(line)].removesuffix("\n").rpartition("\n")[2]
        if line != prefix:
            before = gap + newline
        else:
            before = newline if gap and above.strip(" \t>") and not prefix.strip(" \t>") else ""
        rest, _, below = self._text[end : end + 1000].partition("\n")
        after = gap + newline if rest.strip() else gap if below.partition("\n")[0].strip(" \t>") else ""
        # On a line of its own, a leading sign would start a list or a quotation.
        body = re.sub(r"^(?=[-+>] |\d+[.)] )", "{}", _tex(tex, line))
        return f"{before}$${newline}{body}{newline}$${after}", end + len(rest) - len(rest.lstrip())

    def _formula_after(self, at: int) -> re.Match[str] | None:
        found = _BETWEEN_DOLLARS.match(self._text, at)
        if not found or (self._text[at - 2 : at - 1].isdigit() and not re.match(r"[a-zA-Z\\]", found[1])):
            return None
        tex = found[1]
        mathematical = re.search(r"[\\^_=]", tex)
        words = re.search(rf"^\s*\d.*(?:\s[^\W\d]{{2}}|, \d+ $)|^ .*\w\s+\w|[{_UNSPACED}]", tex)
        lopsided = tex.startswith(" ") != tex.endswith(" ")
        unfinished = re.search(r"^\s*[+=*]|[-+=/,]\s*$", tex) and (
            tex != tex.strip() or self._text[found.end() :][:1].isalpha()
        )
        return None if unfinished or not tex.strip() or ((words or lopsided) and not mathematical) else found

    def _is_sign(self, stars: str, start: int, end: int) -> bool:
        before, after = self._text[start - 1 : start], self._text[end : end + 30]
        if _OPERAND.match(before) and re.match(rf"[-+.]?(?![{_UNSPACED}])[\w([|√\\]", after):
            if stars not in self._open or re.match(r"-?\d" if stars == "**" else r"-?\d|[\w(]", after):
                return True
        elif stars == "*" and re.match(rf"[{_UNSPACED}]", before) and re.match(r"\w", after):
            clause = (
                re.split(r"[，。；]", self._line_before(start)[-30:])[-1] + re.split(r"[，。；\n]", after)[0]
            )
            if (stars not in self._open and re.search(r"[=＝]|等于", clause)) or re.match(
                r"(?:.|[\d.]+)\*\w", after
            ):
                return True
        if before.strip() and stars in self._open:
            self._open.remove(stars)
        elif after[:1].strip():
            self._open.add(stars)
        return False


def _tex(tex: str, line: str) -> str:
    """On one line, and with nothing that TeX would hide or Markdown would take."""
    if ">" in prefix_of(line):
        tex = re.sub(r"\n[ \t]*>+", "\n", tex)
    spelled = {"%": "\\%", "$": "\\$", "*": "{\\ast}"}
    # Between the braces of \text or after an environment's name, a star is no sign.
    special = r"\\(?:begin|end)\{[^}]*\}|\\(?:tag|operatorname)\*|\\text\{[^{}%$]*\}|\\.|[%$*]"
    return " ".join(re.sub(special, lambda found: spelled.get(found[0], found[0]), tex).split())


def _after_closing_brace(text: str, at: int) -> int | None:
    depth = 1
    for found in re.finditer(r"\\.|[{}]", text[at : at + 3000]):
        depth += {"{": 1, "}": -1}.get(found[0], 0)
        if depth in (0, 50):
            return None if depth else at + found.end()
    return None


def _with_whole_cells(line: str) -> str:
    """GitHub would split a table's row at the bar of `P(A|B)`, and drop its last cell."""
    if not line.lstrip().startswith("|"):
        return line
    return re.sub(r"`[^`]*`|\([^()]*\)", lambda found: re.sub(r"(?<!\\)\|", r"\\|", found[0]), line)
