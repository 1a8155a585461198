"""The Engine port over dist/engine.js."""

import asyncio
import json
from collections import deque
from collections.abc import Awaitable, Sequence
from typing import Any

import tabthink_host as host
from pyodide.ffi import create_proxy, to_js

from tabthink.errors import TabthinkError
from tabthink.model.failures import engine_closed, engine_failure
from tabthink.ports import Device, Draw, Files, Plan
from tabthink.protocol.codec import encode

_TRIAL_POSITION = 72
_TRIAL_STEPS = 4


class BrowserEngine:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        self._waiting: deque[asyncio.Future[Any]] = deque()
        self._failure: TabthinkError | None = None
        self._listener = create_proxy(self._receive)
        self._link = host.engine.start(self._listener)
        self._post = self._link.send

    async def open(self, files: Files, graph: bytes, plan: Plan, device: Device) -> None:
        located = encode(plan)
        for spans in located["data"].values():
            for span in spans:
                span["path"] = files.locate(span["path"])
        self.notes = await self._send({"op": "open", "plan": located, "device": device}, to_js(graph))
        if device == "webgpu" and plan.path == "fast":
            await self._choose_decode(plan)

    async def _choose_decode(self, plan: Plan) -> None:
        """Decodes from the tape (see tape.ts) only if it gives the runtime's very logits, and sooner."""
        # Past the first tile of attention, with a real prompt behind it. This also compiles prefill's kernels.
        position = min(_TRIAL_POSITION, plan.context - 1)
        await self.prefill(list(range(position)), 0)
        trial = await self._send({"op": "trial", "position": position, "steps": _TRIAL_STEPS})
        taped = trial["differing"] == 0 and trial["tape"] < trial["runtime"]
        await self._send({"op": "use_tape", "on": taped})
        times = f"{trial['tape'] * 1000:.1f} ms a step against the runtime's {trial['runtime'] * 1000:.1f}"
        same = "other" if trial["differing"] else "the same"
        self.notes["decode"] = (
            f"{'tape' if taped else 'graph capture'} (the tape gave {same} logits in {times})"
        )

    def prefill(self, ids: Sequence[int], position: int) -> Awaitable[None]:
        return self._send({"op": "prefill", "ids": ids, "position": position})

    def sample(self, draw: Draw) -> Awaitable[int]:
        return self._send({"op": "sample", "draw": encode(draw)})

    def step(self, position: int, draw: Draw) -> Awaitable[int]:
        return self._send({"op": "step", "position": position, "draw": encode(draw)})

    def close(self) -> None:
        self._end(engine_closed())

    def _send(self, request: dict[str, object], graph: object = None) -> asyncio.Future[Any]:
        future = asyncio.get_running_loop().create_future()
        if self._failure:
            future.set_exception(self._failure)
        else:
            self._waiting.append(future)
            self._post(json.dumps(request), graph)
        return future

    def _receive(self, text: str) -> None:
        answer = json.loads(text)
        if "error" in answer:
            self._end(engine_failure(answer["error"], lost=answer.get("lost", False)))
        elif not (future := self._waiting.popleft()).done():
            future.set_result(answer.get("value"))

    def _end(self, failure: TabthinkError) -> None:
        if self._failure:
            return
        self._failure = failure
        self._link.close()
        # This may be running inside the listener, which must outlive its own call.
        asyncio.get_running_loop().call_soon(self._listener.destroy)
        while self._waiting:
            if not (future := self._waiting.popleft()).done():
                future.set_exception(failure)
