"""Reads a graph's matrices, in each of the ways that exporters store them."""

import math
from dataclasses import replace

from tabthink.decoder.weights import Matrix, Weight
from tabthink.engine.plan import Form
from tabthink.formats.onnx.flow import Flow, expect, operands, settings
from tabthink.formats.onnx.schema import Proto

_EMBEDDINGS = ("Gather", "GatherBlockQuantized", "Slice")
#: A value of MatMulNBits's `accuracy_level`.
_INT8_ACTIVATIONS = 4


def read_product(flow: Flow, value: str) -> tuple[Matrix, str]:
    """The matrix and bias that make `value`, and what they are applied to."""
    added = ""
    if flow.kind(value) == "Add":
        value, added = sorted(operands(flow.maker(value, "Add"), 2), key=flow.is_weight)
    node = flow.maker(value, "MatMulNBits", "MatMul")
    if node.op_type == "MatMul":
        source, weight = operands(node, 2)
        matrix, own = _dense(node, _table(flow, weight).transposed()), ""
    else:
        found = settings(node, free=("K", "N", "bits", "block_size", "accuracy_level"), weight_prepacked=0)
        source, values, scales, zero_points, groups, own = operands(node, 6)
        expect(not groups and not (own and added), node, "has reordered groups or two biases")
        form = Form("nbits", found.get("bits", 4), found["block_size"], bool(zero_points))
        tensors = [flow.weight(name) for name in (values, scales, zero_points) if name]
        matrix = _quantised(node, form, found["K"], found["N"], tensors)
        matrix.may_round = found.get("accuracy_level") == _INT8_ACTIVATIONS
    if own or added:
        matrix.bias = flow.floats(own or added)
        expect(matrix.bias.shape == (matrix.outputs,), node, "has a bias of another shape")
    return matrix, source


def read_embedding(flow: Flow, value: str) -> Matrix:
    node = flow.maker(value, *_EMBEDDINGS)
    if node.op_type == "Slice":
        # Rows are padded to whole blocks, and this cuts the padding off.
        source, *bounds = operands(node, 4)
        table, (start, stop, axis) = read_embedding(flow, source), map(flow.constant, bounds)
        cut = start == [0] and axis in ([-1], [2]) and 0 <= table.inputs - stop[0] < table.form.block_size
        expect(cut, node, "cuts more than padding from the embedding")
        return replace(table, inputs=stop[0])
    expect(flow.origin(node.input[1]) == "input_ids", node, "is no embedding")
    if node.op_type == "Gather":
        settings(node, axis=0)
        return _dense(node, _table(flow, node.input[0]))
    found = settings(node, free=("bits", "block_size", "quantize_axis"), gather_axis=0)
    data, _, scales, zero_points = operands(node, 4)
    values = _reshaped(flow, data)
    expect(len(values.shape) == 2 and found.get("quantize_axis", 1) in (1, -1), node, "has other blocks")
    form = Form("nbits", found.get("bits", 4), found.get("block_size", 128), bool(zero_points))
    tensors = [values, *(_reshaped(flow, name) for name in (scales, zero_points) if name)]
    if values.type == "U8":
        return _quantised(node, form, values.shape[1] * 8 // form.bits, values.shape[0], tensors)
    expect(values.type == "I4" or (values.type == "U4" and zero_points), node, "holds an unsupported type")
    for packed in tensors[::2]:
        packed.spans = [replace(span, signed=packed.type == "I4" or None) for span in packed.spans]
        packed.type = "U8"
    return _quantised(node, form, values.shape[1], values.shape[0], tensors)


def _table(flow: Flow, value: str) -> Weight:
    if flow.kind(value) != "Transpose":
        return flow.weight(value)
    node = flow.maker(value, "Transpose")
    settings(node, perm=[1, 0])
    return flow.weight(node.input[0]).transposed()


def _reshaped(flow: Flow, value: str) -> Weight:
    if flow.kind(value) != "Reshape":
        return flow.weight(value)
    data, shape = operands(flow.maker(value, "Reshape"), 2)
    weight, sizes = flow.weight(data), flow.constant(shape)
    rest = math.prod(weight.shape) // -math.prod(sizes)
    return replace(weight, shape=tuple(rest if size == -1 else size for size in sizes))


def _dense(node: Proto, values: Weight) -> Matrix:
    expect(values.type in ("F32", "F16") and len(values.shape) == 2, node, "has no matrix of floats")
    return Matrix(values.shape[1], values, Form(values.type))


def _quantised(node: Proto, form: Form, inputs: int, outputs: int, tensors: list[Weight]) -> Matrix:
    """`tensors` are the values, the scales and perhaps the zero points, in whatever shapes the file gives them."""
    blocks = math.ceil(inputs / form.block_size)
    shapes = [
        (outputs, blocks, form.block_size * form.bits // 8),
        (outputs, blocks),
        (outputs, math.ceil(blocks * form.bits / 8)),
    ]
    for packed, shape in zip(tensors[::2], shapes[::2], strict=False):
        fits = packed.type == "U8" and packed.length == math.prod(shape)
        expect(fits, node, "has values or zero points that are not packed in whole rows")
    expect(math.prod(tensors[1].shape) == outputs * blocks, node, "has scales of another shape")
    values, scales, *zeros = (
        replace(tensor, shape=shape) for tensor, shape in zip(tensors, shapes, strict=False)
    )
    expect(scales.type in ("F32", "F16"), node, "has scales that are not floats")
    return Matrix(inputs, values, replace(form, scale_type=scales.type), scales, zeros[0] if zeros else None)
