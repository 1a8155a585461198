"""A Word document (DOCX). Any element that is not known here is looked into, so the text within it is not lost."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tabthink.documents.limits import PARSED_LIMIT, check_text
from tabthink.documents.marks import TICKED, UNTICKED, Span, Style, comment, grid, styled, unread
from tabthink.documents.readers.office.drawings import graphic
from tabthink.documents.readers.office.equations import equation
from tabthink.documents.readers.office.numbering import Numbering, Styles
from tabthink.documents.readers.office.package import Package, children, is_on, value

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
#: Characters of the fonts Symbol and Wingdings, by their codes.
_SYMBOL = dict(
    zip(
        b"abgdezhqiklmnxprstufcywDSW\xa3\xb3\xb0\xb1\xb4\xb8\xb9\xbb\xa5\xae\xb7\xd6-",
        "αβγδεζηθικλμνξπρστυφχψωΔΣΩ≤≥°±×÷≠≈∞→•√−",
        strict=True,
    )
)
_WINGDINGS = {0xFE: TICKED, 0xFD: TICKED, 0x78: TICKED, 0xFC: "✓", 0xFB: "✗", 0xE0: "→"}
_WINGDINGS |= dict.fromkeys([0x6F, 0x70, 0x71, 0x72, 0xA8], UNTICKED)
_FONTS = {"Symbol": _SYMBOL, "Wingdings": _WINGDINGS}
_FONTS["Wingdings 2"] = {0x50: "✓", 0x4F: "✗", 0x52: TICKED, 0x53: TICKED, 0x54: TICKED, 0xA3: UNTICKED}


def read_word(data: bytes) -> str:
    return _Document(Package(data, PARSED_LIMIT)).text()


class _Document:
    def __init__(self, package: Package) -> None:
        self._package = package
        #: The part that is being read, whose links lead to its charts.
        self._part = package.main
        self._styles = Styles(package.linked_xml(self._part, "styles"))
        self._numbering = Numbering(package.linked_xml(self._part, "numbering"), self._styles)
        self._comments = {each.get("id"): each for each in package.linked_xml(self._part, "comments")}
        #: The number of each footnote and endnote that the text has referred to.
        self._notes: dict[tuple[str, str | None], int] = {}

    def text(self) -> str:
        package, main = self._package, self._part
        blocks = list(self._blocks(package.xml(main)))
        for kind in ("footnote", "endnote"):
            for self._part in package.linked(main, f"{kind}s"):
                for note in package.xml(self._part):
                    if number := self._notes.get((kind, note.get("id"))):
                        blocks.append(f"[note {number}] {self._line(note)}")
        for kind in ("header", "footer"):
            texts = []
            for self._part in package.linked(main, kind):
                texts.append(self._line(package.xml(self._part)))
            # Alone, a page's number says nothing.
            blocks += [
                f"[page {kind}: {text}]" for text in dict.fromkeys(texts) if text.strip("0123456789 -")
            ]
        return "\n\n".join(blocks)

    def _line(self, element: Element) -> str:
        return " ".join(block.strip() for block in self._blocks(element))

    def _blocks(self, element: Element) -> Iterator[str]:
        """The paragraphs and tables that hold anything."""
        for child in children(element):
            if child.tag == "p":
                text = styled(self._spans(child, "")).strip()
                # A paragraph that is deleted as a tracked change takes no number.
                label = "" if child.find("pPr/rPr/del") is not None else self._numbering.label(child)
                if text:
                    yield label + text
            elif child.tag == "tbl":
                yield from filter(None, [self._table(child)])
            elif child.tag == "altChunk":
                yield unread("embedded document")
            elif child.tag in ("oMath", "oMathPara"):
                yield equation(child)
            elif child.tag == "r":
                yield from filter(None, [styled(self._run(child, "")).strip()])
            else:
                yield from self._blocks(child)

    def _table(self, table: Element) -> str:
        rows: list[list[str]] = []
        length = 0
        for row in _nearest(table, "tr"):
            cells = [""] * min(100, int(value(row, "trPr/gridBefore", "0")))
            for cell in _nearest(row, "tc"):
                text = "\n\n".join(self._blocks(cell))
                continues = cell.find("tcPr/vMerge") is not None and value(cell, "tcPr/vMerge") != "restart"
                if continues and not text and rows and len(cells) < len(rows[-1]):
                    text = rows[-1][len(cells)]
                cells += [text] + [""] * (min(100, int(value(cell, "tcPr/gridSpan", "1"))) - 1)
            rows.append(cells)
            check_text(length := length + sum(map(len, cells)))
        # A table of one column is only a box around its text.
        if all(len(row) < 2 for row in rows):
            return "\n\n".join(cell for row in rows for cell in row if cell)
        return grid(rows)

    def _spans(self, element: Element, style: Style) -> Iterator[Span]:
        for child in children(element):
            if child.tag == "r":
                yield from self._run(child, style)
            elif child.tag in ("oMath", "oMathPara"):
                yield style, equation(child)
            elif child.tag == "sdt" and (box := child.find("sdtPr/checkbox")) is not None:
                yield style, TICKED if is_on(box, "checked") else UNTICKED
                # LibreOffice keeps a box's label within it, after the box itself.
                yield style, styled(self._spans(child, ""))[1:]
            elif child.tag == "sdt" and is_on(child, "sdtPr/showingPlcHdr"):
                yield style, f"[not filled in: {styled(self._spans(child, '')).strip()}]"
            elif not child.tag.endswith("Pr"):
                yield from self._spans(child, "struck" if child.tag in ("del", "moveFrom") else style)

    def _run(self, run: Element, outer: Style) -> Iterator[Span]:
        style = outer or self._style(run)
        fonts = run.find("rPr/rFonts")
        font = "" if fonts is None else fonts.get("ascii", "")
        for child in children(run):
            match child.tag:
                case "t" | "delText":
                    text = child.text or ""
                    yield (
                        style,
                        "".join(_sign(font, ord(each)) or each for each in text) if font in _FONTS else text,
                    )
                case "sym":
                    code, name = int(child.get("char", "20"), 16), child.get("font", "")
                    yield (
                        style,
                        _sign(name, code)
                        or (chr(code) if code < 0xF000 and name not in _FONTS else unread("symbol")),
                    )
                case "fldChar":
                    yield style, _form_field(child)
                case "ruby":
                    base, reading = (
                        "".join(styled(self._spans(each, "")) for each in child.findall(name))
                        for name in ("rubyBase", "rt")
                    )
                    yield style, f"{base}({reading})"
                case "footnoteReference" | "endnoteReference":
                    key = child.tag.removesuffix("Reference"), child.get("id")
                    yield "", f" [note {self._notes.setdefault(key, len(self._notes) + 1)}]"
                case "commentReference" if (said := self._comments.pop(child.get("id"), None)) is not None:
                    yield "", f" {comment(self._line(said))}"
                case "drawing" | "pict" | "object" | "contentPart":
                    yield outer, self._drawing(child)
                case tag:
                    yield style, _CHARACTERS.get(tag, "")

    def _style(self, run: Element) -> Style:
        for source in (run, *self._styles.chain(value(run, "rPr/rStyle"))):
            if is_on(source, "rPr/strike") or is_on(source, "rPr/dstrike"):
                return "struck"
            if is_on(source, "rPr/vanish"):
                return "hidden"
            if place := value(source, "rPr/vertAlign"):
                return "raised" if place == "superscript" else "lowered" if place == "subscript" else ""
        # LibreOffice saves raised text as a shift in half points, and a smaller size.
        shift = value(run, "rPr/position", "0")
        if (
            shift.lstrip("-").isdigit()
            and int(shift)
            and len(run.findtext("t", "")) < 9
            and run.find("rPr/sz") is not None
        ):
            return "raised" if int(shift) > 4 else "lowered" if int(shift) < 0 else ""
        return ""

    def _drawing(self, drawing: Element) -> str:
        """A text box gives its text. Anything else leaves a mark."""
        if boxes := list(_nearest(drawing, "txbxContent")):
            texts = [block for box in boxes for block in self._blocks(box)]
            pictures = [
                unread("picture") for each in _nearest(drawing, "pic", "txbxContent") if each.tag == "pic"
            ]
            return "\n" + "\n".join([*texts, *pictures]) + "\n"
        if (embedded := drawing.find(".//OLEObject")) is not None:
            return unread("equation" if "Equation" in embedded.get("ProgID", "") else "embedded object")
        if (written := drawing.find(".//textpath[@string]")) is not None:
            return f" {written.get('string')} "
        if drawing.find(".//imagedata") is not None:
            return unread("picture")
        # A rule across the page is saved as a drawing too.
        if any(each.get("hr") for each in drawing):
            return ""
        return graphic(drawing, self._package, self._part)


def _nearest(element: Element, *tags: str) -> Iterator[Element]:
    for child in children(element):
        yield from [child] if child.tag in tags else _nearest(child, *tags)


def _sign(font: str, code: int) -> str:
    """A symbol font's characters are saved either as bytes, or from U+F000 on."""
    return _FONTS.get(font, {}).get(code - 0xF000 if code >= 0xF000 else code, "")


def _form_field(field: Element) -> str:
    """The state of an older form's check box or list, which is not in the text."""
    if (box := field.find("ffData/checkBox")) is not None:
        return TICKED if is_on(box, "default" if box.find("checked") is None else "checked") else UNTICKED
    choices = [each.get("val", "") for each in field.findall("ffData/ddList/listEntry")]
    chosen = int(value(field, "ffData/ddList/result", value(field, "ffData/ddList/default", "0")))
    return choices[chosen] if chosen < len(choices) else ""
