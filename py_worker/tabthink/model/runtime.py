"""The port through which a model opens its tokenizer and its engine. `browser/` and `native/` each provide it."""

from typing import Protocol

from tabthink.engine.plan import Plan
from tabthink.engine.port import Device, Engine
from tabthink.files import Files
from tabthink.text.tokenizer import Tokenizer


class Runtime(Protocol):
    """Opens tokenizers and engines."""

    async def open_tokenizer(self, source: str | bytes) -> Tokenizer:
        """`source` is where tokenizer.json is, as `Files.locate` gives it, or its contents."""

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine: ...

    async def require(self, group: str) -> None:
        """Makes a group of Python packages importable: `graph` or `maths`."""
