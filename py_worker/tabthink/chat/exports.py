"""Chats as files to keep."""

import json
import re
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from dataclasses import replace
from functools import partial

from tabthink.chat.conversation import TITLE_LENGTH, Conversation, one_line
from tabthink.chat.fences import blocks_of
from tabthink.chat.history import full_text
from tabthink.chat.literal import escaped, literal
from tabthink.chat.portable import portable
from tabthink.chat.ports import Json
from tabthink.chat.records import VERSION
from tabthink.protocol.codec import encode
from tabthink.protocol.conversation import ChatMessage, Presets

FORMAT = "tabthink-chats"
#: How every JSON export starts.
OPENING = f'{{"format": "{FORMAT}", "version": {VERSION}, "chats": ['
SPEAKERS = {"system": "System", "user": "You", "assistant": "Assistant"}
UNFINISHED = "*This reply is unfinished.*"


def file_stem(conversation: Conversation) -> str:
    return "-".join(re.findall(r"\w+", conversation.head.title.lower()))[:60] or "chat"


async def to_json(
    conversations: Sequence[Conversation], presets: Presets | None, documents: AsyncIterable[Json] | None
) -> AsyncIterator[str]:
    """Every branch, with all that is stored about it but Python's checks, which an import makes anew.

    The text comes a chat or a document at a time. The chats come first, which lets an import read it that way too.
    """
    dump = partial(json.dumps, ensure_ascii=False)
    yield OPENING
    for place, each in enumerate(conversations):
        messages = [encode(replace(message, check=None)) for message in each.messages]
        yield ", " * bool(place) + dump({**encode(each.head), "messages": messages})
    yield "]" + (f', "presets": {dump(encode(presets))}' if presets else "")
    if documents:
        yield ', "documents": ['
        separator = ""
        async for document in documents:
            yield separator + dump(document)
            separator = ", "
        yield "]"
    yield "}\n"


def to_markdown(conversations: Sequence[Conversation]) -> str:
    """The branch in use of each chat."""
    blocks = []
    for conversation in conversations:
        blocks += title_of(conversation)
        for message in conversation.path(conversation.head.leaf):
            blocks += [*opening_of(message), text_of(message), *ending_of(message)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def title_of(conversation: Conversation) -> list[str]:
    """The Markdown blocks that come before the messages."""
    head, system = conversation.head, conversation.head.settings.system
    return [
        f"# {escaped(one_line(head.title, TITLE_LENGTH))}",
        *(["## System", literal(system)] if system.strip() else []),
    ]


def opening_of(message: ChatMessage) -> list[str]:
    """The Markdown blocks that come before what a message says."""
    blocks = [f"## {SPEAKERS[message.role]}"]
    if thought := (message.reasoning or "").strip():
        blocks += ["<details>\n<summary>Thinking</summary>", _alone(thought), "</details>"]
    return blocks


def text_of(message: ChatMessage) -> str:
    """A reply is Markdown. All else is shown as it was typed."""
    return _alone(full_text(message)) if message.role == "assistant" else literal(full_text(message))


def ending_of(message: ChatMessage) -> list[str]:
    return [] if message.state in (None, "stop") else [UNFINISHED]


def _alone(text: str) -> str:
    """`text` such that nothing in it reaches into the next block."""
    return portable(blocks_of(text))
