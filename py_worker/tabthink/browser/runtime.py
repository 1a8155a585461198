"""The Runtime and Tokenizer ports in the browser."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

import tabthink_host as host
from pyodide.ffi import JsException, to_js

from tabthink.browser.engine import BrowserEngine
from tabthink.engine.failures import unreadable_tokenizer
from tabthink.engine.plan import Plan
from tabthink.engine.port import Device, Engine
from tabthink.files import Files
from tabthink.protocol.codec import decode
from tabthink.text.tokenizer import AddedToken, Grammars, Tokenizer


class BrowserTokenizer:
    """Tokenizers.js: Python's `tokenizers` has no Pyodide wheel."""

    def __init__(self, tokenizer: Any) -> None:
        self.added = decode(list[AddedToken], json.loads(tokenizer.added), "added_tokens", code="bad_model")
        self.spaces_first = bool(tokenizer.spacesFirst)
        self._open_grammars = tokenizer.openGrammars
        self._encode = tokenizer.encode
        self._decode = tokenizer.decode

    def encode(self, text: str) -> list[int]:
        return list(json.loads(self._encode(text)))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._decode(str(list(ids))))

    async def open_grammars(self, end_id: int) -> Grammars:
        from tabthink.browser.grammar import BrowserGrammars

        return BrowserGrammars(await self._open_grammars(end_id))


class BrowserRuntime:
    def __init__(self) -> None:
        #: The engine opened last.
        self.engine: BrowserEngine | None = None

    async def open_tokenizer(self, source: str | bytes) -> Tokenizer:
        # Parsing keeps this thread busy, and Chromium starts no thread from a busy one. So an engine that is opened
        # at the same time goes first.
        await asyncio.sleep(0)
        if self.engine:
            await asyncio.shield(self.engine.started)
        try:
            return BrowserTokenizer(await host.tokenizer.open(to_js(source)))
        except JsException as error:
            raise unreadable_tokenizer(str(error)) from None

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine:
        engine = self.engine = BrowserEngine(plan, device)
        try:
            await engine.open(files, graph)
        except BaseException:
            engine.close()
            raise
        return engine

    async def require(self, group: str) -> None:
        await host.require(group)
