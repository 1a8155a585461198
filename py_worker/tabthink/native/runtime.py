"""The Runtime, Tokenizer and Engine ports in CPython."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
import tokenizers

from tabthink.errors import TabthinkError
from tabthink.model.failures import engine_closed, engine_failure, unreadable_tokenizer
from tabthink.native.forward import Array, FastForward, PlainForward, open_session
from tabthink.native.sampler import sample
from tabthink.ports import AddedToken, Device, Draw, Engine, Files, Plan, Tokenizer
from tabthink.protocol.codec import decode

T = TypeVar("T")


class NativeTokenizer:
    def __init__(self, path: str) -> None:
        definition = json.loads(Path(path).read_bytes())
        self.added = decode(list[AddedToken], definition.get("added_tokens", []), "added_tokens")
        bare: dict[str, object] = {
            "added_tokens": [],
            "post_processor": None,
            "truncation": None,
            "padding": None,
        }
        self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(definition | bare)).compile()

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode([i for i in ids if self._tokenizer.id_to_token(i) is not None])


class NativeEngine:
    """Works in one thread of its own, which keeps calls in order and off the event loop."""

    def __init__(self) -> None:
        self.notes = {"runtime": "onnxruntime, on the CPU"}
        self._thread = ThreadPoolExecutor(1, "engine")
        self._forward: FastForward | PlainForward | None = None
        self._logits: Array = np.zeros(1)
        self._token = 0

    async def open(self, files: Files, graph: bytes, plan: Plan) -> None:
        def start() -> None:
            self._forward = (FastForward if plan.path == "fast" else PlainForward)(
                open_session(files, graph, plan), plan
            )

        await self._submit(start)

    def prefill(self, ids: Sequence[int], position: int) -> Awaitable[None]:
        return self._submit(lambda: self._feed(ids, position))

    def sample(self, draw: Draw) -> Awaitable[int]:
        return self._submit(lambda: self._pick(draw))

    def step(self, position: int, draw: Draw) -> Awaitable[int]:
        def work() -> int:
            self._feed([self._token], position)
            return self._pick(draw)

        return self._submit(work)

    def close(self) -> None:
        """A pass that has begun runs to its end first."""
        self._forward = None

    def _feed(self, ids: Sequence[int], position: int) -> None:
        if (forward := self._forward) is None:
            raise engine_closed()
        self._logits = forward(ids, position)

    def _pick(self, draw: Draw) -> int:
        self._token = sample(self._logits, draw)
        return self._token

    def _submit(self, work: Callable[[], T]) -> asyncio.Future[T]:
        def guarded() -> T:
            try:
                return work()
            except TabthinkError:
                raise
            except Exception as error:
                raise engine_failure(f"{type(error).__name__}: {error}") from error

        return asyncio.get_running_loop().run_in_executor(self._thread, guarded)


class NativeRuntime:
    async def open_tokenizer(self, files: Files) -> Tokenizer:
        try:
            return await asyncio.to_thread(NativeTokenizer, files.locate("tokenizer.json"))
        except Exception as error:
            raise unreadable_tokenizer(str(error)) from error

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine:
        engine = NativeEngine()
        await engine.open(files, graph, plan)
        return engine

    async def require(self, group: str) -> None:
        """Every group is installed with the package."""
