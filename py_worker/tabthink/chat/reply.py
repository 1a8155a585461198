"""One reply of a stored chat, from its start to its end."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from functools import partial

from tabthink.chat.marks import PHASES, Marker
from tabthink.errors import TabthinkError
from tabthink.generate.repeats import without_repeats
from tabthink.protocol.conversation import (
    ChatFailure,
    ChatMessage,
    ReplyCorrection,
    ReplyNotice,
    ReplyState,
    ReplyStats,
)
from tabthink.protocol.generation import Phase
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.active import ActiveReplier
from tabthink.reply.pieces import Corrected, Delta, Finished, Piece, Steered, WasThought
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Message, Prefix, Request

#: UTF-8 bytes of reasoning and answer together.
SIZE_LIMIT = 2 * 1024 * 1024

#: Adds a chat's documents to its messages, and calls its last argument to report progress. It gives None
#: if it was stopped, or if it has written the reply itself.
Prepare = Callable[[Replier, list[Message], Control, Callable[[], None]], Awaitable[list[Message] | None]]
#: Writes a message in a Replier's place, and calls its second argument when it has changed more than the text.
Generate = Callable[[ChatMessage, Callable[[], None], Replier, Request, Control], AsyncGenerator[Piece, None]]


def failure_of(error: TabthinkError) -> ChatFailure:
    return ChatFailure.of(error)


def _utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Reply:
    """Writes into `message`, and calls `on_text` for added text and `on_change` for all else but the end."""

    def __init__(
        self,
        message: ChatMessage,
        request: Request,
        *,
        on_text: Callable[[ChatMessage, Phase, str], None],
        on_change: Callable[[ChatMessage], None],
        explain: Callable[[Exception], TabthinkError],
    ) -> None:
        self.message = message
        self.control = Control()
        #: Once this is set, the message is final.
        self.ended = asyncio.Event()
        self.request = replace(request, joined=True)
        self._on_text = on_text
        self._on_change = partial(on_change, message)
        self._explain = explain
        self._stats = message.stats = message.stats or ReplyStats()
        self._earlier_tokens = self._stats.tokens
        self._size = len(_utf8((message.reasoning or "") + message.content))
        #: When the latest text came, if it was of the thought; and when the answer's first text came.
        self._thought_at: float | None = None
        self._answer_at: float | None = None
        self._started = 0.0
        self._text = Accumulator.after(Prefix(message.reasoning or "", message.content))
        message.state, message.failure, message.calling = "queued", None, None
        self._start_marks()

    def _start_marks(self) -> None:
        prompts = [each.content for each in self.request.messages if each.role != "assistant"]
        self._marker = Marker(self.message, prompts)
        self.message.check = self._marker.check
        for phase in PHASES:
            self._marker.read(phase)

    def stop(self) -> None:
        self.control.stop = self.control.stop or "interrupted"
        if self.message.state == "queued":
            self._end("interrupted")

    async def write(
        self, active: ActiveReplier, prepare: Prepare | None = None, generate: Generate | None = None
    ) -> None:
        """Runs beside other replies. It waits only while the model is being replaced or measured."""
        try:
            async with active.turn.shared():
                if not self.ended.is_set():
                    await self._read(active.require(), prepare, generate)
        except Exception as error:
            self._end("error", error)
        self._end("cut")

    async def _read(self, replier: Replier, prepare: Prepare | None, generate: Generate | None) -> None:
        self.message.state, self.message.model = "running", replier.name
        self._started = asyncio.get_running_loop().time()
        self._on_change()
        if prepare:
            messages = await prepare(replier, self.request.messages, self.control, self._on_change)
            if messages is None or self.control.stop:
                self._end(self.control.stop or "stop")
                return
            self.request.messages = messages
            self._start_marks()
            self._on_change()
        write = partial(generate, self.message, self._on_change, replier) if generate else replier.generate
        async with aclosing(write(self.request, self.control)) as pieces:
            async for piece in pieces:
                self._take(piece)
                if self.ended.is_set():
                    return

    def _take(self, piece: Piece) -> None:
        message, stats = self.message, self._stats
        match piece:
            case Delta():
                self._add(piece)
            # Where no thinking was asked for, its absence needs no notice.
            case Steered() if piece.kind != "thinking_budget" or self.request.options.thinking_budget:
                message.notices = [*(message.notices or []), ReplyNotice(piece.kind, piece.text)]
                if piece.kind == "loop" and message.content:
                    message.content = without_repeats(message.content)
                    self._text = Accumulator.after(Prefix(message.reasoning or "", message.content))
                    self._marker.rewind("answering")
                self._on_change()
            case Corrected():
                self._correct(piece)
            case WasThought():
                self._thought_at, self._answer_at = self._answer_at, None
                self._fold(piece)
                for phase in PHASES:
                    self._marker.rewind(phase)
                self._on_change()
            case Finished():
                stats.tokens, stats.tps = self._earlier_tokens + piece.tokens, piece.tps or stats.tps
                stats.prompt_tokens, stats.cached_tokens = piece.prompt_tokens, piece.cached_tokens
                stats.dropped_messages = piece.dropped_messages
                if piece.reason == "stop":
                    self._close_check()
                self._end(piece.reason)

    def _close_check(self) -> None:
        self._marker.finish("answering" if self.message.content else "thinking")
        self._marker.check.sway = 0
        # The prompt may be changed before the answer is judged.
        if (first := self.request.messages[0]).role == "system":
            from tabthink.check.context import influence_of

            self._marker.check.sway = int(influence_of(first.content))

    def _add(self, delta: Delta) -> None:
        text, data = delta.text, _utf8(delta.text)
        if len(data) > SIZE_LIMIT - self._size:
            text = data[: max(0, SIZE_LIMIT - self._size)].decode("utf-8", "ignore")
        self._size += len(data)
        now = asyncio.get_running_loop().time()
        if not self._stats.tokens and self._stats.first_token_seconds is None:
            self._stats.first_token_seconds = now - self._started
        if self._thought_at is not None:
            self._stats.thinking_seconds += now - self._thought_at
        self._thought_at = now if delta.phase == "thinking" else None
        if delta.phase == "answering" and self._answer_at is None:
            self._answer_at = now
        self._stats.tokens, self._stats.tps = self._earlier_tokens + delta.tokens, delta.tps
        self._fold(delta if text is delta.text else replace(delta, text=text))
        self._on_text(self.message, delta.phase, text)
        thought_slipped = delta.phase == "answering" and self._marker.finish("thinking")
        if self._marker.read(delta.phase) or thought_slipped:
            self._on_change()
        if self._size >= SIZE_LIMIT:
            self.control.stop = "length"
            self._end("overflow")

    def _correct(self, piece: Corrected) -> None:
        message = self.message
        self._fold(piece)
        self._size -= len(_utf8(piece.removed))
        self._marker.rewind(piece.phase)
        correction = ReplyCorrection(piece.expression, piece.wrong, piece.right, piece.phase)
        message.corrections = [*(message.corrections or []), correction]
        self._on_change()

    def _fold(self, piece: Piece) -> None:
        """The stored message keeps the reply's parts as its two released fields."""
        self._text.add(piece)
        self.message.reasoning, self.message.content = self._text.reasoning or None, self._text.content

    def _end(self, state: ReplyState, error: Exception | None = None) -> None:
        if not self.ended.is_set():
            self.message.state = state
            self.message.failure = None if error is None else failure_of(self._explain(error))
            self.ended.set()
