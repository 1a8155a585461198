"""Verdicts from a checker in another interpreter, within a time limit and in the light of the conversation."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from tabthink.check.verdict import Verdict
from tabthink.errors import TabthinkError

#: Seconds for one check, once SymPy is loaded, and for loading it.
TIME_LIMIT = 10
LOAD_LIMIT = 180
#: Seconds without a check after which the checker's memory is given back.
IDLE_LIMIT = 300


class Checker(Protocol):
    """SymPy, in an interpreter of its own. A failure is a TabthinkError."""

    async def open(self) -> None:
        """Loads it, unless it is loaded."""

    async def check(self, question: str, answer: str) -> Verdict: ...

    def close(self) -> None:
        """Kills it, whatever it is doing."""


class Judge:
    """Checks one answer at a time, in the order asked."""

    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._turn = asyncio.Lock()
        self._idle: asyncio.TimerHandle | None = None

    async def verdict(self, said: Sequence[tuple[str, str]], answer: str, influence: int = 0) -> Verdict:
        """`said` is each role and text before the answer; `influence` is that of a system prompt not among them.

        Raises `checker_failed` if SymPy cannot be loaded.
        """
        # These take a while to import, which the start of the page should not wait for.
        from tabthink.check.context import Asked, in_context
        from tabthink.check.gate import refusal

        asked = Asked.of(said)
        if found := refusal(asked.question, answer):
            return found
        # A caller that gives up must not leave the checker with an answer that nobody has read.
        work = asyncio.create_task(self._check_in_turn(asked.question, answer))
        work.add_done_callback(lambda _: work.cancelled() or work.exception())
        return in_context(await asyncio.shield(work), asked, answer, influence)

    def close(self) -> None:
        self._checker.close()

    async def _check_in_turn(self, question: str, answer: str) -> Verdict:
        async with self._turn:
            return await self._check(question, answer)

    async def _check(self, question: str, answer: str) -> Verdict:
        if self._idle is not None:
            self._idle.cancel()
        try:
            await asyncio.wait_for(self._checker.open(), LOAD_LIMIT)
        except (TimeoutError, TabthinkError) as error:
            self._checker.close()
            raise TabthinkError(
                "checker_failed",
                "SymPy could not be loaded, so an answer was not checked.",
                "Reload the page to try again.",
                details=str(error),
            ) from None
        try:
            return await asyncio.wait_for(self._checker.check(question, answer), TIME_LIMIT)
        except TimeoutError:
            self._checker.close()
            return Verdict(
                "unchecked", f"The check was ended at its time limit of {TIME_LIMIT} seconds.", "time_limit"
            )
        except TabthinkError:
            self._checker.close()
            return Verdict("unchecked", "Python broke down during the check.", "failed")
        finally:
            self._idle = asyncio.get_running_loop().call_later(IDLE_LIMIT, self._checker.close)
