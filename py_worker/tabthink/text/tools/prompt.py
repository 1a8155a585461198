"""The text of a prompt that has tools, calls or results."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from tabthink.reply.pieces import CLOSE, OPEN
from tabthink.reply.request import Message, Tool, ToolCall, with_instruction
from tabthink.text.template import Template
from tabthink.text.tools.dialect import PLAIN, Dialect
from tabthink.text.tools.notation import GEMMA, PYTHONIC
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
    *,
    thinks: bool,
) -> tuple[str, str]:
    """The text, and the guard with which all that did not come from the template is kept from becoming a marker."""
    arguments = [json.loads(call.arguments) for message in messages for call in message.calls]
    guard = unused_character(
        _json([[m.content + m.reasoning for m in messages], arguments, [t.declaration for t in tools]])
    )

    def shield(value: Any) -> Any:
        return _map_text(value, lambda text: vocabulary.shield(text, guard))

    def shield_call(call: ToolCall) -> ToolCall:
        id = _short_id(call.id) if dialect.writes_ids else shield(call.id)
        return ToolCall(id, shield(call.name), _json(shield(json.loads(call.arguments))))

    # Only the thoughts since the last question are part of the work in hand.
    asked = max((at for at, message in enumerate(messages) if message.role == "user"), default=-1)
    turns = [
        Message(
            m.role,
            shield(m.content).join(dialect.around_result) if m.role == "tool" else shield(m.content),
            [*map(shield_call, m.calls)],
            m.call and shield_call(m.call),
            shield(m.reasoning.strip("\n")) if thinks and m.calls and at > asked else "",
        )
        for at, m in enumerate(messages)
    ]
    offered = [Tool(*shield([t.name, t.description, t.parameters])) for t in tools]
    if dialect.notation is GEMMA:
        turns[asked + 1 :] = map(_with_words_as_thought, turns[asked + 1 :])
    if not dialect.in_template:
        turns = [replace(m, content=_with_calls(m, dialect), calls=[]) for m in turns]
    if dialect is PLAIN:
        turns, offered = _in_plain_format(turns, offered), []
    return _with_thoughts(template, turns, offered, thinks=thinks, tagged=OPEN in vocabulary.ids), guard


def _short_id(id: str) -> str:
    return id if re.fullmatch("[A-Za-z0-9]{9}", id) else hashlib.sha256(ascii(id).encode()).hexdigest()[:9]


def _with_thoughts(
    template: Template, turns: list[Message], tools: list[Tool], *, thinks: bool, tagged: bool
) -> str:
    """A template that has no field for a thought is given it in the turn's text, which it may keep or strip."""
    text = template.render(turns, tools, thinks=thinks)
    thought = next((turn.reasoning.strip() for turn in reversed(turns) if turn.reasoning), "")
    if thought in text or not tagged:
        return text
    inline = [
        replace(m, content=f"{OPEN}\n{m.reasoning}\n{CLOSE}\n{m.content}") if m.reasoning else m
        for m in turns
    ]
    kept = template.render(inline, tools, thinks=thinks)
    return kept if thought in kept else text


def _with_words_as_thought(message: Message) -> Message:
    """Gemma 4's template would put the words before a call after its result, and end the model's turn there."""
    if not message.calls:
        return message
    return replace(message, content="", reasoning=f"{message.reasoning}\n\n{message.content}".strip())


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
            plain += run
            question = plain[-1].content if role == "user" else question
    if not tools:
        return plain
    return with_instruction(plain, _INSTRUCTION.format(tools=_json([tool.declaration for tool in tools])))


def _with_calls(message: Message, dialect: Dialect) -> str:
    """The message as the model wrote it."""
    calls = [(call.name, json.loads(call.arguments)) for call in message.calls]
    if dialect.notation is PYTHONIC:
        texts = [f"{name}({_keywords(arguments)})" for name, arguments in calls]
    else:
        texts = [_json({"name": name, dialect.arguments_key: arguments}) for name, arguments in calls]
    if texts and dialect.listed:
        texts = [f"[{', '.join(texts)}]"]
    blocks = [dialect.opening + dialect.gap + text + dialect.closing for text in texts]
    return dialect.gap.join(filter(None, [message.content, *blocks]))


def _keywords(arguments: Any) -> str:
    named = arguments.items() if isinstance(arguments, dict) else ()
    return ", ".join(
        f"{key}={value if isinstance(value, bool | None) else _json(value)}" for key, value in named
    )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
