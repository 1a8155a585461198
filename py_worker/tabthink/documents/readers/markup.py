"""The text of HTML, and of a DOCX by way of HTML. Nothing that they link to is opened."""

import io
import re
from html.parser import HTMLParser

from tabthink.documents.limits import DOCX_LIMIT, check_archive

_UNSEEN = {"script", "style", "template", "noscript", "svg"}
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
    "table",
    "ul",
    "ol",
    "dl",
}
_LINES = {"br", "hr", "div", "li", "dt", "dd", "section", "article", "header", "footer", "nav", "figcaption"}
_OPENINGS = {"li": "- ", "sup": "^", "sub": "_"}


def read_docx(data: bytes) -> str:
    import mammoth

    check_archive(data, DOCX_LIMIT)
    result = mammoth.convert_to_html(
        io.BytesIO(data),
        convert_image=lambda _: [],
        include_embedded_style_map=False,
        external_file_access=False,
    )
    return text_of_html(result.value)


def text_of_html(html: str) -> str:
    """A blank line between paragraphs, and a table's row on one line."""
    parser = _Text()
    parser.feed(html)
    parser.close()
    return "".join(parser.parts).strip()


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unseen: list[str] = []
        self._preformatted = self._in_cell = False
        #: What separates the next text from the last: line breaks, else spaces and marks.
        self._breaks, self._gap = 0, ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen.append(tag)
        elif tag in ("td", "th"):
            self._gap = self._gap.rstrip() + " | "
            self._in_cell = True
        else:
            self._separate(tag)
            self._gap += _OPENINGS.get(tag, "")
            self._preformatted |= tag == "pre"

    def handle_endtag(self, tag: str) -> None:
        if self._unseen and self._unseen[-1] == tag:
            self._unseen.pop()
        self._separate(tag)
        self._preformatted &= tag != "pre"

    def handle_data(self, data: str) -> None:
        if self._unseen:
            return
        text = data if self._preformatted else " ".join(data.split())
        if data[:1].isspace() and not self._preformatted and not self._gap.endswith(" "):
            self._gap += " "
        if text:
            gap = re.sub(" +", " ", self._gap)
            self.parts += ["\n" * self._breaks, gap.lstrip() if self._breaks else gap, text]
            self._breaks, self._gap = 0, " " if data[-1].isspace() and not self._preformatted else ""

    def _separate(self, tag: str) -> None:
        if tag in ("tr", "table"):
            self._in_cell = False
        if breaks := 2 if tag in _PARAGRAPHS else int(tag in _LINES or tag == "tr"):
            if self._in_cell:
                self._gap += " "
            else:
                self._breaks = max(self._breaks, breaks)
                self._gap = "- " if self._gap.strip() == "-" and tag == "p" else ""
