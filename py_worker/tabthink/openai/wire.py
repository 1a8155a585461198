"""JSON in and out, and errors in OpenAI's shape, which every route uses."""

import json
import re
from typing import Any

from tabthink.errors import TabthinkError

#: Any other code is our own failure: 500.
_STATUS = {
    **dict.fromkeys(("bad_json", "bad_message", "bad_option", "bad_history", "empty_history"), 400),
    **dict.fromkeys(("bad_schema", "prompt_too_long", "unsupported_parameter"), 400),
    "invalid_api_key": 401,
    "foreign_host": 403,
    "foreign_origin": 403,
    "model_not_found": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "body_too_large": 413,
    "busy": 429,
    "load_failed": 503,
    "not_loaded": 503,
    "shutting_down": 503,
    "timeout": 504,
}
#: Programs written for OpenAI look for these.
_OPENAI_CODES = {"prompt_too_long": "context_length_exceeded", "busy": "rate_limit_exceeded"}
#: What some line readers split at, and what UTF-8 cannot hold.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")
#: The data of a stream's last frame.
DONE = "[DONE]"


def dumps(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def loads(text: str | bytes) -> Any:
    """Raises ValueError."""
    try:
        # A whole number too long for a float would overflow wherever it is used as one.
        return json.loads(text, parse_int=lambda digits: int(digits) if len(digits) < 40 else float(digits))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def object_of(body: str | bytes) -> dict[str, Any]:
    try:
        value = loads(body)
    except ValueError as error:
        raise TabthinkError("bad_json", f"The body is not JSON in UTF-8: {error}.") from None
    if not isinstance(value, dict):
        raise TabthinkError("bad_json", "The body must be a JSON object.")
    return value


def status_of(error: TabthinkError) -> int:
    return _STATUS.get(error.code, 500)


def error_body(error: TabthinkError) -> dict[str, dict[str, str | None]]:
    status = status_of(error)
    kind = (
        "server_error" if status >= 500 else "rate_limit_error" if status == 429 else "invalid_request_error"
    )
    # An error about a field opens with its name.
    named = re.match("`(.+?)`", error.message)
    param = named[1] if named else "messages" if error.code == "prompt_too_long" else None
    code = _OPENAI_CODES.get(error.code, error.code)
    return {"error": {"message": str(error), "type": kind, "param": param, "code": code}}
