"""A chat as a Jupyter notebook."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence

from tabthink.chat.conversation import Conversation
from tabthink.chat.exports import UNFINISHED, opening_of, title_of
from tabthink.chat.history import full_text
from tabthink.chat.ports import Json
from tabthink.protocol.conversation import ChatMessage

_FENCE = re.compile(
    r"^[ \t]*(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+) *+(?P<language>\S*+)[^\n]*\n"
    r"(?P<code>.*?)(?:(?P<closer>^[ \t]*(?P=fence)[`~]*[ \t\r]*$)|\Z)",
    re.MULTILINE | re.DOTALL,
)
#: The same names as have a Run button.
_PYTHON = re.compile(r"(?:py|python|sympy)3?", re.IGNORECASE)
_FORMULA = re.compile(
    r"(?<!`)(`++)[^\n]{1,3000}?\1|\\\\"
    r"|\\\((?P<inline>(?:(?!\\\().){1,3000}?)\\\)|\\\[(?P<display>(?>\\\\|(?!\\\[).){1,3000}?)\\\]",
    re.DOTALL,
)
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def to_notebook(conversations: Sequence[Conversation]) -> str:
    """The branch in use, in nbformat 4.5. The Python blocks of answers become cells that have not been run."""
    cells: list[Json] = []
    for conversation in conversations:
        cells += _markdown(title_of(conversation))
        for message in conversation.path(conversation.head.leaf):
            cells += _cells(message)
    cells = [{"id": f"cell-{place}", **cell} for place, cell in enumerate(cells, 1)]
    notebook = {"cells": cells, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, ensure_ascii=False, indent=1) + "\n"


def _cells(message: ChatMessage) -> Iterator[Json]:
    text, blocks, at = full_text(message), opening_of(message), 0
    for block in _FENCE.finditer(text) if message.role == "assistant" else ():
        if block["closer"] and _PYTHON.fullmatch(block["language"]):
            yield from _markdown([*blocks, text[at : block.start()]])
            code = textwrap.dedent(block["code"].replace("\r\n", "\n")).rstrip()
            yield _cell("code", code) | {"execution_count": None, "outputs": []}
            blocks, at = [], block.end()
    yield from _markdown([*blocks, text[at:], "" if message.state in (None, "stop") else UNFINISHED])


def _markdown(blocks: list[str]) -> list[Json]:
    text = "\n\n".join(_with_dollars(block).strip("\r\n") for block in blocks if block.strip())
    return [_cell("markdown", text)] if text else []


def _cell(kind: str, text: str) -> Json:
    return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}


def _with_dollars(text: str) -> str:
    """Jupyter reads the model's \\( and \\[ as escaped brackets. Code is left as it is."""

    def delimit(found: re.Match[str]) -> str:
        if found["inline"]:
            return f"${found['inline'].strip()}$"
        return f"$${found['display']}$$" if found["display"] else found[0]

    parts, at = [], 0
    for block in _FENCE.finditer(text):
        parts += [_FORMULA.sub(delimit, text[at : block.start()]), block[0]]
        at = block.end()
    return "".join([*parts, _FORMULA.sub(delimit, text[at:])])
