"""A model on a server, ready to reply."""

import asyncio
import time
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.model.reply import (
    Control,
    Delta,
    Finished,
    Message,
    Piece,
    Prefix,
    Pulse,
    Request,
    Steered,
    Usage,
)
from tabthink.model.steering import Steering
from tabthink.protocol.generation import Phase
from tabthink.remote.body import body_of
from tabthink.remote.chunks import Chunk, ChunkUsage, Untagger
from tabthink.remote.endpoint import GLANCE, Endpoint, json_of
from tabthink.remote.failures import ended_early

#: Seconds of silence after which a reply ends as timed out.
SILENCE_LIMIT = 600
#: For text whose tokens were not counted here.
_CHARACTERS_PER_TOKEN = 4


class RemoteModel:
    """A Replier. `owners` is the server's list of models, if that was fetched already."""

    def __init__(self, endpoint: Endpoint, model: str, owners: dict[str, str] | None = None) -> None:
        self.name = f"{model} ({endpoint.host})"
        self._endpoint, self._model, self._owners = endpoint, model, owners

    def measure(self, messages: Sequence[Message]) -> Usage:
        """The tokenizer and the context are the server's, so nothing is known."""
        return Usage(0, 0)

    async def generate(self, request: Request, control: Control) -> AsyncGenerator[Piece, None]:
        if self._owners is None and not control.stop:
            await self._list(control)
        ours = "tabthink" in (self._owners or {}).values()
        reader = _Reader(self._endpoint, request, control)
        # A second request follows if the thought is cut short.
        while not control.stop and not reader.reason:
            body = body_of(request, reader.text, model=self._model, ours=ours, conclude=reader.concluding)
            async with aclosing(reader.read(body)) as pieces:
                async for piece in pieces:
                    yield piece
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

    def forget(self) -> None:
        """The cache is the server's."""

    def close(self) -> None:
        """Holds nothing: a reply sees its stop flag even while the server is silent."""


class _Reader:
    """One reply. Until the server gives its usage, a chunk counts as a token."""

    def __init__(self, endpoint: Endpoint, request: Request, control: Control) -> None:
        self.text = replace(request.prefix or Prefix())
        self.reason = ""
        self.concluding = False
        self._endpoint, self._control = endpoint, control
        self._steering = Steering(replace(request.options, rescue=False), control, room=0)
        self._thought_before = len(self.text.reasoning) // _CHARACTERS_PER_TOKEN
        self._usage = ChunkUsage()
        self._count, self._first_time, self._seconds = 0, 0.0, 0.0

    async def read(self, body: dict[str, object]) -> AsyncGenerator[Piece, None]:
        untagger, earlier, glances = Untagger(), self._count, 0
        async with aclosing(self._endpoint.complete(body)) as reads:
            async for frames in reads:
                # Glances are counted, not read from a clock, so that a laptop's sleep is no silence.
                glances = glances + 1 if frames is None else 0
                if glances * GLANCE > SILENCE_LIMIT:
                    self._control.stop = "timeout"
                if frames is not None:
                    yield Pulse()
                for data in frames or []:
                    if data.strip() == "[DONE]":
                        self.reason = self.reason or "stop"
                        break
                    for phase, text in self._take(data, untagger, earlier):
                        yield self._say(phase, text)
                else:
                    if notice := self._steer():
                        yield notice
                        return
                    if not self._control.stop:
                        continue
                break
        for phase, text in untagger.rest():
            yield self._say(phase, text)
        if not self.reason and not self._control.stop:
            message = f"The stream from {self._endpoint.host} ended before the reply did."
            raise TabthinkError("server_dropped", message, "Continue, or try again.")
        if error := ended_early(self._endpoint.host, self.reason):
            raise error

    def finished(self) -> Finished:
        usage = self._usage
        return Finished(
            "length" if self.reason == "length" else "stop" if self.reason else self._control.stop or "stop",
            usage.prompt_tokens,
            usage.prompt_tokens_details.cached_tokens,
            self._count,
            self._speed(),
            usage.dropped_messages,
        )

    def _take(self, data: str, untagger: Untagger, earlier: int) -> Iterator[tuple[Phase, str]]:
        if not data.strip():
            return
        value = json_of(data)
        if isinstance(value, dict) and value.get("error"):
            raise self._endpoint.refusal(value)
        chunk = Chunk.of(value)
        for choice in chunk.choices[:1]:
            self.reason = choice.finish_reason or self.reason
            delta = choice.message or choice.delta
            thought, content = delta.reasoning_content or delta.reasoning, delta.content or delta.refusal
            if thought or content:
                self._first_time = self._first_time or time.perf_counter()
                self._count, self._seconds = self._count + 1, time.perf_counter() - self._first_time
            if thought:
                yield "thinking", thought
            yield from untagger.push(content)
        if chunk.usage:
            self._usage, self._count = chunk.usage, max(self._count, earlier + chunk.usage.completion_tokens)

    def _say(self, phase: Phase, text: str) -> Delta:
        if phase == "thinking":
            self.text.reasoning += text
        else:
            self.text.answer += text
        return Delta(text, phase, self._count, self._speed())

    def _speed(self) -> float:
        return (self._count - 1) / self._seconds if self._count > 1 and self._seconds else 0.0

    def _steer(self) -> Steered | None:
        if self.concluding or self.reason or self.text.answer or not self.text.reasoning:
            return None
        turn = self._steering.check("thinking", range(self._thought_before + self._count), room=0)
        self.concluding = turn is not None
        return turn[0] if turn else None
