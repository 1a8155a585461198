"""Open WebUI's export: each chat has a `history` of messages that name their parents."""

import re
from dataclasses import dataclass, field
from typing import Literal

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, grow, shaped, text_of
from tabthink.protocol.conversation import Attachment

#: Thinking and tool calls are folded into the text as HTML, the thinking as a quotation.
_FOLDED = re.compile(
    r'<details type="(reasoning|tool_calls)"[^>]*+>\s*(?:<summary>[^<]*</summary>)?(.*?)(?:</details>\s*|\Z)',
    re.DOTALL,
)


@dataclass(slots=True)
class _Data:
    content: str = ""


@dataclass(slots=True)
class _Upload:
    data: _Data = field(default_factory=_Data)


@dataclass(slots=True)
class _File:
    name: str = ""
    type: str = ""
    file: _Upload = field(default_factory=_Upload)


@dataclass(slots=True)
class _Message:
    role: Literal["system", "user", "assistant", "tool", ""] = ""
    parent_id: str | None = None
    children_ids: list[Key] = field(default_factory=list)
    content: str | list[object] = ""
    #: In seconds.
    timestamp: float = 0.0
    files: list[_File] = field(default_factory=list)


@dataclass(slots=True)
class _History:
    messages: dict[str, _Message]
    current_id: str | None = None


@dataclass(slots=True)
class _Params:
    system: str = ""


@dataclass(slots=True)
class _Chat:
    history: _History
    title: str = ""
    params: _Params = field(default_factory=_Params)


def read_open_webui(value: object) -> Conversation | None:
    chat = shaped(_Chat, value)
    nodes: dict[Key, Node] = {}
    for key, message in chat.history.messages.items():
        content, thoughts = text_of(message.content), []
        if message.role == "assistant":
            thoughts = [text.strip() for kind, text in _FOLDED.findall(content) if kind == "reasoning"]
            content = _FOLDED.sub("", content)
        nodes[key] = Node(
            message.parent_id,
            ROLES.get(message.role),
            content,
            re.sub(r"(?m)^> ?", "", "\n\n".join(thoughts)),
            1000 * message.timestamp,
            [Attachment(file.name or file.type, file.file.data.content) for file in message.files],
            message.children_ids,
        )
    return grow(nodes, chat.history.current_id, chat.title, system=chat.params.system)
