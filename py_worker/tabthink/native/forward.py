"""One forward pass on onnxruntime's CPU provider, for each path."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray

from tabthink.ports import Files, Plan, Span

Array = NDArray[Any]


def _read(files: Files, span: Span) -> Array:
    data = np.memmap(files.locate(span.path), np.uint8, "c", span.offset, span.length)
    return data.view(np.float16).astype(np.float32).view(np.uint8) if span.widen else data


def open_session(files: Files, graph: bytes, plan: Plan) -> Any:
    parts = [[_read(files, span) for span in spans] for spans in plan.data.values()]
    buffers = [spans[0] if len(spans) == 1 else np.concatenate(spans) for spans in parts]
    options = ort.SessionOptions()
    options.log_severity_level = 4
    options.add_external_initializers_from_files_in_memory(list(plan.data), buffers, list(map(len, buffers)))
    return ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"], enable_fallback=False)


class FastForward:
    """Returns the last position's logits. Each cache tensor is both input and output."""

    def __init__(self, session: Any, plan: Plan) -> None:
        self._session, self._binding = session, session.io_binding()
        self._logits = np.empty((1, 1, plan.vocabulary), plan.logits_type)
        self._cache = np.zeros(
            (len(plan.cache), 1, plan.kv_heads, plan.context, plan.head_size), plan.cache_type
        )
        self._binding.bind_ortvalue_output("logits", ort.OrtValue.ortvalue_from_numpy(self._logits))
        for tensor, array in zip(plan.cache, self._cache, strict=True):
            value = ort.OrtValue.ortvalue_from_numpy(array)
            self._binding.bind_ortvalue_input(tensor.past, value)
            self._binding.bind_ortvalue_output(tensor.present, value)

    def __call__(self, ids: Sequence[int], position: int) -> Array:
        total = position + len(ids)
        inputs = {"ids": [ids], "end": [total - 1], "total": [total], "last": [len(ids) - 1]}
        for name, values in inputs.items():
            self._binding.bind_cpu_input(name, np.array(values, np.int32))
        self._session.run_with_iobinding(self._binding)
        return self._logits[0, 0]  # type: ignore[no-any-return]


class PlainForward:
    """Returns the last position's logits. The cache grows with each pass."""

    def __init__(self, session: Any, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self._cache: list[Array] = [np.zeros((1, plan.kv_heads, 0, plan.head_size), plan.cache_type)] * len(
            plan.cache
        )

    def __call__(self, ids: Sequence[int], position: int) -> Array:
        plan, total = self._plan, position + len(ids)
        values = {
            "input_ids": [ids],
            "attention_mask": np.ones((1, total)),
            "position_ids": [range(position, total)],
            "num_logits_to_keep": 1,
        }
        feeds = {name: np.array(values[name], kind) for name, kind in plan.inputs.items()}
        for tensor, array in zip(plan.cache, self._cache, strict=True):
            feeds[tensor.past] = np.ascontiguousarray(array[:, :, :position])
        logits, *self._cache = self._session.run(
            ["logits", *(tensor.present for tensor in plan.cache)], feeds
        )
        return np.asarray(logits[0, -1])
