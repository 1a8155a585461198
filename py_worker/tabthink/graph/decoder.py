"""A decoder of the Llama and Qwen2 kind, described apart from any graph."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabthink.ports import Span


@dataclass(slots=True)
class Weight:
    type: int
    shape: tuple[int, ...]
    span: Span


@dataclass(slots=True)
class Linear:
    """A quantised matrix, with all its tensors laid out output by output."""

    inputs: int
    outputs: int
    bits: int
    block_size: int
    accuracy_level: int
    quants: Weight
    scales: Weight
    zero_points: Weight | None
    bias: Weight | None


def stackable(linears: Sequence[Linear]) -> bool:
    """Whether the matrices are of one form, so that they can be multiplied as one."""
    return len({(m.bits, m.block_size, m.zero_points is None, m.bias is None) for m in linears}) == 1


@dataclass(slots=True)
class Norm:
    """Root-mean-square normalisation."""

    weight: Weight
    epsilon: float


@dataclass(slots=True)
class Rotary:
    cos: Weight
    sin: Weight
    interleaved: int


@dataclass(slots=True)
class Attention:
    #: Query, key and value; or one matrix that holds all three.
    projections: list[Linear]
    rotary: Rotary
    heads: int
    #: 0 stands for one over the root of the head size.
    scale: float
    output: Linear


@dataclass(slots=True)
class Layer:
    attention_norm: Norm
    attention: Attention
    mlp_norm: Norm
    gate: Linear
    up: Linear
    down: Linear


@dataclass(slots=True)
class Decoder:
    embedding: Weight
    layers: list[Layer]
    final_norm: Norm
    head: Linear
    kv_heads: int
    head_size: int
