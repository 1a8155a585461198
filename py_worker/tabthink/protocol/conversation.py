"""A chat as it is stored, exported and shown.

A reader ignores keys that it does not know, so a new field with a default needs no new format version.
Times are milliseconds since 1970.
"""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.errors import Params, TabthinkError
from tabthink.protocol.documents import UNREAD, Document, ReadingChoice, ReplySources
from tabthink.protocol.generation import NoticeKind, Options, Phase, Role

#: Besides the model's reasons: `cut` by a closed tab or a crash, `overflow` at the size limit, and `error`.
ReplyState = Literal[
    "queued", "running", "stop", "length", "interrupted", "timeout", "cut", "overflow", "error"
]


@dataclass(slots=True)
class ChatSettings:
    system: str = ""
    options: Options = field(default_factory=Options)
    #: A model in the tab may run Python.
    python: bool | None = None


@dataclass(slots=True)
class Preset:
    name: str
    settings: ChatSettings


@dataclass(slots=True)
class Presets:
    """Settings that belong to no one chat. The page stores them, and they travel in an export of all chats."""

    version: Literal[1]
    named: list[Preset] = field(default_factory=list)
    #: What a new chat starts with.
    default: ChatSettings | None = None


@dataclass(slots=True)
class ChatHead:
    """All of a chat but its messages."""

    id: str
    title: str
    created: int
    updated: int
    #: The last message of the branch in use.
    leaf: int
    settings: ChatSettings
    #: The last messages of the branches that were in use before, oldest first.
    left: list[int] | None = None


@dataclass(slots=True)
class Attachment:
    """A file whose `text` the message holds; or a stored `document`, whose `text` is its tables' profiles."""

    name: str
    text: str
    document: str | None = None
    pages: int | None = None
    #: How many of the pages are pictures that were not read. Only for a document of version 1.
    scanned: int | None = None
    #: How many things in it were not read, such as charts and pictures.
    unread: int | None = None
    #: Some of its text comes from text recognition.
    recognised: bool | None = None

    @classmethod
    def of(cls, document: Document) -> "Attachment":
        sections = document.sections
        profiles = ["\n".join(filter(None, [each.sheet, each.profile])) for each in sections if each.profile]
        return cls(
            document.name,
            "\n\n".join(profiles),
            document.id,
            pages=sum(bool(each.page) for each in sections) or None,
            scanned=sum(bool(each.scanned) for each in sections if document.version == 1) or None,
            unread=sum(each.text.count(UNREAD) for each in sections) or None,
            recognised=any(each.recognised for each in sections) or None,
        )


@dataclass(slots=True)
class CodeRun:
    """The last run of a code block. `failed` is the code's own error, and `crashed` the interpreter's."""

    code: str
    state: Literal["finished", "failed", "crashed", "stopped", "timeout", "unstarted"]
    output: str = ""
    #: More was printed or drawn than is kept.
    cut: bool = False
    error: str = ""
    #: `data:` addresses of PNG or SVG pictures.
    figures: list[str] = field(default_factory=list)


@dataclass(slots=True)
class ReplyCall:
    """Code that the model ran. Its block is from `start` to `end` of the reply's text, counted in code points."""

    start: int
    end: int
    #: The length of the reply's reasoning until then.
    thought: int
    run: CodeRun


@dataclass(slots=True)
class ReplyStats:
    tokens: int = 0
    tps: float = 0.0
    thinking_seconds: float = 0.0
    #: From when the reply began to run, so the reading of its prompt and its documents counts.
    first_token_seconds: float | None = None
    #: Known once the model has finished.
    prompt_tokens: int | None = None
    cached_tokens: int | None = None
    dropped_messages: int | None = None


@dataclass(slots=True)
class ReplyNotice:
    kind: NoticeKind
    text: str


@dataclass(slots=True)
class ReplyCorrection:
    expression: str
    wrong: str
    right: str
    phase: Phase


@dataclass(slots=True)
class ReplySlip:
    """A wrong equality. `written` stands at `index` of its phase's text, counted in UTF-16 units."""

    phase: Phase
    index: int
    expression: str
    written: str
    right: str


@dataclass(slots=True)
class ReplyVerdict:
    verdict: Literal["confirmed", "contradicted", "incomplete", "unchecked"]
    detail: str
    #: The message that would send a fault back to the model.
    retort: str | None = None
    #: What `detail` says, for other languages: a code of check/verdict.py, and the formulas that fill it in.
    code: str | None = None
    params: dict[str, str] | None = None
    #: What Python worked out, in LaTeX: the question as it was read, with its result.
    worked: str | None = None


@dataclass(slots=True)
class ReplyCheck:
    """What Python found in a reply's text as it stands. It is neither exported nor imported."""

    #: The version of the rules that found it.
    rules: int
    slips: list[ReplySlip] = field(default_factory=list)
    #: The `check.context.Influence` of the system prompt that the reply was written under, where that is known.
    sway: int | None = None
    verdict: ReplyVerdict | None = None


@dataclass(slots=True)
class ReplyAttempt:
    """A reply's place among the attempts that were written together, which are versions of one another."""

    #: The same for the attempts of one vote.
    round: int
    #: Its final answer, as those that share it are shown; and that answer's place in the vote, from 0.
    answer: str | None = None
    rank: int | None = None
    verdict: Literal["confirmed", "contradicted", "incomplete"] | None = None
    #: The answer that it gave when it was asked for one, since its text states none.
    stated: str | None = None
    #: It was stopped because it could no longer change the outcome.
    spared: bool | None = None


@dataclass(slots=True)
class ChatFailure:
    code: str
    text: str
    details: str | None = None
    #: The values in `text`, for wording it in another language.
    params: Params | None = None

    @classmethod
    def of(cls, error: TabthinkError) -> "ChatFailure":
        return cls(error.code, str(error), error.details or None, error.params or None)


@dataclass(slots=True)
class ChatMessage:
    """A node of a chat's tree. Ids count from 1 in order of making; the parent of a first message is 0."""

    id: int
    parent: int
    role: Role
    content: str
    created: int
    reasoning: str | None = None
    attachments: list[Attachment] | None = None
    check: ReplyCheck | None = None
    #: On a question, what was chosen as it was sent. On a reply, what was chosen in asking again.
    reading: ReadingChoice | None = None
    #: The rest is set only on replies that Tabthink wrote.
    state: ReplyState | None = None
    model: str | None = None
    stats: ReplyStats | None = None
    notices: list[ReplyNotice] | None = None
    corrections: list[ReplyCorrection] | None = None
    failure: ChatFailure | None = None
    attempt: ReplyAttempt | None = None
    sources: ReplySources | None = None
    runs: list[CodeRun] | None = None
    calls: list[ReplyCall] | None = None
    #: While the reply runs: the model is writing a call, waiting for it, or thinking about its result.
    calling: bool | None = None
