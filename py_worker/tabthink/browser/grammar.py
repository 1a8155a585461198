"""The Grammars port over XGrammar."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from pyodide.ffi import JsException

from tabthink.errors import bad_schema
from tabthink.grammar.loose import Schema, enforceable
from tabthink.grammar.schema import grammar_of
from tabthink.text.tokenizer import Grammar


class BrowserMatcher:
    def __init__(self, grammar: Any) -> None:
        self._matcher = grammar.start()

    async def advance(self, tokens: Sequence[int]) -> bytes:
        try:
            mask: bytes = (await self._matcher.advance(str(list(tokens)))).to_bytes()
        except JsException as error:
            raise bad_schema(str(error)) from None
        return mask


class BrowserGrammars:
    def __init__(self, compiler: Any) -> None:
        self._compiler = compiler

    async def compile(self, schema: str) -> Grammar:
        text = grammar_of(await enforceable(json.loads(schema), _check))
        try:
            grammar = await self._compiler.compile(text)
        except JsException as error:
            raise bad_schema(f"XGrammar refuses it ({error})") from None
        return lambda: BrowserMatcher(grammar)


async def _check(schema: Schema) -> None:
    # The worker's other messages are read between one try and the next.
    await asyncio.sleep(0)
    grammar_of(schema)
