"""What is asked of a model, and the pieces in which it answers."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tabthink.model.shape import Shape
from tabthink.protocol.generation import Consensus, NoticeKind, Options, Phase, Reason, Role, TokenLogprob


@dataclass(slots=True)
class Message:
    """A past turn. An assistant's `content` is its answer alone: past reasoning never reaches the model."""

    role: Role
    content: str


@dataclass(slots=True)
class Prefix:
    """A reply that was cut, to go on from its very word. Only new text is streamed."""

    reasoning: str = ""
    answer: str = ""


@dataclass(slots=True)
class Request:
    """With no `max_new_tokens`, the reply may use all the remaining context."""

    messages: list[Message]
    options: Options = field(default_factory=Options)
    prefix: Prefix | None = None
    #: Leave out the oldest turns to make room. Without it, a prompt past the context is an error.
    trim: bool = True
    #: The reader needs no Delta for each token, so those that wait for it may be joined.
    joined: bool = False
    #: It is one of several attempts, which would all be the same if a greedy model were not made to sample.
    varied: bool = False
    shape: Shape | None = None


@dataclass(slots=True)
class Control:
    """One reply's flags, read between steps."""

    stop: Reason | None = None
    answer_now: bool = False


@dataclass(slots=True)
class Usage:
    """How a prompt fits: its tokens once `dropped_messages` old messages are left out."""

    prompt_tokens: int
    context: int
    dropped_messages: int = 0


@dataclass(slots=True)
class Pulse:
    """Progress without text: a server has sent something else."""


@dataclass(slots=True)
class Delta:
    text: str
    phase: Phase
    tokens: int
    tps: float
    #: With the option `logprobs`: of the tokens that make up the text.
    logprobs: list[TokenLogprob] = field(default_factory=list)


@dataclass(slots=True)
class Steered:
    kind: NoticeKind
    text: str


@dataclass(slots=True)
class Corrected:
    """The text of `phase` ends in `removed`: take that off. The right value follows as a Delta."""

    removed: str
    expression: str
    wrong: str
    right: str
    phase: Phase


@dataclass(slots=True)
class WasThought:
    """All the answer so far was the thought: a server has sent a closing tag that nothing had opened."""


@dataclass(slots=True)
class Finished:
    reason: Reason
    prompt_tokens: int = 0
    cached_tokens: int = 0
    tokens: int = 0
    tps: float = 0.0
    dropped_messages: int = 0
    #: With several attempts: their vote, and the tokens of them all.
    consensus: Consensus | None = None
    spent_tokens: int = 0


Piece = Pulse | Delta | Steered | Corrected | WasThought | Finished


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
