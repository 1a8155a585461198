"""An attached file as it is stored and exported, and what a reply was given of it."""

from dataclasses import dataclass, field
from typing import Literal

#: Opens the mark that stands in a section's text where something was not read, such as `[not read: chart]`.
UNREAD = "[not read: "


@dataclass(slots=True)
class Section:
    """A page, a slide, a table, the notes beside tables, or all the text of any other file."""

    text: str
    #: Counted from 1, as a viewer does.
    page: int | None = None
    #: Of a table or of notes in a workbook.
    sheet: str | None = None
    #: Of a table, whose `text` is then CSV with a row to a line.
    profile: str | None = None
    #: The page is a picture, whose words are not in `text`.
    scanned: bool | None = None
    #: `text` comes from text recognition.
    recognised: bool | None = None
    #: The start and the end of each word that recognition was unsure of, counted in code points.
    doubtful: list[list[int]] | None = None


@dataclass(slots=True)
class Document:
    #: A document of version 1 is read again before it is used (documents/migration.py).
    version: Literal[1, 2]
    #: A hash of the file's name and bytes, and since version 2 of the text that was read.
    id: str
    name: str
    sections: list[Section]
    #: The sections that it had in version 1, which the replies of that time cite.
    earlier: list[Section] | None = None


@dataclass(slots=True)
class Citation:
    """A passage: `start` to `end` of a section's text, counted in code points."""

    document: str
    name: str
    section: int
    start: int
    end: int
    page: int | None = None
    sheet: str | None = None
    #: Of the document when it was cited. None stands for 1.
    version: int | None = None


@dataclass(slots=True)
class ReplySources:
    """What the model was given of the chat's documents. The lists of text hold file names."""

    passages: list[Citation] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    profiled: list[str] = field(default_factory=list)
    #: Read in parts, of which the model made `notes`.
    summarised: list[str] = field(default_factory=list)
    #: No longer stored.
    missing: list[str] = field(default_factory=list)
    notes: str | None = None
    parts_read: int = 0
    parts: int = 0
