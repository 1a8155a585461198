"""Asks the page to run the model's code, since only a page can make the frame that confines it."""

import asyncio
import os
from collections.abc import Callable, Sequence

from tabthink.protocol.chats import ChatRan, ChatRun, ChatRunDropped
from tabthink.protocol.conversation import ChatMessage, CodeRun
from tabthink.protocol.message import Event
from tabthink.reply.request import Control

#: Seconds between looks at a reply's Stop.
_GLANCE = 0.05


class Sandbox:
    def __init__(self, post: Callable[[Event], None]) -> None:
        self._post = post
        self._waiting: dict[str, asyncio.Future[CodeRun]] = {}

    async def run(
        self, chat: str, message: int, code: str, path: Sequence[ChatMessage], control: Control
    ) -> CodeRun:
        """The files attached along `path` are in its working folder."""
        ticket = os.urandom(8).hex()
        ran = self._waiting[ticket] = asyncio.get_running_loop().create_future()
        attachments = [file for each in path for file in each.attachments or []]
        self._post(ChatRun(ticket, chat, message, code, attachments))
        try:
            while not (ran.done() or control.stop):
                await asyncio.wait([ran], timeout=_GLANCE)
        finally:
            del self._waiting[ticket]
            if not ran.done():
                self._post(ChatRunDropped(ticket))
        return ran.result() if ran.done() else CodeRun(code, "stopped")

    async def receive(self, command: ChatRan) -> None:
        if (ran := self._waiting.get(command.ticket)) and not ran.done():
            ran.set_result(command.run)
