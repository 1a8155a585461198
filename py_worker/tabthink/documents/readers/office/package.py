"""An Office file's XML parts, and the links between them. Links to anything outside the file are not followed."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from functools import cache
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, parse

from tabthink.documents.limits import check_archive, is_media


class Package:
    def __init__(self, data: bytes, limit: int) -> None:
        """`limit` is the most that it may unpack to."""
        check_archive(data, limit)
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        # Some programs write backslashes, or spell a name in another case than its link does.
        names = (name for name in self._archive.namelist() if not is_media(name))
        self._members = {name.replace("\\", "/").lstrip("/").lower(): name for name in names}
        self._links: dict[str, dict[str, tuple[str, str]]] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._members

    def open(self, part: str) -> IO[bytes]:
        return self._archive.open(self._members[part.lower()])

    def xml(self, part: str) -> Element:
        """A part's tree without namespaces, in which Office's strict and usual formats are the same."""
        with self.open(part) as stream:
            return without_namespaces(parse(stream).getroot())

    def links(self, part: str) -> dict[str, tuple[str, str]]:
        """By its id, the kind of each link from `part`, such as `styles`, and the part that it leads to."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", f"{name}.rels")
            self._links[part] = {
                link.get("Id", ""): (
                    link.get("Type", "").rpartition("/")[2],
                    posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
                )
                for link in (self.xml(listing) if listing in self else [])
            }
        return self._links[part]

    def linked(self, part: str, kind: str) -> list[str]:
        return [target for its, target in self.links(part).values() if its == kind and target in self]

    def linked_xml(self, part: str, kind: str) -> Element:
        """The first linked part of that kind, or an empty element."""
        return next(map(self.xml, self.linked(part, kind)), Element(""))

    def target(self, part: str, link: str | None) -> Element:
        """The part that a link's id leads to, or an empty element."""
        target = self.links(part).get(link or "", ("", ""))[1]
        return self.xml(target) if target in self else Element("")

    @property
    def main(self) -> str:
        return self.linked("", "officeDocument")[0]


@cache
def local_name(name: str) -> str:
    """Without its namespace. A link's attribute keeps the prefix `r:`, as it may stand beside a plain `id`."""
    namespace, _, local = name.rpartition("}")
    return f"r:{local}" if namespace.endswith("/relationships") and "officeDocument" in namespace else local


def without_namespaces(root: Element) -> Element:
    for element in root.iter():
        element.tag = local_name(element.tag)
        if element.attrib:
            element.attrib = {local_name(name): value for name, value in element.attrib.items()}
    return root


def children(element: Element) -> Iterator[Element]:
    """Office saves new features twice, the second time for older programs. This gives the first."""
    for child in element:
        if child.tag != "AlternateContent":
            yield child
        elif len(child):
            yield from children(child[0])


def value(element: Element | None, path: str, default: str = "") -> str:
    """The `val` of a setting, such as `pPr/pStyle`."""
    found = None if element is None else element.find(path)
    return default if found is None else found.get("val", default)


def is_on(element: Element | None, path: str) -> bool:
    """A switch is on by being there, unless it says otherwise."""
    found = None if element is None else element.find(path)
    return found is not None and found.get("val", "1") not in ("0", "false", "off", "none")
