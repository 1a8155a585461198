"""The body of a chat completion request. What cannot be honoured is refused by name."""

from dataclasses import dataclass
from typing import Any, Literal

from tabthink.errors import TabthinkError
from tabthink.model.events import messages_of
from tabthink.model.reply import Prefix, Request
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import Options, Turn
from tabthink.server.wire import unsupported

MOST_STOPS, LONGEST_STOP = 16, 256
MOST_CHOICES = 8
_OPTIONS = ("temperature", "top_p", "top_k", "seed", "thinking_budget", "rescue", "attempts")
#: Parameters that are honoured only at the values that ask for nothing.
_NEUTRAL: dict[str, tuple[object, ...]] = {
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "tools": ([],),
    "functions": ([],),
    "tool_choice": ("none", "auto"),
    "function_call": ("none", "auto"),
    "parallel_tool_calls": (True, False),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "store": (False,),
    "service_tier": ("auto", "default"),
    "include_obfuscation": (False,),
    "tool_calls": ([],),
}
_ADVICE = {"reasoning_effort": "Use `thinking_budget`, in tokens."}


@dataclass(slots=True)
class Parameters:
    request: Request
    model: str | None
    stops: list[str]
    stream: bool
    include_usage: bool
    choices: int


class _Fields:
    """An object whose fields are taken one by one. Null counts as absent."""

    def __init__(self, value: object, where: str = "") -> None:
        self._where = where and where + "."
        self._left: dict[str, Any] = decode(dict[str, Any], value, where)

    def take(self, name: str, kind: Any, default: Any = None) -> Any:
        value = self._left.pop(name, None)
        return default if value is None else decode(kind, value, self._where + name)

    def refuse_rest(self, *harmless: str) -> None:
        for name, value in self._left.items():
            if value is not None and name not in harmless and value not in _NEUTRAL.get(name, ()):
                raise unsupported(self._where + name, _ADVICE.get(name, "Leave it out."))


def read_parameters(body: dict[str, Any]) -> Parameters:
    given = _Fields(body)
    options = decode(Options, {name: given.take(name, Any) for name in _OPTIONS}, code="bad_option")
    if (options.temperature or 0) > 2:
        raise TabthinkError("bad_option", f"`temperature` must be at most 2, not {options.temperature}.")
    for name in ("max_tokens", "max_completion_tokens"):
        if (length := given.take(name, int)) is not None:
            if length < 1:
                raise TabthinkError("bad_option", f"`{name}` must be at least 1, not {length}.")
            options.max_new_tokens = length

    messages = [
        _message(value, f"messages[{n}]") for n, value in enumerate(given.take("messages", list[Any], []))
    ]
    prefix = None
    if given.take("continue_final_message", bool):
        if not messages or messages[-1][0].role != "assistant":
            raise TabthinkError(
                "bad_option", "`continue_final_message` needs the last message to be the assistant's."
            )
        turn, reasoning = messages.pop()
        prefix = Prefix(reasoning, turn.content)
    if not messages:
        raise TabthinkError("empty_history", "`messages` is missing or empty.", "Send at least one message.")
    trim = given.take("truncation", Literal["auto", "disabled"]) == "auto"

    streaming = _Fields(given.take("stream_options", Any, {}), "stream_options")
    parameters = Parameters(
        Request(messages_of([turn for turn, _ in messages]), options, prefix, trim),
        model=given.take("model", str),
        stops=_stops(given.take("stop", Any, [])),
        stream=given.take("stream", bool, False),
        include_usage=streaming.take("include_usage", bool, False),
        choices=_choices(given.take("n", Any, 1)),
    )
    if parameters.choices > 1 and (options.attempts or 1) > 1:
        raise TabthinkError("bad_option", "`attempts` gives one reply, so `n` must be 1.")
    streaming.refuse_rest()
    given.refuse_rest("user", "metadata", "safety_identifier", "prompt_cache_key")
    return parameters


def _choices(value: Any) -> int:
    if value not in range(1, MOST_CHOICES + 1):
        raise TabthinkError("bad_option", f"`n` must be a whole number from 1 to {MOST_CHOICES}.")
    return int(value)


def _stops(value: object) -> list[str]:
    stops = [value] if isinstance(value, str) else decode(list[str], value, "stop")
    if len(stops) > MOST_STOPS or not all(0 < len(stop) <= LONGEST_STOP for stop in stops):
        message = f"`stop` takes up to {MOST_STOPS} strings of 1 to {LONGEST_STOP} characters."
        raise TabthinkError("bad_option", message)
    return stops


def _message(value: object, where: str) -> tuple[Turn, str]:
    """The turn, and its reasoning."""
    given = _Fields(value, where)
    role = given.take("role", Literal["system", "developer", "user", "assistant"])
    content = given.take("content", Any, "" if role == "assistant" else None)
    reasoning = given.take("reasoning_content", str, "")
    # Clients send a reply back just as they got it.
    given.refuse_rest("annotations", "refusal", "reasoning", "parsed")
    if isinstance(content, list):
        content = "\n".join(_part(part, f"{where}.content[{n}]") for n, part in enumerate(content))
    return decode(
        Turn, {"role": "system" if role == "developer" else role, "content": content}, where
    ), reasoning


def _part(value: object, where: str) -> str:
    given = _Fields(value, where)
    if (kind := given.take("type", str, "")) != "text":
        message = f"`{where}.type` must be text, not “{kind[:80]}”: the model reads nothing else."
        raise TabthinkError("unsupported_parameter", message)
    return decode(str, given.take("text", Any), where + ".text")
