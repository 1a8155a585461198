"""Tries our own GPU code on this device, so that it is used only where it is right."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tabthink.engine.failures import engine_failure
from tabthink.engine.plan import Plan, StepPlan
from tabthink.engine.port import MAX_SLOTS, PAGE, Draw, Row
from tabthink.protocol.codec import encode

#: Trials have a slot of their own, and the pool's first pages.
TRIAL_PAGES = 2
_SLOT = MAX_SLOTS
_LENGTH = PAGE + 8
_REPEATS = 3
#: The runtime adds in float16 where our kernels add in float32. A kernel that is wrong is off by about 1.
_TOLERANCE = {"float16": 0.15, "float32": 0.001}
_WIDTHS = (1, 2, 8)
#: A lower figure is the noise of a short measurement.
_LEAST_ROW_COST = 0.1
#: Each stage of the sampler changes the token that some of these pick.
_DRAWS = [
    Draw(),
    *(Draw(0.6, 0, 0.95, chance) for chance in (0.21, 0.985)),
    *(Draw(1.5, 0, 0.5, chance) for chance in (0.13, 0.66)),
    *(Draw(2.0, 5, 1.0, chance) for chance in (0.3, 0.95)),
    Draw(1.0, 12, 0.7, 0.55),
]


def wire_rows(rows: Sequence[Row]) -> list[dict[str, object]]:
    """As `encode` would give them, in a fraction of its time. Masks travel beside them."""
    return [
        {
            "slot": row.slot,
            "position": row.position,
            "token": row.token,
            "continues": row.continues,
            "draw": {
                "temperature": draw.temperature,
                "topK": draw.top_k,
                "topP": draw.top_p,
                "random": draw.random,
                "adjustments": draw.adjustments and encode(draw.adjustments),
            },
        }
        for row in rows
        for draw in [row.draw]
    ]


def _distance(result: dict[str, Any]) -> float:
    """JSON has null for NaN."""
    return math.inf if result["distance"] is None else float(result["distance"])


class Trials:
    """Each choice comes with its reasons in words, for the diagnostics."""

    def __init__(self, ask: Callable[[dict[str, object]], Awaitable[Any]], plan: Plan) -> None:
        self._ask, self._plan = ask, plan
        self._length = min(_LENGTH, plan.context)
        self.uses_kernels = False

    async def choose_sampler(self) -> str:
        on_gpu, on_cpu = await self._ask({"op": "compare_samplers", "draws": encode(_DRAWS)})
        if on_gpu == on_cpu:
            return "on the GPU"
        await self._ask({"op": "sample_on_cpu"})
        return f"on the CPU (the GPU drew {on_gpu} where it should draw {on_cpu})"

    async def choose_decode(self) -> str:
        """Steps with our own kernels only if they give the runtime's logits, and sooner."""
        if self._plan.step is None:
            return "graph capture (our kernels do not take this model's form)"
        # Past the first page, with a prompt behind it. This also compiles prefill's kernels.
        pages, last = [*range(math.ceil(self._length / PAGE))], self._length - 1
        answers: Sequence[Any] = await asyncio.gather(
            self._ask({"op": "compile", "rows": 1}),
            self._ask({"op": "grow", "pages": TRIAL_PAGES}),
            self._ask({"op": "arrange", "slot": _SLOT, "pages": pages, "source": _SLOT, "length": 0}),
            self._ask({"op": "prefill", "slot": _SLOT, "ids": [*range(last)], "position": 0}),
            # Ours goes first, so that nothing the runtime leaves behind can pass for its result.
            self._compare([last], [1, "capture"]),
            return_exceptions=True,
        )
        refusal, grown, *_, results = answers
        if grown is False:
            raise engine_failure("The GPU is out of memory for the cache.")
        for answer in answers:
            if isinstance(answer, BaseException):
                raise answer
        if refusal:
            return f"graph capture (our kernels do not compile here: {refusal})"
        own, captured = results
        distance = _distance(captured)
        self.uses_kernels = (
            distance < _TOLERANCE[self._plan.logits_type] and own["seconds"] < captured["seconds"]
        )
        if self.uses_kernels:
            await self._ask({"op": "use_kernels"})
        return (
            f"{'own kernels' if self.uses_kernels else 'graph capture'} (a step took {own['seconds'] * 1000:.1f} ms "
            f"in our kernels and {captured['seconds'] * 1000:.1f} ms by graph capture; their logits differ by "
            f"{distance:.2%})"
        )

    async def try_rows(self) -> tuple[float | None, str]:
        """What each further row costs; None unless rows together give the same logits as one at a time."""
        if refusal := await self._ask({"op": "compile", "rows": max(_WIDTHS)}):
            return None, f"one at a time (the kernels for several do not compile here: {refusal})"
        start = self._length - max(_WIDTHS) - 4
        results = await self._compare(range(start, start + max(_WIDTHS)), _WIDTHS)
        distance = max(map(_distance, results))
        if distance >= _TOLERANCE[self._plan.logits_type]:
            return None, f"one at a time (together, their logits differ by {distance:.2%})"
        times = ", ".join(f"{result['seconds'] * 1000:.1f}" for result in results)
        cost = (results[-1]["seconds"] / results[0]["seconds"] - 1) / (max(_WIDTHS) - 1)
        return max(
            cost, _LEAST_ROW_COST
        ), f"together (steps of {', '.join(map(str, _WIDTHS))} rows took {times} ms)"

    @property
    def step_bytes(self) -> int:
        """The bytes of the matrices, which every step in our kernels reads."""
        step, data = self._plan.step or StepPlan([], [], {}), self._plan.data
        products = [launch for launch in step.launches if "matrix" in step.kernels[launch.kernel].sources]
        names = {name for launch in products for name in launch.buffers} & data.keys()
        return sum(span.length * (1 + span.widen) for name in names for span in data[name])

    async def profile(self, rows: int, position: int) -> dict[str, float]:
        """Seconds for each part of a step in our own kernels, if they are in use. Spoils the whole cache."""
        pages = [*range(position // PAGE + 1)]
        if not self.uses_kernels or position >= self._plan.context:
            return {}
        if not await self._ask({"op": "grow", "pages": len(pages)}):
            return {}
        await self._ask({"op": "arrange", "slot": _SLOT, "pages": pages, "source": _SLOT, "length": 0})
        given = [Row(_SLOT, position - rows + 1 + index, 0, Draw()) for index in range(rows)]
        return dict(await self._ask({"op": "profile", "rows": wire_rows(given)}))

    def _compare(self, positions: Sequence[int], ways: Sequence[int | str]) -> Awaitable[Any]:
        rows = wire_rows([Row(_SLOT, position, position, Draw()) for position in positions])
        return self._ask({"op": "trial", "rows": rows, "ways": ways, "repeats": _REPEATS})
