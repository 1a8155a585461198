"""The Runtime, Tokenizer and Engine ports in CPython."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import tokenizers

from tabthink.engine.failures import engine_closed, engine_failure, unreadable_tokenizer
from tabthink.engine.plan import Plan
from tabthink.engine.port import MAX_ROWS, Device, Engine, Row, Scored
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.generate.cache import abilities_within
from tabthink.native.forward import Forward, Run, open_forward
from tabthink.native.sampler import sample
from tabthink.protocol.codec import decode
from tabthink.text.tokenizer import AddedToken, Grammars, Tokenizer

T = TypeVar("T")
#: The cache's limit, unless one full context takes more.
_CACHE_BYTES = 2 << 30


class NativeTokenizer:
    def __init__(self, source: str | Path | bytes) -> None:
        self._source = source
        definition = json.loads(self._read())
        self.added = decode(list[AddedToken], definition.get("added_tokens", []), "added_tokens")
        splitter = definition.get("pre_tokenizer") or {}
        first = [
            it for it in splitter.get("pretokenizers", [splitter]) if it.get("prepend_scheme") == "first"
        ]
        for step in first:
            step["prepend_scheme"] = "never"
        self.spaces_first = bool(first)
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

    async def open_grammars(self, end_id: int) -> Grammars:
        from tabthink.native.grammar import NativeGrammars

        return await asyncio.to_thread(NativeGrammars, self._read().decode("utf-8-sig"), end_id)

    def _read(self) -> bytes:
        return self._source if isinstance(self._source, bytes) else Path(self._source).read_bytes()


class NativeEngine:
    """Works in one thread of its own, which keeps calls in order and off the event loop."""

    def __init__(self, plan: Plan) -> None:
        self.notes = {"runtime": "onnxruntime, on the CPU"}
        self.abilities = abilities_within(_CACHE_BYTES, plan)
        if plan.path == "fast":
            # Attention adds up several rows of one slot in another order than a single row. Where activations are
            # rounded that can change a token, so whether the scheduler happens to guess ahead would change the reply.
            self.abilities.rows, self.abilities.run = MAX_ROWS, 1 if plan.rounds else MAX_ROWS
        self._thread = ThreadPoolExecutor(1, "engine")
        self._forward: Forward | None = None
        #: Changes to the slots. They take effect with the next pass, which can report a failure.
        self._changes: list[Callable[[Forward], None]] = []

    async def open(self, files: Files, graph: bytes, plan: Plan) -> None:
        def start() -> None:
            self._forward = open_forward(files, graph, plan)

        await self._submit(start)

    async def grow(self, pages: int) -> bool:
        """Memory is taken by each pass."""
        return True

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        self._changes.append(lambda forward: forward.arrange(slot, source, length))

    def save(self, slot: int, checkpoint: int) -> None:
        self._changes.append(lambda forward: forward.save(slot, checkpoint))

    def restore(self, slot: int, checkpoint: int) -> None:
        self._changes.append(lambda forward: forward.restore(slot, checkpoint))

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        def work(forward: Forward) -> None:
            forward([Run(slot, ids, position)])

        return self._pass(work)

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        def work(forward: Forward) -> list[int | Scored]:
            if rows[0].slot == rows[-1].slot:
                logits = forward(
                    [Run(rows[0].slot, [row.token for row in rows], rows[0].position)], len(rows)
                )[0]
            else:
                logits = forward([Run(row.slot, [row.token], row.position) for row in rows])[:, 0]
            return [sample(each, row.draw) for each, row in zip(logits, rows, strict=True)]

        return self._pass(work)

    def abandon(self) -> None:
        """Its chunks are short, and run to their end."""

    def enable_batching(self) -> None:
        """It takes all the rows that it can from the start."""

    def close(self) -> None:
        """A pass that has begun runs to its end first."""
        self._forward = None

    def _pass(self, work: Callable[[Forward], T]) -> asyncio.Future[T]:
        changes, self._changes = self._changes, []

        def change_and_work() -> T:
            if (forward := self._forward) is None:
                raise engine_closed()
            for change in changes:
                change(forward)
            return work(forward)

        return self._submit(change_and_work)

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
    async def open_tokenizer(self, source: str | bytes) -> Tokenizer:
        try:
            return await asyncio.to_thread(NativeTokenizer, source)
        except Exception as error:
            raise unreadable_tokenizer(str(error)) from error

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine:
        engine = NativeEngine(plan)
        await engine.open(files, graph, plan)
        return engine

    async def require(self, group: str) -> None:
        """Every group is installed with the package."""
