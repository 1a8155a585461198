"""Chats as files to keep."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace

from tabthink.chat.conversation import Conversation
from tabthink.chat.fences import blocks_of
from tabthink.chat.history import full_text
from tabthink.chat.portable import portable
from tabthink.chat.ports import Json
from tabthink.chat.records import VERSION
from tabthink.protocol.codec import encode
from tabthink.protocol.conversation import ChatMessage, Presets

FORMAT = "tabthink-chats"
SPEAKERS = {"system": "System", "user": "You", "assistant": "Assistant"}
UNFINISHED = "*This reply is unfinished.*"


def file_stem(conversation: Conversation) -> str:
    return "-".join(re.findall(r"\w+", conversation.head.title.lower()))[:60] or "chat"


def to_json(
    conversations: Sequence[Conversation], presets: Presets | None = None, documents: Sequence[Json] = ()
) -> str:
    """Every branch, with all that is stored about it but Python's checks, which an import makes anew."""
    chats = [
        {**encode(each.head), "messages": [encode(replace(message, check=None)) for message in each.messages]}
        for each in conversations
    ]
    export = {"format": FORMAT, "version": VERSION, "chats": chats} | (
        {"presets": encode(presets)} if presets else {}
    )
    export |= {"documents": documents} if documents else {}
    return json.dumps(export, ensure_ascii=False) + "\n"


def to_markdown(conversations: Sequence[Conversation]) -> str:
    """The branch in use of each chat."""
    blocks = []
    for conversation in conversations:
        blocks += title_of(conversation)
        for message in conversation.path(conversation.head.leaf):
            blocks += [*opening_of(message), _alone(full_text(message)), *ending_of(message)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def title_of(conversation: Conversation) -> list[str]:
    """The Markdown blocks that come before the messages."""
    head, system = conversation.head, conversation.head.settings.system
    return [_alone(f"# {head.title}"), *(["## System", _alone(system)] if system.strip() else [])]


def opening_of(message: ChatMessage) -> list[str]:
    """The Markdown blocks that come before what a message says."""
    blocks = [f"## {SPEAKERS[message.role]}"]
    if thought := (message.reasoning or "").strip():
        blocks += ["<details>\n<summary>Thinking</summary>", _alone(thought), "</details>"]
    return blocks


def ending_of(message: ChatMessage) -> list[str]:
    return [] if message.state in (None, "stop") else [UNFINISHED]


def _alone(text: str) -> str:
    """`text` such that nothing in it reaches into the next block."""
    return portable(blocks_of(text))
