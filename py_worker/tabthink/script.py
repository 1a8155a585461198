"""Runs a code block as `python main.py` would.

The sandbox is given this file alone, as text, so it imports only the standard library. It confines nothing:
the browser does that (web/shell/run/sandbox.ts).
"""

import ast
import io
import linecache
import re
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import cast

FILE = "main.py"
#: Characters of output, and of a traceback, that are passed on.
OUTPUT_LIMIT = 20_000
ERROR_LIMIT = 4_000
_ADDRESS = re.compile(r"<[\w.]+ (?:object )?at 0x[\da-fA-F]+>")


class _Output(io.RawIOBase):
    """Passes each write on at once, so that what a program printed outlives its killing."""

    def __init__(self, show: Callable[[str], None], on_cut: Callable[[], None]) -> None:
        self._show, self._on_cut = show, on_cut
        self._room = OUTPUT_LIMIT

    def writable(self) -> bool:
        return True

    def write(self, data: bytes, /) -> int:  # type: ignore[override]
        if self._room >= 0:
            text = str(data, "utf-8", "replace")
            if shown := text[: self._room]:
                self._show(shown)
            self._room -= len(text)
            if self._room < 0:
                self._on_cut()
        return len(data)


class _NoInput(io.RawIOBase):
    def readable(self) -> bool:
        return True

    def readinto(self, _: object, /) -> int:
        raise OSError("There is no keyboard input here. Put the values in the code.")


def run(
    code: str,
    show: Callable[[str], None],
    on_cut: Callable[[], None],
    finish: Callable[[], None] = lambda: None,
    echo: bool = False,
) -> str | None:
    """Runs `code`, then `finish`, and returns any error. It takes over the interpreter, which is then spent.

    With `echo`, the value of a last expression is printed, as in a notebook. Models count on that in their calls.
    """
    sys.stdin = io.TextIOWrapper(io.BufferedReader(_NoInput()), "utf-8")
    sys.stdout = sys.stderr = io.TextIOWrapper(
        _Output(show, on_cut),
        "utf-8",
        "backslashreplace",
        write_through=True,
    )
    sys.displayhook = _display
    sys.argv = [FILE]
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = FILE
    try:
        # Tracebacks, `inspect` and `doctest` read the source from its file.
        Path(FILE).write_text(code, encoding="utf-8")
        linecache.clearcache()
        tree = cast(ast.Module, compile(code, FILE, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
        last = [tree.body.pop()] if echo and tree.body and isinstance(tree.body[-1], ast.Expr) else []
        exec(compile(tree, FILE, "exec", dont_inherit=True), vars(main))
        exec(compile(ast.Interactive(last), FILE, "single", dont_inherit=True), vars(main))
        finish()
    except SystemExit as ending:
        return f"SystemExit: {ending.code}"[:ERROR_LIMIT] if ending.code else None
    except BaseException as error:
        return _describe(error)
    return None


def _display(value: object) -> None:
    """An object's address, such as `plot(...)` leaves, tells nothing to the model or the user."""
    if value is not None and (isinstance(value, str) or not _ADDRESS.search(repr(value))):
        print(repr(value))


def _describe(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and error.name == "numpy":
        error.__notes__ = ["numpy could not be fetched, and is not stored in this browser yet."]
    elif isinstance(error, ModuleNotFoundError) and error.name not in ("matplotlib", "pandas"):
        error.__notes__ = [
            "Only the standard library, SymPy, numpy, matplotlib and pandas can be imported here."
        ]
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename != run.__code__.co_filename]
    text = "".join(report.format()).rstrip()
    half = ERROR_LIMIT // 2
    return text if len(text) <= ERROR_LIMIT else f"{text[:half]}\n…\n{text[-half:]}"
