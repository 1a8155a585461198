"""Another program's messages as one of our trees."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import ClassVar, TypeVar

from tabthink.chat.conversation import Conversation, now
from tabthink.chat.imports.errors import refusal
from tabthink.protocol.codec import decode
from tabthink.protocol.conversation import Attachment, ChatSettings
from tabthink.protocol.generation import Role

T = TypeVar("T")
Key = str | float

ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
}
_THOUGHT = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)\s*", re.DOTALL)
#: Year 3000.
_LATEST = 32_503_680_000_000


class SnakeCase:
    """For a dataclass whose fields have the same names in the file."""

    __slots__ = ()
    snake_case: ClassVar[bool] = True


@dataclass(slots=True)
class Node:
    """With no role or no text it is left out, and its reasoning passes to the reply below it."""

    parent: Key | None
    role: Role | None = None
    content: str = ""
    reasoning: str = ""
    #: In milliseconds.
    created: float | None = None
    #: One whose text the export does not hold is named in the message.
    attachments: list[Attachment] = field(default_factory=list)
    #: The order of its children, where the file gives one.
    children: list[Key] = field(default_factory=list)


def shaped(cls: type[T], value: object, where: str = "chat") -> T:
    return decode(cls, value, where, code="bad_import")


def milliseconds(time: str) -> float | None:
    """Of an ISO 8601 time. A chat is not lost for a date that cannot be read."""
    try:
        return 1000 * datetime.fromisoformat(time).timestamp()
    except (ValueError, OverflowError):
        return None


def text_of(content: str | list[object]) -> str:
    """The text of a list of parts. A picture or a sound leaves a mark of what it was."""
    if isinstance(content, str):
        return content
    texts = []
    for part in content:
        if isinstance(part, dict):
            kind = str(part.get("type") or part.get("content_type") or "attachment")
            part = part.get("text", part.get("refusal", f"[{kind.split('_')[0]}]"))
        if isinstance(part, str) and part:
            texts.append(part)
    return "\n".join(texts)


def fingerprint(conversation: Conversation) -> str:
    """Equal for chats that say the same, whenever they were read."""
    said = [
        (
            each.parent,
            each.role,
            each.content,
            each.reasoning,
            [file.document or file.text for file in each.attachments or []],
        )
        for each in conversation.messages
    ]
    head = conversation.head
    return hashlib.sha256(json.dumps([head.title, head.settings.system, said]).encode()).hexdigest()[:16]


def grow(
    nodes: dict[Key, Node],
    current: Key | None = None,
    title: str = "",
    updated: float | None = None,
    system: str = "",
) -> Conversation | None:
    """The chat with the branch through `current` in use, or None if it has no text."""
    below: dict[Key | None, list[Key]] = {}
    for key, node in nodes.items():
        below.setdefault(node.parent if node.parent in nodes else None, []).append(key)
    conversation = Conversation.start(ChatSettings(system))
    ids: dict[Key | None, int] = {}
    # A stack, since a long chat is deeper than Python's recursion limit.
    stack = [(key, 0, "") for key in reversed(below.get(None, []))]
    while stack:
        key, parent, thought = stack.pop()
        node = nodes[key]
        ids[key], thought = _add(conversation, node, parent, thought, last=key not in below)
        rank = {child: place for place, child in enumerate(node.children)}
        children = sorted(below.get(key, []), key=lambda child: rank.get(child, len(rank)))
        stack += [(child, ids[key], thought) for child in reversed(children)]
    if len(ids) < len(nodes):
        raise refusal("cycle", "Some messages are their own ancestors.")
    if not conversation.messages:
        return None
    if ids.get(current):
        conversation.select(ids[current])
    _lift_system_prompt(conversation)
    conversation.name(title)
    head, times = conversation.head, [message.created for message in conversation.messages]
    dated = [_time(node.created) for node in nodes.values() if node.created]
    head.updated = _time(updated) if updated else max(dated or times)
    head.created = min(head.updated, *times)
    head.id = fingerprint(conversation)
    return conversation


def _add(conversation: Conversation, node: Node, parent: int, thought: str, *, last: bool) -> tuple[int, str]:
    """Gives the id under which the node's children go, and the reasoning that passes to them."""
    content, reasoning = node.content, node.reasoning
    if node.role == "assistant":
        tagged, content = _split_thought(content)
        reasoning = reasoning if tagged in reasoning else f"{reasoning}\n\n{tagged}".strip()
    absent = [f"[file: {file.name}]" if file.name else "[file]" for file in node.attachments if not file.text]
    content = "\n".join(filter(None, [*absent, content]))
    thought = "\n\n".join(filter(None, [thought, reasoning]))
    said = content.strip() or node.attachments or (thought and last)
    if node.role is None or not said:
        return parent, thought
    if thought and node.role != "assistant":
        unanswered = conversation.add(parent, "assistant", "")
        unanswered.reasoning, parent, thought = thought, unanswered.id, ""
    message = conversation.add(parent, node.role, content)
    message.reasoning, message.attachments = (
        thought or None,
        [file for file in node.attachments if file.text] or None,
    )
    message.created = _time(node.created)
    return message.id, ""


def _split_thought(content: str) -> tuple[str, str]:
    """The thought that a reply's text starts with, and the answer."""
    if tagged := _THOUGHT.match(content):
        return tagged[1].strip(), content[tagged.end() :]
    # Where the prompt opened the thought, only its end is marked. In code or between words, the tag is quoted.
    thought, tag, answer = content.partition("</think>")
    quoted = "<think>" in thought or thought.count("`") % 2 or (thought[-1:] == " " and answer[:1] in " .,")
    return (thought.strip(), answer.lstrip()) if tag and not quoted else ("", content)


def _time(given: float | None) -> int:
    return round(given) if given and 0 < given < _LATEST else now()


def _lift_system_prompt(conversation: Conversation) -> None:
    first, *rest = conversation.messages
    if first.role == "system" and rest and all(message.parent for message in rest):
        conversation.head.settings.system = first.content
        conversation.head.leaf -= 1
        conversation.messages = rest
        for message in rest:
            message.id -= 1
            message.parent -= 1
