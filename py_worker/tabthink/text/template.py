"""A model's own chat template, set up as transformers sets it up."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from tabthink.errors import TabthinkError
from tabthink.reply.request import Message, Tool

#: Stands for the system message where only its place in the prompt is of interest.
_SAMPLE = "Sample0system0message"


class _Generation(Extension):
    """`{% generation %}` marks text for training, and changes nothing."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> list[nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(value: object, ensure_ascii: bool = False, **options: Any) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, **options)


class Template:
    def __init__(self, source: str, special_tokens: Mapping[str, str]) -> None:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _Generation]
        )
        environment.filters["tojson"] = _to_json
        environment.globals.update(special_tokens, raise_exception=_refuse, strftime_now=time.strftime)
        try:
            self._template = environment.from_string(source)
        except TemplateError as error:
            raise TabthinkError("bad_model", f"The model's chat template cannot be read: {error}") from None

    def render(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, thinks: bool = True) -> str:
        """The conversation, up to where the assistant's reply begins.

        Some templates, such as Mistral's, refuse a system message or leave it out. It then opens the user's first message.
        """
        if not messages or messages[0].role != "system":
            return self._render(messages, tools, thinks=thinks)
        system, *turns = messages
        with suppress(TabthinkError):
            text = self._render(messages, tools, thinks=thinks)
            # A template may keep the message and still change its words, as SmolLM3's takes out "/think".
            sample = [replace(system, content=_SAMPLE), *turns]
            if system.content.strip() in text or _SAMPLE in self._render(sample, tools, thinks=thinks):
                return text
        first = turns.pop(0) if turns and turns[0].role == "user" else Message("user", "")
        opening = replace(first, content="\n\n".join(filter(None, [system.content, first.content])))
        return self._render([opening, *turns], tools, thinks=thinks)

    def _render(self, messages: Sequence[Message], tools: Sequence[Tool], *, thinks: bool) -> str:
        offer = {"tools": [tool.declaration for tool in tools]} if tools else {}
        try:
            return self._template.render(
                offer, messages=[*map(_turn, messages)], add_generation_prompt=True, enable_thinking=thinks
            )
        # A template that takes a call's arguments for text fails with the second.
        except (TemplateError, TypeError) as error:
            raise TabthinkError(
                "bad_history", f"The model's chat template refuses this history: {error}"
            ) from None


def _turn(message: Message) -> dict[str, Any]:
    turn: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.calls:
        turn["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.loads(call.arguments)},
            }
            for call in message.calls
        ]
    if message.reasoning:
        # LFM's templates read the second name.
        turn |= {"reasoning_content": message.reasoning, "thinking": message.reasoning}
    if message.call:
        turn |= {"tool_call_id": message.call.id, "name": message.call.name}
    return turn
