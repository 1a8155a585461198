"""The Engine port over dist/engine.js."""

import asyncio
import json
import math
import time
from collections import deque
from collections.abc import Awaitable, Sequence
from typing import Any

import tabthink_host as host
from pyodide.ffi import create_proxy, to_js

from tabthink.errors import TabthinkError
from tabthink.model.failures import engine_closed, engine_failure
from tabthink.ports import Device, Draw, Files, Plan
from tabthink.protocol.codec import encode

_TRIAL_LENGTH = 72
_TRIAL_STEPS = 3
#: The runtime adds in float16 where our kernels add in float32. A kernel that is wrong is off by about 1.
_TOLERANCE = {"float16": 0.15, "float32": 0.001}


class BrowserEngine:
    def __init__(self) -> None:
        self.notes: dict[str, str] = {}
        #: The context, if our own kernels are in use.
        self._profiled_context = 0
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
            started = time.perf_counter()
            self.notes["decode"] = await self._choose_decode(plan)
            self.notes["start"] += f", {(time.perf_counter() - started) * 1000:.0f} ms for the trial"

    async def _choose_decode(self, plan: Plan) -> str:
        """Decodes with our own kernels only if, on this device, they give the runtime's logits, and sooner."""
        if plan.step is None:
            return "graph capture (our kernels do not take this model's form)"
        # Past the first tile of attention, with a prompt behind it. This also compiles prefill's kernels.
        *prompt, token = range(min(_TRIAL_LENGTH, plan.context))
        await self.prefill(prompt, 0)
        trial = await self._send(
            {"op": "trial", "token": token, "position": len(prompt), "steps": _TRIAL_STEPS}
        )
        if "distance" not in trial:
            return f"graph capture (our kernels do not compile here: {trial.get('refusal')})"
        # JSON has null for NaN.
        distance = math.inf if trial["distance"] is None else trial["distance"]
        chosen = distance < _TOLERANCE[plan.logits_type] and trial["kernels"] < trial["capture"]
        await self._send({"op": "use_kernels", "on": chosen})
        self._profiled_context = plan.context if chosen else 0
        return (
            f"{'own kernels' if chosen else 'graph capture'} (a step took {trial['kernels'] * 1000:.1f} ms in our "
            f"kernels and {trial['capture'] * 1000:.1f} ms by graph capture; their logits differ by {distance:.2%})"
        )

    async def profile(self, position: int) -> dict[str, float]:
        """Seconds for each part of a step in our own kernels, if they are in use. Spoils the cache at `position`."""
        if position >= self._profiled_context:
            return {}
        return dict(await self._send({"op": "profile", "position": position}))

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
