"""The fast graph: a decoder as ONNX nodes, with logits only for the positions that are wanted."""

from typing import Literal

from tabthink.backends.onnx.attention import WINDOW_CHUNK, AttentionWriter, normalise
from tabthink.backends.onnx.builder import Builder
from tabthink.backends.onnx.cpu import choose_forms
from tabthink.backends.onnx.products import look_up, multiply, row_bytes
from tabthink.backends.onnx.recurrent import convolve, delta_rule
from tabthink.backends.target import Target
from tabthink.decoder.operations import (
    Activation,
    Add,
    Attend,
    Columns,
    Convolve,
    Decoder,
    DeltaRule,
    Embed,
    Gated,
    KeyValues,
    Linear,
    Norm,
    Operation,
    Scale,
    Softcap,
    in_order,
)
from tabthink.decoder.weights import Matrix, Weight, in_parts
from tabthink.engine.plan import Plan
from tabthink.formats.onnx.schema import INT32, INT64

_MAX_CHUNK = 256
#: Attention that is spelled out holds a score for each head, token and position, so long contexts get short passes.
_MOST_SCORES = 1 << 21


def fast_graph(decoder: Decoder, target: Target, *, half_cache: bool = False) -> tuple[bytes, Plan]:
    """Its inputs are `ids` and `positions` [batch, tokens], and `last`, the tokens whose logits are wanted.

    Natively there are also `end` [batch], the last position; and `total` [1], the highest end + 1. With a batch,
    there is one token. With `half_cache`, keys and values are rounded to float16, as our kernels store them.
    """
    return _Writer(decoder, target, half_cache).write()


class _Writer:
    def __init__(self, decoder: Decoder, target: Target, half_cache: bool) -> None:
        self._build, self._decoder, self._target = Builder(), decoder, target
        self._forms = choose_forms(decoder, target.memory)
        self._attention = AttentionWriter(
            self._build, decoder.context, fused=target.device == "cpu", half=half_cache
        )
        self._may_round = target.device == "cpu" and not decoder.is_tiny
        self._values: dict[Operation, str] = {}
        #: Values for every position, once `_values` are for the wanted ones only.
        self._complete: dict[Operation, str] = {}

    def write(self) -> tuple[bytes, Plan]:
        build, decoder, last = self._build, self._decoder, self._decoder.operations[-1]
        shapes = {"ids": ["batch", "tokens"], "positions": ["batch", "tokens"], "last": ["wanted"]}
        shapes |= {"end": ["batch"], "total": ["one"]} if self._target.device == "cpu" else {}
        inputs: dict[str, Literal["int32", "int64"]] = dict.fromkeys(shapes, "int32")
        inputs["positions"] = "int64"
        for name, shape in shapes.items():
            build.input(name, INT64 if inputs[name] == "int64" else INT32, shape)
        for operation in in_order(
            op for op in decoder.operations if isinstance(op, Attend | Convolve | DeltaRule)
        ):
            self._values[operation] = self._write(operation)
        # The caches are complete, and from here on only the wanted positions matter.
        self._complete, self._values = self._values, {}
        for operation in decoder.operations:
            if operation not in self._complete:
                self._values[operation] = self._write(operation)
        build.node("Identity", [self._value(last)], [build.output("logits", ["batch", "wanted", last.width])])

        kv_heads, head_size = decoder.paged_shape
        max_chunk = (
            _MAX_CHUNK
            if self._target.device == "cpu"
            else min(_MAX_CHUNK, max(32, _MOST_SCORES // decoder.context))
        )
        return build.model.SerializeToString(), Plan(
            path="fast",
            data=build.data.spans,
            kv_heads=kv_heads,
            head_size=head_size,
            cache_type="float32",
            logits_type="float32",
            vocabulary=last.width,
            context=decoder.context,
            max_chunk=min(max_chunk, WINDOW_CHUNK)
            if any(cache.window for cache in decoder.caches)
            else max_chunk,
            conversions=[*build.data.conversions.values()],
            inputs=inputs,
            cache=self._attention.cache,
            states=build.states,
            rounds=self._may_round
            and any(matrix.may_round and matrix.form.bits for matrix in decoder.matrices),
        )

    def _value(self, operation: Operation) -> str:
        if operation not in self._values:
            self._values[operation] = self._build.node("Gather", [self._complete[operation], "last"], axis=1)
        return self._values[operation]

    def _write(self, operation: Operation) -> str:
        build, value = self._build, self._value
        match operation:
            case Embed(table=table):
                # A tied head needs the table in float32 anyway.
                is_tied = any(matrix.values.spans == table.values.spans for matrix in self._decoder.matrices)
                widen = is_tied or (self._target.widen and self._target.device == "webgpu")
                return self._times(look_up(build, self._parts(table), "ids", widen=widen), operation.scale)
            case Norm():
                return normalise(
                    build, value(operation.source), operation.scaling, operation.size, operation.width
                )
            case Linear(matrix=matrix):
                source, into, rounds = (
                    value(operation.source),
                    self._forms.get(operation),
                    self._may_round and matrix.may_round,
                )
                products = [
                    multiply(build, source, part, into, rounds=rounds) for part in self._parts(matrix)
                ]
                return build.node("Concat", products, axis=2) if len(products) > 1 else products[0]
            case Columns():
                return build.slice(
                    value(operation.source), 2, operation.start, operation.start + operation.count
                )
            case Add():
                return build.node("Add", [value(operation.stream), value(operation.branch)])
            case Gated():
                return self._gated(operation)
            case Scale():
                return self._times(value(operation.source), operation.factor)
            case Softcap(cap=cap):
                return self._times(build.node("Tanh", [self._times(value(operation.source), 1 / cap)]), cap)
            case KeyValues():
                return ""
            case Attend(cache=cache):
                return self._attention.attend(
                    operation, *map(value, (operation.query, cache.key, cache.value))
                )
            case Convolve():
                return self._activated(
                    convolve(build, operation, value(operation.source)), operation.activation
                )
            case DeltaRule():
                return delta_rule(
                    build, operation, *map(value, (operation.source, operation.decay, operation.strength))
                )
        raise TypeError(f"The fast graph has no {type(operation).__name__}.")

    def _parts(self, matrix: Matrix) -> list[Matrix]:
        return in_parts(matrix, row_bytes(matrix), self._target.max_buffer)

    def _times(self, source: str, factor: float | Weight) -> str:
        build = self._build
        if isinstance(factor, Weight):
            return build.node("Mul", [source, build.weight(factor)])
        return source if factor == 1 else build.node("Mul", [source, build.scalar(factor)])

    def _gated(self, operation: Gated) -> str:
        build, runs = self._build, operation.gate.width
        gate, value = (
            self._activated(self._value(operation.gate), operation.activation),
            self._value(operation.value),
        )
        if runs == operation.width:
            return build.node("Mul", [gate, value])
        product = build.node(
            "Mul", [build.reshape(gate, 0, 0, runs, 1), build.reshape(value, 0, 0, runs, -1)]
        )
        return build.reshape(product, 0, 0, -1)

    def _activated(self, source: str, activation: Activation) -> str:
        build = self._build
        match activation:
            case "silu":
                return build.node("Mul", [source, build.node("Sigmoid", [source])])
            case "gelu":
                return build.node("FastGelu", [source])
            case "sigmoid":
                return build.node("Sigmoid", [source])
        return source
