"""The Python API: blocking calls over the async core, which runs in a thread of its own."""

import asyncio
import os
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import aclosing
from pathlib import Path
from typing import Any, Self, TypeVar

from tabthink.attempts.best import generate
from tabthink.check.judge import Judge
from tabthink.engine.failures import engine_closed
from tabthink.model.model import Model
from tabthink.native.checker import ThreadedChecker
from tabthink.native.source import Source
from tabthink.openai.bare import request_of
from tabthink.protocol.codec import decode, encode
from tabthink.protocol.generation import BareOptions, Consensus, Reason, Turn
from tabthink.protocol.loading import Dtype
from tabthink.reply.accumulator import Accumulator, Part
from tabthink.reply.active import SharedLock
from tabthink.reply.events import function_call_of
from tabthink.reply.pieces import Delta, Piece
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Request, ToolCall

T = TypeVar("T")


class Reply:
    """A reply that is being written. Iterate for its text as it comes, or `wait` for all of it.

    The attributes describe what has been read so far. A failure raises TabthinkError from either way of reading.
    """

    def __init__(self) -> None:
        self.reasoning = ""
        self.answer = ""
        #: None until the end has been read.
        self.reason: Reason | None = None
        self.tokens = 0
        #: With those of the attempts that were not given.
        self.spent_tokens = 0
        self.tokens_per_second = 0.0
        self.prompt_tokens = 0
        #: How many old messages were left out to fit the context.
        self.dropped_messages = 0
        #: Why the thought or the reply was ended early, in words.
        self.notices: list[str] = []
        #: How the attempts voted, if there were several.
        self.consensus: Consensus | None = None
        #: The calls that are whole, each with its `id`, `name`, and `arguments` as JSON text.
        self.tool_calls: list[ToolCall] = []
        self._read = Accumulator()
        #: The reply in order, each part with its `kind` and `text`.
        self.parts: list[Part] = self._read.parts
        self._control = Control()
        self._pieces: queue.SimpleQueue[Piece | Exception] = queue.SimpleQueue()

    @property
    def message(self) -> dict[str, Any]:
        """The reply as a message, to add to the conversation."""
        calls = encode([*map(function_call_of, self.tool_calls)])
        thought = {"reasoning_content": self.reasoning} if self.reasoning else {}
        return {"role": "assistant", "content": self.answer} | (
            {"tool_calls": calls} | thought if calls else {}
        )

    def __iter__(self) -> Iterator[Delta]:
        """Gives pieces with `text` and `phase`. Leaving the loop early stops the reply."""
        try:
            while self.reason is None:
                if isinstance(piece := self._pieces.get(), Exception):
                    # It stays, so that reading again fails again and does not wait for ever.
                    self._pieces.put(piece)
                    raise piece
                self._take(piece)
                if isinstance(piece, Delta):
                    yield piece
        finally:
            self.stop()

    def wait(self) -> Self:
        for _ in self:
            pass
        return self

    def stop(self) -> None:
        """Ends the reply after the token in hand. Any thread may call it."""
        self._control.stop = "interrupted"

    def _take(self, piece: Piece) -> None:
        read = self._read
        read.add(piece)
        self.reasoning, self.answer = read.reasoning, read.content
        self.tokens, self.tokens_per_second = read.tokens, read.tps
        self.notices = [notice.text for notice in read.notices]
        self.tool_calls = read.calls
        if end := read.end:
            self.reason, self.prompt_tokens = end.reason, end.prompt_tokens
            self.dropped_messages, self.consensus = end.dropped_messages, end.consensus
        self.spent_tokens = max(self.tokens, end.spent_tokens if end else 0)


class LocalModel:
    """A model on the CPU, from `load`. It writes its replies together, for any thread."""

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._loop, self._turn = asyncio.new_event_loop(), SharedLock()
        self._replies: set[Reply] = set()
        self._judge = Judge(ThreadedChecker())
        self._thread = threading.Thread(target=self._loop.run_forever, name="tabthink", daemon=True)
        self._thread.start()
        self._model: Model | None = None
        try:
            self._model = asyncio.run_coroutine_threadsafe(source.open(), self._loop).result()
        except BaseException:
            self.close()
            raise
        self.context = self._model.status.context
        self.warnings = self._model.status.warnings

    def generate(
        self,
        messages: str | Sequence[Mapping[str, Any]],
        *,
        temperature: float | None = None,
        top_p: float | None = None,
        top_k: int | None = None,
        seed: int | None = None,
        max_new_tokens: int | None = None,
        thinking_budget: int | None = None,
        rescue: bool = False,
        trim: bool = False,
        attempts: int | None = None,
        min_p: float | None = None,
        presence_penalty: float | None = None,
        frequency_penalty: float | None = None,
        repetition_penalty: float | None = None,
        logit_bias: Mapping[int, float] | Mapping[str, float] | None = None,
        logprobs: int | None = None,
        guess_ahead: bool = True,
        response_format: dict[str, Any] | None = None,
        tools: list[dict[str, Any]] | None = None,
        tool_choice: str | dict[str, Any] | None = None,
        parallel_tool_calls: bool | None = None,
    ) -> Reply:
        """Starts a reply to one user message, or to a list of `{"role", "content"}`.

        With `trim`, the oldest turns are left out of a conversation that is too long; without, it is an error.
        With `attempts`, so many replies are written together, and the one whose final answer most share is given.
        `response_format`, the tools, and messages with `tool_calls` or of the role `tool`, are as in OpenAI's API.
        """
        if self._model is None:
            raise engine_closed()
        given = [{"role": "user", "content": messages}] if isinstance(messages, str) else list(messages)
        turns = decode(list[Turn], given, "messages")
        options = {
            "temperature": temperature,
            "top_p": top_p,
            "top_k": top_k,
            "seed": seed,
            "max_new_tokens": max_new_tokens,
            "thinking_budget": thinking_budget,
            "rescue": rescue,
            "attempts": attempts,
            "min_p": min_p,
            "presence_penalty": presence_penalty,
            "frequency_penalty": frequency_penalty,
            "repetition_penalty": repetition_penalty,
            "logit_bias": logit_bias and {str(token): bias for token, bias in logit_bias.items()},
            "logprobs": logprobs,
            "guess_ahead": guess_ahead,
            "response_format": response_format,
            "tools": tools,
            "tool_choice": tool_choice,
            "parallel_tool_calls": parallel_tool_calls,
        }
        request = request_of(turns, decode(BareOptions, options, code="bad_option"), trim=trim)
        reply = Reply()
        self._replies.add(reply)
        asyncio.run_coroutine_threadsafe(self._write(self._model, request, reply), self._loop)
        return reply

    def call(self, work: Callable[[Replier], Coroutine[Any, Any, T]]) -> T:
        """Runs async `work` on the model, in the model's thread, and waits for its result."""
        if self._model is None:
            raise engine_closed()
        running = asyncio.run_coroutine_threadsafe(work(self._model), self._loop)
        try:
            return running.result()
        finally:
            running.cancel()

    def close(self) -> None:
        """Stops the replies that are running, and frees the model's memory."""
        if self._loop.is_closed():
            return
        model, self._model = self._model, None
        for reply in self._replies.copy():
            reply.stop()
        asyncio.run_coroutine_threadsafe(self._free(model), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _write(self, model: Model, request: Request, reply: Reply) -> None:
        try:
            async with (
                self._turn.shared(),
                aclosing(generate(model, request, reply._control, self._judge)) as pieces,
            ):
                async for piece in pieces:
                    reply._pieces.put(piece)
        except Exception as error:
            reply._pieces.put(error)
        finally:
            self._replies.discard(reply)

    async def _free(self, model: Model | None) -> None:
        if model is None:
            # The load failed, or was interrupted and is still under way.
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
        else:
            async with self._turn:
                model.close()
                self._judge.close()


def load(
    model: str | os.PathLike[str] | None = None,
    *,
    models: str | os.PathLike[str] | None = None,
    dtype: Dtype | None = None,
    context: int | None = None,
) -> LocalModel:
    """Loads `owner/name` from the hub, or from the folder `models`; or a model's own folder.

    Raises TabthinkError. With no arguments, it loads DeepSeek-R1-Distill-Qwen-1.5B.
    """
    name = None if model is None else os.fspath(model)
    return LocalModel(Source(name, None if models is None else Path(models), dtype, context))
