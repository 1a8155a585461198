"""A model on a server, ready to reply."""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

from tabthink.remote.body import body_of
from tabthink.remote.endpoint import GLANCE, Endpoint
from tabthink.remote.reader import Reader
from tabthink.remote.tags import Untagger
from tabthink.reply.pieces import CLOSE, Piece
from tabthink.reply.replier import Usage
from tabthink.reply.request import Control, Message, Request


class RemoteModel:
    """A Replier. `owners` is the server's list of models, if that was fetched already."""

    def __init__(self, endpoint: Endpoint, model: str, owners: dict[str, str] | None = None) -> None:
        self.name = f"{model} ({endpoint.host})"
        self._endpoint, self._model, self._owners = endpoint, model, owners
        #: Its last reply closed a thought that it had not opened, so the next will begin in one too.
        self._begins_in_thought = False

    def measure(self, messages: Sequence[Message]) -> Usage:
        """The tokenizer and the context are the server's, so nothing is known."""
        return Usage(0, 0)

    async def generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        if self._owners is None and not control.stop:
            await self._list(control)
        ours = "tabthink" in (self._owners or {}).values()
        reader = Reader(self._endpoint, request, control, exact=ours)
        # A second request follows if the thought is cut short.
        while not control.stop and not reader.reason:
            body = body_of(request, reader.text, model=self._model, ours=ours, conclude=reader.concluding)
            mentioned = any(CLOSE[2:] in message.content for message in request.messages)
            untagger = Untagger(in_thought=self._begins_in_thought, mentioned=mentioned)
            untagger.may_close = not ours
            async with aclosing(reader.read(body, untagger)) as pieces:
                async for piece in pieces:
                    yield piece
            if untagger.unopened is not None:
                self._begins_in_thought = untagger.unopened
        yield reader.finished()

    async def _list(self, control: Control) -> None:
        listing = asyncio.ensure_future(self._endpoint.models())
        try:
            while not control.stop and not listing.done():
                await asyncio.wait([listing], timeout=GLANCE)
            if listing.done():
                self._owners = listing.result()
        finally:
            listing.cancel()

    def cheap_attempts(self, messages: Sequence[Message]) -> int:
        """Each is a request, which a server may charge for; and a browser keeps only six open to one host."""
        return 5

    def forget(self) -> None:
        """The cache is the server's."""

    def close(self) -> None:
        """Holds nothing: a reply sees its stop flag even while the server is silent."""
