"""Fills a graph whose weights were removed.

The graphs were made by onnxruntime-genai's builder: by export.py, or else by release 0.5.2 and onnxslim.
"""

import gzip
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

Array = NDArray[Any]
Source = Callable[[str, list[int]], Array]
BLOCK = 32


def skeleton(name: str) -> onnx.ModelProto:
    return onnx.load_from_string(
        gzip.decompress((Path(__file__).parent / f"graphs/{name}.onnx.gz").read_bytes())
    )


def fill(model: onnx.ModelProto, source: Source, *, rope_theta: float = 1e4) -> onnx.ModelProto:
    """Gives each empty initializer the values that `source` has for its name and shape."""
    for tensor in model.graph.initializer:
        if tensor.raw_data or tensor.int64_data or tensor.int32_data or tensor.float_data:
            continue
        if tensor.name in ("cos_cache", "sin_cache"):
            positions, half = tensor.dims
            angles = np.outer(np.arange(positions), rope_theta ** (-np.arange(half) / half))
            values = np.cos(angles) if tensor.name == "cos_cache" else np.sin(angles)
        else:
            values = source(tensor.name, list(tensor.dims))
        if tensor.data_type != onnx.TensorProto.INT4:
            kind = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
            values = values.astype(kind, copy=False).reshape(tensor.dims)
        tensor.raw_data = values.tobytes()
    return model


def random_weights(model: onnx.ModelProto, seed: int = 0, *, focus: float = 1.0) -> Source:
    """Seeded values that keep activations near 1. `focus` sharpens attention, so that positions matter."""
    random = np.random.default_rng(seed)
    makers = {node.output[0]: node for node in model.graph.node}
    #: For each tensor of a matrix: its place among MatMulNBits's inputs, its bits, and the length of its sums.
    roles: dict[str, tuple[int, int, int]] = {}
    for node in model.graph.node:
        sizes = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type == "MatMulNBits":
            roles |= {name: (at, sizes["bits"], sizes["K"]) for at, name in enumerate(node.input[:4])}
        elif node.op_type == "GatherBlockQuantized":
            roles |= {node.input[0]: (1, 4, 1), node.input[2]: (2, 4, 1)}
        elif node.op_type == "MatMul":
            turned = makers.get(node.input[1])
            roles[turned.input[0] if turned else node.input[1]] = (1, 0, 0)
    halved = {tensor.name for tensor in model.graph.initializer if tensor.data_type == onnx.TensorProto.INT4}

    def source(name: str, shape: list[int]) -> Array:
        match roles.get(name):
            case (1, 0, _):
                return np.asarray(random.standard_normal(shape, dtype=np.float32) / math.sqrt(min(shape)))
            case (1 | 3 as at, 4, _):
                shape[-1] //= 2 if name in halved else 1
                low, high = random.integers(*((1, 16) if at == 1 else (6, 11)), (2, *shape), dtype=np.uint8)
                return np.asarray(low | high << 4)
            case (1 | 3 as at, 8, _):
                least, most = (1, 256) if at == 1 else (100, 157)
                return random.integers(least, most, shape, dtype=np.uint8)
            case (2, bits, width):
                gain = focus if "q_proj" in name or "k_proj" in name else 1.0
                return random.uniform(0.5, 1.5, shape) * 0.2 * gain / math.sqrt(width) / 2.0 ** (bits - 4)
        if name.endswith("norm.weight"):
            return random.uniform(0.8, 1.2, shape)
        values = random.standard_normal(shape, dtype=np.float32)
        return values * 0.1 if name.endswith(".bias") else values

    return source


def quantise(matrix: Array) -> tuple[Array, Array]:
    """Round to nearest: [rows, columns] to nibbles, the low one first, with zero point 8; and a scale a block."""
    blocks = matrix.reshape(matrix.shape[0], -1, BLOCK)
    extreme = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = np.where(extreme == 0, 1, extreme / -8)
    nibbles = np.clip(np.rint(blocks / scales) + 8, 0, 15).astype(np.uint8)
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4, scales
