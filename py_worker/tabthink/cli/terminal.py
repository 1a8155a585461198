"""Writing a model's or a file's text to a terminal."""

import io
import os
import re
import sys
from typing import TextIO

#: A terminal would obey these, and the text must stay text.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def use_utf8() -> None:
    """On Windows, output to a file would be in a code page that lacks most scripts."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def aside(text: str) -> None:
    write(sys.stderr, text, dim=True)


def write(stream: TextIO, text: str, *, dim: bool = False) -> None:
    if stream.isatty():
        text = _CONTROLS.sub("", text)
        if dim and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
            text = f"\x1b[2m{text}\x1b[0m"
    stream.write(text)
    stream.flush()
