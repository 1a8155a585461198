"""Runs answer checks in a child process, which a time limit kills."""

import multiprocessing
import signal
from dataclasses import astuple
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Self

from tabthink.check.gate import refusal
from tabthink.check.verdict import Verdict
from tabthink.errors import TabthinkError

TIME_LIMIT = 10.0


class Checker:
    """Checks one answer at a time. The child starts when first needed and is reused until it is killed.

    The limit is on the check alone, not on the child's import of SymPy.
    """

    def __init__(self, time_limit: float = TIME_LIMIT) -> None:
        self._time_limit = time_limit
        self._child: tuple[BaseProcess, Connection] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, question: str, answer: str) -> Verdict:
        """As `check_answer`, but unchecked once the time limit has passed."""
        if verdict := refusal(question, answer):
            return verdict
        pipe = self._child[1] if self._child else self._start()
        try:
            pipe.send((question, answer))
            if pipe.poll(self._time_limit):
                return Verdict(*pipe.recv())
            detail = f"The check was stopped at its time limit of {self._time_limit:g} s."
            verdict = Verdict("unchecked", detail, "time_limit")
        except (EOFError, OSError):
            verdict = Verdict("unchecked", "The checking process ended before it had a verdict.", "failed")
        self.close()
        return verdict

    def close(self) -> None:
        """Kills the child, if there is one."""
        if self._child:
            (process, pipe), self._child = self._child, None
            process.kill()
            process.join()
            pipe.close()

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end,), daemon=True)
        process.start()
        far_end.close()
        self._child = process, pipe
        try:
            pipe.recv()
        except EOFError:
            self.close()
            raise TabthinkError(
                "checker-failed",
                "The checking process could not start.",
                "Reinstall tabthink with its dependencies.",
            ) from None
        return pipe


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    from tabthink.check.answers import check_answer

    try:
        pipe.send("ready")
        while True:
            pipe.send(astuple(check_answer(*pipe.recv())))
    except (EOFError, BrokenPipeError):
        return
