"""What is being written in one chat: a reply, or attempts that are voted on as they end."""

import asyncio
from collections.abc import Callable, Coroutine

from tabthink.chat import rounds
from tabthink.chat.conversation import Conversation
from tabthink.chat.reply import Reply
from tabthink.check.judge import Judge
from tabthink.protocol.conversation import ChatMessage
from tabthink.reply.request import Message


class Writing:
    def __init__(self, conversation: Conversation, replies: list[Reply], prompt: list[Message]) -> None:
        self._conversation, self.replies, self._prompt = conversation, replies, prompt
        #: The whole round, with the attempts that were written earlier.
        self.attempts = rounds.members(conversation, replies[0].message)
        self.ended = asyncio.Event()
        self._stopped = asyncio.Event()

    @property
    def queued(self) -> bool:
        return all(reply.message.state == "queued" for reply in self.replies)

    @property
    def ending(self) -> bool:
        return self._stopped.is_set() or all(reply.ended.is_set() for reply in self.replies)

    def stop(self) -> None:
        self._stopped.set()
        for reply in self.replies:
            reply.stop()

    def answer_now(self) -> None:
        for reply in self.replies:
            reply.control.answer_now = True

    async def follow(
        self, judge: Judge | None, on_change: Callable[[*tuple[ChatMessage, ...]], None]
    ) -> None:
        """Returns when all have ended. `on_change` is told of the attempts whenever the vote has moved."""
        try:
            if len(self.attempts) > 1:
                await self._vote(judge, lambda: on_change(*self.attempts))
            for reply in self.replies:
                await reply.ended.wait()
        finally:
            self.ended.set()

    async def _vote(self, judge: Judge | None, on_change: Callable[[], None]) -> None:
        from tabthink.attempts.poll import Poll

        poll, running = Poll(self._prompt, len(self.attempts), judge), dict(enumerate(self.attempts))
        for reply in self.replies:
            if reply.message.attempt:
                reply.message.attempt.spared = None
        while True:
            for index, message in [*running.items()]:
                if message.state not in ("queued", "running"):
                    del running[index]
                    poll.note(index, message.content if message.state in rounds.WHOLE else "")
            # Loading SymPy takes a while, in which the votes should show and Stop should work.
            rounds.record(poll.tally, self.attempts)
            on_change()
            await _first(poll.judge(), self._stopped.wait())
            rounds.record(poll.tally, self.attempts)
            if not running or (poll.tally.decided and self._may_spare() and not self._stopped.is_set()):
                break
            on_change()
            waited = {message.id for message in running.values()}
            await _first(*(reply.ended.wait() for reply in self.replies if reply.message.id in waited))

        for reply in self.replies:
            if reply.message.attempt and not reply.ended.is_set():
                reply.message.attempt.spared = True
                reply.stop()
        if (leader := poll.tally.leader) and not self._stopped.is_set():
            self._show([self.attempts[index] for index in leader.members], self.attempts[leader.best])
        on_change()

    def _may_spare(self) -> bool:
        """An attempt that the user asked to go on is written to its end, whatever the vote."""
        return len(self.replies) > 1

    def _show(self, winners: list[ChatMessage], best: ChatMessage) -> None:
        """Puts the best attempt in view, if one that lost is there."""
        head = self._conversation.head
        lost = {attempt.id for attempt in self.attempts} - {winner.id for winner in winners}
        if head.leaf in lost and self._may_spare():
            head.leaf = best.id


async def _first(*waits: Coroutine[object, None, object]) -> None:
    """Waits for one of them, and gives up the others."""
    done, pending = await asyncio.wait(map(asyncio.create_task, waits), return_when=asyncio.FIRST_COMPLETED)
    for task in pending:
        task.cancel()
    for task in done:
        task.result()
