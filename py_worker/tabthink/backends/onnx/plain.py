"""The plain graph: the file's own nodes, with its weights read by offset."""

import struct
from dataclasses import replace

from tabthink.engine.plan import Plan
from tabthink.formats.onnx.scan import Outline
from tabthink.formats.onnx.schema import FLOAT, FLOAT16, Proto, numbers, place_outside
from tabthink.formats.onnx.signature import PRECISIONS, signature

#: Where each operator that rotates takes its table, which has a row for every position.
_TABLE_INPUTS = {"RotaryEmbedding": 2, "GroupQueryAttention": 7}
#: The graph gives logits for every position, about 600 KB each.
_MAX_CHUNK = 128


def plain_graph(outline: Outline, *, context: int, widen: bool, head_size: int) -> tuple[bytes, Plan]:
    """Uses the outline up. With `widen`, every float16 in it becomes a float32."""
    graph, data = outline.model.graph, {}
    tables = {
        name
        for node in graph.node
        if (at := _TABLE_INPUTS.get(node.op_type))
        for name in node.input[at : at + 1]
    }
    for index, tensor in enumerate(graph.initializer):
        if tensor.name in tables:
            context = min(context, tensor.dims[0])
        if span := outline.weights.get(tensor.name):
            span = replace(span, widen="F16" if widen and tensor.data_type == FLOAT16 else None)
            data[f"w{index}"] = [span]
            place_outside(tensor, f"w{index}", span.size)
    if widen:
        _widen(graph)
    _keep_whole_caches(graph)
    found = signature(outline.model, head_size)
    plan = Plan(
        path="plain",
        data=data,
        cache=found.cache,
        cache_type=PRECISIONS[found.cache_type],
        logits_type=PRECISIONS[found.logits_type],
        kv_heads=found.kv_heads,
        head_size=found.head_size,
        vocabulary=found.vocabulary,
        context=context,
        max_chunk=_MAX_CHUNK,
        inputs=found.inputs,
        states=found.states,
    )
    return outline.model.SerializeToString(), plan


def _keep_whole_caches(graph: Proto) -> None:
    """A layer with a window may ask for a cache of only that size, which could not be rewound."""
    for node in graph.node:
        for attribute in [each for each in node.attribute if each.name == "sliding_window_cache"]:
            node.attribute.remove(attribute)


def _widen(graph: Proto) -> None:
    del graph.value_info[:]
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == FLOAT16:
            value.type.tensor_type.elem_type = FLOAT
    tensors = list(graph.initializer)
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("t"):
                tensors.append(attribute.t)
            elif attribute.HasField("g"):
                _widen(attribute.g)
            elif node.op_type == "Cast" and attribute.name == "to" and attribute.i == FLOAT16:
                attribute.i = FLOAT
    for tensor in tensors:
        if tensor.data_type == FLOAT16:
            if values := numbers(tensor):
                tensor.ClearField("int32_data")
                tensor.raw_data = struct.pack(f"<{len(values)}f", *values)
            tensor.data_type = FLOAT
