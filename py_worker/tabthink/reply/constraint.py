"""The form that an answer must have: JSON that fits a schema, alone or between markers."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from tabthink.errors import bad_schema
from tabthink.protocol.generation import LOOSE

MAX_SCHEMA_CHARACTERS = 100_000
_MAX_DEPTH = 64

_ONE = {"items", "additionalProperties", "additionalItems"}
_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems", "items"}
_NAMED = {"properties", "$defs", "definitions"}
_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
_SIZES = {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties")}
_PLAIN = {LOOSE, "type", "const", "enum", "required", "pattern", "$ref"} | _BOUNDS | _SIZES
#: These can fail on text that is already written, so no choice of the next token can guarantee them.
_REFUSED = {
    *("not", "if", "contains", "uniqueItems", "patternProperties", "propertyNames"),
    *("dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems", "unevaluatedProperties"),
    *("$dynamicRef", "$recursiveRef"),
}
_ASKS_NOTHING = {"uniqueItems": False, "propertyNames": {"type": "string"}}
#: Any other format is only a remark, as are `title`, `description` and every unknown keyword.
_FORMATS = ("date", "time", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid")
#: An escape, a class, the start of a look ahead or behind, or any other character.
_PATTERN_PART = re.compile(r"\\.|\[(?:\\.|[^\\\]])*\]|\(\?<?[=!]|.", re.DOTALL)


class Translator(Protocol):
    """Follows a text that stands for JSON, but is written in another notation."""

    @property
    def ended(self) -> bool: ...

    def read(self, text: str) -> str | None:
        """The JSON that `text` adds. None, with nothing changed, if `text` cannot come next."""

    def suggestions(self) -> list[str]:
        """Some texts that can come next."""


@dataclass(slots=True)
class Constraint:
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
    #: For a model that writes another notation: starts to follow it after `opening`, up to the end of `closing`.
    translator: Callable[[], Translator] | None = None
    #: The schema as the grammar library is given it.
    source: str = field(init=False)

    def __post_init__(self) -> None:
        self.source = json.dumps(_enforced(self.schema, self.schema, "#", 0, loose=False), ensure_ascii=False)
        if len(self.source) > MAX_SCHEMA_CHARACTERS:
            raise bad_schema(f"it has more than {MAX_SCHEMA_CHARACTERS:,} characters")


def _enforced(schema: Any, root: Any, place: str, depth: int, *, loose: bool) -> Any:
    """The schema without its remarks."""
    if isinstance(schema, bool) and depth:
        return schema
    if not isinstance(schema, dict):
        if loose:
            return True
        raise bad_schema(f"{place} must be an object")
    if depth > _MAX_DEPTH:
        raise bad_schema(f"it is nested more than {_MAX_DEPTH} deep")
    if loose := loose or LOOSE in schema:
        schema = _loosened(schema, root)

    def inner(part: Any, *path: object) -> Any:
        return _enforced(part, root, "/".join(map(str, (place, *path))), depth + 1, loose=loose)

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


def _loosened(given: dict[str, Any], root: Any) -> dict[str, Any]:
    """Puts the nearest that can be enforced in the place of what never can."""
    schema = {key: value for key, value in given.items() if key not in _REFUSED}
    if not str(schema.get("$ref", "#")).startswith("#"):
        del schema["$ref"]
    if isinstance(pattern := schema.get("pattern"), str):
        plain = _without_looks(pattern)
        # A grammar matches a pattern whole, so what is left must describe the whole text.
        if plain == pattern or (plain.endswith("$") and plain.strip("^$")):
            schema["pattern"] = plain
        else:
            del schema["pattern"]
    if schema.get("properties"):
        return schema
    if isinstance(patterned := given.get("patternProperties"), dict) and patterned:
        schema["additionalProperties"] = {"anyOf": [*patterned.values()]}
    if names := _listed_names(given.get("propertyNames"), root):
        each = schema.get("additionalProperties", True)
        # Each name repeats the schema of the values.
        if len(names) * len(repr(each)) < MAX_SCHEMA_CHARACTERS // 10 and "propertyNames" not in repr(each):
            schema |= {"properties": dict.fromkeys(names, each), "additionalProperties": False}
    return schema


def _listed_names(schema: Any, root: Any) -> list[str]:
    """The keys that `propertyNames` allows, if it lists them."""
    try:
        if "$ref" in schema:
            steps, schema = schema["$ref"].split("/")[1:], root
            for step in steps:
                schema = schema[step]
        names = [schema["const"]] if "const" in schema else schema["enum"]
        return [name for name in names if isinstance(name, str)]
    except (AttributeError, LookupError, TypeError):
        return []


def _without_looks(pattern: str) -> str:
    kept, depth = [], 0
    for part in _PATTERN_PART.findall(pattern):
        if depth or part.startswith("(?"):
            depth += part.startswith("(") - (part == ")")
        else:
            kept.append(part)
    return "".join(kept)
