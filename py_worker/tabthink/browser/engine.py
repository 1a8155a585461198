"""The Engine port over dist/engine.js."""

import asyncio
import json
import time
from collections.abc import Awaitable, Sequence
from typing import Any

import tabthink_host as host
from pyodide.ffi import to_js

from tabthink.browser.link import Link
from tabthink.browser.reference import reference_stream
from tabthink.browser.trials import TRIAL_PAGES, Trials, wire_rows
from tabthink.browser.tuning import Tuner
from tabthink.engine.plan import Plan
from tabthink.engine.port import MAX_ROWS, Device, Row, Scored
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.generate.cache import abilities_within

#: The cache's limit, unless one full context takes more.
_CACHE_BYTES = {"webgpu": 1 << 30, "wasm": 1 << 29}
#: Stands for the cost of a further row until this device's has been measured.
_USUAL_ROW_COST = 0.25


async def _scored(picks: Awaitable[list[Any]]) -> list[int | Scored]:
    return [pick if isinstance(pick, int) else Scored(**pick) for pick in await picks]


class BrowserEngine:
    def __init__(self, plan: Plan, device: Device) -> None:
        self._plan, self._device = plan, device
        self.abilities = abilities_within(_CACHE_BYTES[device], plan)
        if plan.kernels:
            self.abilities.shares_pages = self.abilities.abandons = self.abilities.keeps_history = True
            self.abilities.row_cost = _USUAL_ROW_COST
        elif device == "wasm" and plan.path == "fast":
            self.abilities.run = MAX_ROWS
        self.notes: dict[str, str] = {}
        self._link = Link()
        self.trials = Trials(self._link.ask, plan)
        self._tuner: Tuner | None = None
        self._batching: asyncio.Task[None] | None = None
        #: Done once the engine's thread runs, or has failed to.
        self.started = asyncio.gather(self._link.ask({"op": "ping"}), return_exceptions=True)

    async def open(self, files: Files, graph: bytes) -> None:
        """Fails if our kernels do not work on this device."""
        plan, started = self._plan, time.perf_counter()
        options: dict[str, object] = {}
        if plan.kernels:
            self._tuner = Tuner(files, plan, self._link.ask, self.trials, self.notes, self.batching_ready)
            options = await self._tuner.prepare(json.loads(await host.device.probe()))
        opening = self._link.open(files, graph, plan, self._device, **options)
        # These are asked for at once, so that the engine goes on to them while this thread parses the tokenizer.
        trials = {"sampler": self.trials.choose_sampler()} if self._device == "webgpu" else {}
        if plan.kernels and plan.kernels.reference:
            trials["decode"] = self.trials.check_kernels(
                opening, reference_stream(files, graph, plan.kernels.reference)
            )
        notes, *choices = await asyncio.gather(opening, *trials.values())
        self.notes |= notes | dict(zip(trials, choices, strict=True))
        if plan.kernels:
            self.notes["prompts"] = self.trials.describe_chunks()
            self.notes["step"] = f"reads {self.trials.step_bytes:,} bytes of weights"
        self.notes["start"] += f", {(time.perf_counter() - started) * 1000:.0f} ms in all"

    def grow(self, pages: int) -> Awaitable[bool]:
        return self._link.ask({"op": "grow", "pages": TRIAL_PAGES + pages})

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        own = [TRIAL_PAGES + page for page in pages]
        self._link.tell({"op": "arrange", "slot": slot, "pages": own, "source": source, "length": length})

    def save(self, slot: int, checkpoint: int) -> None:
        self._link.tell({"op": "save", "slot": slot, "checkpoint": checkpoint})

    def restore(self, slot: int, checkpoint: int) -> None:
        self._link.tell({"op": "restore", "slot": slot, "checkpoint": checkpoint})

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        return self._work({"op": "prefill", "slot": slot, "ids": ids, "position": position})

    def abandon(self) -> None:
        self._link.tell({"op": "abandon"})

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        masks = [row.draw.mask for row in rows]
        picks = self._work({"op": "step", "rows": wire_rows(rows)}, to_js(masks) if any(masks) else None)
        return _scored(picks) if any(row.draw.adjustments for row in rows) else picks

    def enable_batching(self) -> None:
        """The kernels for several rows compile in the background. Until they pass their trial, rows take turns."""
        if self._plan.kernels and self._batching is None:
            self._batching = asyncio.create_task(self._try_batching())

    async def batching_ready(self) -> bool:
        """Whether steps take several rows, once that is known."""
        self.enable_batching()
        if self._batching:
            await asyncio.shield(self._batching)
        return self.abilities.rows > 1

    def close(self) -> None:
        self._link.close()

    def _work(self, request: dict[str, object], buffers: object = None) -> asyncio.Future[Any]:
        answer = self._link.ask(request, buffers)
        if self._tuner:
            self._tuner.note_work(answer)
        return answer

    async def _try_batching(self) -> None:
        try:
            cost, self.notes["rows"] = await self.trials.try_rows()
        except TabthinkError:
            # The engine has failed, and the scheduler's next call says so.
            return
        self.abilities.row_cost = cost or 1
        if cost:
            self.abilities.rows = self.abilities.run = MAX_ROWS
