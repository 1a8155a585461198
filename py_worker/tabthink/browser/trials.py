"""Tries our own GPU code on this device, so that it is used only where it is right."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from tabthink.engine.failures import engine_failure, kernels_failed
from tabthink.engine.plan import Plan
from tabthink.engine.port import MAX_SLOTS, PAGE, Draw, Row
from tabthink.protocol.codec import encode

Ask = Callable[[dict[str, object]], Awaitable[Any]]

#: Trials have a slot of their own, and the pool's first page.
TRIAL_PAGES = 1
_SLOT = MAX_SLOTS
#: How far a result may be from the reference, by the type of the cache; and after a chunk that rounds activations.
#: A float16 key can round the other way, which tells where keys are large. A kernel that is wrong is off by about 1.
_TOLERANCE = {"float16": 0.1, "float32": 0.001}
_ROUNDED_TOLERANCE = 0.15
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
                "penalties": (penalties := draw.penalties)
                and {
                    "repetition": penalties.repetition,
                    "presence": penalties.presence,
                    "frequency": penalties.frequency,
                    "replyStart": penalties.reply_start,
                    "tokens": penalties.tokens,
                },
            },
        }
        for row in rows
        for draw in [row.draw]
    ]


def _distance(values: Sequence[float | None], reference: Sequence[float]) -> float:
    """The length of the difference, as a share of the reference's. JSON has null for what is not finite."""
    finite = [value for value in values if value is not None]
    return (
        math.dist(finite, reference) / (math.hypot(*reference) or 1)
        if len(finite) == len(reference)
        else math.inf
    )


class Trials:
    """Each choice comes with its reasons in words, for the diagnostics."""

    def __init__(self, ask: Ask, plan: Plan) -> None:
        self._ask, self._plan = ask, plan
        #: The kind of pass that reads prompts.
        self.chunk_kind = "chunk"
        self._reference: list[float] | None = None

    async def choose_sampler(self) -> str:
        on_gpu, on_cpu = await self._ask({"op": "compare_samplers", "draws": encode(_DRAWS)})
        if on_gpu == on_cpu:
            return "on the GPU"
        if isinstance(on_gpu, str):
            return f"on the CPU (our sampler does not compile here: {on_gpu})"
        await self._ask({"op": "sample_on_cpu"})
        return f"on the CPU (the GPU drew {on_gpu} where it should draw {on_cpu})"

    async def check_kernels(
        self, opening: Awaitable[dict[str, str]], reference: Awaitable[list[float | None] | None]
    ) -> str:
        """Fails unless our kernels give what ONNX Runtime gives for the model's first layers."""
        notes, expected, grown, _, streams = await asyncio.gather(
            opening,
            reference,
            self._ask({"op": "grow", "pages": TRIAL_PAGES}),
            self._ask({"op": "arrange", "slot": _SLOT, "pages": [0], "source": _SLOT, "length": 0}),
            self._ask({"op": "streams"}),
        )
        if not grown:
            raise engine_failure("The GPU is out of memory for the cache.")
        if expected and None not in expected:
            self._reference = [value or 0.0 for value in expected]
        self.chunk_kind = notes["prompts"]
        if self.chunk_kind != "chunk" and self._fault(streams):
            await self._choose_chunk("chunk")
            streams = await self._ask({"op": "streams"})
        if fault := self._fault(streams):
            raise kernels_failed(fault)
        if self._reference is None:
            return "own kernels (not compared: ONNX Runtime gave no result on the CPU)"
        return f"own kernels (after the first layers they are {self._worst(streams):.2%} from ONNX Runtime)"

    def describe_chunks(self) -> str:
        return (
            "own kernels, in float32" if self.chunk_kind == "chunk" else "own kernels, with 8-bit activations"
        )

    async def try_rows(self) -> tuple[float | None, str]:
        """What each further row costs; None unless rows together give the same logits as one at a time."""
        for refusal in await asyncio.gather(
            *(self._ask({"op": "compile", "kind": "step", "rows": n}) for n in _WIDTHS)
        ):
            if refusal:
                return None, f"one at a time (the kernels for several do not compile here: {refusal})"
        results = await self._ask({"op": "compare_widths", "widths": _WIDTHS})
        if not (distance := _worst_width(results)) < _TOLERANCE[self._plan.cache_type]:
            return None, f"one at a time (together, their logits differ by {distance:.2%})"
        times = ", ".join(f"{result['seconds'] * 1000:.1f}" for result in results)
        cost = (results[-1]["seconds"] / results[0]["seconds"] - 1) / (max(_WIDTHS) - 1)
        return max(
            cost, _LEAST_ROW_COST
        ), f"together (steps of {', '.join(map(str, _WIDTHS))} rows took {times} ms)"

    async def adopt(
        self, layouts: list[list[int]], chunk_kind: str, usual: list[list[int]], *, batches: bool
    ) -> bool:
        """Takes other layouts and another kind of chunk if their results are right, and else goes back to `usual`."""

        async def use(pairs: list[list[int]], kind: str) -> bool:
            asked = [
                self._ask({"op": "choose_layout", "kernel": kernel, "layout": each}) for kernel, each in pairs
            ]
            asked += [self._choose_chunk(kind), self._ask({"op": "streams"})]
            asked.append(self._ask({"op": "compare_widths", "widths": _WIDTHS if batches else [1]}))
            *_, streams, widths = await asyncio.gather(*asked)
            return not self._fault(streams) and _worst_width(widths) < _TOLERANCE[self._plan.cache_type]

        usual_kind = self.chunk_kind
        if await use(layouts, chunk_kind):
            return True
        await use(usual, usual_kind)
        return False

    @property
    def step_bytes(self) -> int:
        """The stored bytes of the matrices, which every step reads."""
        if (kernels := self._plan.kernels) is None:
            return 0
        launches = (
            launch for launch in kernels.passes["step"] if kernels.kernels[launch.kernel].entry == "multiply"
        )
        stored = {conversion.name: conversion.values for conversion in self._plan.conversions}
        names = {stored.get(name, name) for launch in launches for name in launch.buffers.values()}
        return sum(span.size for name in names for span in self._plan.data.get(name, []))

    async def profile(self, kind: str, rows: int, position: int) -> dict[str, float]:
        """Seconds for each part of a pass in our own kernels, if they are in use. Spoils the whole cache."""
        pages = [*range(position // PAGE + 1)]
        if not self._plan.kernels or position >= self._plan.context or rows > self._plan.max_chunk:
            return {}
        if not await self._ask({"op": "grow", "pages": len(pages)}):
            return {}
        await self._ask({"op": "arrange", "slot": _SLOT, "pages": pages, "source": _SLOT, "length": 0})
        return dict(await self._ask({"op": "profile", "kind": kind, "rows": rows, "position": position}))

    def _choose_chunk(self, kind: str) -> Awaitable[None]:
        self.chunk_kind = kind
        return self._ask({"op": "choose_chunk", "kind": kind})

    def _worst(self, streams: list[list[float | None]]) -> float:
        """With no reference, the step stands in for it."""
        reference = self._reference or [value or 0.0 for value in streams[-1]]
        return max(_distance(stream, reference) for stream in streams)

    def _fault(self, streams: list[list[float | None]] | str) -> str:
        if isinstance(streams, str):
            return f"they do not compile here ({streams})"
        tolerance = _TOLERANCE[self._plan.cache_type] if self.chunk_kind == "chunk" else _ROUNDED_TOLERANCE
        distance = self._worst(streams)
        return "" if distance < tolerance else f"their result is {distance:.2%} from ONNX Runtime's"


def _worst_width(results: list[dict[str, Any]]) -> float:
    return max(math.inf if result["distance"] is None else float(result["distance"]) for result in results)
