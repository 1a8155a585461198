"""The Engine port over dist/engine.js."""

import asyncio
import itertools
import json
import time
from collections.abc import Awaitable, Sequence
from typing import Any

import tabthink_host as host
from pyodide.ffi import create_proxy, to_js

from tabthink.browser.trials import TRIAL_PAGES, Trials, wire_rows
from tabthink.engine.failures import engine_closed, engine_failure
from tabthink.engine.plan import Plan
from tabthink.engine.port import MAX_ROWS, Abilities, Device, Row, Scored
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.generate.cache import pages_within
from tabthink.protocol.codec import encode

#: The cache's limit, unless one full context takes more.
_CACHE_BYTES = {"webgpu": 1 << 30, "wasm": 1 << 29}
#: Stands for the cost of a further row until this device's has been measured.
_USUAL_ROW_COST = 0.25


async def _scored(picks: Awaitable[list[Any]]) -> list[int | Scored]:
    return [pick if isinstance(pick, int) else Scored(**pick) for pick in await picks]


class BrowserEngine:
    def __init__(self, plan: Plan, device: Device) -> None:
        self._plan, self._device = plan, device
        paged = device == "webgpu" and plan.path == "fast"
        self.abilities = Abilities(
            pages_within(_CACHE_BYTES[device], plan), shares_pages=paged, abandons=plan.sections is not None
        )
        if device == "wasm" and plan.path == "fast":
            self.abilities.run = MAX_ROWS
        self.notes: dict[str, str] = {}
        self.trials = Trials(self._ask, plan)
        self._batching: asyncio.Task[None] | None = None
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._failure: TabthinkError | None = None
        self._listener = create_proxy(self._receive)
        self._link = host.engine.start(self._listener)
        self._post = self._link.send
        #: Done once the engine's thread runs, or has failed to.
        self.started = asyncio.gather(self._ask({"op": "ping"}), return_exceptions=True)

    async def open(self, files: Files, graph: bytes) -> None:
        located = encode(self._plan)
        for spans in located["data"].values():
            for span in spans:
                span["path"] = files.locate(span["path"])
        started = time.perf_counter()
        opening = self._ask({"op": "open", "plan": located, "device": self._device}, to_js([graph]))
        # These are asked for at once, so that the engine goes on to them while this thread parses the tokenizer.
        trials = {"sampler": self.trials.choose_sampler()} if self._device == "webgpu" else {}
        if trials and self._plan.path == "fast":
            trials["decode"] = self.trials.choose_decode()
        notes, *choices = await asyncio.gather(opening, *trials.values())
        self.notes = notes | dict(zip(trials, choices, strict=True))
        self.notes["start"] += f", {(time.perf_counter() - started) * 1000:.0f} ms in all"
        self.abilities.row_cost = _USUAL_ROW_COST if self.trials.uses_kernels else 1

    def grow(self, pages: int) -> Awaitable[bool]:
        return self._ask({"op": "grow", "pages": TRIAL_PAGES + pages})

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        own = [TRIAL_PAGES + page for page in pages]
        self._tell({"op": "arrange", "slot": slot, "pages": own, "source": source, "length": length})

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        return self._ask({"op": "prefill", "slot": slot, "ids": ids, "position": position})

    def abandon(self) -> None:
        self._tell({"op": "abandon"})

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        masks = [row.draw.mask for row in rows]
        picks = self._ask({"op": "step", "rows": wire_rows(rows)}, to_js(masks) if any(masks) else None)
        return _scored(picks) if any(row.draw.adjustments for row in rows) else picks

    def enable_batching(self) -> None:
        """The kernels for several rows compile in the background. Until they pass their trial, rows take turns."""
        if self.trials.uses_kernels and self._batching is None:
            self._batching = asyncio.create_task(self._try_batching())

    async def batching_ready(self) -> None:
        self.enable_batching()
        if self._batching:
            await asyncio.shield(self._batching)

    def close(self) -> None:
        self._end(engine_closed())

    async def _try_batching(self) -> None:
        try:
            cost, self.notes["rows"] = await self.trials.try_rows()
        except TabthinkError:
            # The engine has failed, and the scheduler's next call says so.
            return
        self.abilities.row_cost = cost or 1
        if cost:
            self.abilities.rows = self.abilities.run = MAX_ROWS

    def _tell(self, request: dict[str, object]) -> None:
        if not self._failure:
            self._post(json.dumps(request))

    def _ask(self, request: dict[str, object], buffers: object = None) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        if self._failure:
            future.set_exception(self._failure)
        else:
            self._waiting[number := next(self._ids)] = future
            self._post(json.dumps({"id": number, **request}), buffers)
        return future

    def _receive(self, text: str) -> None:
        answer = json.loads(text)
        if "error" in answer:
            self._end(engine_failure(answer["error"], lost=answer.get("lost", False)))
        elif not (future := self._waiting.pop(answer["id"])).done():
            future.set_result(answer.get("value"))

    def _end(self, failure: TabthinkError) -> None:
        if self._failure:
            return
        self._failure = failure
        self._link.close()
        # This may be running inside the listener, which must outlive its own call.
        asyncio.get_running_loop().call_soon(self._listener.destroy)
        for future in self._waiting.values():
            if not future.done():
                future.set_exception(failure)
        self._waiting.clear()
