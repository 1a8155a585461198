"""The vote among attempts, kept up to date as each one ends."""

from contextlib import suppress
from dataclasses import replace

from tabthink.attempts.stating import Generate, state_answer, wants_short_answer, with_statement
from tabthink.check.judge import Judge
from tabthink.check.vote import Attempt, Tally, final_answer, tally
from tabthink.errors import TabthinkError
from tabthink.reply.request import Control, Prefix, Request


class Poll:
    def __init__(self, request: Request, count: int, judge: Judge | None, generate: Generate) -> None:
        """`request` is what each attempt was asked. `generate` continues those that state no answer."""
        self._request, self._judge, self._generate = request, judge, generate
        self._attempts = [Attempt(None)] * count
        self.tally = Tally((), count)
        #: The tokens that were spent on having attempts state their answers.
        self.tokens = 0

    @property
    def _said(self) -> list[tuple[str, str]]:
        return [(message.role, message.content) for message in self._request.messages]

    @property
    def _question(self) -> str:
        return next((text for role, text in reversed(self._said) if role == "user"), "")

    @property
    def best(self) -> int | None:
        """The attempt to show: the leader, or else a whole one that Python does not contradict."""
        if leader := self.tally.leader:
            return leader.best
        wrong = {index for group in self.tally.groups for index in group.members}
        return next((at for at, it in enumerate(self._attempts) if it.text and at not in wrong), None)

    def note_cut(self, index: int) -> None:
        """The attempt was cut short. It has no vote, since it may end in a number that is no answer."""
        self._note(index, Attempt(""))

    async def note_whole(
        self, index: int, reply: Prefix, control: Control, stated: str | None = None
    ) -> str | None:
        """Counts an attempt that has ended by itself. Returns the answer that it had to be asked for, if any."""
        request, question = self._request, self._question
        is_prose = reply.answer.strip() and not (request.constraint or request.tools or control.stop)
        if is_prose and not (stated or final_answer(reply.answer, question)) and wants_short_answer(question):
            with suppress(TabthinkError):
                stated, tokens = await state_answer(self._generate, request, reply, control)
                self.tokens += tokens
        self._note(index, Attempt(with_statement(reply.answer, stated)))
        return stated

    async def judge(self) -> None:
        """Asks Python about each attempt that has an answer. Where there is no verdict, the votes alone decide."""
        while self._judge and (unjudged := self._unjudged()):
            text = self._attempts[unjudged[0]].text or ""
            try:
                found = await self._judge.verdict(self._said, text)
            except TabthinkError:
                self._judge = None
                return
            # The next check of this question would take as long.
            self._judge = None if found.code == "time_limit" else self._judge
            for index in unjudged:
                if self._attempts[index].text == text:
                    self._note(index, replace(self._attempts[index], verdict=found.verdict))

    def _unjudged(self) -> list[int]:
        return [
            it for group in self.tally.groups for it in group.members if self._attempts[it].verdict is None
        ]

    def _note(self, index: int, attempt: Attempt) -> None:
        self._attempts[index] = attempt
        self.tally = tally(self._attempts, self._question)
