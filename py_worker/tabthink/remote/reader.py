"""One reply from a server, from its frames to its pieces."""

import time
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.generate.hooks.budget import reason_to_answer
from tabthink.protocol.generation import Phase
from tabthink.remote.chunks import Chunk, ChunkUsage
from tabthink.remote.endpoint import GLANCE, Endpoint, json_of
from tabthink.remote.failures import ended_early
from tabthink.remote.seam import Seam
from tabthink.remote.tags import Part, Untagger
from tabthink.reply.pieces import Delta, Finished, KeepAlive, Piece, Steered, WasThought
from tabthink.reply.request import Control, Prefix, Request

#: Seconds of silence after which a reply ends as timed out.
SILENCE_LIMIT = 600
#: For text whose tokens were not counted here.
_CHARACTERS_PER_TOKEN = 4


class Reader:
    """One reply. Until the server gives its usage, a chunk counts as a token."""

    def __init__(self, endpoint: Endpoint, request: Request, control: Control, *, exact: bool) -> None:
        """An `exact` server goes on from the very character at which a reply was cut."""
        self.text = replace(request.prefix or Prefix())
        self.reason = ""
        self.concluding = False
        self._endpoint, self._control = endpoint, control
        self._options = request.options
        #: The text of a continued reply that is known to be its answer, since it followed a thought.
        self._sure_answer = self.text.answer if self.text.reasoning else ""
        self._thought_before = len(self.text.reasoning) // _CHARACTERS_PER_TOKEN
        self._exact = exact
        self._seams: dict[Phase, Seam] = {
            "thinking": Seam("" if exact else self.text.reasoning),
            "answering": Seam("" if exact else self.text.answer),
        }
        self._usage = ChunkUsage()
        self._count, self._first_time, self._seconds = 0, 0.0, 0.0

    async def read(self, body: dict[str, object], untagger: Untagger) -> AsyncGenerator[Piece, None]:
        earlier, glances = self._count, 0
        async with aclosing(self._endpoint.complete(body)) as reads:
            async for frames in reads:
                # Glances are counted, not read from a clock, so that a laptop's sleep is no silence.
                glances = glances + 1 if frames is None else 0
                if glances * GLANCE > SILENCE_LIMIT:
                    self._control.stop = "timeout"
                if frames is not None:
                    yield KeepAlive()
                for data in frames or []:
                    if data.strip() == "[DONE]":
                        self.reason = self.reason or "stop"
                        break
                    for piece in self._pieces(self._take(data, untagger, earlier)):
                        yield piece
                else:
                    if notice := self._steer():
                        yield notice
                        return
                    if not self._control.stop:
                        continue
                break
        for piece in self._pieces(untagger.rest()):
            yield piece
        for piece in self._pieces(untagger.end() if self.reason == "stop" else []):
            yield piece
        for piece in self._held_back():
            yield piece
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

    def _take(self, data: str, untagger: Untagger, earlier: int) -> Iterator[Part]:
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
                untagger.may_close = False
                yield "thinking", thought
            yield from untagger.push(content)
        if chunk.usage:
            self._usage, self._count = chunk.usage, max(self._count, earlier + chunk.usage.completion_tokens)

    def _pieces(self, parts: Iterable[Part]) -> Iterator[Piece]:
        for part in parts:
            if isinstance(part, WasThought):
                yield from self._held_back()
                self.text = Prefix(self.text.reasoning + self.text.answer)
                yield part
                if self._sure_answer:
                    yield self._say("answering", self._sure_answer)
                    self._seams["answering"] = Seam("" if self._exact else self._sure_answer)
                continue
            phase, text = part
            if phase == "answering" and (thought := self._seams["thinking"].end()):
                yield self._say("thinking", thought)
            if text := self._seams[phase].push(text):
                yield self._say(phase, text)

    def _held_back(self) -> Iterator[Piece]:
        for phase, seam in self._seams.items():
            if text := seam.end():
                yield self._say(phase, text)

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
        notice = reason_to_answer(self._options, self._control, self._thought_before + self._count)
        self.concluding = notice is not None
        return notice
