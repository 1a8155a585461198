"""Bare generation: a reply that is streamed and not stored."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from tabthink.errors import Params, TabthinkError
from tabthink.protocol.message import Command, Event

Role = Literal["system", "user", "assistant"]
TurnRole = Literal[Role, "tool"]
Phase = Literal["thinking", "answering"]
Reason = Literal["stop", "length", "interrupted", "timeout"]
NoticeKind = Literal["answer_now", "thinking_budget", "context_full", "loop"]
MAX_ATTEMPTS = 16
#: A JSON Schema keyword of ours. Within a schema that has it, what cannot be enforced is left out, and not refused.
LOOSE = "x-loose"
_RANGES = {
    "top_p": (0, 1),
    "min_p": (0, 1),
    "presence_penalty": (-2, 2),
    "frequency_penalty": (-2, 2),
    "repetition_penalty": (0.01, 100),
    "logprobs": (0, 20),
}


@dataclass(slots=True)
class Options:
    """How to generate. None takes the model's default; temperature 0 is greedy and top_k 0 is off."""

    snake_case: ClassVar[bool] = True

    temperature: float | None = None
    top_p: float | None = None
    top_k: int | None = None
    seed: int | None = None
    max_new_tokens: int | None = None
    #: Close the thought after this many tokens, and let the answer follow.
    thinking_budget: int | None = None
    #: End endless repetition, and keep room for an answer when the context is nearly full.
    rescue: bool | None = None
    #: Replace a wrong result with the exact one. The stream then has `correction` events.
    correct_arithmetic: bool | None = None
    #: Write up to so many replies together, and give the one whose final answer most share.
    attempts: int | None = None
    #: As in OpenAI's API, over the tokens of this reply.
    presence_penalty: float | None = None
    frequency_penalty: float | None = None
    #: As in transformers, over the prompt too. 1 is off.
    repetition_penalty: float | None = None
    #: Leave out tokens that are less likely than this share of the likeliest.
    min_p: float | None = None
    #: Added to the logits of tokens, by their ids.
    logit_bias: dict[str, float] | None = None
    #: Give each token's log-probability, with so many alternatives.
    logprobs: int | None = None
    #: False turns guessing ahead off. It changes the speed, and the text only at a near tie.
    guess_ahead: bool | None = None

    def __post_init__(self) -> None:
        lowest = {"temperature": 0, "top_k": 0, "max_new_tokens": 1, "thinking_budget": 0}
        for name, bound in lowest.items():
            if (value := getattr(self, name)) is not None and value < bound:
                raise TabthinkError("bad_option", f"`{name}` must be at least {bound}, not {value}.")
        if self.attempts is not None and not 1 <= self.attempts <= MAX_ATTEMPTS:
            raise TabthinkError(
                "bad_option", f"`attempts` must be from 1 to {MAX_ATTEMPTS}, not {self.attempts}."
            )
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise TabthinkError(
                    "bad_option", f"`{name}` must be between {least} and {most}, not {value}."
                )
        for token, bias in (self.logit_bias or {}).items():
            if not (token.isdecimal() and len(token) < 10 and abs(bias) <= 100):
                raise TabthinkError(
                    "bad_option", "`logit_bias` must map token ids to numbers from -100 to 100."
                )


@dataclass(slots=True)
class BareOptions(Options):
    """Adds what only a program can use, as it stands in OpenAI's chat completions."""

    response_format: dict[str, Any] | None = None
    tools: list[dict[str, Any]] | None = None
    tool_choice: Any | None = None
    parallel_tool_calls: bool | None = None


@dataclass(slots=True)
class Function:
    name: str
    #: JSON text. A past call may give the object itself.
    arguments: str | dict[str, Any] = ""


@dataclass(slots=True)
class FunctionCall:
    """A tool call, as OpenAI writes it."""

    function: Function
    id: str = ""
    type: Literal["function"] = "function"


@dataclass(slots=True)
class Turn:
    role: TurnRole
    #: Only a turn with `tool_calls` may have none.
    content: str | None
    #: Where reasoning ends and the answer begins, in UTF-16 units.
    answer_index: int | None = None
    tool_calls: list[FunctionCall] | None = field(default=None, metadata={"snake_case": True})
    #: On a tool's result. Without it, results answer the calls in order.
    tool_call_id: str | None = field(default=None, metadata={"snake_case": True})
    #: The thought that led to `tool_calls`.
    reasoning_content: str | None = field(default=None, metadata={"snake_case": True})


@dataclass(slots=True)
class Generate(Command):
    type = "generate"
    flat = True
    data: list[Turn]
    options: BareOptions = field(default_factory=BareOptions)


@dataclass(slots=True)
class Interrupt(Command):
    type = "interrupt"


@dataclass(slots=True)
class AnswerNow(Command):
    type = "answer_now"


@dataclass(slots=True)
class Reset(Command):
    type = "reset"


@dataclass(slots=True)
class Start(Event):
    status = "start"


@dataclass(slots=True)
class TokenLogprob:
    text: str
    #: None for a token that is only a part of a character.
    bytes: list[int] | None
    logprob: float
    top: list["TokenLogprob"] = field(default_factory=list)


@dataclass(slots=True)
class Update(Event):
    status = "update"
    output: str
    tps: float
    num_tokens: int
    state: Phase
    logprobs: list[TokenLogprob] | None = None


@dataclass(slots=True)
class Notice(Event):
    """The reply was steered: its thought was closed, or a loop was ended."""

    status = "notice"
    kind: NoticeKind
    data: str


@dataclass(slots=True)
class Correction(Event):
    """Sent only with `correct_arithmetic`: the text so far ends in `removed`; take that off."""

    status = "correction"
    removed: str
    expression: str
    wrong: str
    right: str
    state: Phase


@dataclass(slots=True)
class Consensus:
    """How several attempts voted. `votes` of them share the final answer of the reply that was given."""

    #: None if no attempt has a final answer that Python does not contradict.
    answer: str | None
    votes: int
    #: How many were started. Those that could no longer change the outcome were stopped.
    attempts: int
    #: Another answer has as many votes.
    tied: bool = False
    #: Python checked the answer. Agreement alone never sets this.
    confirmed: bool = False


@dataclass(slots=True)
class Complete(Event):
    status = "complete"
    output: list[str]
    reason: Reason
    prompt_tokens: int
    cached_tokens: int
    num_tokens: int
    tps: float
    #: How many old messages were left out to fit the context.
    dropped_messages: int
    consensus: Consensus | None = None
    #: With several attempts, the tokens of them all.
    spent_tokens: int | None = None
    tool_calls: list[FunctionCall] | None = None


@dataclass(slots=True)
class Error(Event):
    status = "error"
    data: str
    code: str
    details: str | None = None
    #: The type of the command that failed, where there is one.
    command: str | None = None
    #: The values in `data`, for wording it in another language.
    params: Params | None = None

    @classmethod
    def of(cls, error: TabthinkError, command: str | None = None) -> "Error":
        return cls(str(error), error.code, error.details or None, command, error.params or None)
