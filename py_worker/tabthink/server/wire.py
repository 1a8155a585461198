"""JSON bodies and errors over HTTP."""

from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from tabthink.errors import TabthinkError
from tabthink.openai.wire import dumps, error_body, object_of, status_of

BODY_LIMIT = 1 << 20
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "2"}}


async def read_object(request: Request) -> dict[str, Any]:
    too_large = TabthinkError("body_too_large", f"The body is larger than {BODY_LIMIT:,} bytes.")
    if int(request.headers.get("content-length", 0)) > BODY_LIMIT:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > BODY_LIMIT:
                raise too_large
    except ClientDisconnect:
        raise TabthinkError("bad_json", "The body was cut short.") from None
    return object_of(bytes(body))


def json_response(value: object, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store", **_HEADERS.get(status, {})}
    return Response(dumps(value), status, headers, "application/json")


def error_response(error: TabthinkError) -> Response:
    return json_response(error_body(error), status_of(error))
