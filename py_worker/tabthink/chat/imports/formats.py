"""Which format a file's JSON is in, told by its keys."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any, BinaryIO

from tabthink.chat.conversation import Conversation, new_id
from tabthink.chat.exports import FORMAT
from tabthink.chat.imports.chatgpt import read_chatgpt
from tabthink.chat.imports.file import refusal, values_of
from tabthink.chat.imports.llama_cpp import read_llama_cpp
from tabthink.chat.imports.openai import read_openai
from tabthink.chat.imports.tree import shaped
from tabthink.chat.ports import Json
from tabthink.chat.records import from_record
from tabthink.errors import TabthinkError

MESSAGE_LIMIT = 200_000
KNOWN_FORMATS = "Tabthink reads its own JSON, OpenAI messages, and the exports of ChatGPT and llama.cpp."


def conversations_of(file: BinaryIO) -> Iterator[Conversation]:
    """At least one chat. A fault may come after many good ones, so store none until the end."""
    chats = messages = 0
    for values in values_of(file):
        try:
            for conversation in filter(None, _read_values(values)):
                messages += len(conversation.messages)
                _check_count(messages)
                chats += 1
                yield conversation
        except TabthinkError as error:
            if not chats:
                raise
            raise refusal(f"After chat {chats:,} of the file: {error.message}", error.advice) from None
    if not chats:
        raise refusal("The file holds no messages.", KNOWN_FORMATS)


def _check_count(*counted: object) -> None:
    for each in counted:
        count = len(each) if isinstance(each, list | dict) else each
        if isinstance(count, int) and count > MESSAGE_LIMIT:
            raise refusal(f"The file holds over {MESSAGE_LIMIT:,} messages.", "Import it in parts.")


def _read_values(values: list[object]) -> Iterator[Conversation | None]:
    """An array's items are read as a file's lines are."""
    for is_array, run in groupby(values, key=lambda value: isinstance(value, list)):
        items = list(run)
        lists: Any = items if is_array else [items]
        for records in lists:
            _check_count(records)
            yield from _read_records(records)


def _read_records(records: list[Any]) -> Iterator[Conversation | None]:
    if not all(isinstance(record, dict) for record in records):
        raise refusal("The file is JSON, but not a chat.", KNOWN_FORMATS)
    if records and "role" in records[0]:
        yield read_openai(records)
    elif any(record.get("type") == "session" for record in records):
        for session, messages in _sessions(records):
            yield read_llama_cpp(session, messages)
    else:
        for record in records:
            yield from _read_record(record)


def _sessions(records: list[Json]) -> list[tuple[Json, list[object]]]:
    sessions: list[tuple[Json, list[object]]] = []
    for record in records:
        if record.get("type") == "session":
            sessions.append((record, []))
        elif record.get("type") == "message":
            if not sessions:
                raise refusal("A message comes before the first session.")
            sessions[-1][1].append(record.get("message"))
    return sessions


def _read_record(record: Json) -> Iterator[Conversation | None]:
    _check_count(record.get("messages"), record.get("mapping"))
    if record.get("format") == FORMAT:
        for chat in shaped(list[Json], record.get("chats"), "chats"):
            yield _read_own(chat, record.get("version"))
    elif "mapping" in record:
        yield read_chatgpt(record)
    elif "conv" in record:
        yield read_llama_cpp(record["conv"], record.get("messages"))
    elif "messages" in record:
        yield read_openai(record["messages"], record.get("title"))
    else:
        raise refusal("The file is JSON, but not a chat.", KNOWN_FORMATS)


def _read_own(chat: Json, version: object) -> Conversation:
    messages = chat.get("messages", [])
    _check_count(messages)
    head = chat | {"version": version}
    conversation = from_record({"head": head, "messages": messages, "text": None}, code="bad_import")
    conversation.mark_cut()
    # Anyone can write a verdict into a file. Python makes its own when the chat is opened.
    for message in conversation.messages:
        message.check = None
    if not conversation.head.title.strip():
        conversation.name()
    # The id goes into a link and a lock's name.
    if not re.fullmatch(r"[\w-]{1,64}", conversation.head.id, re.ASCII):
        conversation.head.id = new_id()
    return conversation
