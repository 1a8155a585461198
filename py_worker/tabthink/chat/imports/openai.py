"""OpenAI's list of messages."""

from dataclasses import dataclass
from typing import Literal

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, SnakeCase, grow, shaped, text_of


@dataclass(slots=True)
class _Message(SnakeCase):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[object] = ""
    reasoning_content: str = ""


def is_openai(messages: object) -> bool:
    match messages:
        # Other formats have roles too, and their text under another key.
        case [{"role": _, "content": _} | {"role": _, "tool_calls": _}, *_]:
            return True
    return False


def read_openai(messages: object, title: object = None) -> Conversation | None:
    nodes: dict[Key, Node] = {
        place: Node(place - 1, ROLES.get(message.role), text_of(message.content), message.reasoning_content)
        for place, message in enumerate(shaped(list[_Message], messages, "messages"))
    }
    return grow(nodes, title=title if isinstance(title, str) else "")
