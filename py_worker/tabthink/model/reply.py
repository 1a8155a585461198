"""What is asked of a model, and the pieces in which it answers."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from tabthink.model.shape import Shape
from tabthink.protocol.generation import Consensus, NoticeKind, Options, Phase, Reason, TokenLogprob, TurnRole


@dataclass(slots=True)
class Tool:
    name: str
    description: str
    #: A JSON Schema of an object.
    parameters: dict[str, Any]

    @property
    def declaration(self) -> dict[str, Any]:
        """As chat templates take it."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


@dataclass(slots=True)
class Tools:
    offered: list[Tool]
    #: The answer must be a call.
    required: bool = False
    #: One reply may hold several calls.
    parallel: bool = True
    #: The name of a tool whose arguments are given as the answer's text, and not as a call.
    answer: str | None = None


@dataclass(slots=True)
class ToolCall:
    id: str
    name: str
    #: JSON text.
    arguments: str


@dataclass(slots=True)
class Message:
    """A past turn. An assistant's `content` is its answer alone: past reasoning never reaches the model."""

    role: TurnRole
    content: str
    #: The assistant's, which follow its content.
    calls: list[ToolCall] = field(default_factory=list)
    #: The one that a tool's result answers.
    call: ToolCall | None = None


def with_instruction(messages: Sequence[Message], text: str) -> list[Message]:
    """Adds `text` to the system message, or as one."""
    if messages and messages[0].role == "system":
        return [replace(messages[0], content=f"{messages[0].content}\n\n{text}".lstrip()), *messages[1:]]
    return [Message("system", text), *messages]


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
    #: With these, the calls have a shape of their own, and `shape` is not used.
    tools: Tools | None = None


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
class KeepAlive:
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
class CallDelta:
    """More of a tool call's arguments. A call that was cut short has no `last`."""

    #: Among the calls of the reply.
    index: int
    id: str
    name: str
    text: str = ""
    first: bool = False
    last: bool = False
    tokens: int = 0
    tps: float = 0.0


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


Piece = KeepAlive | Delta | CallDelta | Steered | Corrected | WasThought | Finished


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
