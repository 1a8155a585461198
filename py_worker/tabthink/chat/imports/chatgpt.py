"""ChatGPT's export: each chat is a `mapping` of nodes."""

import re
from dataclasses import dataclass, field

from tabthink.chat.conversation import Conversation
from tabthink.chat.imports.tree import ROLES, Key, Node, SnakeCase, grow, shaped, text_of
from tabthink.protocol.conversation import Attachment

#: What ChatGPT's page draws as a citation or a name, in two generations, and marks that it draws as nothing.
_MARKER = re.compile(r"( ?)(\ue200[^\ue200\ue201]*\ue201|【\d[\d:]*†[^【】]*】)|[\ue203\ue204\ue206]")
_ENTITY_NAME = re.compile(r'\ue200\w*entity\ue202\["[^"]*", ?"([^"]+)"')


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
class _Reference(SnakeCase):
    matched_text: str = ""
    #: Markdown to show in the marker's place.
    alt: object = None
    name: object = None
    title: object = None
    url: object = None


@dataclass(slots=True)
class _Upload:
    id: str = ""
    name: str = ""


@dataclass(slots=True)
class _Metadata(SnakeCase):
    is_visually_hidden_from_conversation: object = False
    content_references: list[_Reference] = field(default_factory=list)
    attachments: list[_Upload] = field(default_factory=list)


@dataclass(slots=True)
class _Message(SnakeCase):
    author: _Author
    content: _Content = field(default_factory=_Content)
    create_time: float = 0.0
    #: A tool's name, when the model speaks to one.
    recipient: str = "all"
    metadata: _Metadata = field(default_factory=_Metadata)


@dataclass(slots=True)
class _Node:
    parent: str | None = None
    children: list[Key] = field(default_factory=list)
    message: _Message | None = None


@dataclass(slots=True)
class _Chat(SnakeCase):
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
        if not message or message.recipient != "all" or message.metadata.is_visually_hidden_from_conversation:
            continue
        uploads, parts = message.metadata.attachments, message.content.parts
        node.role = "assistant" if any(map(_is_generated, parts)) else ROLES.get(message.author.role)
        # An uploaded picture is listed twice, and only the upload has its name.
        named = {upload.id for upload in uploads if upload.id}
        node.content = (
            text_of([part for part in parts if _file_of(part) not in named]) or message.content.text
        )
        node.attachments = [Attachment(upload.name, "") for upload in uploads]
        node.reasoning = "\n\n".join(thought.content for thought in message.content.thoughts)
        if node.role == "assistant":
            references = message.metadata.content_references
            node.content, node.reasoning = (
                _resolved(node.content, references),
                _resolved(node.reasoning, references),
            )
        node.created = 1000 * (message.create_time or chat.create_time)
    return grow(nodes, chat.current_node, chat.title, 1000 * chat.update_time)


def _file_of(part: object) -> str:
    return str(part.get("asset_pointer")).rpartition("/")[2] if isinstance(part, dict) else ""


def _is_generated(part: object) -> bool:
    """A picture that the model made comes from a tool, but is its reply."""
    match part:
        case {"metadata": {"dalle": dict()}}:
            return True
    return False


def _resolved(text: str, references: list[_Reference]) -> str:
    """`text` with each marker replaced by its link or its name, or by nothing."""
    known = {reference.matched_text.strip(): _shown(reference) for reference in references}

    def replace(found: re.Match[str]) -> str:
        named = _ENTITY_NAME.match(found[2] or "")
        shown = known.get(found[2]) or (named[1] if named else "")
        return shown and found[1] + shown

    return _MARKER.sub(replace, text)


def _shown(reference: _Reference) -> str:
    link = reference.url and f"([{reference.title or reference.url}]({reference.url}))"
    return next(
        (each for each in (reference.alt, link, reference.name) if each and isinstance(each, str)), ""
    )
