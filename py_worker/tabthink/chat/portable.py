"""A message's Markdown, rewritten so that GitHub and Jupyter show what the page shows.

They know formulas only between dollars, read HTML, fetch pictures, join lines, and take the signs of `2*3*4` for
emphasis.
"""

import re
import textwrap
from collections.abc import Iterable
from itertools import groupby

from tabthink.chat.fences import Block, continuing, prefix_of
from tabthink.chat.history import fenced
from tabthink.chat.tables import table_rows, with_whole_cells

_INDENTED_MATHS = re.compile(
    r"^\s*(?:\\[([]|\\boxed\{|\\begin\{|\$.*\$\s*$)|\s\\[([].{0,500}\\[])]", re.MULTILINE
)
#: What could fetch something, if a reader did not take it for code.
_FETCHES = re.compile(r"!\[|<(?:[a-z][^<>]*=|style|script)", re.IGNORECASE)
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_OPERAND = re.compile(rf"(?![_{_UNSPACED}])[\w)\]}}%°!$^]")
_SPECIAL = re.compile(
    r"""(?P<kept>(`++)[^\n]{1,3000}?(?<!`)\2(?!`) | <https?://[^\s<>`]+>
        | https?://(?:(?!!{1,99}\[)[^\s<>`\\\]])+ | <br\ ?/?>
        | \]\((?:https?://|mailto:)[^\s<>`\\()[]*\))
    | (?P<picture>!(?=\[[^][\n]*\]\(https?://))
    | (?P<ticks>`++)
    | \\\((?P<inline>(?:(?!\\[()]|\n\s*\n)(?>\\.|.)){1,3000}+)\\\)
    | \\\[(?P<display>(?:(?!\\[][])(?>\\.|.)){1,3000}+)\\\]
    | \$\$(?P<dollars>(?:(?!\$\$|\n\s*\n).){1,3000}+)\$\$
    | (?P<environment>\\begin\{(?P<name>[a-zA-Z*]+)\}.{0,3000}?\\end\{(?P=name)\})
    | (?P<boxed>\\boxed\{)
    | (?P<dollar>\$)
    | (?P<stars>\*++)
    | (?P<escaped>\\[][()] | <(?=[a-zA-Z/!?]) | (?<!~)~(?!~) | \[(?=[^]\n]{1,200}\]:) | !(?=!{0,99}\[)
        | (?<=\])\((?!https?://[^\s<>`\\]*\)))
    | (?P<heading>\#\#?(?=[ \t]|$))
    | (?P<column>^\ *\+(?=\ +(?:[\d$(]|[a-z]\b(?!\ [^\W\d]{2}))) | ^\ *(?:\d+[.)]|[-+*])(?=\ *(?:\Z|\n(?!\ )))
        | ^\ *[\d.,]+\ *\n\ *[-*](?=\ +[\d.,]+\ *$))
    | \\. """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
#: What follows a dollar that opens a formula, and not a price.
_BETWEEN_DOLLARS = re.compile(r"(?![)\],;:/?!%，。])((?:\\[^([\n]|(?!\*\*)[^$\n`\\]){1,3000}+)\$(?!\d)")


def portable(blocks: Iterable[Block], *, spaced: bool = True) -> str:
    """Code that was left open is closed. `spaced` puts blank lines around displayed formulas, as GitHub needs."""
    parts = []
    for is_prose, texts in groupby(map(_as_written, blocks), lambda each: each[0]):
        text = "\n".join(text for _, text in texts)
        parts.append(_Prose(text, spaced).rewritten() if is_prose else text)
    return "\n".join(parts).strip("\n")


def _as_written(block: Block) -> tuple[bool, str]:
    """Whether a block is prose, and its text. Models indent their working, which is no code."""
    if block.kind == "indented" and _INDENTED_MATHS.search(block.text):
        return True, textwrap.indent(textwrap.dedent(block.text), " " * block.margin)
    at_top = block.closed and re.fullmatch(r"(?:`+|~+)[\w +#.-]*", block.lines[0])
    if block.kind != "prose" and not at_top and _FETCHES.search(block.text):
        # Readers differ on where code in a list or a quotation ends, so this is put where they all agree.
        lines = block.lines[: -1 if block.closed else None]
        code = textwrap.dedent("\n".join(lines[block.kind == "fenced" and not _FETCHES.search(lines[0]) :]))
        return False, f"\n{fenced(code, block.language if block.language.isalnum() else '')}\n"
    if block.kind == "fenced" and not block.closed:
        return False, block.text.rstrip("\n") + "\n" + block.closer
    return block.kind == "prose", block.text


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
        return "\n".join(_with_lines_kept("".join([*parts, self._text[at:]]).split("\n")))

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
                # In a sum written down the page, `+ 26` is no list item, and nor is a bare `100.`.
                return f"{found[0][:-1]}\\{found[0][-1]}", end
            case "picture":
                # The page shows a link in its place.
                return "", end
            case "ticks":
                # One that closes nothing on its line could pair with another, and bare the code after that.
                return "\\`" * len(found[0]), end
            case "heading" if (line := self._line_before(start)) == prefix_of(line):
                # The first two levels are for the chat's title and its speakers.
                return "###", end
        return found[0], end

    def _line_before(self, at: int) -> str:
        return self._text[max(0, at - 1000) : at].rpartition("\n")[2]

    def _inline(self, tex: str, start: int) -> str:
        line = self._line_before(start)
        tex = _tex(tex, line)
        if line.lstrip().startswith("|"):
            tex = tex.replace("\\|", "\\Vert ").replace("|", "\\vert ").strip()
        return f"${tex or '{}'}$"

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
        # On a line of its own, a leading sign would start a list, a quotation or a heading.
        body = re.sub(r"^(?=[-+](?: |$)|[>#]|~~~|[-=]+$|\d+[.)](?: |$))", "{}", _tex(tex, line))
        # So would one that is left at the start of the next line.
        sign = found[0] if (found := re.match(r"\s*(?:[-+=>#~]|(?:\*|\d+[.)])(?= ))", rest)) else ""
        after += sign and f"{sign[:-1].lstrip()}\\{sign[-1]}"
        going_on = end + (len(sign) or len(rest) - len(rest.lstrip()))
        return f"{before}$${newline}{body or '{}'}{newline}$${after}", going_on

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
    # A reader that knows no formulas must find no tag, link or code in one. TeX ignores the added spaces.
    spelled = {"%": "\\%", "$": "\\$", "*": "{\\ast}"}
    tex = re.sub(r"<(?=[a-zA-Z/!?])|\](?=[(:])", r"\g<0> ", tex.replace("`", "‘"))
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


def _with_lines_kept(lines: list[str]) -> list[str]:
    """The page breaks a line wherever the text does. Other readers need two spaces at its end for that."""
    tabled: set[int] = set()
    for rows in table_rows(lines):
        lines[rows.start : rows.stop] = with_whole_cells(lines[rows.start : rows.stop])
        tabled.update(rows)
    kept, displayed = [], False
    for at, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        words, follows = line[len(prefix_of(line)) :], below.lstrip(" \t>").rstrip()
        displayed ^= words == "$$"
        if displayed or not words or not follows or at + 1 in tabled:
            kept.append(line)
        elif at in tabled or re.fullmatch("-+|=+", follows):
            # Without a blank line, it would become a row of the table, or a heading.
            kept += [line, continuing(prefix_of(line)).rstrip(" ")]
        elif (
            "$$" in (words, follows)
            or prefix_of(below).strip(" \t>")
            or re.fullmatch("#.*|[-=]{3,}", words)
            or follows.startswith("###")
        ):
            kept.append(line)
        else:
            kept.append(line.rstrip() + "  ")
    return kept
