"""The vote among attempts, kept up to date as each one ends."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from tabthink.check.judge import Judge
from tabthink.check.vote import Attempt, Tally, tally
from tabthink.errors import TabthinkError
from tabthink.reply.request import Message


class Poll:
    def __init__(self, messages: Sequence[Message], count: int, judge: Judge | None) -> None:
        self._said = [(message.role, message.content) for message in messages]
        self._question = next((text for role, text in reversed(self._said) if role == "user"), "")
        self._judge = judge
        self._attempts = [Attempt(None)] * count
        self._judged: set[str] = set()
        self.tally = Tally((), count)

    def note(self, index: int, answer: str) -> None:
        """The attempt has ended. Give "" for one that was cut short: it may end in a number that is no answer."""
        self._attempts[index] = Attempt(answer)
        self.tally = tally(self._attempts, self._question)

    async def judge(self) -> None:
        """Asks Python about each final answer that is new. Without a verdict, the votes alone decide."""
        while self._judge and not self.tally.confirmed and (index := self._unjudged()) is not None:
            attempt = self._attempts[index]
            with suppress(TabthinkError):
                found = await self._judge.verdict(self._said, attempt.text or "")
                self._attempts[index] = replace(attempt, verdict=found.verdict)
                self.tally = tally(self._attempts, self._question)

    def _unjudged(self) -> int | None:
        group = next((group for group in self.tally.groups if group.answer not in self._judged), None)
        if group is None:
            return None
        self._judged.add(group.answer)
        return group.best
