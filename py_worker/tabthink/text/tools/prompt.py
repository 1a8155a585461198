"""The text of a prompt that has tools, calls or results."""

import json
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from tabthink.reply.request import Message, Tool, ToolCall, with_instruction
from tabthink.text.template import Template
from tabthink.text.tools.dialect import PLAIN, Dialect
from tabthink.text.vocabulary import Vocabulary, unused_character

_INSTRUCTION = """You can call these tools:
<tools>{tools}</tools>

When a tool would help, reply with nothing but a list of calls, in exactly this format:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument_name": "value"}}}}]</tool_call>

If you need no tool, answer in plain words."""
#: Without this, and the question again, a small model repeats its call. It also imitates any tags around a result.
_AFTER_RESULTS = "Unless you need another tool, give the final response, in plain words"
_LONGEST_REPEATED = 400


def render_with_tools(
    template: Template,
    dialect: Dialect,
    vocabulary: Vocabulary,
    messages: Sequence[Message],
    tools: Sequence[Tool],
) -> tuple[str, str]:
    """The text, and the guard with which all that did not come from the template is kept from becoming a marker."""
    if dialect is PLAIN:
        messages, tools = _in_plain_format(messages, tools), ()
    arguments = [json.loads(call.arguments) for message in messages for call in message.calls]
    guard = unused_character(
        _json([[m.content for m in messages], arguments, [t.declaration for t in tools]])
    )

    def shield(value: Any) -> Any:
        return _map_text(value, lambda text: vocabulary.shield(text, guard))

    def shield_call(call: ToolCall) -> ToolCall:
        return ToolCall(shield(call.id), shield(call.name), _json(shield(json.loads(call.arguments))))

    turns = [
        Message(m.role, shield(m.content), [*map(shield_call, m.calls)], m.call and shield_call(m.call))
        for m in messages
    ]
    return template.render(
        turns, [Tool(*shield([t.name, t.description, t.parameters])) for t in tools]
    ), guard


def _map_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {change(key): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def _in_plain_format(messages: Sequence[Message], tools: Sequence[Tool]) -> list[Message]:
    """The conversation for a template that knows only the system, the user and the assistant."""
    plain: list[Message] = []
    question = ""
    for role, run in groupby(messages, lambda message: message.role):
        if role == "tool":
            results = "".join(f"The result of {m.call and m.call.name} is:\n{m.content}\n\n" for m in run)
            again = f": {question}" if 0 < len(question) <= _LONGEST_REPEATED else "."
            plain.append(Message("user", results + _AFTER_RESULTS + again))
        else:
            plain += [Message(role, message.content + _written(message.calls)) for message in run]
            question = plain[-1].content if role == "user" else question
    if not tools:
        return plain
    return with_instruction(plain, _INSTRUCTION.format(tools=_json([tool.declaration for tool in tools])))


def _written(calls: Sequence[ToolCall]) -> str:
    listed = [{"name": call.name, "arguments": json.loads(call.arguments)} for call in calls]
    return PLAIN.opening + _json(listed) + PLAIN.closing if calls else ""


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
