"""Claude's export: each chat is a list of `chat_messages`, which may name their parents."""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, SnakeCase, grow, milliseconds, shaped
from tabthink.protocol.conversation import Attachment


@dataclass(slots=True)
class _Block:
    type: str = ""
    text: str = ""
    thinking: str = ""


@dataclass(slots=True)
class _File(SnakeCase):
    file_name: str = ""
    extracted_content: str = ""


@dataclass(slots=True)
class _Message(SnakeCase):
    sender: Literal["system", "human", "user", "assistant"]
    uuid: str | None = None
    parent_message_uuid: str | None = None
    #: The blocks as one text, thinking included. Older exports have nothing else.
    text: str = ""
    content: list[_Block] = field(default_factory=list)
    created_at: str = ""
    attachments: list[_File] = field(default_factory=list)
    files: list[_File] = field(default_factory=list)


@dataclass(slots=True)
class _Chat(SnakeCase):
    chat_messages: list[_Message]
    name: str = ""
    updated_at: str = ""
    current_leaf_message_uuid: str | None = None


def read_claude(value: object) -> Conversation | None:
    chat = shaped(_Chat, value)
    nodes: dict[Key, Node] = {}
    previous: Key | None = None
    for place, message in enumerate(chat.chat_messages):
        key = message.uuid if message.uuid and message.uuid not in nodes else place
        texts = [block.text for block in message.content if block.type == "text" and block.text]
        thoughts = [block.thinking for block in message.content if block.thinking]
        # A file with text is listed twice.
        read = {file.file_name for file in message.attachments}
        files = message.attachments + [file for file in message.files if file.file_name not in read]
        nodes[key] = Node(
            message.parent_message_uuid or previous,
            ROLES.get(message.sender),
            "\n\n".join(texts) if texts or thoughts else message.text,
            "\n\n".join(thoughts),
            milliseconds(message.created_at),
            [Attachment(file.file_name, file.extracted_content) for file in files],
        )
        previous = key
    return grow(nodes, chat.current_leaf_message_uuid or previous, chat.name, milliseconds(chat.updated_at))
