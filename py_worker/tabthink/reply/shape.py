"""The form that an answer must have: JSON that fits a schema, alone or between markers."""

import json
from dataclasses import dataclass, field
from typing import Any

from tabthink.errors import bad_schema

MAX_SCHEMA_CHARACTERS = 100_000
_MAX_DEPTH = 64

_ONE = {"items", "additionalProperties", "additionalItems"}
_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems", "items"}
_NAMED = {"properties", "$defs", "definitions"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_SIZES = {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties")}
_PLAIN = {"type", "const", "enum", "required", "pattern", "$ref"} | _BOUNDS | _SIZES
#: These can fail on text that is already written, so no choice of the next token can guarantee them.
_REFUSED = {
    *("not", "if", "contains", "uniqueItems", "patternProperties", "propertyNames"),
    *("dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
    *("$dynamicRef", "$recursiveRef"),
}
_ASKS_NOTHING = {"uniqueItems": False, "propertyNames": {"type": "string"}}
#: Any other format is only a remark, as are `title`, `description` and every unknown keyword.
_FORMATS = ("date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid")


@dataclass(slots=True)
class Shape:
    """The thought is free. With no `opening`, the whole answer is JSON that fits `schema`.

    With one, such JSON follows wherever the answer has `opening`, and `closing` is written after it.
    Raises TabthinkError `bad_schema`, which names a keyword that cannot be enforced.
    """

    schema: dict[str, Any]
    opening: str = ""
    closing: str = ""
    #: The answer starts with `opening`. If not, and there is none, only an answer that starts with `{` is held.
    required: bool = True
    #: The answer may go on after `closing`, and open again.
    repeats: bool = False
    #: White space that is written between `opening` and the JSON.
    gap: str = ""
    #: The schema as the grammar library is given it.
    source: str = field(init=False)

    def __post_init__(self) -> None:
        self.source = json.dumps(_enforced(self.schema, "#"), ensure_ascii=False)
        if len(self.source) > MAX_SCHEMA_CHARACTERS:
            raise bad_schema(f"it has more than {MAX_SCHEMA_CHARACTERS:,} characters")


def _enforced(schema: Any, place: str, depth: int = 0) -> Any:
    """The schema without its remarks."""
    if isinstance(schema, bool) and depth:
        return schema
    if not isinstance(schema, dict):
        raise bad_schema(f"{place} must be an object")
    if depth > _MAX_DEPTH:
        raise bad_schema(f"it is nested more than {_MAX_DEPTH} deep")

    def inner(part: Any, *path: object) -> Any:
        return _enforced(part, "/".join(map(str, (place, *path))), depth + 1)

    result: dict[str, Any] = {}
    for key, value in schema.items():
        if key in _REFUSED and value != _ASKS_NOTHING.get(key):
            raise bad_schema(f"{place} has `{key}`")
        if key == "$ref" and not str(value).startswith("#"):
            raise bad_schema(f"the `$ref` at {place} leads outside it")
        if key in _LISTS and isinstance(value, list):
            result[key] = [inner(part, key, index) for index, part in enumerate(value)]
        elif key in _NAMED and isinstance(value, dict):
            result[key] = {name: inner(part, key, name) for name, part in value.items()}
        elif key in _ONE:
            result[key] = inner(value, key)
        elif key in _PLAIN | _LISTS | _NAMED or (key == "format" and value in _FORMATS):
            result[key] = value
    return result
