"""The stored format of a chat."""

from collections.abc import Iterable

from tabthink.chat.conversation import Conversation, documents_in
from tabthink.chat.ports import Record
from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.conversation import ChatHead, ChatMessage

VERSION = 1
#: Marks a stored head whose chat has more text than search knows of.
UNINDEXED = "unindexed"


def to_record(
    conversation: Conversation, changed: Iterable[int] | None = None, *, indexed: bool = True
) -> Record:
    """The head with the `changed` messages, or all. With `indexed`, the text for searching too."""
    messages = conversation.messages if changed is None else [conversation.get(key) for key in changed]
    # The page keeps a stored document for as long as a head names it.
    held = {"documents": documents} if (documents := documents_in(conversation.messages)) else {}
    return {
        "head": {
            "version": VERSION,
            **encode(conversation.head),
            **held,
            **({} if indexed else {UNINDEXED: True}),
        },
        "messages": encode(messages),
        "text": _searched_text(conversation) if indexed else None,
    }


def from_record(record: Record, *, code: str = "bad_chat") -> Conversation:
    """Raises a TabthinkError with `code` unless the record is a whole tree in a known version."""
    if (version := record["head"].get("version")) != VERSION:
        raise TabthinkError(
            code,
            f"The chat is in format {str(version)[:20]}, and this Tabthink reads format {VERSION}.",
            "Update Tabthink.",
            params={"reason": "version"},
        )
    head = decode(ChatHead, record["head"], "chat", code=code)
    messages = decode(list[ChatMessage], record["messages"], "messages", code=code)
    for place, message in enumerate(messages, 1):
        if message.id != place or not 0 <= message.parent < place:
            raise TabthinkError(code, f"Message {place} must have that id, and an earlier one as its parent.")
    if not 1 <= head.leaf <= len(messages):
        raise TabthinkError(code, "The chat's `leaf` is not one of its messages.")
    return Conversation(head, messages)


def _searched_text(conversation: Conversation) -> str:
    parts = [conversation.head.title]
    for message in conversation.messages:
        parts += [message.content, *(file.name for file in message.attachments or [])]
    return "\n".join(parts)
