"""A chat's tree of messages."""

import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from tabthink.errors import TabthinkError
from tabthink.protocol.conversation import ChatHead, ChatMessage, ChatSettings
from tabthink.protocol.generation import Role

TITLE_LENGTH = 200
MADE_TITLE_LENGTH = 60


def now() -> int:
    return round(time.time() * 1000)


def new_id() -> str:
    return os.urandom(8).hex()


def one_line(text: str, length: int) -> str:
    line = " ".join(text.split(maxsplit=length))
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def documents_in(messages: Iterable[ChatMessage]) -> list[str]:
    return sorted({file.document for each in messages for file in each.attachments or [] if file.document})


@dataclass(slots=True)
class Conversation:
    """Messages are only ever added, and `messages[id - 1]` has that id, so a parent precedes its children."""

    head: ChatHead
    messages: list[ChatMessage] = field(default_factory=list)

    @classmethod
    def start(cls, settings: ChatSettings) -> "Conversation":
        return cls(ChatHead(new_id(), "", now(), now(), 0, settings))

    def get(self, message: int) -> ChatMessage:
        if not 1 <= message <= len(self.messages):
            raise TabthinkError("no_such_message", f"This chat has no message {message}.")
        return self.messages[message - 1]

    def add(self, parent: int, role: Role, content: str) -> ChatMessage:
        """Adds a message and makes its branch the one in use."""
        message = ChatMessage(len(self.messages) + 1, parent, role, content, now())
        self.messages.append(message)
        self._move(message.id, leaving=parent != self.head.leaf)
        return message

    def path(self, last: int) -> list[ChatMessage]:
        """The messages from the first down to `last`."""
        path = []
        while last:
            path.append(self.get(last))
            last = path[-1].parent
        return path[::-1]

    def children(self) -> dict[int, list[int]]:
        """The ids under each parent, oldest first."""
        children: dict[int, list[int]] = {}
        for message in self.messages:
            children.setdefault(message.parent, []).append(message.id)
        return children

    def select(self, message: int) -> None:
        """Uses the branch through `message` that was in use last, or else the one that was added to last."""
        below = self._below(message)
        used = [leaf for leaf in (*(self.head.left or []), self.head.leaf) if leaf in below]
        self._move(max(self._below(used[-1]) if used else below), leaving=True)

    def _below(self, message: int) -> set[int]:
        """The message and all that follow from it."""
        below = {self.get(message).id}
        for later in self.messages[message:]:
            if later.parent in below:
                below.add(later.id)
        return below

    def _move(self, leaf: int, *, leaving: bool) -> None:
        head = self.head
        if leaving:
            left = [*(each for each in head.left or [] if each != head.leaf), head.leaf]
            head.left = [each for each in left if each != leaf] or None
        head.leaf = leaf

    def unfinished(self) -> list[ChatMessage]:
        return [message for message in self.messages if message.state in ("queued", "running")]

    def mark_cut(self) -> list[ChatMessage]:
        """Marks the unfinished replies, whose writer is known to be gone, and returns them."""
        cut = self.unfinished()
        for message in cut:
            message.state = "cut"
        return cut

    def name(self, title: str = "") -> None:
        """Sets the title. A blank one is made from the first question."""
        first = next((message for message in self.messages if message.role == "user"), self.messages[0])
        opening = first.content.strip() or ", ".join(file.name for file in first.attachments or [])
        self.head.title = one_line(title, TITLE_LENGTH) or one_line(opening, MADE_TITLE_LENGTH) or "…"
