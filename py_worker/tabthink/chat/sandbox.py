"""Asks the page to run the model's code, since only a page can make the frame that confines it."""

import asyncio
import os
from collections.abc import Callable, Sequence

from tabthink.protocol.chats import ChatRan, ChatRun, ChatRunDropped
from tabthink.protocol.conversation import ChatMessage, CodeRun
from tabthink.protocol.message import Event
from tabthink.reply.request import Control

#: Seconds between polls of a reply's stop flag.
_GLANCE = 0.05
#: Seconds for which the page may take to say what a stopped call had printed.
_LAST_WORD = 1.0


class Sandbox:
    def __init__(self, post: Callable[[Event], None]) -> None:
        self._post = post
        self._waiting: dict[str, tuple[asyncio.Future[None], Callable[[CodeRun], None]]] = {}

    async def run(
        self,
        chat: str,
        message: int,
        code: str,
        path: Sequence[ChatMessage],
        control: Control,
        keep: Callable[[CodeRun], None],
    ) -> None:
        """Gives `keep` the run as it grows, and as it ends. The files attached along `path` are in its folder."""
        ticket = os.urandom(8).hex()
        ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiting[ticket] = ended, keep
        attachments = [file for each in path for file in each.attachments or []]
        self._post(ChatRun(ticket, chat, message, code, attachments))
        try:
            try:
                while not (ended.done() or control.stop):
                    await asyncio.wait([ended], timeout=_GLANCE)
            finally:
                if not ended.done():
                    self._post(ChatRunDropped(ticket))
            await asyncio.wait([ended], timeout=_LAST_WORD)
        finally:
            del self._waiting[ticket]

    async def receive(self, command: ChatRan) -> None:
        ended, keep = self._waiting.get(command.ticket, (None, None))
        if ended and keep and not ended.done():
            keep(command.run)
            if not command.going:
                ended.set_result(None)
