"""Takes the norms of query and key heads out of GroupQueryAttention, where ONNX Runtime's CPU provider refuses them."""

import struct

from tabthink.formats.onnx.attention import NORM_INPUTS
from tabthink.formats.onnx.schema import INT64, Proto, add_node, attributes


def unfuse_head_norms(graph: Proto) -> None:
    """Leaves a node alone if its queries, keys and values come as one tensor."""
    if not any(map(_is_fused, graph.node)):
        return
    nodes, sizes = list(graph.node), {tensor.name: tensor.dims for tensor in graph.initializer}
    del graph.node[:]
    for node in nodes:
        if _is_fused(node):
            found = attributes(node)
            for index, heads in enumerate((found["num_heads"], found["kv_num_heads"])):
                weight, name = node.input[NORM_INPUTS + index], f"{node.output[0]}.norm{index}"
                (size,) = sizes[weight]
                apart = _reshape(graph, node.input[index], size, f"{name}.heads")
                options = {"epsilon": found.get("qk_norm_epsilon", 1e-6), "axis": -1}
                normed = add_node(graph, "SimplifiedLayerNormalization", [apart, weight], [name], options)
                node.input[index] = _reshape(graph, normed, heads * size, f"{name}.joined")
            del node.input[NORM_INPUTS:]
            kept = [attribute for attribute in node.attribute if attribute.name != "qk_norm_epsilon"]
            del node.attribute[:]
            node.attribute.extend(kept)
        graph.node.append(node)


def _is_fused(node: Proto) -> bool:
    weights = [*filter(None, node.input[NORM_INPUTS:])]
    return node.op_type == "GroupQueryAttention" and len(weights) == 2 and bool(node.input[1])


def _reshape(graph: Proto, value: str, width: int, name: str) -> str:
    raw = struct.pack("<3q", 0, -1, width)
    graph.initializer.add(name=f"{name}.shape", data_type=INT64, dims=[3], raw_data=raw)
    return add_node(graph, "Reshape", [value, f"{name}.shape"], [name], {})
