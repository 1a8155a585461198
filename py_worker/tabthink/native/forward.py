"""One forward pass on onnxruntime's CPU provider, for each path."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnxruntime as ort

from tabthink.engine.plan import Plan, Span
from tabthink.files import Files
from tabthink.native.lanes import Array, Lanes


@dataclass(slots=True)
class Run:
    """Tokens to feed at `position` of a slot."""

    slot: int
    ids: Sequence[int]
    position: int

    @property
    def end(self) -> int:
        return self.position + len(self.ids)


def _read(files: Files, span: Span) -> Array:
    if span.runs:
        run = span.length // span.runs
        whole = np.memmap(
            files.locate(span.path), np.uint8, "r", span.offset, (span.runs - 1) * span.stride + run
        )
        shape, strides = (run // span.element, span.runs), (span.element, span.stride)
        data: Array = np.ndarray(shape, f"u{span.element}", whole, strides=strides).flatten().view(np.uint8)
    else:
        data = np.memmap(files.locate(span.path), np.uint8, "c", span.offset, span.length)
    if span.signed:
        return data ^ 0x88
    return data.view(np.float16).astype(np.float32).view(np.uint8) if span.widen else data


def open_session(files: Files, graph: bytes, plan: Plan) -> Any:
    parts = [[_read(files, span) for span in spans] for spans in plan.data.values()]
    buffers = [spans[0] if len(spans) == 1 else np.concatenate(spans) for spans in parts]
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.add_external_initializers_from_files_in_memory(list(plan.data), buffers, list(map(len, buffers)))
    return ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)


class FastForward:
    """Takes one run, or several of one token each. Each cache tensor is both input and output."""

    def __init__(self, session: Any, plan: Plan) -> None:
        self._session, self._binding, self._plan = session, session.io_binding(), plan
        self._lanes = Lanes(plan)
        self._bound: tuple[Array, int, int] | None = None

    def arrange(self, slot: int, source: int, length: int) -> None:
        self._lanes.arrange(slot, source, length)

    def __call__(self, runs: Sequence[Run], wanted: int = 1) -> Array:
        """The logits after each run's last `wanted` tokens: [runs, wanted, vocabulary]."""
        by_slot, count = {run.slot: run for run in runs}, len(runs[0].ids)
        first, order = self._lanes.gather({run.slot: run.end for run in runs})
        self._bind_cache(first, len(runs))
        inputs = {
            "ids": [by_slot[slot].ids for slot in order],
            "end": [by_slot[slot].end - 1 for slot in order],
            "total": [max(run.end for run in runs)],
            "last": range(count - wanted, count),
        }
        for name, values in inputs.items():
            self._binding.bind_cpu_input(name, np.array(values, np.int32))
        logits = np.empty((len(runs), wanted, self._plan.vocabulary), self._plan.logits_type)
        self._binding.bind_ortvalue_output("logits", ort.OrtValue.ortvalue_from_numpy(logits))
        self._session.run_with_iobinding(self._binding)
        return logits[[order.index(run.slot) for run in runs]]

    def _bind_cache(self, first: int, count: int) -> None:
        array = self._lanes.array
        if self._bound and self._bound[0] is array and self._bound[1:] == (first, count):
            return
        for tensor, lanes in zip(self._plan.cache, array, strict=True):
            value = ort.OrtValue.ortvalue_from_numpy(lanes[first : first + count])
            self._binding.bind_ortvalue_input(tensor.past, value)
            self._binding.bind_ortvalue_output(tensor.present, value)
        self._bound = array, first, count


class PlainForward:
    """Takes one run. A slot's cache is made anew by each pass, so forks can share the old one.

    Other state follows the keys and values in a slot's list. It is only right at the position where it was made.
    """

    def __init__(self, session: Any, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self._empty = [np.zeros((1, plan.kv_heads, 0, plan.head_size), plan.cache_type)] * len(plan.cache)
        self._empty += [np.zeros(state.shape, state.type) for state in plan.states]
        self._caches: dict[int, list[Array]] = {}

    def arrange(self, slot: int, source: int, length: int) -> None:
        self._caches[slot] = self._caches[source] if length else self._empty

    def __call__(self, runs: Sequence[Run], wanted: int = 1) -> Array:
        """As FastForward's."""
        plan, (run,) = self._plan, runs
        values = {
            "input_ids": [run.ids],
            "attention_mask": np.ones((1, run.end)),
            "position_ids": [range(run.position, run.end)],
            "num_logits_to_keep": wanted,
        }
        feeds = {name: np.array(values[name], kind) for name, kind in plan.inputs.items()}
        arrays = self._caches[run.slot] if run.position else self._empty
        for tensor, array in zip(plan.cache, arrays, strict=False):
            feeds[tensor.past] = np.ascontiguousarray(array[:, :, : run.position])
        feeds.update(zip((state.past for state in plan.states), arrays[len(plan.cache) :], strict=True))
        logits, *self._caches[run.slot] = self._session.run(
            ["logits", *(tensor.present for tensor in plan.cache), *(s.present for s in plan.states)], feeds
        )
        return np.asarray(logits[:, -wanted:])
