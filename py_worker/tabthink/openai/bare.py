"""The request behind the worker's `generate`, `/generate` and the Python API, whose options have OpenAI's tools."""

from collections.abc import Sequence

from tabthink.protocol.generation import BareOptions, Turn
from tabthink.reply.events import messages_of
from tabthink.reply.request import Request

_CONSTRAINTS = ("response_format", "tools", "tool_choice", "parallel_tool_calls")


def request_of(
    turns: Sequence[Turn], options: BareOptions, *, trim: bool, where: str = "messages"
) -> Request:
    request = Request(messages_of(turns, where), options, trim=trim)
    asked = {name: value for name in _CONSTRAINTS if (value := getattr(options, name)) is not None}
    if not asked:
        return request
    # A plain reply waits for none of this.
    from tabthink.openai.fields import Fields
    from tabthink.openai.tools import constrained

    given = Fields(asked)
    return constrained(request, given, given.optional("response_format"))
