"""Word's styles, and the numbers that it puts before the paragraphs of a list. The file stores only their rules."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tabthink.documents.marks import numeral
from tabthink.documents.readers.office.package import is_on, value

_SYSTEMS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_CHINESE = re.compile("chinese|japaneseCounting|taiwanese|ideographDigital")


class Styles:
    def __init__(self, styles: Element) -> None:
        self._styles = {style.get("styleId"): style for style in styles.findall("style")}

    def chain(self, name: str) -> Iterator[Element]:
        """A style, and then those that it is based on."""
        for _ in range(20):
            if (style := self._styles.get(name)) is None:
                return
            yield style
            name = value(style, "basedOn")


class Numbering:
    def __init__(self, numbering: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {each.get("numId"): each for each in numbering.findall("num")}
        self._rules = {each.get("abstractNumId"): each for each in numbering.findall("abstractNum")}
        #: The last number at each level. Lists that share their rules go on counting from one another.
        self._counts: dict[Element, dict[int, int]] = {}
        self._started: set[tuple[Element, int]] = set()

    def label(self, paragraph: Element) -> str:
        """What stands before the paragraph, such as `2.1 ` or `- `. Each call counts one paragraph."""
        sources = [paragraph, *self._styles.chain(value(paragraph, "pPr/pStyle"))]
        listed = self._lists.get(next(filter(None, (value(each, "pPr/numPr/numId") for each in sources)), ""))
        if listed is None or (rules := self._rules_of(listed)) is None:
            return ""
        levels = {
            int(each.get("ilvl", 0)): each
            for each in [*rules.findall("lvl"), *listed.findall("lvlOverride/lvl")]
        }
        style = value(paragraph, "pPr/pStyle", "-")
        by_style = (str(at) for at, each in levels.items() if value(each, "pStyle") == style)
        given = [
            value(paragraph, "pPr/numPr/ilvl"),
            *by_style,
            *(value(each, "pPr/numPr/ilvl") for each in sources),
        ]
        depth = int(next(filter(None, given), 0))
        if (level := levels.get(depth)) is None:
            return ""
        counts = self._count(listed, rules, levels, depth)
        if value(level, "numFmt") == "bullet":
            return "  " * depth + "- "

        def spelled(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return _spelled(
                counts.get(at, 1), "" if is_on(level, "isLgl") else value(levels.get(at), "numFmt")
            )

        text = re.sub(r"%(\d)", spelled, value(level, "lvlText"))
        return text and f"{'  ' * depth}{text} "

    def _rules_of(self, listed: Element) -> Element | None:
        rules = self._rules.get(value(listed, "abstractNumId"))
        # A list may borrow the rules of a list style.
        if link := value(rules, "numStyleLink"):
            return next((each for each in self._rules.values() if value(each, "styleLink") == link), None)
        return rules

    def _count(
        self, listed: Element, rules: Element, levels: dict[int, Element], depth: int
    ) -> dict[int, int]:
        counts = self._counts.setdefault(rules, {})
        for deeper in [at for at in counts if at > depth and value(levels.get(at), "lvlRestart") != "0"]:
            del counts[deeper]
        for at in range(depth + 1):
            restart = value(listed, f"lvlOverride[@ilvl='{at}']/startOverride")
            if at not in counts or (restart and at == depth and (listed, at) not in self._started):
                counts[at] = int(restart or value(levels.get(at), "start", "1"))
            elif at == depth:
                counts[at] += 1
        self._started.add((listed, depth))
        return counts


def _spelled(number: int, form: str) -> str:
    if _CHINESE.match(form) and 0 < number < 100:
        tens, ones = ("", *"一二三四五六七八九")[number // 10], ("", *"一二三四五六七八九")[number % 10]
        return (tens.replace("一", "") + "十" if tens else "") + ones
    if form.startswith("decimalEnclosedCircle") and 0 < number <= 20:
        return chr(ord("①") + number - 1)
    if form == "none":
        return ""
    return f"{number:02}" if form == "decimalZero" else numeral(number, _SYSTEMS.get(form, "1"))
