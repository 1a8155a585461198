"""The interface that a local model and a server share."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass
from typing import Protocol

from tabthink.reply.pieces import Piece
from tabthink.reply.request import Control, Message, Request


@dataclass(slots=True)
class Usage:
    """How a prompt fits: its tokens once `dropped_messages` old messages are left out."""

    prompt_tokens: int
    context: int
    dropped_messages: int = 0
    #: How fast this device reads a prompt, in tokens a second. Given only for no messages, and 0 until known.
    prefill_tps: float = 0.0


class Replier(Protocol):
    """Something that writes replies, several at once if asked: a local model, or a server."""

    name: str

    def measure(self, messages: Sequence[Message]) -> Usage:
        """Raises TabthinkError `prompt_too_long` if the last message does not fit even alone."""

    def generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        """Ends with one Finished, or raises TabthinkError."""

    def cheap_attempts(self, messages: Sequence[Message]) -> int:
        """How many attempts at a reply cost little more than a few would."""

    def forget(self) -> None:
        """Forgets the cache."""

    def close(self) -> None:
        """Frees all memory. Replies that are being written fail."""
