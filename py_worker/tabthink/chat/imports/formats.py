"""Which format a file's JSON is in, told by its keys."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, BinaryIO

from tabthink.chat.conversation import TITLE_LENGTH, Conversation, one_line
from tabthink.chat.exports import FORMAT
from tabthink.chat.imports.chatgpt import read_chatgpt
from tabthink.chat.imports.claude import read_claude
from tabthink.chat.imports.deepseek import is_deepseek, read_deepseek
from tabthink.chat.imports.errors import IN_PARTS, KNOWN_FORMATS, refusal
from tabthink.chat.imports.llama_cpp import read_llama_cpp
from tabthink.chat.imports.open_webui import read_open_webui
from tabthink.chat.imports.openai import is_openai, read_openai
from tabthink.chat.imports.tree import fingerprint, shaped
from tabthink.chat.imports.values import values_of
from tabthink.chat.ports import Json
from tabthink.chat.records import from_record
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatSkipped
from tabthink.protocol.conversation import ChatFailure, Presets

MESSAGE_LIMIT = 200_000
#: All the chats of an import are in memory until they are stored.
CHARACTER_LIMIT = 256_000_000

#: A chat as the file has it, and the call that reads it.
_Entry = tuple[object, Callable[[], Conversation | None]]


class ChatReader:
    """Reads one file. `skipped` and `presets` are complete once it has been scanned."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.skipped: list[ChatSkipped] = []
        self.presets: Presets | None = None
        self._documents: list[object] = []
        self._read: list[Conversation] = []

    def scan(self) -> Iterator[object]:
        """The chats that can be read, and then the documents as they stand in the file."""
        for conversation in self.conversations():
            self._read.append(conversation)
            yield conversation
        yield from self._documents

    def batches(self) -> Iterator[list[Conversation]]:
        """The chats of a file that has been scanned to its end, in the groups in which to store them."""
        yield self._read

    def conversations(self) -> Iterator[Conversation]:
        """At least one chat, or presets. A fault of the whole file may come after many, so store none until the end."""
        messages = characters = 0
        first_fault = None
        for place, (given, read) in enumerate(self._entries(), 1):
            _check_count(place, *_lists_in(given))
            try:
                conversation = read()
            except TabthinkError as error:
                first_fault = first_fault or error
                self.skipped.append(ChatSkipped(title_of(given) or f"#{place}", ChatFailure.of(error)))
                continue
            if conversation:
                messages += len(conversation.messages)
                characters += characters_in(conversation)
                _check_count(messages)
                if characters > CHARACTER_LIMIT:
                    message = f"The chats hold over {CHARACTER_LIMIT:,} characters."
                    raise refusal("characters", message, IN_PARTS, limit=CHARACTER_LIMIT)
                yield conversation
        if not messages and (first_fault or not self.presets):
            raise first_fault or refusal("empty", "The file holds no messages.", KNOWN_FORMATS)

    def _entries(self) -> Iterator[_Entry]:
        """An array's items are read as a file's lines are."""
        for values in values_of(self._file):
            for is_array, run in groupby(values, key=lambda value: isinstance(value, list)):
                items = list(run)
                lists: Any = items if is_array else [items]
                for records in lists:
                    _check_count(records)
                    yield from self._entries_in(records)

    def _entries_in(self, records: list[Any]) -> Iterator[_Entry]:
        objects = [record for record in records if isinstance(record, dict)]
        if is_openai(records):
            yield {}, partial(read_openai, records)
        elif any(record.get("type") == "session" for record in objects):
            for session, messages in _sessions(objects):
                yield session, partial(read_llama_cpp, session, messages)
        else:
            for record in records:
                if isinstance(record, dict) and record.get("format") == FORMAT:
                    yield from self._own_entries(record)
                else:
                    yield record, partial(_read_foreign, record)

    def _own_entries(self, export: Json) -> Iterator[_Entry]:
        version = shaped(int, export.get("version"), "version")
        for chat in shaped(list[object], export.get("chats"), "chats"):
            yield chat, partial(read_own, chat, version)
        self._documents += shaped(list[object], export.get("documents") or [], "documents")
        if export.get("presets") is not None:
            self.presets = presets_of(export["presets"], self.skipped)


def presets_of(given: object, skipped: list[ChatSkipped]) -> Presets | None:
    try:
        return shaped(Presets, given, "presets")
    except TabthinkError as error:
        skipped.append(ChatSkipped("presets", ChatFailure.of(error)))
        return None


def conversations_of(file: BinaryIO) -> Iterator[Conversation]:
    """The chats of `file` that can be read."""
    return ChatReader(file).conversations()


def _lists_in(given: object) -> list[object]:
    return (
        [given.get(key) for key in ("messages", "mapping", "chat_messages")]
        if isinstance(given, dict)
        else []
    )


def _check_count(*counted: object) -> None:
    for each in counted:
        count = len(each) if isinstance(each, list | dict) else each
        if isinstance(count, int) and count > MESSAGE_LIMIT:
            message = f"The file holds over {MESSAGE_LIMIT:,} messages."
            raise refusal("messages", message, IN_PARTS, limit=MESSAGE_LIMIT)


def characters_in(conversation: Conversation) -> int:
    return sum(
        len(each.content) + len(each.reasoning or "") + sum(len(file.text) for file in each.attachments or [])
        for each in conversation.messages
    )


def title_of(given: object) -> str:
    if not isinstance(given, dict):
        return ""
    head = given["conv"] if isinstance(given.get("conv"), dict) else given
    title = head.get("title") or head.get("name")
    return one_line(title, TITLE_LENGTH) if isinstance(title, str) else ""


def _sessions(records: list[Json]) -> list[tuple[Json, list[object]]]:
    sessions: list[tuple[Json, list[object]]] = []
    for record in records:
        if record.get("type") == "session":
            sessions.append((record, []))
        elif record.get("type") == "message":
            if not sessions:
                raise refusal("no_session", "A message comes before the first session.")
            sessions[-1][1].append(record.get("message"))
    return sessions


def _read_foreign(record: object) -> Conversation | None:
    match record:
        case {"mapping": mapping}:
            return read_deepseek(record) if is_deepseek(mapping) else read_chatgpt(record)
        case {"chat_messages": _}:
            return read_claude(record)
        case {"chat": {"history": {"messages": _}} as chat} | ({"history": {"messages": _}} as chat):
            return read_open_webui(chat)
        case {"conv": session, **rest}:
            return read_llama_cpp(session, rest.get("messages"))
        case {"messages": messages, **rest} if messages == [] or is_openai(messages):
            return read_openai(messages, rest.get("title"))
    raise refusal("unknown", "This is JSON, but not a chat in a known format.", KNOWN_FORMATS)


def read_own(given: object, version: int) -> Conversation:
    chat = shaped(Json, given)
    head = chat | {"version": version}
    conversation = from_record(
        {"head": head, "messages": chat.get("messages", []), "text": None}, code="bad_import"
    )
    conversation.mark_cut()
    # Anyone can write a verdict into a file. Python makes its own when the chat is opened.
    for message in conversation.messages:
        message.check = None
    if not conversation.head.title.strip():
        conversation.name()
    # The id goes into a link and a lock's name.
    if not re.fullmatch(r"[\w-]{1,64}", conversation.head.id, re.ASCII):
        conversation.head.id = fingerprint(conversation)
    return conversation
