"""The answer to one `fetch`, as `tabthink serve` would give it."""

import re
import time
from collections.abc import AsyncIterator
from urllib.parse import unquote

from tabthink.errors import TabthinkError
from tabthink.handlers.fetching import Embeddings
from tabthink.nesting import DEPTH_LIMIT, shape_of
from tabthink.openai.exchange import Arrivals, Exchange, Json, model_among, model_card
from tabthink.openai.routes import EXCHANGES
from tabthink.openai.wire import dumps, error_body, object_of, status_of
from tabthink.protocol.fetching import Fetch, ResponseBody, ResponseHead
from tabthink.reply.merge import merged
from tabthink.reply.pieces import Finished
from tabthink.reply.request import Control
from tabthink.worker import Worker, explain

_Events = AsyncIterator[ResponseHead | ResponseBody]
_MODELS = re.compile(r"/models(?:/(.+))?$")


async def respond(
    command: Fetch, worker: Worker, controls: list[Control], embeddings: Embeddings | None
) -> _Events:
    """Adds the flags that stop its replies to `controls`, before it first waits."""
    try:
        replier = worker.active.require()
        if command.method == "GET" and (models := _MODELS.search(command.path)):
            model_among(name := models[1] and unquote(models[1]), [replier.name])
            card = model_card(replier.name, replier.measure([]).context, int(time.time()))
            status, body = 200, card if name else {"object": "list", "data": [card]}
        elif embeddings and command.method == "POST" and command.path.endswith("/embeddings"):
            status, body = 200, await embeddings(_body_of(command), replier.name, command.hub)
        else:
            exchange = _exchange_of(command, replier.name)
            controls += [Control() for _ in exchange.parameters.requests()]
            arrivals = await _started(_arrivals(exchange, worker, controls))
            if exchange.parameters.stream:
                yield ResponseHead(200, "text/event-stream")
                async for data, event in exchange.frames(arrivals):
                    yield ResponseBody(f"event: {event}\n" * bool(event) + f"data: {data}\n\n")
                return
            status, body = 200, await exchange.whole(arrivals)
    except TabthinkError as error:
        status, body = status_of(error), error_body(error)
    yield ResponseHead(status, "application/json")
    yield ResponseBody(dumps(body))


def _exchange_of(command: Fetch, model: str) -> Exchange:
    kind = next((kind for route, kind in EXCHANGES.items() if command.path.endswith(route)), None)
    if kind is None or command.method != "POST":
        code = "method_not_allowed" if kind else "not_found"
        raise TabthinkError(code, f"There is no {command.method} {command.path[:200]}.")
    return kind(_body_of(command), [model])


def _body_of(command: Fetch) -> Json:
    if shape_of(command.body)[1] > DEPTH_LIMIT:
        raise TabthinkError("bad_json", f"The body nests more than {DEPTH_LIMIT} levels deep.")
    return object_of(command.body)


async def _arrivals(exchange: Exchange, worker: Worker, controls: list[Control]) -> Arrivals:
    parameters = exchange.parameters
    try:
        async with worker.active.turn.shared():
            generate = worker.active.require().generate
            replies = [*map(generate, parameters.requests(), controls)]
            async for index, piece in merged(
                parameters.choices_of(replies, controls, worker.judge, generate)
            ):
                if isinstance(piece, Finished) and piece.reason == "timeout":
                    raise TabthinkError(
                        "timeout", "The model made no progress.", "Try again, and it starts afresh."
                    )
                yield index, piece
    except Exception as error:
        raise explain(error) from None


async def _started(arrivals: Arrivals) -> Arrivals:
    """Waits for the first piece, so that a refusal of the prompt can be an HTTP status."""
    first = await anext(arrivals)

    async def again() -> Arrivals:
        yield first
        async for arrival in arrivals:
            yield arrival

    return again()
