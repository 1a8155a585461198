"""`/v1`: OpenAI's chat completions and model list."""

import time
import uuid
from collections.abc import AsyncIterator

from fastapi import APIRouter
from sse_starlette import ServerSentEvent
from starlette.requests import Request as Connection
from starlette.responses import Response

from tabthink.errors import TabthinkError
from tabthink.model.reply import Delta, Finished
from tabthink.server.parameters import Parameters, read_parameters
from tabthink.server.queue import Job, Queue
from tabthink.server.stops import until_stop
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
        job = queue.admit(parameters.request)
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
        self._end = Finished("stop")
        self._reasoning_tokens = 0

    async def whole(self) -> dict[str, object]:
        message = {"role": "assistant", "content": ""}
        async for field, text in self._texts():
            message[field] = message.get(field, "") + text
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": self._reason()}
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": self._usage()}

    async def frames(self) -> AsyncIterator[ServerSentEvent]:
        head = {**self._head, "object": "chat.completion.chunk"}
        if self._parameters.include_usage:
            head["usage"] = None

        def chunk(delta: dict[str, str], reason: str | None = None) -> ServerSentEvent:
            choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
            return frame(dumps({**head, "choices": [choice]}))

        yield chunk({"role": "assistant", "content": ""})
        try:
            async for field, text in self._texts():
                yield chunk({field: text})
        except TabthinkError as error:
            yield frame(dumps(error_body(error)), "error")
        else:
            yield chunk({}, self._reason())
            if self._parameters.include_usage:
                yield frame(dumps({**head, "choices": [], "usage": self._usage()}))
        yield frame(DONE)

    async def _texts(self) -> AsyncIterator[tuple[str, str]]:
        async for piece in until_stop(self._job.pieces(), self._parameters.stops, self._job.control):
            if isinstance(piece, Delta):
                if piece.phase == "thinking":
                    self._reasoning_tokens = piece.tokens
                yield _FIELDS[piece.phase], piece.text
            elif isinstance(piece, Finished):
                self._end = piece

    def _reason(self) -> str:
        return "length" if self._end.reason == "length" else "stop"

    def _usage(self) -> dict[str, object]:
        end = self._end
        usage = {
            "prompt_tokens": end.prompt_tokens,
            "completion_tokens": end.tokens,
            "total_tokens": end.prompt_tokens + end.tokens,
            "prompt_tokens_details": {"cached_tokens": end.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": self._reasoning_tokens},
        }
        return usage | ({"dropped_messages": end.dropped_messages} if self._parameters.request.trim else {})
