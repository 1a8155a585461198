"""OpenAI's list of messages."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, grow, shaped, text_of


@dataclass(slots=True)
class _Message:
    snake_case: ClassVar[bool] = True

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[object] = ""
    reasoning_content: str = ""


def read_openai(messages: object, title: object = None) -> Conversation | None:
    nodes: dict[Key, Node] = {
        place: Node(place - 1, ROLES.get(message.role), text_of(message.content), message.reasoning_content)
        for place, message in enumerate(shaped(list[_Message], messages, "messages"))
    }
    return grow(nodes, title=title if isinstance(title, str) else "")
