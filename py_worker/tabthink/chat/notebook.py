"""A chat as a Jupyter notebook."""

import base64
import json
import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from tabthink.chat.conversation import Conversation
from tabthink.chat.exports import ending_of, opening_of, text_of, title_of
from tabthink.chat.fences import Block, blocks_of
from tabthink.chat.history import full_text
from tabthink.chat.portable import portable
from tabthink.chat.ports import Json
from tabthink.protocol.conversation import ChatMessage, CodeRun

#: The same names as have a Run button.
_PYTHON = re.compile(r"(?:py|python|sympy)3?", re.IGNORECASE)
_FIGURE = re.compile(
    r"data:(image/png|image/svg\+xml);base64,((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?)"
)
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


def to_notebook(conversations: Sequence[Conversation]) -> str:
    """The branch in use, in nbformat 4.5. The Python blocks of answers become cells, with any kept output."""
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
        return block.closed and bool(python)

    prose = opening_of(message)
    if message.role != "assistant":
        yield from _markdown([*prose, text_of(message)])
        return
    for is_code, blocks in groupby(blocks_of(full_text(message, results=False)), runnable):
        if not is_code:
            prose.append(portable(blocks, spaced=False))
            continue
        yield from _markdown(prose)
        prose = []
        for block in blocks:
            code = textwrap.dedent("\n".join(block.lines[1:-1])).rstrip()
            called = [
                call.run
                for number, call in enumerate(message.calls or [], 1)
                if block.lines[0].endswith(f" call {number}")
            ]
            # A call's cell shows what the model was told, since the text after it goes by that.
            runs = [
                run for run in [*(message.runs or []), *called] if textwrap.dedent(run.code).rstrip() == code
            ]
            outputs = [output for run in runs[-1:] for output in _outputs(run)]
            yield _cell("code", code) | {"execution_count": None, "outputs": outputs}
    yield from _markdown(prose + ending_of(message))


def _outputs(run: CodeRun) -> Iterator[Json]:
    if run.output:
        yield {"output_type": "stream", "name": "stdout", "text": run.output.splitlines(keepends=True)}
    for found in filter(None, map(_FIGURE.fullmatch, run.figures)):
        kind, data = found.groups()
        # A notebook holds SVG as text.
        content = data if kind == "image/png" else base64.b64decode(data).decode("utf-8", "replace")
        yield {"output_type": "display_data", "metadata": {}, "data": {kind: content}}
    if lines := run.error.splitlines():
        name, _, value = next(
            (line for line in lines[::-1] if re.match(r"[\w.]+(?::|$)", line)), ""
        ).partition(": ")
        yield {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}


def _markdown(blocks: list[str]) -> list[Json]:
    text = "\n\n".join(block for block in blocks if block.strip())
    return [_cell("markdown", text)] if text else []


def _cell(kind: str, text: str) -> Json:
    return {"cell_type": kind, "metadata": {}, "source": text.splitlines(keepends=True)}
