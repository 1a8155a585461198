"""Chats as files to keep."""

import json
import re
from collections.abc import Sequence

from tabthink.chat.conversation import Conversation
from tabthink.chat.history import full_text
from tabthink.chat.records import VERSION
from tabthink.protocol.codec import encode

FORMAT = "tabthink-chats"
SPEAKERS = {"system": "System", "user": "You", "assistant": "Assistant"}


def file_stem(conversation: Conversation) -> str:
    return "-".join(re.findall(r"\w+", conversation.head.title.lower()))[:60] or "chat"


def to_json(conversations: Sequence[Conversation]) -> str:
    """Every branch, with all that is stored about it."""
    chats = [{**encode(each.head), "messages": encode(each.messages)} for each in conversations]
    return json.dumps({"format": FORMAT, "version": VERSION, "chats": chats}, ensure_ascii=False) + "\n"


def to_markdown(conversations: Sequence[Conversation]) -> str:
    """The branch in use of each chat."""
    blocks = []
    for conversation in conversations:
        head = conversation.head
        blocks.append(f"# {head.title}")
        if head.settings.system.strip():
            blocks += ["## System", head.settings.system]
        for message in conversation.path(head.leaf):
            blocks.append(f"## {SPEAKERS[message.role]}")
            if thought := (message.reasoning or "").strip():
                blocks += ["<details>\n<summary>Thinking</summary>", thought, "</details>"]
            blocks.append(full_text(message).strip("\n"))
            if message.state not in (None, "stop"):
                blocks.append("*This reply is unfinished.*")
    return "\n\n".join(filter(None, blocks)) + "\n"
