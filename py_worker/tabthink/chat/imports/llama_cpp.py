"""The export of llama.cpp's web UI: a session, and messages that name their parents."""

from dataclasses import dataclass, field

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.errors import refusal
from tabthink.chat.imports.tree import ROLES, Key, Node, grow, shaped, text_of
from tabthink.protocol.conversation import Attachment


@dataclass(slots=True)
class _Session:
    name: str = ""
    curr_node: Key | None = None
    last_modified: float | None = None


@dataclass(slots=True)
class _Extra:
    name: str = ""
    type: str = ""
    content: str = ""


@dataclass(slots=True)
class _Message:
    id: Key
    role: str
    parent: Key | None = None
    children: list[Key] = field(default_factory=list)
    content: str | list[object] = ""
    reasoning_content: str = ""
    #: Its older name.
    thinking: str = ""
    timestamp: float | None = None
    extra: list[_Extra] = field(default_factory=list)


def read_llama_cpp(session: object, messages: object) -> Conversation | None:
    head = shaped(_Session, session)
    nodes: dict[Key, Node] = {}
    for message in shaped(list[_Message], messages, "messages"):
        if message.id in nodes:
            key = str(message.id)[:40]
            raise refusal("same_id", f"Two messages have the id {key}.", id=key)
        nodes[message.id] = Node(
            message.parent,
            ROLES.get(message.role),
            text_of(message.content),
            message.reasoning_content or message.thinking,
            message.timestamp,
            [Attachment(extra.name or extra.type, extra.content) for extra in message.extra],
            message.children,
        )
    return grow(nodes, head.curr_node, head.name, head.last_modified)
