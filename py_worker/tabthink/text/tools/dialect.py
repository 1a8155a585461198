"""How one model writes a tool call: as its chat template shows, or else in our plain format."""

import re
from dataclasses import dataclass

from tabthink.errors import TabthinkError
from tabthink.reply.request import Message, Tool, ToolCall
from tabthink.text.template import Template


@dataclass(slots=True, frozen=True)
class Dialect:
    """A call is `{"name": ..., "arguments": {...}}`, between `opening` and `closing`."""

    #: Empty if a call is known only by being the whole answer.
    opening: str
    closing: str
    #: What the model calls the arguments.
    arguments_key: str = "arguments"
    #: Calls stand in one JSON list, and not each between markers of its own.
    listed: bool = False
    #: The white space after `opening`.
    gap: str = ""


#: For a model whose template has no tools. Of the formats in use, this is the one that SmolLM2 was trained on.
PLAIN = Dialect("<tool_call>", "</tool_call>", listed=True)

_SAMPLE_TOOL = Tool("sample_tool", "", {"type": "object", "properties": {"key": {"type": "string"}}})
_SAMPLE_CALL = ToolCall("sample000", "sample_tool", '{"key": "value"}')
_SAMPLE_AS_WRITTEN = re.compile(
    r"(?P<opening><[^<>\s]*call[^<>\s]*>|\[\w*call\w*])?(?P<gap>\s*)(?P<listed>\[\s*)?"
    r'\{\s*"name":\s*"sample_tool",\s*"(?P<key>\w+)":\s*\{\s*"key":\s*"value"\s*}\s*}'
    r"(?:\s*])?(?P<closing>\s*<[^<>\s]*call[^<>\s]*>)?",
    re.IGNORECASE,
)


def dialect_of(template: Template) -> Dialect:
    """Has the template write out a sample call. PLAIN if it ignores tools, or writes calls other than as JSON."""
    question = Message("user", "Question")
    history = [
        question,
        Message("assistant", "", [_SAMPLE_CALL]),
        Message("tool", "Result", call=_SAMPLE_CALL),
    ]
    try:
        offer = template.render([question], [_SAMPLE_TOOL])
        found = _SAMPLE_AS_WRITTEN.search(template.render(history, [_SAMPLE_TOOL]))
    except TabthinkError:
        return PLAIN
    if not found or _SAMPLE_TOOL.name not in offer:
        return PLAIN
    opening, gap = (found["opening"], found["gap"]) if found["opening"] else ("", "")
    return Dialect(opening, found["closing"] or "", found["key"], bool(found["listed"]), gap)
