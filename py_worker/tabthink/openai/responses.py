"""A response, whole or as events. Each part of the reply is one item of its output."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import count

from tabthink.errors import TabthinkError
from tabthink.openai.exchange import (
    Arrivals,
    Frame,
    Json,
    consensus_of,
    logprob_of,
    model_among,
    token_counts,
)
from tabthink.openai.responses_request import namespaced, read_responses_request
from tabthink.openai.wire import dumps, error_body
from tabthink.reply.accumulator import Accumulator, Part
from tabthink.reply.pieces import CallDelta, Delta, Finished, Piece

#: What a response repeats from its request, and says where that is silent.
_REPEATED: Json = {
    **dict.fromkeys(("instructions", "max_output_tokens", "reasoning", "temperature", "top_p", "user")),
    "metadata": {},
    "parallel_tool_calls": True,
    "text": {"format": {"type": "text"}},
    "tool_choice": "auto",
    "tools": [],
    "truncation": "disabled",
}
#: For each kind of part: how its item's id starts, and what its text is called in events.
_NAMES = {
    "thought": ("rs", "reasoning_text"),
    "text": ("msg", "output_text"),
    "tool_call": ("fc", "function_call_arguments"),
}
_Event = tuple[str, Json]
#: Seconds between events while the prompt is read. Codex CLI gives up after five minutes of comments alone.
STILL_READING = 60.0


class _Item:
    def __init__(self, part: Part, index: int, names: dict[str, dict[str, str]]) -> None:
        self.part, self.status = part, "in_progress"
        self._called = names.get(part.name, {"name": part.name})
        prefix, self._text_name = _NAMES[part.kind]
        self._id, self._index = f"{prefix}_{uuid.uuid4().hex}", index
        self._logprobs: list[Json] = []

    def json(self, *, empty: bool = False) -> Json:
        part, head = self.part, {"id": self._id, "status": self.status}
        if part.kind == "tool_call":
            call = {"call_id": part.call_id, **self._called, "arguments": "" if empty else part.text}
            return head | {"type": "function_call"} | call
        content = {"content": [] if empty else [self._content(part.text)]}
        if part.kind == "thought":
            return head | {"type": "reasoning", "summary": []} | content
        return head | {"type": "message", "role": "assistant"} | content

    def open(self) -> Iterator[_Event]:
        yield "output_item.added", {"output_index": self._index, "item": self.json(empty=True)}
        if self.part.kind != "tool_call":
            yield "content_part.added", self._place() | {"part": self._content("")}

    def grow(self, piece: Delta | CallDelta) -> Iterator[_Event]:
        logprobs = [*map(logprob_of, piece.logprobs)] if isinstance(piece, Delta) else []
        self._logprobs += logprobs
        if piece.text:
            extra = {"logprobs": logprobs} if self.part.kind == "text" else {}
            yield f"{self._text_name}.delta", self._place() | {"delta": piece.text} | extra

    def close(self, status: str) -> Iterator[_Event]:
        self.status, part, done = status, self.part, f"{self._text_name}.done"
        if part.kind == "tool_call":
            yield done, self._place() | {"name": self._called["name"], "arguments": part.text}
        else:
            extra = {"logprobs": self._logprobs} if part.kind == "text" else {}
            yield done, self._place() | {"text": part.text} | extra
            yield "content_part.done", self._place() | {"part": self._content(part.text)}
        yield "output_item.done", {"output_index": self._index, "item": self.json()}

    def _place(self) -> Json:
        place = {"item_id": self._id, "output_index": self._index}
        return place if self.part.kind == "tool_call" else place | {"content_index": 0}

    def _content(self, text: str) -> Json:
        if self.part.kind == "thought":
            return {"type": "reasoning_text", "text": text}
        return {"type": "output_text", "text": text, "annotations": [], "logprobs": self._logprobs}


async def _with_pauses(arrivals: Arrivals) -> AsyncIterator[Piece | None]:
    """The pieces, after a None for each STILL_READING seconds that the first takes."""
    first = asyncio.ensure_future(anext(arrivals))
    try:
        while not (await asyncio.wait([first], timeout=STILL_READING))[0]:
            yield None
    finally:
        first.cancel()
    yield first.result()[1]
    async for _, piece in arrivals:
        yield piece


class Response:
    """An Exchange."""

    def __init__(self, body: Json, models: Sequence[str]) -> None:
        self.parameters = read_responses_request(body)
        model = model_among(self.parameters.model, models)
        self._head = {
            name: default if body.get(name) is None else body[name] for name, default in _REPEATED.items()
        }
        self._head |= {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": int(time.time())}
        self._head |= {"model": model, "store": False, "previous_response_id": None}
        self._reply, self._reasoning_tokens = Accumulator(), 0
        self._items: list[_Item] = []
        self._names = namespaced(body)

    async def whole(self, arrivals: Arrivals) -> Json:
        async for _ in self._events(arrivals):
            pass
        return self._json()

    async def frames(self, arrivals: Arrivals) -> AsyncIterator[Frame]:
        numbers = count()

        def frame(kind: str, fields: Json) -> Frame:
            return Frame(dumps({"type": kind, "sequence_number": next(numbers)} | fields), kind)

        try:
            async for name, fields in self._events(arrivals):
                yield frame(f"response.{name}", fields)
        except TabthinkError as error:
            failure = error_body(error)["error"]
            # Some clients read the error's fields from the event, and others from its `error`.
            yield frame("error", {**failure, "type": "error", "error": failure})
            yield frame(
                "response.failed", {"response": self._json() | {"status": "failed", "error": failure}}
            )

    async def _events(self, arrivals: Arrivals) -> AsyncIterator[_Event]:
        yield "created", {"response": self._json()}
        yield "in_progress", {"response": self._json()}
        async for piece in _with_pauses(arrivals):
            if piece is None:
                yield "in_progress", {"response": self._json()}
                continue
            self._reply.add(piece)
            if isinstance(piece, Delta | CallDelta):
                for event in self._grow(piece):
                    yield event
            elif isinstance(piece, Finished):
                for event in self._close("incomplete" if piece.reason == "length" else "completed"):
                    yield event
        response = self._json()
        yield response["status"], {"response": response}

    def _grow(self, piece: Delta | CallDelta) -> Iterator[_Event]:
        if len(self._items) < len(self._reply.parts):
            yield from self._close("completed")
            self._items.append(_Item(self._reply.parts[-1], len(self._items), self._names))
            yield from self._items[-1].open()
        yield from self._items[-1].grow(piece)
        if isinstance(piece, CallDelta) and piece.last:
            yield from self._close("completed")
        elif isinstance(piece, Delta) and piece.phase == "thinking":
            self._reasoning_tokens = piece.tokens

    def _close(self, status: str) -> Iterator[_Event]:
        if self._items and self._items[-1].status == "in_progress":
            yield from self._items[-1].close(status)

    def _json(self) -> Json:
        # A call that was cut short has no arguments that fit its schema.
        items = [item for item in self._items if item.part.kind != "tool_call" or item.status == "completed"]
        response = self._head | {"status": "in_progress", "output": [item.json() for item in items]}
        response |= dict.fromkeys(("error", "incomplete_details", "usage"))
        if self._reply.end is None:
            return response
        end, written = token_counts([self._reply])
        response["usage"] = {
            "input_tokens": end.prompt_tokens,
            "input_tokens_details": {"cached_tokens": end.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": written,
            "output_tokens_details": {"reasoning_tokens": self._reasoning_tokens},
            "total_tokens": end.prompt_tokens + written,
        }
        if end.reason == "length":
            return response | {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return response | {"status": "completed"} | consensus_of(end)
