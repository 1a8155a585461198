"""Lets a plain graph take a prompt in chunks.

onnxruntime-genai's exporter builds its causal mask as a square, which fits a first chunk or a single token,
and fails on several tokens after cached ones. A mask that is seen to be causal is computed here for any shape.
"""

import struct

from tabthink.formats.onnx.flow import Flow, NotUnderstood
from tabthink.formats.onnx.probe import probes
from tabthink.formats.onnx.scan import Outline
from tabthink.formats.onnx.schema import FLOAT, FORMATS, INT64, Proto, add_node, attributes
from tabthink.formats.onnx.signature import Signature

_MASK_INPUT = 5
_LOWEST_FLOAT16 = -65504.0


def generalise_mask(outline: Outline, signature: Signature) -> None:
    """Changes nothing unless every attention node reads one mask, and that mask is understood."""
    graph, flow = outline.model.graph, Flow(outline)
    readers = [
        node
        for node in graph.node
        if node.op_type == "MultiHeadAttention" and any(node.input[_MASK_INPUT:][:1])
    ]
    masks = {flow.origin(node.input[_MASK_INPUT]) for node in readers}
    # A subgraph reads values that no list of inputs shows, so pruning around one is not safe.
    nested = any(attribute.HasField("g") for node in graph.node for attribute in node.attribute)
    if len(masks) != 1 or nested or "attention_mask" not in signature.inputs:
        return
    mask, heads = masks.pop(), attributes(readers[0])["num_heads"]
    try:
        if not all(probe.is_causal_mask(mask, heads) for probe in probes(flow, signature)):
            return
    except NotUnderstood:
        return
    kept = [node for node in graph.node if mask not in node.output]
    del graph.node[:]
    _add_mask(graph, mask, heads, signature.cache_type)
    graph.node.extend(kept)
    _prune(graph)


def _add_mask(graph: Proto, output: str, heads: int, kind: int) -> None:
    def constant(kind: int, *values: float, scalar: bool = False) -> str:
        name, raw = (
            f"{output}.{len(graph.initializer)}",
            struct.pack(f"<{len(values)}{FORMATS[kind]}", *values),
        )
        graph.initializer.add(name=name, data_type=kind, dims=[] if scalar else [len(values)], raw_data=raw)
        return name

    def node(operator: str, *inputs: str, **options: float) -> str:
        return add_node(graph, operator, inputs, [f"{output}.node{len(graph.node)}"], options)

    second, zero, one = (
        constant(INT64, 1, scalar=True),
        constant(FLOAT, 0, scalar=True),
        constant(FLOAT, 1, scalar=True),
    )
    new, total = (
        node("Cast", node("Gather", node("Shape", x), second), to=FLOAT)
        for x in ("input_ids", "attention_mask")
    )
    keys = node("Range", zero, total, one)
    queries = node("Unsqueeze", node("Range", node("Sub", total, new), total, one), constant(INT64, 0, 1, 3))
    bias = node("Where", node("Less", queries, keys), constant(kind, _LOWEST_FLOAT16), constant(kind, 0))
    add_node(graph, "Tile", [bias, constant(INT64, 1, heads, 1, 1)], [output], {})


def _prune(graph: Proto) -> None:
    """Drops the nodes that nothing reads: a runtime would run them all the same."""
    needed, kept = {value.name for value in graph.output}, []
    for node in reversed(graph.node):
        if needed.intersection(filter(None, node.output)):
            needed.update(node.input)
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))
