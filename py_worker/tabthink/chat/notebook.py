"""A chat as a Jupyter notebook."""

import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from tabthink.chat.conversation import Conversation
from tabthink.chat.exports import ending_of, opening_of, title_of
from tabthink.chat.fences import Block, blocks_of
from tabthink.chat.history import full_text
from tabthink.chat.portable import portable
from tabthink.chat.ports import Json
from tabthink.protocol.conversation import ChatMessage

#: The same names as have a Run button.
_PYTHON = re.compile(r"(?:py|python|sympy)3?", re.IGNORECASE)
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
    def runnable(block: Block) -> bool:
        python = _PYTHON.fullmatch(block.language) and ">" not in block.closer
        return message.role == "assistant" and block.closed and bool(python)

    prose = opening_of(message)
    for is_code, blocks in groupby(blocks_of(full_text(message)), runnable):
        if not is_code:
            prose.append(portable(blocks, spaced=False))
            continue
        yield from _markdown(prose)
        prose = []
        for block in blocks:
            code = textwrap.dedent("\n".join(block.lines[1:-1])).rstrip()
            yield _cell("code", code) | {"execution_count": None, "outputs": []}
    yield from _markdown(prose + ending_of(message))


def _markdown(blocks: list[str]) -> list[Json]:
    text = "\n\n".join(block for block in blocks if block.strip())
    return [_cell("markdown", text)] if text else []


def _cell(kind: str, text: str) -> Json:
    return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}
