"""The body of a request for a chat completion."""

from typing import Any, Literal

from tabthink.errors import TabthinkError
from tabthink.openai.fields import LABELS, Fields
from tabthink.openai.parameters import Parameters, read_effort, read_options, read_text, require_messages
from tabthink.openai.tools import constrained
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import FunctionCall, Turn
from tabthink.reply.events import messages_of
from tabthink.reply.request import Prefix, Request

MOST_STOPS, LONGEST_STOP = 16, 256
MOST_CHOICES = 8


def read_chat_request(given: Fields) -> Parameters:
    options = read_options(
        given,
        lengths=("max_tokens", "max_completion_tokens"),
        effort=read_effort(given, "reasoning_effort"),
        logprobs=given.take("logprobs", bool, False),
    )
    messages, prefix = [*map(_message, given.each("messages"))], None
    if given.take("continue_final_message", bool):
        if not messages or messages[-1].role != "assistant" or messages[-1].tool_calls:
            message = (
                "`continue_final_message` needs the last message to be the assistant's, with no tool call."
            )
            raise TabthinkError("bad_option", message)
        turn = messages.pop()
        prefix = Prefix(turn.reasoning_content or "", turn.content or "")
    require_messages(messages, "messages")
    trim = given.take("truncation", Literal["auto", "disabled"]) == "auto"
    request = Request(messages_of(messages), options, prefix, trim)
    parameters = Parameters(
        constrained(request, given, given.optional("response_format")),
        model=given.take("model", str),
        stream=given.take("stream", bool, False),
        stops=_stops(given.take("stop", Any, [])),
        choices=_choices(given.take("n", Any, 1)),
    )
    if parameters.choices > 1 and (options.attempts or 1) > 1:
        raise TabthinkError("bad_option", "`attempts` gives one reply, so `n` must be 1.")
    if prefix and prefix.answer and (parameters.request.tools or parameters.request.constraint):
        message = "`continue_final_message` cannot go on from an answer under `tools` or `response_format`."
        raise TabthinkError("bad_option", message)
    given.refuse_rest(*LABELS, "verbosity")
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


def _message(given: Fields) -> Turn:
    role = given.take("role", Literal["system", "developer", "user", "assistant", "tool"])
    content = read_text(given, "content", "" if role == "assistant" else None)
    turn = decode(Turn, {"role": "system" if role == "developer" else role, "content": content}, given.where)
    if role == "assistant":
        turn.tool_calls = given.take("tool_calls", list[FunctionCall])
    if role == "tool":
        turn.tool_call_id = given.take("tool_call_id", str)
    other_name = given.take("reasoning", Any)
    turn.reasoning_content = given.take(
        "reasoning_content", str, other_name if isinstance(other_name, str) else ""
    )
    # Clients send a reply back just as they got it, and add labels of their own.
    given.refuse_rest("annotations", "refusal", "parsed", "name", "id", "cache_control")
    return turn
