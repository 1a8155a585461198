"""Variants of an exported graph, as other exporters and optimisers leave them. Each edits a model in place."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from tools.models.weights import fill, random_weights, skeleton


def filled(name, *, narrow=False):
    """A graph with seeded weights. `narrow` shrinks the MLP, vocabulary and rotary tables, and keeps every node."""
    model = skeleton(name)
    if narrow:
        _narrow(model)
    # This lets a runtime round activations to 8 bits, which would hide small faults.
    for attribute in (a for node in nodes(model, "MatMulNBits") for a in node.attribute):
        if attribute.name == "accuracy_level":
            attribute.i = 0
    return fill(model, random_weights(model, focus=1.5))


def _narrow(model):
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    vocabulary, hidden = tensors["model.embed_tokens.weight"].dims
    tensors["model.embed_tokens.weight"].dims[0] = 512
    tensors["cos_cache"].dims[0] = tensors["sin_cache"].dims[0] = 256
    model.graph.output[0].type.tensor_type.shape.dim[2].dim_value = 512
    for node in nodes(model, "MatMulNBits"):
        size = {a.name: a for a in node.attribute}
        if ".mlp." in node.input[1]:
            size["N" if size["K"].i == hidden else "K"].i = 64
        elif size["N"].i == vocabulary:
            size["N"].i = 512
        tensors[node.input[1]].dims[:2] = size["N"].i, size["K"].i // 32
        tensors[node.input[2]].dims[0] = size["N"].i * size["K"].i // 32


def nodes(model, kind):
    return [node for node in model.graph.node if node.op_type == kind]


def insert(model, reader, index, kind, *others, **attributes):
    """Puts a new node between `reader` and its input `index`."""
    made = f"{kind}.{len(model.graph.node)}"
    node = helper.make_node(kind, [reader.input[index], *others], [made], made, **attributes)
    reader.input[index] = made
    model.graph.node.insert(list(model.graph.node).index(reader), node)


def cast_output(model, node, to):
    old, node.output[0] = node.output[0], node.output[0] + ".uncast"
    cast = helper.make_node("Cast", [node.output[0]], [old], old, to=to)
    model.graph.node.insert(list(model.graph.node).index(node) + 1, cast)


def constant(model, name, values):
    model.graph.initializer.append(numpy_helper.from_array(values, name))
    return name


def renamed(model):
    graph = model.graph
    public, names = {"", *(value.name for value in [*graph.input, *graph.output])}, {}

    def new(name):
        return name if name in public else names.setdefault(name, f"{len(names) * 7919 % 10007}")

    for tensor in graph.initializer:
        tensor.name = new(tensor.name)
    for node in graph.node:
        node.name = ""
        node.input[:], node.output[:] = map(new, list(node.input)), map(new, list(node.output))
        if node.op_type in ("Add", "Mul"):
            node.input.reverse()


def casts(model):
    """Attention and the logits in float32."""
    kind = model.graph.output[0].type.tensor_type.elem_type
    for node in nodes(model, "MultiHeadAttention"):
        for index in (0, 1, 2, 5):
            insert(model, node, index, "Cast", to=TensorProto.FLOAT)
        cast_output(model, node, kind)
    cast_output(model, nodes(model, "MatMulNBits")[-1], TensorProto.FLOAT)
    model.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT


def shared_initializers(model):
    for node in model.graph.node:
        node.input[:] = [
            name.replace("layers.1.", "layers.0.").replace("v_proj.Add.b", "k_proj.Add.b")
            for name in node.input
        ]


def zero_points(model, only=""):
    random = np.random.default_rng(1)
    for node in nodes(model, "MatMulNBits"):
        if only in node.input[1]:
            size = {a.name: a.i for a in node.attribute}
            low, high = random.integers(7, 10, (2, size["N"] * size["K"] // 64), dtype=np.uint8)
            node.input.append(constant(model, node.input[1] + ".zero", low | high << 4))


def some_zero_points(model):
    zero_points(model, only="k_proj")


def external_data(model):
    onnx.external_data_helper.convert_model_to_external_data(
        model, location="model.onnx_data", size_threshold=0
    )


def wrong_value_info(model):
    kind = model.graph.output[0].type.tensor_type.elem_type
    for node in nodes(model, "MatMulNBits")[:-1] + nodes(model, "RotaryEmbedding"):
        model.graph.value_info.append(
            helper.make_tensor_value_info(node.output[0], kind, ["batch_size", "sequence_length", 7])
        )


def foreign_node(model):
    insert(model, nodes(model, "MatMulNBits")[3], 0, "Tanh")
