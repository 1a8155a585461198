"""What is asked of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tabthink.protocol.generation import LOOSE, Options, Reason, TurnRole
from tabthink.reply.constraint import Constraint


@dataclass(slots=True)
class Tool:
    name: str
    description: str
    #: A JSON Schema of an object.
    parameters: dict[str, Any]

    @property
    def declaration(self) -> dict[str, Any]:
        """As chat templates take it."""
        parameters = {key: value for key, value in self.parameters.items() if key != LOOSE}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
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
    """A past turn. An assistant's `content` is its answer alone."""

    role: TurnRole
    content: str
    #: The assistant's, which follow its content.
    calls: list[ToolCall] = field(default_factory=list)
    #: The one that a tool's result answers.
    call: ToolCall | None = None
    #: The thought that led to `calls`. The chat template decides whether the model sees it again.
    reasoning: str = ""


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
    #: The reader can act on a WasThought. A program's stream cannot take back what it has sent.
    retracts: bool = False
    #: It is one of several attempts, which would all be the same if a greedy model were not made to sample.
    varied: bool = False
    constraint: Constraint | None = None
    #: With these, the calls have a constraint of their own, and `constraint` is not used.
    tools: Tools | None = None


@dataclass(slots=True)
class Control:
    """One reply's flags, read between steps."""

    stop: Reason | None = None
    answer_now: bool = False
