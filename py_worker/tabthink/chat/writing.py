"""What is being written in one chat: a reply, or attempts that are voted on as they end."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import aclosing
from typing import TYPE_CHECKING

from tabthink.chat import rounds
from tabthink.chat.conversation import Conversation
from tabthink.chat.reply import Reply
from tabthink.check.judge import Judge
from tabthink.protocol.conversation import ChatMessage
from tabthink.reply.active import ActiveReplier
from tabthink.reply.pieces import Piece
from tabthink.reply.request import Control, Prefix, Request

if TYPE_CHECKING:
    from tabthink.attempts.poll import Poll


class Writing:
    def __init__(self, conversation: Conversation, replies: list[Reply], active: ActiveReplier) -> None:
        self._conversation, self.replies, self._active = conversation, replies, active
        #: The whole round, with the attempts that were written earlier.
        self.attempts = rounds.members(conversation, replies[0].message)
        self.ended = asyncio.Event()
        self._stopped = asyncio.Event()
        #: Of the continuations in which attempts state their answers.
        self._control = Control()

    @property
    def queued(self) -> bool:
        return all(reply.message.state == "queued" for reply in self.replies)

    @property
    def ending(self) -> bool:
        return self._stopped.is_set() or all(reply.ended.is_set() for reply in self.replies)

    def stop(self) -> None:
        self._stopped.set()
        self._control.stop = "interrupted"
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

        poll = Poll(self.replies[0].request, len(self.attempts), judge, self._generate)
        running = dict(enumerate(self.attempts))
        for reply in self.replies:
            if reply.message.attempt:
                reply.message.attempt.spared = None
        while True:
            for index, message in [*running.items()]:
                if message.state not in ("queued", "running"):
                    del running[index]
                    await self._count(poll, index, message)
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
        if (best := poll.best) is not None and not self._stopped.is_set():
            groups = poll.tally.groups
            # With no leader, the attempt in view is replaced only if Python contradicts it.
            losers = (
                {*range(len(self.attempts))} - {*groups[0].members}
                if poll.tally.leader
                else {it for group in groups for it in group.members}
            )
            self._show(best, losers)
        on_change()

    async def _count(self, poll: "Poll", index: int, message: ChatMessage) -> None:
        if message.state not in rounds.WHOLE or message.attempt is None:
            poll.note_cut(index)
            return
        reply, attempt = Prefix(message.reasoning or "", message.content), message.attempt
        stated = await poll.note_whole(index, reply, self._control, attempt.stated)
        if stated != attempt.stated and message.check:
            message.check.verdict = None  # It is made again, for the answer that has now been stated.
        attempt.stated = stated

    async def _generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        async with (
            self._active.turn.shared(),
            aclosing(self._active.require().generate(request, control)) as pieces,
        ):
            async for piece in pieces:
                yield piece

    def _may_spare(self) -> bool:
        """An attempt that the user asked to go on is written to its end, whatever the vote."""
        return len(self.replies) > 1

    def _show(self, best: int, losers: set[int]) -> None:
        """Puts the best attempt in view, if one that lost is there."""
        head = self._conversation.head
        if head.leaf in {self.attempts[index].id for index in losers} and self._may_spare():
            head.leaf = self.attempts[best].id


async def _first(*waits: Coroutine[object, None, object]) -> None:
    """Waits for the first to finish, and cancels the others."""
    done, pending = await asyncio.wait(map(asyncio.create_task, waits), return_when=asyncio.FIRST_COMPLETED)
    for task in pending:
        task.cancel()
    for task in done:
        task.result()
