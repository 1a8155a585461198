"""Stored chats: the list, the chat in view, its replies, import and export."""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.protocol.conversation import (
    Attachment,
    ChatFailure,
    ChatHead,
    ChatMessage,
    ChatSettings,
    CodeRun,
    Presets,
    ReplyStats,
)
from tabthink.protocol.documents import ReadingChoice
from tabthink.protocol.message import Command, Event

#: `quick` leaves out the thinking; `harder` writes several attempts, and shows the one whose answer most share.
Effort = Literal["quick", "normal", "harder"]
#: Of the leading answer: Python's verdict; or that it has over half of the answers, the most, as many as another,
#: or one vote and no rival.
TallyOutcome = Literal[
    "writing",
    "confirmed",
    "contradicted",
    "incomplete",
    "majority",
    "plurality",
    "tied",
    "alone",
    "cut",
    "unanswered",
]


@dataclass(slots=True)
class ChatList(Command):
    """Asks for a `chat_listing`, now and after every change."""

    type = "chat_list"
    query: str = ""
    limit: int = 100


@dataclass(slots=True)
class ChatPrepareSearch(Command):
    """A query is about to be typed. Has no answer."""

    type = "chat_prepare_search"


@dataclass(slots=True)
class ChatOpen(Command):
    """Puts a chat in view, or none."""

    type = "chat_open"
    chat: str | None = None


@dataclass(slots=True)
class ChatSend(Command):
    """Adds a user's message and starts its reply. With no `chat`, makes one that has `settings`."""

    type = "chat_send"
    text: str
    chat: str | None = None
    attachments: list[Attachment] = field(default_factory=list)
    settings: ChatSettings = field(default_factory=ChatSettings)
    #: A user's message of which this is a new version, on a new branch.
    replaces: int | None = None
    #: The message that this one follows, if not the last of the branch in use.
    parent: int | None = None
    effort: Effort = "normal"
    reading: ReadingChoice | None = None


@dataclass(slots=True)
class ChatMeasure(ChatSend):
    """Asks for the `chat_usage` that sending this would have."""

    type = "chat_measure"


@dataclass(slots=True)
class ChatRegenerate(Command):
    """Starts a reply on a new branch: beside a reply, or under a user's message."""

    type = "chat_regenerate"
    chat: str
    message: int
    effort: Effort = "normal"
    #: Another way to read the chat's files. Without one, they are read as for `message`.
    reading: ReadingChoice | None = None


@dataclass(slots=True)
class ChatDoubleCheck(Command):
    """Writes further attempts beside a finished reply, and votes on them all."""

    type = "chat_double_check"
    chat: str
    message: int


@dataclass(slots=True)
class ChatContinue(Command):
    type = "chat_continue"
    chat: str
    message: int


@dataclass(slots=True)
class ChatStop(Command):
    type = "chat_stop"
    chat: str


@dataclass(slots=True)
class ChatAnswerNow(Command):
    type = "chat_answer_now"
    chat: str


@dataclass(slots=True)
class ChatSelect(Command):
    """Steps to the branch through `message` that was in use last, or else to the newest."""

    type = "chat_select"
    chat: str
    message: int


@dataclass(slots=True)
class ChatChange(Command):
    type = "chat_change"
    chat: str
    title: str | None = None
    settings: ChatSettings | None = None


@dataclass(slots=True)
class ChatKeepRun(Command):
    """Keeps what a code block of `message` gave, in place of its earlier run."""

    type = "chat_keep_run"
    chat: str
    message: int
    run: CodeRun


@dataclass(slots=True)
class ChatRan(Command):
    """Answers a `chat_run`."""

    type = "chat_ran"
    ticket: str
    run: CodeRun
    #: The code is still running. `run` is what to keep if the tab is closed now.
    going: bool = False


@dataclass(slots=True)
class ChatDelete(Command):
    type = "chat_delete"
    chat: str
    #: The stored documents of its drafts. `chat_restore` brings them back with the chat's own.
    documents: list[str] = field(default_factory=list)


@dataclass(slots=True)
class ChatRestore(Command):
    """Undoes a recent `chat_delete` of this worker."""

    type = "chat_restore"
    chat: str


@dataclass(slots=True)
class ChatFlush(Command):
    """Saves now all that is not yet saved."""

    type = "chat_flush"


@dataclass(slots=True)
class ChatExport(Command):
    """Asks for a `chat_file` of one chat, or of all."""

    type = "chat_export"
    format: Literal["json", "markdown", "notebook"]
    chat: str | None = None
    #: Written into a JSON file beside the chats.
    presets: Presets | None = None
    #: A large file may come as several `chat_file` events. As one text, it could be too long for a string.
    in_parts: bool = False


@dataclass(slots=True)
class ChatImport(Command):
    type = "chat_import"
    #: The file's `blob:` URL.
    url: str


@dataclass(slots=True)
class ChatEntry:
    id: str
    title: str
    updated: int
    #: The text around a match that is not in the title.
    excerpt: str | None


@dataclass(slots=True)
class ChatListing(Event):
    status = "chat_listing"
    query: str
    total: int
    chats: list[ChatEntry]


@dataclass(slots=True)
class AnswerGroup:
    """The attempts that share a final answer, by their ids."""

    answer: str
    members: list[int]
    verdict: Literal["confirmed", "contradicted", "incomplete"] | None = None


@dataclass(slots=True)
class AttemptTally:
    outcome: TallyOutcome
    #: The leader first.
    groups: list[AnswerGroup]
    writing: list[int]
    #: Stopped because they could no longer change the outcome.
    spared: list[int]
    #: Ended with no final answer.
    unanswered: list[int]
    #: Stopped before they had an answer, by the user, a reload or a limit. They can be continued.
    cut: list[int]


@dataclass(slots=True)
class ChatStep:
    """A message of the branch in use, with the ids of all its versions."""

    message: ChatMessage
    versions: list[int]
    tally: AttemptTally | None = None


@dataclass(slots=True)
class ChatSnapshot(Event):
    """The chat in view, whole. It replaces all that came before. With no `head`, there is no such chat."""

    status = "chat_snapshot"
    chat: str
    head: ChatHead | None
    steps: list[ChatStep]
    #: Another tab is writing a reply in it, so this one can only follow.
    elsewhere: bool


@dataclass(slots=True)
class ChatDelta(Event):
    """Text to add to a message of the last snapshot."""

    status = "chat_delta"
    chat: str
    message: int
    reasoning: str
    content: str
    stats: ReplyStats


@dataclass(slots=True)
class ChatRun(Event):
    """The model calls for `code` to be run, with these files. Its reply waits for a `chat_ran`."""

    status = "chat_run"
    ticket: str
    chat: str
    message: int
    code: str
    attachments: list[Attachment]


@dataclass(slots=True)
class ChatRunDropped(Event):
    """The reply that waited for a `chat_run` has ended."""

    status = "chat_run_dropped"
    ticket: str


@dataclass(slots=True)
class ChatActivity(Event):
    """The chats that would lose something if this worker ended now."""

    status = "chat_activity"
    running: list[str]
    #: In the order in which they will run.
    queued: list[str]
    unsaved: list[str]
    #: Why a save failed.
    failure: ChatFailure | None


@dataclass(slots=True)
class ChatAccepted(Event):
    """A `chat_send` was taken, so its draft can go."""

    status = "chat_accepted"
    chat: str
    #: The reply that it started.
    reply: int | None = None


@dataclass(slots=True)
class ChatUsage(Event):
    status = "chat_usage"
    chat: str | None
    tokens: int
    context: int
    #: The oldest message that the model would see, if older ones would be left out. 0 is the draft.
    first_kept: int | None = None
    #: Why the draft cannot be sent.
    failure: ChatFailure | None = None


@dataclass(slots=True)
class ChatDeleted(Event):
    status = "chat_deleted"
    chat: str
    title: str
    #: The ids of the stored documents that it held.
    documents: list[str] | None = None


@dataclass(slots=True)
class ChatSkipped:
    """A chat that an import or an export had to leave out."""

    title: str
    failure: ChatFailure


@dataclass(slots=True)
class ChatFile(Event):
    status = "chat_file"
    name: str
    media_type: str
    text: str
    skipped: list[ChatSkipped] | None = None
    #: The next `chat_file` has more of its text.
    more: bool | None = None


@dataclass(slots=True)
class ChatImported(Event):
    status = "chat_imported"
    #: The newest chat of the file, unless it held only presets.
    chat: str | None
    added: int
    #: How many of the file's chats were here already.
    known: int
    presets: Presets | None = None
    skipped: list[ChatSkipped] | None = None
