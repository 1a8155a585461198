"""One forward pass on onnxruntime's CPU provider, for each path."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime as ort

from tabthink.engine.plan import Plan
from tabthink.files import Files
from tabthink.native.lanes import Array, Lanes
from tabthink.native.weights import external_files


@dataclass(slots=True)
class Run:
    """Tokens to feed at `position` of a slot."""

    slot: int
    ids: Sequence[int]
    position: int

    @property
    def end(self) -> int:
        return self.position + len(self.ids)


def open_forward(files: Files, graph: bytes, plan: Plan) -> "Forward":
    buffers = external_files(files, plan)
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.add_external_initializers_from_files_in_memory(
        [*buffers], [*buffers.values()], [*map(len, buffers.values())]
    )
    session = ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    return (FastForward if plan.path == "fast" else PlainForward)(session, plan)


class Forward(ABC):
    """Each pass makes a slot's state anew, so a checkpoint is only a reference to the old one."""

    def __init__(self, session: Any, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self._states: dict[int, list[Array]] = {}
        self._checkpoints: dict[int, list[Array]] = {}

    @abstractmethod
    def arrange(self, slot: int, source: int, length: int) -> None: ...

    @abstractmethod
    def __call__(self, runs: Sequence[Run], wanted: int = 1) -> Array:
        """The logits after each run's last `wanted` tokens: [runs, wanted, vocabulary]."""

    def save(self, slot: int, checkpoint: int) -> None:
        self._checkpoints[checkpoint] = self._states[slot]

    def restore(self, slot: int, checkpoint: int) -> None:
        self._states[slot] = self._checkpoints[checkpoint]

    def _state_before(self, run: Run) -> list[Array]:
        if run.position and self._plan.states:
            return self._states[run.slot]
        return [np.zeros(state.shape, state.type) for state in self._plan.states]


class FastForward(Forward):
    """Takes one run, or several of one token each. Each cache tensor is both input and output."""

    def __init__(self, session: Any, plan: Plan) -> None:
        super().__init__(session, plan)
        self._binding, self._lanes = session.io_binding(), Lanes(plan)
        self._bound: tuple[Array, int, int] | None = None

    def arrange(self, slot: int, source: int, length: int) -> None:
        self._lanes.arrange(slot, source, length)

    def __call__(self, runs: Sequence[Run], wanted: int = 1) -> Array:
        by_slot, count = {run.slot: run for run in runs}, len(runs[0].ids)
        first, order = self._lanes.gather({run.slot: run.end for run in runs})
        batch = [by_slot[slot] for slot in order]
        self._bind_cache(first, len(runs))
        inputs = {
            "ids": [run.ids for run in batch],
            "positions": [range(run.position, run.end) for run in batch],
            "end": [run.end - 1 for run in batch],
            "total": [max(run.end for run in runs)],
            "last": range(count - wanted, count),
        }
        for name, kind in self._plan.inputs.items():
            self._binding.bind_cpu_input(name, np.array(inputs[name], kind))
        after = []
        for state, *before in zip(self._plan.states, *map(self._state_before, batch), strict=True):
            self._binding.bind_cpu_input(
                state.past, joined := np.concatenate(before) if len(runs) > 1 else before[0]
            )
            after.append(self._bind_output(state.present, joined.shape))
        logits = self._bind_output("logits", (len(runs), wanted, self._plan.vocabulary))
        self._session.run_with_iobinding(self._binding)
        for index, slot in enumerate(order):
            # A view would keep the whole batch's state alive.
            self._states[slot] = [each[index : index + 1].copy() if len(runs) > 1 else each for each in after]
        return logits[[order.index(run.slot) for run in runs]]

    def _bind_output(self, name: str, shape: tuple[int, ...]) -> Array:
        array = np.empty(shape, np.float32)
        self._binding.bind_ortvalue_output(name, ort.OrtValue.ortvalue_from_numpy(array))
        return array

    def _bind_cache(self, first: int, count: int) -> None:
        array = self._lanes.array
        if self._bound and self._bound[0] is array and self._bound[1:] == (first, count):
            return
        for tensor, lanes in zip(self._plan.cache, array, strict=True):
            value = ort.OrtValue.ortvalue_from_numpy(lanes[first : first + count])
            self._binding.bind_ortvalue_input(tensor.past, value)
            self._binding.bind_ortvalue_output(tensor.present, value)
        self._bound = array, first, count


class PlainForward(Forward):
    """Takes one run. A slot's KV cache is made anew by each pass, so forks can share the old one."""

    def __init__(self, session: Any, plan: Plan) -> None:
        super().__init__(session, plan)
        self._empty = [np.zeros((1, plan.kv_heads, 0, plan.head_size), plan.cache_type)] * len(plan.cache)
        self._caches: dict[int, list[Array]] = {}

    def arrange(self, slot: int, source: int, length: int) -> None:
        self._caches[slot] = self._caches[source] if length else self._empty

    def __call__(self, runs: Sequence[Run], wanted: int = 1) -> Array:
        plan, (run,) = self._plan, runs
        values = {
            "input_ids": [run.ids],
            "attention_mask": np.ones((1, run.end)),
            "position_ids": [range(run.position, run.end)],
            "num_logits_to_keep": wanted,
        }
        feeds = {name: np.array(values[name], kind) for name, kind in plan.inputs.items()}
        for tensor, array in zip(
            plan.cache, self._caches[run.slot] if run.position else self._empty, strict=True
        ):
            feeds[tensor.past] = np.ascontiguousarray(array[:, :, : run.position])
        feeds.update(zip((state.past for state in plan.states), self._state_before(run), strict=True))
        names = [
            "logits",
            *(tensor.present for tensor in plan.cache),
            *(state.present for state in plan.states),
        ]
        logits, *carried = self._session.run(names, feeds)
        self._caches[run.slot], self._states[run.slot] = (
            carried[: len(plan.cache)],
            carried[len(plan.cache) :],
        )
        return np.asarray(logits[:, -wanted:])
