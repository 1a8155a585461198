"""How one model writes a tool call: as its chat template shows, or else in our plain format."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace

from tabthink.errors import TabthinkError
from tabthink.reply.request import Message, Tool, ToolCall
from tabthink.text.template import Template
from tabthink.text.tools.notation import GEMMA, PARAMETERS, PYTHONIC, XML, Notation


@dataclass(slots=True, frozen=True)
class Dialect:
    """A call is `{"name": ..., "arguments": {...}}`, or the same in `notation`, between `opening` and `closing`."""

    #: Empty if a call is known only by being the whole answer.
    opening: str
    closing: str
    #: What the model calls the arguments.
    arguments_key: str = "arguments"
    #: Calls stand in one JSON list, and not each between markers of its own.
    listed: bool = False
    #: The white space after `opening`.
    gap: str = ""
    notation: Notation | None = None
    #: The template writes past calls. Otherwise they are given to it as the assistant's text.
    in_template: bool = True
    #: What is put around a result. Without tags, SmolLM3 takes a short one for the user's words, and calls again.
    around_result: tuple[str, str] = ("", "")
    #: The template writes the ids of past calls. Mistral's refuses any that is not nine letters and digits.
    writes_ids: bool = False


#: For a model whose template has no tools. Of the formats in use, this is the one that SmolLM2 was trained on.
PLAIN = Dialect("<tool_call>", "</tool_call>", listed=True, in_template=False)
_TAGGED = Dialect("<tool_call>", "\n</tool_call>", gap="\n")
_PYTHONIC = Dialect("<|tool_call_start|>", "<|tool_call_end|>", listed=True, notation=PYTHONIC)
#: Those that are not JSON, each by how the sample call starts in it.
NOTATIONS = {
    "<|tool_call_start|>[sample_tool(": _PYTHONIC,
    "<tool_call>\n<function=sample_tool>": Dialect("<tool_call>", "\n</tool_call>", notation=PARAMETERS),
    '<function name="sample_tool"><param': Dialect('<function name="', "", notation=XML),
    "<|tool_call>call:sample_tool{": Dialect("<|tool_call>", "<tool_call|>", notation=GEMMA),
}

_SAMPLE_TOOL = Tool("sample_tool", "", {"type": "object", "properties": {"key": {"type": "string"}}})
_SAMPLE_CALL = ToolCall("sample000", "sample_tool", '{"key": "value"}')
_SAMPLE_AS_WRITTEN = re.compile(
    r"(?P<opening><[^<>\s]*call[^<>\s]*>|\[\w*call\w*])?(?P<gap>\s*)(?P<listed>\[\s*)?"
    r'\{\s*"name":\s*"sample_tool",\s*"(?P<key>\w+)":\s*\{\s*"key":\s*"value"\s*}'
    r'(?P<id>,\s*"id":\s*"\w+")?\s*}'
    r"(?:\s*])?(?P<closing>\s*<[^<>\s]*call[^<>\s]*>)?",
    re.IGNORECASE,
)


def dialect_of(template: Template, markers: Container[str] = ()) -> Dialect:
    """Has the template write out a sample call. PLAIN if it ignores tools, or writes calls in no way that we know.

    `markers` are the vocabulary's added tokens.
    """
    question = Message("user", "Question")
    history = [
        question,
        Message("assistant", "", [_SAMPLE_CALL]),
        Message("tool", "Result", call=_SAMPLE_CALL),
    ]
    try:
        offer = template.render([question], [_SAMPLE_TOOL])
        written = template.render(history, [_SAMPLE_TOOL])
    except TabthinkError:
        return PLAIN
    if _SAMPLE_TOOL.name not in offer:
        return PLAIN
    if dialect := next((it for start, it in NOTATIONS.items() if start in written), None):
        return dialect
    if not (found := _SAMPLE_AS_WRITTEN.search(written)):
        # SmolLM3's and LFM2.5's templates offer tools, but leave out past calls.
        if _TAGGED.opening + _TAGGED.gap + '{"name"' in offer:
            tags = ("", "") if "<tool_response>" in written else ("<tool_response>\n", "\n</tool_response>")
            return replace(_TAGGED, in_template=False, around_result=tags)
        return replace(_PYTHONIC, in_template=False) if _PYTHONIC.opening in markers else PLAIN
    opening, gap = (found["opening"], found["gap"]) if found["opening"] else ("", "")
    return Dialect(
        opening,
        found["closing"] or "",
        found["key"],
        bool(found["listed"]),
        gap,
        writes_ids=bool(found["id"]),
    )
