"""The pieces in which a model answers."""

from dataclasses import dataclass, field

from tabthink.protocol.generation import Consensus, NoticeKind, Phase, Reason, TokenLogprob

#: The tags around a thought, as programs send them and as most models write them.
OPEN, CLOSE = "<think>", "</think>"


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
    """All the answer so far was the thought: a closing tag has come, though the thought seemed to be over."""

    #: Stands between the thought as it was and what now joins it.
    gap: str = ""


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
