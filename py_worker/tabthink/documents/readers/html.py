"""The text of a web page. No script is run, and nothing that it links to is opened."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from tabthink.documents.limits import check_text
from tabthink.documents.marks import TICKED, UNTICKED, Span, Style, grid, numeral, styled, unread

Attributes = dict[str, str]

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_UNSEEN = {"script", "style", "template", "noscript", "rp", "datalist", "annotation-xml"}
_UNREAD = {"img": "picture", "svg": "drawing", "canvas": "drawing", "video": "video", "audio": "sound"}
_UNREAD |= dict.fromkeys(["iframe", "object", "embed"], "embedded object")
_PARAGRAPHS = {
    "p",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
    "title",
    "pre",
    "blockquote",
    "ul",
    "ol",
    "dl",
    "figure",
}
_LINES = {
    "br",
    "hr",
    "div",
    "dt",
    "dd",
    "section",
    "article",
    "header",
    "footer",
    "nav",
    "figcaption",
    "main",
}
_LINES |= {"aside", "address", "details", "summary", "form", "fieldset", "legend", "caption", "center", "tr"}
_STYLES: dict[str, Style] = {
    "sup": "raised",
    "sub": "lowered",
    "del": "struck",
    "s": "struck",
    "strike": "struck",
}
#: An opening tag ends the open elements of the first kinds, unless one of the second kinds lies between.
_IMPLIED_ENDS = {
    "li": ({"li"}, {"ul", "ol", "table"}),
    "td": ({"td", "th"}, {"table"}),
    "th": ({"td", "th"}, {"table"}),
    "option": ({"option"}, {"select"}),
    "p": ({"p"}, {"table"}),
    **dict.fromkeys(["dt", "dd"], ({"dt", "dd"}, {"dl"})),
    **dict.fromkeys(["tr", "tbody", "thead", "tfoot"], ({"tr", "td", "th", "caption"}, {"table"})),
}
#: MathML as LaTeX, by the element's children.
_MATHS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "msup": "{}^{{{}}}",
    "msub": "{}_{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
}
_MATHS |= {
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
    "munder": "{}_{{{}}}",
    "mover": "{}^{{{}}}",
}
#: Elements nest no deeper, which keeps unclosed tags from exhausting the stack.
_DEPTH = 120
#: Stand for the breaks between lines and between paragraphs, and for white space that must stay, until the end.
_LINE, _PARAGRAPH = "\x01", "\x02"
_KEPT = {" ": "\x03", "\n": "\x04", "\t": "\x05"}


@dataclass(slots=True)
class _Element:
    tag: str
    attributes: Attributes
    children: list["_Element | str"] = field(default_factory=list)

    def within(self, *tags: str) -> list["_Element"]:
        """The nearest descendants of those kinds."""
        elements = (child for child in self.children if isinstance(child, _Element))
        return [
            found for child in elements for found in ([child] if child.tag in tags else child.within(*tags))
        ]

    def number(self, name: str, default: int) -> int:
        value = self.attributes.get(name, "").strip()
        return int(value) if re.fullmatch(r"-?\d{1,9}", value) else default


class _Tree(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open = [_Element("", {})]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end(*_IMPLIED_ENDS.get(tag, (set(), set())))
        element = _Element(tag, {name: value or "" for name, value in attrs})
        self.open[-1].children.append(element)
        if tag not in _VOID and (len(self.open) < _DEPTH or tag in ("script", "style")):
            self.open.append(element)

    def handle_endtag(self, tag: str) -> None:
        if found := [at for at, element in enumerate(self.open) if element.tag == tag]:
            del self.open[found[-1] :]

    def handle_data(self, data: str) -> None:
        self.open[-1].children.append(data)

    def _end(self, tags: set[str], fences: set[str]) -> None:
        for at in range(len(self.open) - 1 if tags else 0, 0, -1):
            if self.open[at].tag in fences:
                return
            if self.open[at].tag in tags:
                del self.open[at:]


def text_of_html(html: str) -> str:
    """A blank line between paragraphs, and a table's row on one line."""
    tree = _Tree()
    tree.feed(re.sub("[\x01-\x05]", "", html))
    tree.close()
    root = tree.open[0]
    sheets = "".join(
        text for style in root.within("style") for text in style.children if isinstance(text, str)
    )
    rules = (rule.partition("{") for rule in sheets.split("}") if "line-through" in rule)
    struck = {name for selectors, *_ in rules for name in re.findall(r"\.([\w-]+)\s*(?:,|$)", selectors)}
    return _finished(styled(_Writer(struck).spans(root)))


def _finished(text: str) -> str:
    text = re.sub(" +", " ", text)
    text = re.sub(" ?[\x01\x02][\x01\x02 ]*", lambda found: "\n\n" if _PARAGRAPH in found[0] else "\n", text)
    return text.strip().translate({ord(sign): space for space, sign in _KEPT.items()})


def _kept(text: str) -> str:
    return text.translate({ord(space): sign for space, sign in _KEPT.items()})


class _Writer:
    def __init__(self, struck_classes: set[str]) -> None:
        self._struck_classes = struck_classes

    def text(self, element: _Element) -> str:
        return _finished(styled(self._children(element)))

    def _children(self, element: _Element, *, preformatted: bool = False) -> list[Span]:
        spans: list[Span] = []
        for child in element.children:
            if isinstance(child, str):
                spans.append(("", _kept(child) if preformatted else re.sub(r"\s+", " ", child)))
            else:
                spans += self.spans(child, preformatted=preformatted)
        return spans

    def spans(self, element: _Element, *, preformatted: bool = False) -> list[Span]:
        tag, attributes = element.tag, element.attributes
        # KaTeX writes each formula twice, and the other copy has its source.
        if tag in _UNSEEN or attributes.get("class") == "katex-html":
            return []
        if (text := self._whole(element)) is not None:
            spans: list[Span] = [("", text)]
        else:
            spans = self._children(element, preformatted=preformatted or tag == "pre")
        if style := self._style(element):
            spans = [(style, styled(spans).strip(_LINE + _PARAGRAPH))]
        apart = (
            _PARAGRAPH
            if tag in _PARAGRAPHS or tag == "table"
            else _LINE
            if tag in _LINES or tag == "li"
            else ""
        )
        return [("", apart), *spans, ("", apart)]

    def _style(self, element: _Element) -> Style:
        css = element.attributes.get("style", "").replace(" ", "").lower()
        if "hidden" in element.attributes or "display:none" in css:
            return "hidden"
        if "line-through" in css or not self._struck_classes.isdisjoint(
            element.attributes.get("class", "").split()
        ):
            return "struck"
        return "raised" if "vertical-align:super" in css else _STYLES.get(element.tag, "")

    def _whole(self, element: _Element) -> str | None:
        """The text of an element that is more than its children's text in a row."""
        attributes = element.attributes
        match element.tag:
            case "table":
                return _kept(self._table(element))
            case "ul" | "ol":
                return self._list(element)
            case "math":
                sources = [
                    each
                    for each in element.within("annotation")
                    if "tex" in each.attributes.get("encoding", "")
                ]
                return (
                    f"${self.text(sources[0]) if sources else attributes.get('alttext') or _latex(element)}$"
                )
            case "rt":
                return f"({self.text(element)})"
            case "select":
                options = element.within("option")
                chosen = [option for option in options if "selected" in option.attributes] or options[:1]
                return f" {', '.join(map(self.text, chosen))} "
            case "input" if attributes.get("type") in ("checkbox", "radio"):
                return f" {TICKED if 'checked' in attributes else UNTICKED} "
            case "input":
                return (
                    ""
                    if attributes.get("type") in ("hidden", "password")
                    else f" {attributes.get('value', '')} "
                )
            case tag if tag in _UNREAD:
                # An empty `alt` says that a picture is only decoration.
                title = attributes.get("alt", attributes.get("title", attributes.get("aria-label")))
                return (
                    ""
                    if title == "" or attributes.get("aria-hidden") == "true"
                    else f" {unread(_UNREAD[tag], title)} "
                )
        return None

    def _list(self, element: _Element) -> str:
        items = [child for child in element.children if isinstance(child, _Element) and child.tag == "li"]
        step = -1 if "reversed" in element.attributes else 1
        number = element.number("start", len(items) if step < 0 else 1)
        named = re.search(r"(lower|upper)-(alpha|latin|roman)", element.attributes.get("style", ""))
        system = element.attributes.get("type", "1")
        if named:
            system = getattr("i" if named[2] == "roman" else "a", named[1])()
        lines = []
        for child in element.children:
            text = _finished(styled(self._children(_Element("", {}, [child]))))
            if isinstance(child, _Element) and child.tag == "li":
                number = child.number("value", number)
                text = (f"{numeral(number, system)}. " if element.tag == "ol" else "- ") + text
                number += step
            lines += [re.sub(r"\n+", "\n  ", text)] * bool(text)
        return _kept("\n".join(lines))

    def _table(self, table: _Element) -> str:
        rows: list[list[str]] = []
        #: By column, a cell that spans further rows, and the last of them.
        spanning: dict[int, tuple[str, int]] = {}
        lines, length = table.within("tr") or [table], 0
        for at, line in enumerate(lines):
            row = {column: text for column, (text, last) in spanning.items() if at <= last}
            column = 0
            for cell in line.within("td", "th"):
                while column in row:
                    column += 1
                text = _finished(styled(self.spans(cell)))
                for each in range(column, column + min(max(1, cell.number("colspan", 1)), 200)):
                    row[each] = text if each == column else ""
                    spanning[each] = row[each], at + (cell.number("rowspan", 1) or len(lines)) - 1
            rows.append([row.get(column, "") for column in range(max(row, default=-1) + 1)])
            check_text(length := length + sum(map(len, rows[-1])) + len(rows[-1]))
        # A caption, or any text that strays outside the cells.
        outside = self.text(_without_cells(table))
        # A table that holds tables, or has one column, only lays the page out.
        if any(line.within("table") for line in lines) or max(map(len, rows)) < 2:
            return "\n".join(filter(None, [outside, *(cell for row in rows for cell in row)]))
        return "\n".join(filter(None, [outside, grid(rows)]))


def _without_cells(element: _Element) -> _Element:
    kept = [child for child in element.children if isinstance(child, str) or child.tag not in ("td", "th")]
    return _Element("div", {}, [child if isinstance(child, str) else _without_cells(child) for child in kept])


def _latex(node: _Element | str) -> str:
    if isinstance(node, str):
        return node.strip()
    parts = [_latex(child) for child in node.children if isinstance(child, _Element) or child.strip()]
    if (form := _MATHS.get(node.tag)) and len(parts) >= 2 + (node.tag in ("msubsup", "munderover")):
        return form.format(*parts)
    if node.tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    return "" if node.tag == "annotation" else {"mtable": r" \\ ", "mtr": " & "}.get(node.tag, "").join(parts)
