"""Office's drawing layer, which slides, documents and workbooks share: shapes, tables, charts and pictures."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from tabthink.documents.marks import Span, Style, grid, numeral, styled, unread
from tabthink.documents.readers.office.equations import equation
from tabthink.documents.readers.office.package import Package, children

_SYSTEMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def texts_of(element: Element, package: Package, part: str) -> Iterator[str]:
    """The text of each shape within `element`, and a mark for each thing that is not read."""
    for child in children(element):
        match child.tag:
            case "txBody":
                yield text_of_body(child)
            case "pic":
                kinds = {"videoFile": "video", "audioFile": "sound"}
                kind = next((kinds[each.tag] for each in child.iter() if each.tag in kinds), "picture")
                yield unread(kind, _description(child))
            case "blipFill":
                yield unread("picture")
            case "contentPart":
                yield unread("ink")
            case "graphicFrame":
                yield graphic(child, package, part)
            case _:
                yield from texts_of(child, package, part)


def graphic(frame: Element, package: Package, part: str) -> str:
    """What a frame holds: a table, a diagram's words, or a mark."""
    content = frame.find(".//graphicData/*")
    if content is None:
        return unread("drawing", _description(frame))
    match content.tag:
        case "tbl":
            return _table(content)
        case "chart":
            title = package.target(part, content.get("r:id")).find("chart/title")
            words = (
                [] if title is None else [each.text or "" for each in title.iter() if each.tag in ("t", "v")]
            )
            return unread("chart", "".join(words) or _description(frame))
        case "relIds":
            points = package.target(part, content.get("r:dm")).findall("ptLst/pt/t")
            return unread("diagram's layout") + " " + "; ".join(filter(None, map(text_of_body, points)))
        case "pic":
            return unread("picture", _description(frame))
        case "wsp" | "wgp" | "wpc" | "lockedCanvas":
            return unread("drawing", _description(frame))
    return unread("embedded object", _description(frame))


def _description(element: Element) -> str:
    named = (each for each in element.iter() if each.tag in ("docPr", "cNvPr"))
    return next((text for each in named if (text := each.get("descr") or each.get("title"))), "")


def text_of_body(body: Element) -> str:
    """A line for each paragraph, indented by its level, and with its number if it has one."""
    lines, counts = [], dict[int, tuple[dict[str, str], int]]()
    for paragraph in body.findall("p"):
        if not (text := styled(_spans(paragraph)).strip()):
            continue
        settings, numbered = paragraph.find("pPr"), paragraph.find("pPr/buAutoNum")
        level = 0 if settings is None else min(8, int(settings.get("lvl", 0)))
        counts = {each: count for each, count in counts.items() if each < level + (numbered is not None)}
        if numbered is not None:
            # A list goes on for as long as its paragraphs are numbered by the same rule.
            rule, count = counts.get(level, ({}, 0))
            count = count + 1 if rule == numbered.attrib else int(numbered.get("startAt", 1))
            counts[level] = numbered.attrib, count
            kind = numbered.get("type", "")
            form = "({})" if "ParenBoth" in kind else "{})" if "ParenR" in kind else "{}."
            text = f"{form.format(numeral(count, _SYSTEMS.get(kind[:7], '1')))} {text}"
        lines.append("  " * level + text)
    return "\n".join(lines)


def _spans(element: Element) -> Iterator[Span]:
    for child in children(element):
        if child.tag in ("r", "fld"):
            yield _style(child.find("rPr")), child.findtext("t", "")
        elif child.tag == "br":
            yield "", "\n"
        elif child.tag in ("oMath", "oMathPara"):
            yield "", equation(child)
        else:
            yield from _spans(child)


def _style(settings: Element | None) -> Style:
    if settings is None:
        return ""
    if settings.get("strike", "noStrike") != "noStrike":
        return "struck"
    shift = float(settings.get("baseline", "0").rstrip("%"))
    return "raised" if shift > 0 else "lowered" if shift < 0 else ""


def _table(table: Element) -> str:
    rows: list[list[str]] = []
    for row in table.findall("tr"):
        above = dict(enumerate(rows[-1])) if rows else {}
        rows.append(
            [
                above.get(at, "")
                if cell.get("vMerge") in ("1", "true")
                else " ".join(map(text_of_body, cell.findall("txBody")))
                for at, cell in enumerate(row.findall("tc"))
            ]
        )
    return grid(rows)
