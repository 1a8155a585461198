"""The body of a request for a response. Nothing is stored, so `input` holds the whole conversation."""

from typing import Any, Literal

from tabthink.openai.fields import LABELS, Fields
from tabthink.openai.parameters import Parameters, read_effort, read_options, read_text, require_messages
from tabthink.openai.tools import constrained, flat_name
from tabthink.protocol.generation import Function, FunctionCall, Turn
from tabthink.reply.events import messages_of
from tabthink.reply.request import Request

_ITEMS = ("message", "function_call", "function_call_output", "reasoning")
_WHOLE_ITEMS = (
    "Nothing is stored, so send each item whole. With the AI SDK, use `openai.chat(model)` or `store: false`."
)
#: A refusal would end an agent's session, since the result stays in its history.
_UNSEEN = "[A picture or a file, which this model cannot see.]"


def read_responses_request(body: dict[str, Any]) -> Parameters:
    if isinstance(body.get("input"), str):
        body = body | {"input": [{"role": "user", "content": body["input"]}]}
    given = Fields(body)
    reasoning, text = given.inner("reasoning"), given.inner("text")
    # All else that can be included belongs to hosted tools, or to stored reasoning.
    logprobs = "message.output_text.logprobs" in given.take("include", list[str], [])
    options = read_options(
        given, lengths=("max_output_tokens",), effort=read_effort(reasoning, "effort"), logprobs=logprobs
    )
    turns: list[Turn] = []
    thought = ""
    for item in given.each("input"):
        if item.peek("type", str) == "reasoning":
            thought = read_text(item, "content", "") if item.peek("content", Any) else ""
            continue
        _add_item(turns, item)
        if thought and turns[-1].role == "assistant":
            turns[-1].reasoning_content = thought
        thought = ""
    require_messages(turns, "input")
    if instructions := given.take("instructions", str):
        turns.insert(0, Turn("system", instructions))
    trim = given.take("truncation", Literal["auto", "disabled"]) == "auto"
    request = Request(messages_of(turns, "input"), options, trim=trim)
    parameters = Parameters(
        constrained(request, given, text.optional("format")),
        model=given.take("model", str),
        stream=given.take("stream", bool, False),
    )
    reasoning.refuse_rest("summary", "generate_summary", "context")
    text.refuse_rest("verbosity")
    # `store` is on by default at OpenAI, so clients send it without meaning it. The answer says that it is off.
    given.refuse_rest(*LABELS, "store", "stream_options", "max_tool_calls")
    return parameters


def _add_item(turns: list[Turn], item: Fields) -> None:
    """The labels that clients put on items never reach the model."""
    kind = item.kind(*_ITEMS, default="message", advice=_WHOLE_ITEMS)
    if kind == "message":
        role = item.require("role", Literal["system", "developer", "user", "assistant"])
        turns.append(Turn("system" if role == "developer" else role, read_text(item, "content")))
    elif kind == "function_call_output":
        output = read_text(item, "output", unseen=_UNSEEN)
        turns.append(Turn("tool", output, tool_call_id=item.require("call_id", str)))
    elif kind == "function_call":
        name = flat_name(item.take("namespace", str), item.require("name", str))
        function = Function(name, item.require("arguments", str))
        if not turns or turns[-1].role != "assistant":
            turns.append(Turn("assistant", ""))
        turns[-1].tool_calls = [
            *(turns[-1].tool_calls or ()),
            FunctionCall(function, item.require("call_id", str)),
        ]


def namespaced(body: dict[str, Any]) -> dict[str, dict[str, str]]:
    """For a body that has been read: the `namespace` and `name` of each function in one, by its flat name."""
    return {
        flat_name(group["name"], name): {"namespace": group["name"], "name": name}
        for group in body.get("tools") or ()
        if group.get("type") == "namespace"
        for tool in group.get("tools") or ()
        if (name := tool.get("name"))
    }
