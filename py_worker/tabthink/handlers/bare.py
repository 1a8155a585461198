"""generate, interrupt, answer_now and reset: one reply at a time, stored nowhere."""

import asyncio
from dataclasses import replace

from tabthink.attempts.best import generate
from tabthink.errors import TabthinkError
from tabthink.openai.bare import request_of
from tabthink.protocol.generation import AnswerNow, Generate, Interrupt, Reset
from tabthink.reply.events import BARE_LIMIT, events_of
from tabthink.reply.request import Control
from tabthink.worker import Worker


class BareReplies:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        #: The newest reply, until it ends. Earlier ones have all been stopped.
        self._current: Control | None = None
        #: Held by a reply and by a reset, so that they take effect in the order sent.
        self._order = asyncio.Lock()
        worker.on(Generate, self._generate)
        worker.on(Interrupt, self._interrupt)
        worker.on(AnswerNow, self._answer_now)
        worker.on(Reset, self._reset)

    async def _generate(self, command: Generate) -> None:
        active = self._worker.active
        if not command.data:
            raise TabthinkError("empty_history", "The history is empty.", "Send at least one message.")
        options = replace(command.options, max_new_tokens=command.options.max_new_tokens or BARE_LIMIT)
        request = request_of(command.data, options, trim=True, where="data")
        active.require()
        if self._current is not None and self._current.stop is None:
            raise TabthinkError("busy", "Another reply is being written.", "Wait for it, or interrupt it.")
        control = self._current = Control()
        try:
            async with self._order, active.turn.shared():
                pieces = generate(active.require(), request, control, self._worker.judge)
                async for event in events_of(pieces):
                    self._worker.post(event)
        finally:
            if self._current is control:
                self._current = None

    def _interrupt(self, _: object) -> None:
        if self._current is not None:
            self._current.stop = "interrupted"

    def _answer_now(self, _: AnswerNow) -> None:
        if self._current is not None:
            self._current.answer_now = True

    async def _reset(self, command: Reset) -> None:
        self._interrupt(command)
        active = self._worker.active
        async with self._order:
            if active.replier is not None:
                active.replier.forget()
