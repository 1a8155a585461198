"""Runs answer checks in a child process, which a time limit kills."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import astuple
from pathlib import Path
from typing import IO, Self, cast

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
        self._child: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, question: str, answer: str) -> Verdict:
        """As `check_answer`, but unchecked once the time limit has passed."""
        if verdict := refusal(question, answer):
            return verdict
        child = self._child or self.start()
        timer = threading.Timer(self._time_limit, child.kill)
        started = time.monotonic()
        timer.start()
        line = _ask(child, json.dumps([question, answer]))
        timer.cancel()
        if line:
            return Verdict(*json.loads(line))
        self.close()
        if time.monotonic() - started >= self._time_limit:
            detail = f"The check was stopped at its time limit of {self._time_limit:g} s."
            return Verdict("unchecked", detail, "time_limit")
        return Verdict("unchecked", "The checking process ended before it had a verdict.", "failed")

    def close(self) -> None:
        """Kills the child, if there is one."""
        child, self._child = self._child, None
        if child:
            child.kill()
            child.wait()

    def start(self) -> subprocess.Popen[str]:
        """The child, once it has loaded SymPy."""
        if self._child:
            return self._child
        # Not multiprocessing, which would run the calling program's own script again in the child.
        path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
        child = self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONPATH": path},
        )
        if not _ask(child, json.dumps(["1 + 1", "2"])):
            self.close()
            raise TabthinkError(
                "checker-failed",
                "The checking process could not start.",
                "Reinstall tabthink with its dependencies.",
            )
        return child


class ThreadedChecker:
    """The checker as a Judge takes it: waiting for it does not hold up the event loop."""

    def __init__(self) -> None:
        self._checker = Checker()

    async def open(self) -> None:
        await asyncio.to_thread(self._checker.start)

    async def check(self, question: str, answer: str) -> Verdict:
        return await asyncio.to_thread(self._checker.check, question, answer)

    def close(self) -> None:
        self._checker.close()


def _ask(child: subprocess.Popen[str], line: str) -> str:
    """The child's answer; "" if it has died."""
    try:
        print(line, file=child.stdin, flush=True)
    except OSError:
        return ""
    return cast(IO[str], child.stdout).readline()


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    from tabthink.check.answers import check_answer

    for asked in sys.stdin:
        print(json.dumps(astuple(check_answer(*json.loads(asked)))), flush=True)
