"""Python's checks of stored replies. What they find comes with the messages, in `chat_snapshot`."""

from dataclasses import dataclass

from tabthink.protocol.message import Event


@dataclass(slots=True)
class ChatChecking(Event):
    """SymPy is at work on this reply's answer. With no `message`, it has finished."""

    status = "chat_checking"
    chat: str
    message: int | None
