"""Finds the most of a loose schema that a grammar library can enforce, by asking the library."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from tabthink.errors import TabthinkError
from tabthink.protocol.generation import LOOSE

Schema = dict[str, Any]
#: One keyword of one schema: where it belongs, its name, and its value.
_Rule = tuple[Schema, str, Any]

#: Seconds after which what has not been tried stays out.
_PATIENCE = 3.0
_NAMED = ("properties", "$defs", "definitions")
_INNER = ("items", "prefixItems", "additionalItems", "additionalProperties", "anyOf", "oneOf", "allOf")
#: Of two keywords that cannot stand together, the one that is listed here, or listed earlier, is kept.
_FIRST = ("type", "const", "enum", "$ref", "required", "allOf", "anyOf", "oneOf", "pattern", "format")


async def enforceable(schema: Schema, check: Callable[[Schema], Awaitable[object]]) -> Schema:
    """`check` raises TabthinkError for a schema that it cannot enforce. So does this, if the fault is in a strict part."""
    rules: list[_Rule] = []
    result: Schema = _bared(schema, rules, False)
    deadline = time.monotonic() + _PATIENCE

    async def restore(some: list[_Rule]) -> bool:
        for place, key, value in some:
            place[key] = value
        try:
            await check(result)
        except TabthinkError:
            for place, key, _ in some:
                del place[key]
            return False
        return True

    async def sift(some: list[_Rule]) -> None:
        for half in some[: len(some) // 2], some[len(some) // 2 :]:
            if half and time.monotonic() < deadline and not await restore(half) and len(half) > 1:
                await sift(half)

    if rules and not await restore(rules):
        await check(result)
        # Whether branches overlap shows only once all within them is back.
        rules = [(at, "anyOf" if key == "oneOf" and _is_free(at, rules) else key, v) for at, key, v in rules]
        await sift(rules)
    return result


def _is_free(place: Schema, rules: list[_Rule]) -> bool:
    return not any(at is place and key == "anyOf" for at, key, _ in rules)


def _bared(schema: Any, rules: list[_Rule], loose: bool) -> Any:
    """A copy whose loose parts ask for nothing. What they did ask goes to `rules`, the outermost first."""
    if isinstance(schema, list):
        return [_bared(part, rules, loose) for part in schema]
    if not isinstance(schema, dict):
        return schema
    loose, bare = loose or LOOSE in schema, {}
    within: list[_Rule] = []
    for key in sorted(schema.keys() - {LOOSE}, key=lambda key: ((*_FIRST, key).index(key), key)):
        value = schema[key]
        if key in _NAMED and isinstance(value, dict):
            bare[key] = {name: _bared(part, within, loose) for name, part in value.items()}
            continue
        if key in _INNER:
            value = _bared(value, within, loose)
        if loose:
            rules.append((bare, key, value))
        else:
            bare[key] = value
    rules += within
    return bare
