"""Reads a JSON object field by field. What is left over, and would change the result, is refused by name."""

from typing import Any

from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode

#: Values that ask for nothing, and count as absent.
_NEUTRAL: dict[str, tuple[object, ...]] = {
    "frequency_penalty": (0,),
    "presence_penalty": (0,),
    "logit_bias": ({},),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "tools": ([],),
    "functions": ([],),
    "tool_choice": ("auto",),
    "function_call": ("none", "auto"),
    "parallel_tool_calls": (True,),
    "response_format": ({"type": "text"},),
    "modalities": (["text"],),
    "store": (False,),
    "background": (False,),
    "include_obfuscation": (False,),
    "tool_calls": ([],),
}
_NO_STATE = "Nothing is stored: send the whole conversation as `input`."
_ADVICE = {
    "functions": "Use `tools`.",
    "function_call": "Use `tools` and `tool_choice`.",
    "previous_response_id": _NO_STATE,
    "conversation": _NO_STATE,
}
#: Labels for the books, the queues and the caches of a hosted service.
LABELS = (
    *("user", "metadata", "client_metadata", "safety_identifier", "service_tier"),
    *("prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
)


def unsupported(name: str, advice: str = "Leave it out.") -> TabthinkError:
    return TabthinkError("unsupported_parameter", f"`{name[:80]}` is not supported.", advice)


class Fields:
    """An object whose fields are taken one by one. Null counts as absent."""

    def __init__(self, value: object, where: str = "") -> None:
        self.where = where
        given: dict[str, Any] = decode(dict[str, Any], value, where)
        self._left = {
            name: value
            for name, value in given.items()
            if value is not None and value not in _NEUTRAL.get(name, ())
        }

    def path(self, name: str) -> str:
        return f"{self.where}.{name}" if self.where else name

    def take(self, name: str, kind: Any, default: Any = None) -> Any:
        value = self._left.pop(name, None)
        return default if value is None else decode(kind, value, self.path(name))

    def peek(self, name: str, kind: Any, default: Any = None) -> Any:
        """As `take`, but the field stays."""
        return decode(kind, self._left[name], self.path(name)) if name in self._left else default

    def require(self, name: str, kind: Any) -> Any:
        return decode(kind, self._left.pop(name, None), self.path(name))

    def inner(self, name: str) -> "Fields":
        """The object in that field, which is empty if there is none."""
        return Fields(self.take(name, Any, {}), self.path(name))

    def optional(self, name: str) -> "Fields | None":
        return self.inner(name) if name in self._left else None

    def each(self, name: str) -> list["Fields"]:
        """The objects in that field's list."""
        items = self.take(name, list[Any], [])
        return [Fields(item, f"{self.path(name)}[{index}]") for index, item in enumerate(items)]

    def kind(self, *known: str, default: str = "", advice: str) -> str:
        """The field `type`. One that is not `known` is refused."""
        if (kind := str(self.take("type", str, default))) not in known:
            message = f"`{self.path('type')}` must be {' or '.join(known)}, not “{kind[:80]}”."
            raise TabthinkError("unsupported_parameter", message, advice)
        return kind

    def refuse_rest(self, *harmless: str) -> None:
        for name in self._left:
            if name not in harmless:
                raise unsupported(self.path(name), _ADVICE.get(name, "Leave it out."))
