"""The Grammars port over llguidance."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from llguidance import LLMatcher, LLTokenizer

from tabthink.errors import bad_schema
from tabthink.grammar.loose import enforceable
from tabthink.text.tokenizer import Grammar

#: With free white space, a small model may write nothing else.
_SPACING = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class NativeMatcher:
    def __init__(self, matcher: LLMatcher) -> None:
        self._matcher = matcher

    async def advance(self, tokens: Sequence[int]) -> bytes:
        self._matcher.consume_tokens(list(tokens))
        mask = self._matcher.compute_bitmask()
        self.check()
        return mask

    def check(self) -> None:
        if self._matcher.is_error():
            raise bad_schema(self._matcher.get_error().partition("\n<state>")[0][:500])


class NativeGrammars:
    def __init__(self, tokenizer: str, end_id: int) -> None:
        self._tokenizer = LLTokenizer(tokenizer, eos_token=end_id)

    async def compile(self, schema: str) -> Grammar:
        return await self._compile_aside(await enforceable(json.loads(schema), self._compile_aside))

    async def _compile_aside(self, schema: dict[str, Any]) -> Grammar:
        return await asyncio.to_thread(self._compile, json.dumps(schema))

    def _compile(self, schema: str) -> Grammar:
        parsed = json.loads(schema)
        if not _combines(parsed):
            parsed = _closed(parsed)
        grammar = LLMatcher.grammar_from_json_schema(parsed | {"x-guidance": _SPACING})
        start = LLMatcher(self._tokenizer, grammar, log_level=0)
        NativeMatcher(start).check()
        return lambda: NativeMatcher(start.deep_copy())


def _parts(schema: Any) -> list[Any]:
    """The schemas directly within a schema."""
    groups = [schema.get(key) for key in ("properties", "$defs", "definitions")]
    named = [part for group in groups if isinstance(group, dict) for part in group.values()]
    others = [schema.get(key) for key in ("anyOf", "prefixItems", "items", "additionalProperties")]
    listed = [part for other in others for part in (other if isinstance(other, list) else [other])]
    return [part for part in named + listed if isinstance(part, dict)]


def _combines(schema: dict[str, Any]) -> bool:
    """Whether one object may have to fit several schemas at once, or exactly one."""
    keys = schema.keys()
    own = keys & {"allOf", "oneOf"} or (keys & {"properties", "required"} and keys & {"anyOf", "$ref"})
    return bool(own) or any(map(_combines, _parts(schema)))


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Gives an object that lists its properties no others, which a model would only make up."""
    listed, required = schema.get("properties"), schema.get("required", [])
    if isinstance(listed, dict) and isinstance(required, list) and {*map(str, required)} <= listed.keys():
        schema.setdefault("additionalProperties", False)
    for part in _parts(schema):
        _closed(part)
    return schema
