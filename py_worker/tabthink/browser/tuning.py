"""Finds the layouts of our kernels that are quickest on this device, and remembers them.

It starts after the first reply, and works only while the engine is idle, a few milliseconds at a time.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from tabthink.browser.trials import Ask, Trials
from tabthink.engine.plan import Kernel, KernelPlan, Plan
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.model.derived import keep, recall
from tabthink.protocol.codec import decode, encode

#: A warm-up takes fewer calls than this, and a reply more.
_CALLS_BEFORE_TUNING = 32
_IDLE_SECONDS = 2
#: A layout must save this share of the time, or the difference may be noise.
_LEAST_GAIN = 0.03
#: Steps of several rows are timed with so many.
_BATCH = 8
#: Chunks are timed with the rows that make one launch take this long, or with the most that a chunk has.
_LAUNCH_SECONDS = 0.004


@dataclass(slots=True)
class Tuning:
    #: Pairs of a kernel's index and the index of a layout that is quicker than its usual one.
    layouts: list[list[int]] = field(default_factory=list)
    chunk_kind: str | None = None


class Tuner:
    def __init__(
        self,
        files: Files,
        plan: Plan,
        ask: Ask,
        trials: Trials,
        notes: dict[str, str],
        batches: Callable[[], Awaitable[bool]],
    ) -> None:
        assert plan.kernels
        self._files, self._kernels, self._max_chunk = files, plan.kernels, plan.max_chunk
        self._ask, self._trials, self._notes, self._batches = ask, trials, notes, batches
        self._calls = 0
        self._latest: asyncio.Future[Any] | None = None
        self._key: object = None
        self._is_wanted = False
        self._task: asyncio.Task[None] | None = None

    async def prepare(self, device: dict[str, Any]) -> dict[str, object]:
        """Applies to the plan what was found on an earlier visit. Gives the options to open the engine with."""
        kernels = self._kernels.kernels
        self._key = (
            device["adapter"],
            device["maxBuffer"],
            [(kernel.part, kernel.entry) for kernel in kernels],
        )
        if not (kept := await recall(self._files, "tuning", self._key)):
            self._is_wanted = not device["software"] and any(
                len(_rivals(kernel, 0)) > 1 for kernel in kernels
            )
            return {}
        tuning = decode(Tuning, json.loads(kept))
        _put_first(self._kernels, tuning)
        self._notes["layouts"] = _described(tuning)
        return {"chunkKind": tuning.chunk_kind}

    def note_work(self, answer: asyncio.Future[Any]) -> None:
        self._calls, self._latest = self._calls + 1, answer
        if self._calls == _CALLS_BEFORE_TUNING and self._is_wanted:
            self._task = asyncio.create_task(self._tune())

    async def _tune(self) -> None:
        # If the engine fails or is closed meanwhile, the next one starts again.
        with suppress(TabthinkError):
            await self._idle()
            tuning, usual_kind = Tuning(), self._trials.chunk_kind
            tuning.chunk_kind, rows = await self._quicker_chunk()
            step_kind = tuning.chunk_kind.replace("chunk", "step")
            tuning.layouts += await self._tune_pass(step_kind, 1)
            if await self._batches():
                tuning.layouts += await self._tune_pass(step_kind, _BATCH)
            tuning.layouts += await self._tune_pass(tuning.chunk_kind, rows)
            await self._idle()
            if not await self._trials.adopt(
                tuning.layouts, tuning.chunk_kind, self._usual(tuning), batches=await self._batches()
            ):
                tuning = Tuning([], usual_kind)
            self._notes |= {"layouts": _described(tuning), "prompts": self._trials.describe_chunks()}
            await keep(self._files, "tuning", self._key, json.dumps(encode(tuning)).encode())

    def _usual(self, tuning: Tuning) -> list[list[int]]:
        kernels = self._kernels.kernels
        return [
            [index, _rivals(kernels[index], kernels[index].layouts[layout].most_rows)[0]]
            for index, layout in tuning.layouts
        ]

    async def _tune_pass(self, kind: str, rows: int) -> list[list[int]]:
        found = []
        for index, launches in self._products(kind).items():
            usual, *others = _rivals(self._kernels.kernels[index], 1 if rows == 1 else 0)
            # A step's launches are all timed, so that the weights come from memory and not from the GPU's cache.
            launches = launches if kind.endswith("step") else launches[:1]
            await self._ask({"op": "compile_layout", "kernel": index, "layout": usual})
            shares = {usual: 1 - _LEAST_GAIN}
            for layout in others:
                if not await self._ask({"op": "compile_layout", "kernel": index, "layout": layout}):
                    # A GPU's clock rises under load, so the usual layout is timed on both sides of each other one.
                    before = await self._time(kind, launches, rows)
                    seconds = await self._time(kind, launches, rows, layout=layout, usual=usual)
                    shares[layout] = seconds / max(min(before, await self._time(kind, launches, rows)), 1e-12)
            if (best := min(shares, key=shares.__getitem__)) != usual:
                found.append([index, best])
        return found

    async def _quicker_chunk(self) -> tuple[str, int]:
        """The kind of chunk whose products are quicker, and the rows to time it with."""
        kind, rows = self._trials.chunk_kind, min(128, self._max_chunk)
        while 2 * rows <= self._max_chunk and max(await self._product_times(kind, rows)) < _LAUNCH_SECONDS:
            rows *= 2
        if kind == "chunk" or await self._ask({"op": "compile", "kind": "chunk", "rows": rows}):
            return kind, rows
        rounded, exact = [sum(await self._product_times(each, rows)) for each in (kind, "chunk")]
        return "chunk" if exact * (1 - _LEAST_GAIN) < rounded else kind, rows

    async def _product_times(self, kind: str, rows: int) -> list[float]:
        return [await self._time(kind, launches[:1], rows) for launches in self._products(kind).values()]

    def _products(self, kind: str) -> dict[int, list[int]]:
        """For each kernel of a pass that multiplies, its launches. These write to no cache."""
        found: dict[int, list[int]] = {}
        for index, launch in enumerate(self._kernels.passes[kind]):
            if self._kernels.kernels[launch.kernel].entry == "multiply":
                found.setdefault(launch.kernel, []).append(index)
        return found

    async def _time(self, kind: str, launches: list[int], rows: int, **layouts: int) -> float:
        await self._idle()
        return float(
            await self._ask({"op": "time", "kind": kind, "launches": launches, "rows": rows, **layouts})
        )

    async def _idle(self) -> None:
        """Returns once the engine has had no work for a moment, at once if it has had none since the last call."""
        while (latest := self._latest) is not None:
            await asyncio.sleep(_IDLE_SECONDS)
            if latest is self._latest and latest.done():
                self._latest = None


def _rivals(kernel: Kernel, most_rows: int) -> list[int]:
    """The indices of the layouts for the same rows, the usual one first."""
    return [index for index, layout in enumerate(kernel.layouts) if layout.most_rows == most_rows]


def _put_first(plan: KernelPlan, tuning: Tuning) -> None:
    for index, layout in tuning.layouts:
        kernel = plan.kernels[index]
        usual, layouts = _rivals(kernel, kernel.layouts[layout].most_rows)[0], kernel.layouts
        layouts[usual], layouts[layout] = layouts[layout], layouts[usual]


def _described(tuning: Tuning) -> str:
    return f"timed on this device: {len(tuning.layouts)} are quicker than the usual ones"
