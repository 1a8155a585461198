"""A presentation (PPTX): a section for each slide, with its notes and comments."""

from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from tabthink.documents.limits import PARSED_LIMIT, check_pages
from tabthink.documents.marks import comment, unread
from tabthink.documents.readers.office.drawings import texts_of
from tabthink.documents.readers.office.package import Package, children
from tabthink.protocol.documents import Section

#: Shapes whose tops are within about 5 mm are side by side. Office counts 36,000 units to the millimetre.
_BAND = 180_000


def read_slides(data: bytes, progress: Callable[[int, int], None]) -> list[Section]:
    package = Package(data, PARSED_LIMIT)
    links = package.links(package.main)
    slides = [links[each.attrib["r:id"]][1] for each in package.xml(package.main).findall("sldIdLst/sldId")]
    check_pages(len(slides))
    sections = []
    for number, slide in enumerate(slides, 1):
        text = "\n\n".join(filter(None, _texts(package, slide))) if slide in package else unread("slide")
        sections.append(Section(text, page=number))
        progress(number, len(slides))
    return sections


def _texts(package: Package, part: str) -> Iterator[str]:
    slide = package.xml(part)
    if slide.get("show") in ("0", "false"):
        yield "[hidden slide]"
    shapes = [shape for tree in slide.findall("cSld/spTree") for shape in children(tree)]
    for shape in _in_order(shapes, package.linked_xml(part, "slideLayout")):
        if _placeholder(shape).get("type") != "sldNum":
            holder = Element("")
            holder.append(shape)
            yield from texts_of(holder, package, part)
    if slide.find("cSld/bg//blip") is not None:
        yield unread("background picture")
    for notes in package.linked(part, "notesSlide"):
        shapes = package.xml(notes).findall(".//sp")
        written = [shape for shape in shapes if _placeholder(shape).get("type", "body") == "body"]
        if text := "\n".join(text for shape in written for text in texts_of(shape, package, notes)).strip():
            yield f"Notes: {text}"
    for each in package.linked_xml(part, "comments"):
        yield comment(" ".join(words.text or "" for words in each.iter() if words.tag in ("text", "t")))


def _placeholder(shape: Element) -> dict[str, str]:
    found = shape.find("*/nvPr/ph")
    return {} if found is None else found.attrib


def _in_order(shapes: list[Element], layout: Element) -> list[Element]:
    """The title, and then the other shapes from the top down. The file has them from the back to the front."""
    inherited = {
        _placeholder(each).get("idx"): _corner(each) for each in layout.iter("sp") if _placeholder(each)
    }

    def place(shape: Element) -> tuple[bool, int, int]:
        holder = _placeholder(shape)
        top, left = _corner(shape) or inherited.get(holder.get("idx")) or (0, 0)
        return holder.get("type") not in ("title", "ctrTitle"), round(top / _BAND), left

    ordered = sorted(shapes, key=place)
    # Placeholders in columns, such as two headings with a list under each, are read in the layout's own order.
    holders = iter(sorted(filter(_placeholder, shapes), key=lambda shape: place(shape)[0]))
    return [next(holders) if _placeholder(shape) else shape for shape in ordered]


def _corner(shape: Element) -> tuple[int, int] | None:
    found = shape.find(".//xfrm/off")
    return None if found is None else (int(float(found.get("y", 0))), int(float(found.get("x", 0))))
