"""`/v1`: OpenAI's chat completions and model list."""

import time
import uuid
from collections.abc import AsyncIterator
from dataclasses import asdict

from fastapi import APIRouter
from sse_starlette import ServerSentEvent
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.errors import TabthinkError
from tabthink.generate.accumulator import Accumulator
from tabthink.generate.merge import merged
from tabthink.model.reply import Delta, Finished, Piece
from tabthink.server.parameters import Parameters, read_parameters
from tabthink.server.queue import Job, Queue
from tabthink.server.stream import DONE, Stream, attending, checked, frame
from tabthink.server.wire import dumps, error_body, json_response, read_object

_FIELDS = {"thinking": "reasoning_content", "answering": "content"}


def completion_routes(queue: Queue) -> APIRouter:
    router, started = APIRouter(prefix="/v1"), int(time.time())

    def card() -> dict[str, object]:
        return {
            "id": queue.name,
            "object": "model",
            "created": started,
            "owned_by": "tabthink",
            "max_model_len": queue.context,
        }

    def require_model(name: str | None) -> None:
        if name and name.lower() not in (queue.name.lower(), queue.name.lower().rpartition("/")[2]):
            message = f"`model` is “{name[:120]}”, and this server has only {queue.name}."
            raise TabthinkError("model_not_found", message)

    @router.get("/models")
    async def models() -> Response:
        return json_response({"object": "list", "data": [card()]})

    @router.get("/models/{name:path}")
    async def model(name: str) -> Response:
        require_model(name)
        return json_response(card())

    @router.post("/chat/completions")
    async def complete(connection: Connection) -> Response:
        parameters = read_parameters(await read_object(connection))
        require_model(parameters.model)
        job = queue.admit(parameters.request, parameters.choices)
        completion = Completion(job, parameters, queue.name)
        if not parameters.stream:
            with attending(connection, job):
                return json_response(await completion.whole())
        await checked(connection, job)
        if job.error:
            raise job.error
        return Stream(job, completion.frames())

    return router


class Completion:
    def __init__(self, job: Job, parameters: Parameters, model: str) -> None:
        self._job, self._parameters = job, parameters
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model}
        self._replies = [Accumulator() for _ in range(parameters.choices)]
        self._reasoning_tokens = [0] * parameters.choices

    async def whole(self) -> dict[str, object]:
        choices = {}
        async for index, piece in self._pieces():
            if isinstance(piece, Finished):
                reply = self._replies[index]
                message = {"role": "assistant", "content": reply.content}
                message |= {"reasoning_content": reply.reasoning} if reply.reasoning else {}
                choices[index] = {
                    "index": index,
                    "message": message,
                    "logprobs": None,
                    **_ending(piece),
                }
        ordered = [choices[index] for index in sorted(choices)]
        return {**self._head, "object": "chat.completion", "choices": ordered, "usage": self._usage()}

    async def frames(self) -> AsyncIterator[ServerSentEvent]:
        head = {**self._head, "object": "chat.completion.chunk"}
        if self._parameters.include_usage:
            head["usage"] = None

        def chunk(index: int, delta: dict[str, str], end: Finished | None = None) -> ServerSentEvent:
            choice = {"index": index, "delta": delta, "logprobs": None, **_ending(end)}
            return frame(dumps({**head, "choices": [choice]}))

        for index in range(len(self._replies)):
            yield chunk(index, {"role": "assistant", "content": ""})
        try:
            async for index, piece in self._pieces():
                if isinstance(piece, Delta):
                    yield chunk(index, {_FIELDS[piece.phase]: piece.text})
                elif isinstance(piece, Finished):
                    yield chunk(index, {}, piece)
        except TabthinkError as error:
            yield frame(dumps(error_body(error)), "error")
        else:
            if self._parameters.include_usage:
                yield frame(dumps({**head, "choices": [], "usage": self._usage()}))
        yield frame(DONE)

    async def _pieces(self) -> AsyncIterator[tuple[int, Piece]]:
        async for index, piece in merged(self._job.replies(self._parameters.stops)):
            self._replies[index].add(piece)
            if isinstance(piece, Delta) and piece.phase == "thinking":
                self._reasoning_tokens[index] = piece.tokens
            yield index, piece

    def _usage(self) -> dict[str, object]:
        """The prompt is read once, and so it counts once."""
        end, written = self._replies[0].end or Finished("stop"), sum(reply.tokens for reply in self._replies)
        written = end.spent_tokens or written
        usage = {
            "prompt_tokens": end.prompt_tokens,
            "completion_tokens": written,
            "total_tokens": end.prompt_tokens + written,
            "prompt_tokens_details": {"cached_tokens": end.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": sum(self._reasoning_tokens)},
        }
        return usage | ({"dropped_messages": end.dropped_messages} if self._parameters.request.trim else {})


def _ending(end: Finished | None) -> dict[str, object]:
    if end is None:
        return {"finish_reason": None}
    ending: dict[str, object] = {"finish_reason": "length" if end.reason == "length" else "stop"}
    return ending | ({"consensus": asdict(end.consensus)} if end.consensus else {})
