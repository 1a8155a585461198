"""What chat completions and responses have in common: the options, and the replies that a request asks for."""

from collections.abc import AsyncGenerator, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from tabthink.attempts.best import best_of, nth_attempt
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.generate.sampling import next_seed
from tabthink.openai.fields import Fields
from tabthink.openai.stops import until_stop
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import Options
from tabthink.reply.pieces import Piece
from tabthink.reply.request import Control, Request

MOST_ALTERNATIVES = 20
_SAME_NAMED = (
    *("temperature", "top_p", "top_k", "min_p", "seed", "thinking_budget", "rescue", "attempts"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "logit_bias", "guess_ahead"),
)
#: The tokens of thought that each effort allows. None is no limit.
BUDGETS = {"none": 0, "minimal": 128, "low": 512, "medium": 2048, "high": None, "xhigh": None, "max": None}
_EFFORT = Literal[tuple(BUDGETS)]  # type: ignore[valid-type]


@dataclass(slots=True)
class Parameters:
    request: Request
    model: str | None = None
    stream: bool = False
    stops: list[str] = field(default_factory=list)
    choices: int = 1

    @property
    def voted(self) -> bool:
        return (self.request.options.attempts or 1) > 1

    def requests(self) -> list[Request]:
        """One for each choice or attempt. With a seed, each further one takes the next."""
        request, options = self.request, self.request.options
        if (attempts := options.attempts or 1) > 1:
            return [nth_attempt(request, index) for index in range(attempts)]
        seeds = (next_seed(options.seed, index) for index in range(self.choices))
        return [replace(request, options=replace(options, seed=seed)) for seed in seeds]

    def choices_of(
        self,
        replies: Sequence[AsyncGenerator[Piece, None]],
        controls: Sequence[Control],
        judge: Judge | None,
        generate: Callable[[Request, Control], AsyncGenerator[Piece, None]],
    ) -> list[AsyncGenerator[Piece, None]]:
        """Takes the replies to `requests`, and cuts them at the stop strings. Attempts give one choice between them."""
        if self.stops:
            replies = [until_stop(each, self.stops, c) for each, c in zip(replies, controls, strict=True)]
        return [best_of(replies, self.request, judge, generate, Control())] if self.voted else list(replies)


def read_options(given: Fields, *, lengths: Sequence[str], effort: str | None, logprobs: bool) -> Options:
    """`lengths` are the names under which the reply's limit may come."""
    options = decode(Options, {name: given.take(name, Any) for name in _SAME_NAMED}, code="bad_option")
    if (options.temperature or 0) > 2:
        raise TabthinkError("bad_option", f"`temperature` must be at most 2, not {options.temperature}.")
    for name in lengths:
        if (length := given.take(name, int, -1)) != -1:
            if length < 1:
                raise TabthinkError(
                    "bad_option", f"`{name}` must be at least 1, or -1 for no limit; not {length}."
                )
            options.max_new_tokens = length

    # vLLM and llama.cpp take the switch as an argument of the template.
    template = given.inner("chat_template_kwargs")
    switches = [fields.take("enable_thinking", bool) for fields in (given, template)]
    template.refuse_rest()
    if options.thinking_budget is None:
        options.thinking_budget = 0 if False in switches else BUDGETS[effort or "high"]

    alternatives = given.take("top_logprobs", int, 0)
    if not 0 <= alternatives <= MOST_ALTERNATIVES:
        raise TabthinkError("bad_option", f"`top_logprobs` must be from 0 to {MOST_ALTERNATIVES}.")
    options.logprobs = alternatives if logprobs or alternatives else None
    return options


def read_effort(given: Fields, name: str) -> str | None:
    return given.take(name, _EFFORT)  # type: ignore[no-any-return]


def read_text(given: Fields, name: str, default: str | None = None, *, unseen: str = "") -> str:
    """A field that holds text, or a list of parts, joined by line breaks. `unseen` stands for a picture or a file."""
    content = given.take(name, Any, default)
    if not isinstance(content, list):
        return decode(str, content, given.path(name))
    texts = []
    for index, value in enumerate(content):
        part = Fields(value, f"{given.path(name)}[{index}]")
        if unseen and part.peek("type", str) in ("input_image", "input_file"):
            texts.append(unseen)
            continue
        kind = part.kind(
            "text",
            "input_text",
            "output_text",
            "reasoning_text",
            "refusal",
            advice="The model reads only text.",
        )
        texts.append(part.require("refusal" if kind == "refusal" else "text", str))
    return "\n".join(texts)


def require_messages(turns: Sequence[object], name: str) -> None:
    if not turns:
        raise TabthinkError("empty_history", f"`{name}` is missing or empty.", "Send at least one message.")
