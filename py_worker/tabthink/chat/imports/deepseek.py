"""DeepSeek's export: a `mapping` of nodes as ChatGPT's is, but each message is a list of `fragments`."""

from dataclasses import dataclass, field

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import Key, Node, SnakeCase, grow, milliseconds, shaped
from tabthink.protocol.conversation import Attachment


@dataclass(slots=True)
class _File(SnakeCase):
    file_name: str = ""


@dataclass(slots=True)
class _Fragment:
    type: str
    #: Text, but for the fragments of tools.
    content: object = ""
    files: list[_File] = field(default_factory=list)


@dataclass(slots=True)
class _Message(SnakeCase):
    fragments: list[_Fragment] = field(default_factory=list)
    files: list[_File] = field(default_factory=list)
    inserted_at: str = ""

    def text(self, *kinds: str) -> str:
        texts = [each.content for each in self.fragments if each.type in kinds]
        return "\n\n".join(text for text in texts if isinstance(text, str) and text)


@dataclass(slots=True)
class _Node:
    parent: str | None = None
    children: list[Key] = field(default_factory=list)
    message: _Message = field(default_factory=_Message)


@dataclass(slots=True)
class _Chat(SnakeCase):
    mapping: dict[str, _Node]
    title: str = ""
    updated_at: str = ""


def is_deepseek(mapping: object) -> bool:
    for node in mapping.values() if isinstance(mapping, dict) else ():
        match node:
            case {"message": {"fragments": _}}:
                return True
    return False


def read_deepseek(value: object) -> Conversation | None:
    chat = shaped(_Chat, value)
    nodes: dict[Key, Node] = {}
    for key, given in chat.mapping.items():
        message = given.message
        files = message.files + [file for fragment in message.fragments for file in fragment.files]
        asking = files or any(fragment.type == "REQUEST" for fragment in message.fragments)
        nodes[key] = Node(
            given.parent,
            "user" if asking else "assistant",
            message.text("REQUEST", "RESPONSE", "TEMPLATE_RESPONSE"),
            message.text("THINK"),
            milliseconds(message.inserted_at),
            [Attachment(file.file_name, "") for file in files],
            given.children,
        )
    return grow(nodes, title=chat.title, updated=milliseconds(chat.updated_at))
