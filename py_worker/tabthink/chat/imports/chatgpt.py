"""ChatGPT's export: each chat is a `mapping` of nodes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, grow, shaped, text_of


class _SnakeCase:
    __slots__ = ()
    snake_case: ClassVar[bool] = True


@dataclass(slots=True)
class _Author:
    role: str


@dataclass(slots=True)
class _Thought:
    content: str = ""


@dataclass(slots=True)
class _Content:
    parts: list[object] = field(default_factory=list)
    text: str = ""
    thoughts: list[_Thought] = field(default_factory=list)


@dataclass(slots=True)
class _Message(_SnakeCase):
    author: _Author
    content: _Content = field(default_factory=_Content)
    create_time: float = 0.0
    #: A tool's name, when the model speaks to one.
    recipient: str = "all"
    metadata: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class _Node:
    parent: str | None = None
    children: list[Key] = field(default_factory=list)
    message: _Message | None = None


@dataclass(slots=True)
class _Chat(_SnakeCase):
    mapping: dict[str, _Node]
    title: str = ""
    create_time: float = 0.0
    update_time: float = 0.0
    current_node: str | None = None


def read_chatgpt(value: object) -> Conversation | None:
    chat = shaped(_Chat, value)
    nodes: dict[Key, Node] = {}
    for key, given in chat.mapping.items():
        node = nodes[key] = Node(given.parent, children=given.children)
        message = given.message
        if (
            not message
            or message.recipient != "all"
            or message.metadata.get("is_visually_hidden_from_conversation")
        ):
            continue
        node.role = ROLES.get(message.author.role)
        node.content = text_of(message.content.parts) or message.content.text
        node.reasoning = "\n\n".join(thought.content for thought in message.content.thoughts)
        node.created = 1000 * (message.create_time or chat.create_time)
    return grow(nodes, chat.current_node, chat.title, 1000 * chat.update_time)
