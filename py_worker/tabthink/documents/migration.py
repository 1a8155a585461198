"""Documents of version 1, whose readers could misread a file and state a wrong sum."""

import re
from contextlib import suppress
from dataclasses import replace

from tabthink.documents.marks import unread
from tabthink.documents.readers import Files, read_document
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document, Section

_ATTACH_AGAIN = "An earlier release read this table. Attach the file again for figures."
_FROM_A_COPY = (
    "These are the rows as an earlier release cleaned them. Attach the file again to have it read anew."
)


def kept_file(document: Document, files: Files) -> bytes | None:
    """The file as it was attached. Of a CSV file, version 1 kept only a cleaned copy."""
    is_csv = any(section.profile and section.sheet is None for section in document.sections)
    return None if is_csv else files.get(document.name)


def read_again(document: Document, files: Files) -> tuple[Document, Files]:
    """The document in version 2, under the same id, and the files for Run that are new or changed."""
    sections, changed = None, Files()
    if data := kept_file(document, files):
        with suppress(TabthinkError):
            again, changed = read_document(document.name, data)
            sections = again.sections
    if sections is None:
        sections = [new for section in document.sections for new in _from_text(section, files, changed)]
    earlier = None if sections == document.sections else document.sections
    return Document(2, document.id, document.name, sections, earlier), changed


def without_figures(document: Document) -> Document:
    """For a document that could not be read again. Its text stays, so that passages of it can be cited."""
    return replace(document, sections=list(map(_unprofiled, document.sections)))


def _unprofiled(section: Section) -> Section:
    return (
        replace(section, profile="\n".join([_ATTACH_AGAIN, *_notes(section)])) if section.profile else section
    )


def _notes(section: Section) -> list[str]:
    """What version 1 kept only in the profile: the lines around the table, and the columns' units."""
    profile = section.profile or ""
    units = re.findall(r"(?m)^- (.*?): .*; (in [$€£¥￥%])", profile)
    return re.findall(r"(?m)^Beside the table: .*", profile) + [f"{name} is {unit}." for name, unit in units]


def _from_text(section: Section, files: Files, changed: Files) -> list[Section]:
    """A table is profiled again from its cleaned rows, if all of them are there."""
    from tabthink.documents.readers.delimited import sheet_of_csv
    from tabthink.documents.tables import read_sheets

    if section.scanned:
        return [replace(section, text=f"{unread('scanned page')}\n{section.text}".strip())]
    if not section.profile:
        return [section]
    named = re.search(r"(?m)^Python code can open all of it as .(.*). \(UTF-8", section.profile)
    file = named[1] if named else ""
    if file not in files and "\nOnly the first " in section.profile:
        return [_unprofiled(section)]
    rows = files[file].decode() if file in files else section.text
    sections, cleaned = read_sheets(file, [sheet_of_csv(f"sep=,\n{rows}")])
    changed.update(cleaned)
    notes = [*_notes(section), _FROM_A_COPY]
    return [
        replace(each, sheet=section.sheet, profile=each.profile and "\n".join([each.profile, *notes]))
        for each in sections
    ]
