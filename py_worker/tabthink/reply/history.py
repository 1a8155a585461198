"""Past calls and their results, as programs send them."""

import json
from collections.abc import Sequence

from tabthink.errors import TabthinkError
from tabthink.nesting import parse_json
from tabthink.protocol.generation import FunctionCall, Turn
from tabthink.reply.request import Message, ToolCall


def with_calls_linked(messages: list[Message], turns: Sequence[Turn], where: str) -> list[Message]:
    """Gives each message the calls of its turn, and each result its call.

    Most templates show no ids, so that a model can match results to calls only by order. They are put in that order.
    """
    linked: list[Message] = []
    unanswered: list[ToolCall] = []
    calls: list[ToolCall] = []
    for index, (message, turn) in enumerate(zip(messages, turns, strict=True)):
        place, end = f"{where}[{index}]", len(linked)
        if turn.role == "assistant" and turn.tool_calls:
            calls = [_call_of(call, f"{place}.tool_calls[{n}]") for n, call in enumerate(turn.tool_calls)]
            message.calls, unanswered = calls, calls.copy()
        elif turn.role == "tool":
            message.call = next((call for call in unanswered if turn.tool_call_id in (None, call.id)), None)
            if message.call is None:
                problem = "matches no call of the assistant's that still waits for its result"
                raise TabthinkError("bad_message", f"`{place}.tool_call_id` {problem}.")
            unanswered.remove(message.call)
            later = calls[calls.index(message.call) + 1 :]
            while linked[end - 1].call in later:
                end -= 1
        linked.insert(end, message)
    return linked


def _call_of(call: FunctionCall, where: str) -> ToolCall:
    given = call.function.arguments
    text = (given.strip() or "{}") if isinstance(given, str) else json.dumps(given)
    try:
        parse_json(text.encode(errors="replace"))
    except ValueError as error:
        raise TabthinkError("bad_message", f"`{where}.function.arguments` is not JSON: {error}.") from None
    return ToolCall(call.id, call.function.name, text)
