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


#: How files are read: the best passages, all of the text, each file by itself, or the difference between two.
Way = Literal["search", "all", "each", "compare"]


@dataclass(slots=True)
class ReadingChoice:
    """What the user chose for a reply. What is left open is told from the question."""

    way: Way | None = None
    #: The ids of exactly the documents to read, whatever the question names. To compare, the older comes first.
    files: list[str] | None = None
    #: The ids of those that the user has unticked.
    without: list[str] | None = None


@dataclass(slots=True)
class SourceFile:
    document: str
    #: No other file of the chat has it: a second `notes.txt` is `notes (2).txt`.
    name: str


@dataclass(slots=True)
class TableCell:
    """`unquoted`: the quotation is not in the file. `unsupported`: it is, but it does not hold the value.

    `absent`: the model read all of the file and found nothing. `unseen`: it found nothing in the parts that it read.
    `failed`: its answer could not be read.
    """

    state: Literal["found", "unquoted", "unsupported", "absent", "unseen", "failed"]
    value: str = ""
    quotation: str = ""
    #: Where Python found the quotation.
    citation: Citation | None = None


@dataclass(slots=True)
class TableRow:
    document: str
    name: str
    #: None until the file has been asked.
    cells: list[TableCell] | None = None


@dataclass(slots=True)
class FileTable:
    fields: list[str]
    rows: list[TableRow]


@dataclass(slots=True)
class Excerpt:
    """One side of a change, with the words around it."""

    #: Unchanged and changed text in turn, starting with unchanged text.
    parts: list[str]
    #: The part of it that is on the page where the change starts.
    citation: Citation
    #: Set if the change ends on a later page.
    last_page: int | None = None


@dataclass(slots=True)
class TextChange:
    old: Excerpt
    new: Excerpt


@dataclass(slots=True)
class Difference:
    changes: list[TextChange]
    #: With those that were too many to keep.
    total: int
    #: How many of them the model was given.
    given: int = 0


@dataclass(slots=True)
class ReplySources:
    """What the model was given of the chat's documents. The lists of text hold the names that `scope` has."""

    passages: list[Citation] = field(default_factory=list)
    whole: list[str] = field(default_factory=list)
    profiled: list[str] = field(default_factory=list)
    #: Read in parts, of which the model made `notes`.
    summarised: list[str] = field(default_factory=list)
    #: No longer stored.
    missing: list[str] = field(default_factory=list)
    notes: str | None = None
    #: The progress of a summary, or of `preparing` a search.
    parts_read: int = 0
    parts: int = 0
    preparing: bool | None = None
    #: Replies of earlier releases have none of the rest.
    way: Way | None = None
    #: The files that the question is about, and how many the chat has.
    scope: list[SourceFile] | None = None
    files: int | None = None
    #: The question named those files, or follows one that did.
    named: bool | None = None
    #: The pages that it named.
    pages: list[int] | None = None
    #: No word of the question is in the files, or there is no such page. Any `passages` are the nearest in meaning.
    unmatched: bool | None = None
    #: Whether the search went by meaning too. None if there is no embedding model.
    by_meaning: bool | None = None
    table: FileTable | None = None
    difference: Difference | None = None
