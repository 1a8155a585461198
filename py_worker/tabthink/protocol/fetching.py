"""OpenAI's HTTP API, carried by messages. The package's `fetch` speaks this."""

from dataclasses import dataclass

from tabthink.protocol.message import Command, Event, RequestId


@dataclass(slots=True)
class Fetch(Command):
    """Answered by one `response`, its body in any number of `body`, and `handled`. It needs a `requestId`."""

    type = "fetch"
    method: str
    #: Ends in a route, such as `/chat/completions`.
    path: str
    body: str = ""
    #: Where `/embeddings` downloads its model from.
    hub: str | None = None


@dataclass(slots=True)
class AbortFetch(Command):
    """Stops the replies of the `fetch` with that `requestId`."""

    type = "abort_fetch"
    request: RequestId


@dataclass(slots=True)
class ResponseHead(Event):
    status = "response"
    http_status: int
    content_type: str


@dataclass(slots=True)
class ResponseBody(Event):
    status = "body"
    text: str
