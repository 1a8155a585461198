"""A chat completion, whole or in chunks."""

import time
import uuid
from collections.abc import AsyncIterator, Sequence

from tabthink.errors import TabthinkError
from tabthink.openai.chat_request import read_chat_request
from tabthink.openai.exchange import (
    Arrivals,
    Frame,
    Json,
    consensus_of,
    logprob_of,
    model_among,
    token_counts,
)
from tabthink.openai.fields import Fields
from tabthink.openai.wire import DONE, dumps, error_body
from tabthink.protocol.codec import encode
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.events import function_call_of
from tabthink.reply.pieces import CallDelta, Delta, Finished

_FIELDS = {"thinking": "reasoning_content", "answering": "content"}


class Completion:
    """An Exchange."""

    def __init__(self, body: Json, models: Sequence[str]) -> None:
        given = Fields(body)
        streaming = given.inner("stream_options")
        self._include_usage = streaming.take("include_usage", bool, False)
        self.parameters = read_chat_request(given)
        streaming.refuse_rest()
        model = model_among(self.parameters.model, models)
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self._replies = [Accumulator() for _ in range(self.parameters.choices)]
        self._reasoning_tokens = [0] * self.parameters.choices

    async def whole(self, arrivals: Arrivals) -> Json:
        deltas: list[list[Delta]] = [[] for _ in self._replies]
        async for index, piece in self._counted(arrivals):
            if isinstance(piece, Delta) and piece.logprobs:
                deltas[index].append(piece)
        choices = [
            {"index": index, "message": _message(reply), "logprobs": self._logprobs(deltas[index])}
            | _ending(reply)
            for index, reply in enumerate(self._replies)
        ]
        return {**self._head, "object": "chat.completion", "choices": choices, "usage": self._usage()}

    async def frames(self, arrivals: Arrivals) -> AsyncIterator[Frame]:
        head = {**self._head, "object": "chat.completion.chunk"}
        if self._include_usage:
            head["usage"] = None

        def chunk(index: int, delta: Json, **more: object) -> Frame:
            choice = {"index": index, "delta": delta, "logprobs": None, "finish_reason": None, **more}
            return Frame(dumps({**head, "choices": [choice]}))

        for index in range(len(self._replies)):
            yield chunk(index, {"role": "assistant", "content": ""})
        try:
            async for index, piece in self._counted(arrivals):
                if isinstance(piece, Delta):
                    yield chunk(index, {_FIELDS[piece.phase]: piece.text}, logprobs=self._logprobs([piece]))
                elif isinstance(piece, CallDelta) and (piece.first or piece.text):
                    yield chunk(index, {"tool_calls": [_call_delta(piece)]})
                elif isinstance(piece, Finished):
                    yield chunk(index, {}, **_ending(self._replies[index]))
        except TabthinkError as error:
            yield Frame(dumps(error_body(error)), "error")
        else:
            if self._include_usage:
                yield Frame(dumps({**head, "choices": [], "usage": self._usage()}))
        yield Frame(DONE)

    async def _counted(self, arrivals: Arrivals) -> Arrivals:
        async for index, piece in arrivals:
            self._replies[index].add(piece)
            if isinstance(piece, Delta) and piece.phase == "thinking":
                self._reasoning_tokens[index] = piece.tokens
            yield index, piece

    def _logprobs(self, deltas: list[Delta]) -> Json | None:
        """Each token stands under the name of the field that has its text."""
        if self.parameters.request.options.logprobs is None:
            return None
        found: Json = {"content": [], "refusal": None}
        for delta in deltas:
            found.setdefault(_FIELDS[delta.phase], []).extend(map(logprob_of, delta.logprobs))
        return found

    def _usage(self) -> Json:
        """The prompt is read once, and so it counts once."""
        end, written = token_counts(self._replies)
        usage = {
            "prompt_tokens": end.prompt_tokens,
            "completion_tokens": written,
            "total_tokens": end.prompt_tokens + written,
            "prompt_tokens_details": {"cached_tokens": end.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": sum(self._reasoning_tokens)},
        }
        return usage | ({"dropped_messages": end.dropped_messages} if self.parameters.request.trim else {})


def _message(reply: Accumulator) -> Json:
    message: Json = {"role": "assistant", "content": reply.content}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.calls:
        message |= {
            "content": reply.content or None,
            "tool_calls": encode([*map(function_call_of, reply.calls)]),
        }
    return message


def _call_delta(piece: CallDelta) -> Json:
    if not piece.first:
        return {"index": piece.index, "function": {"arguments": piece.text}}
    function = {"name": piece.name, "arguments": piece.text}
    return {"index": piece.index, "id": piece.id, "type": "function", "function": function}


def _ending(reply: Accumulator) -> Json:
    cut = reply.end and reply.end.reason == "length"
    return {"finish_reason": "length" if cut else "tool_calls" if reply.calls else "stop"} | consensus_of(
        reply.end
    )
