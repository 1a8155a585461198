"""Finds the decoder in a graph by following data back from the logits. Names of nodes play no part."""

import math

from tabthink.graph.decoder import Attention, Decoder, Layer, Linear, Norm, Rotary
from tabthink.graph.flow import Flow, NotUnderstood, expect, label, operands, settings
from tabthink.graph.probe import probes
from tabthink.graph.scan import Outline
from tabthink.graph.schema import FLOAT, FLOAT16, Proto
from tabthink.graph.signature import Signature

_NORM, _SKIP_NORM = "SimplifiedLayerNormalization", "SkipSimplifiedLayerNormalization"
_LAYOUT = ("Reshape", "Transpose", "Unsqueeze", "Expand", "Tile")

#: A point of the residual stream, as the values whose sum it is.
Stream = frozenset[str]


def recognise(outline: Outline, signature: Signature) -> Decoder:
    """Raises NotUnderstood unless every node on the way to the logits is accounted for."""
    return _Recogniser(Flow(outline), signature).decoder()


class _Recogniser:
    def __init__(self, flow: Flow, signature: Signature) -> None:
        self._flow, self._signature = flow, signature
        self._presents = {tensor.past: tensor.present for tensor in signature.cache}
        self._probes = probes(flow, signature)

    def decoder(self) -> Decoder:
        head, normed = self._linear("logits")
        final_norm, stream = self._norm(normed)
        layers = []
        while len(stream) == 2:
            layer, stream = self._layer(stream)
            layers.append(layer)
        gather = self._flow.maker(min(stream), "Gather")
        settings(gather, axis=0)
        embedding = self._flow.weight(gather.input[0])
        expect(
            gather.input[1] == "input_ids" and embedding.type in (FLOAT, FLOAT16), gather, "is no embedding"
        )
        if self._presents:
            raise NotUnderstood(f"`{min(self._presents)}` belongs to no layer")
        return Decoder(
            embedding, layers[::-1], final_norm, head, self._signature.kv_heads, self._signature.head_size
        )

    def _layer(self, stream: Stream) -> tuple[Layer, Stream]:
        residual, branch = self._split(stream)
        down, product = self._linear(branch)
        activated, raised = self._pair(self._flow.maker(product, "Mul"), first="Mul")
        sigmoid, gated = self._pair(self._flow.maker(activated, "Mul"), first="Sigmoid")
        sigmoid_node = self._flow.maker(sigmoid, "Sigmoid")
        expect(self._flow.origin(sigmoid_node.input[0]) == gated, sigmoid_node, "is not part of a SiLU")
        (gate, gate_input), (up, up_input) = self._linear(gated), self._linear(raised)
        mlp_norm = self._shared_norm([gate_input, up_input], residual)

        residual, branch = self._split(residual)
        attention, inputs = self._attention(branch)
        return Layer(self._shared_norm(inputs, residual), attention, mlp_norm, gate, up, down), residual

    def _pair(self, node: Proto, *, first: str) -> tuple[str, str]:
        """A commutative node's two inputs, the one made by `first` ahead."""
        a, b = map(self._flow.origin, operands(node, 2))
        return (a, b) if self._flow.kind(a) == first else (b, a)

    def _is_linear(self, value: str) -> bool:
        kind = self._flow.kind(value)
        has_bias = kind == "Add" and any(map(self._flow.is_weight, self._flow.maker(value, "Add").input))
        return kind in ("MatMulNBits", "MatMul") or has_bias

    def _sum(self, node: Proto) -> Stream:
        stream = frozenset(map(self._flow.origin, node.input[:2]))
        expect(len(stream) == 2, node, "adds a value to itself")
        return stream

    def _stream(self, value: str) -> Stream:
        if (kind := self._flow.kind(value)) in ("Add", _SKIP_NORM):
            return self._sum(self._flow.maker(value, kind, output=3 if kind == _SKIP_NORM else 0))
        self._flow.maker(value, "Gather")
        return frozenset([self._flow.origin(value)])

    def _split(self, stream: Stream) -> tuple[Stream, str]:
        """The stream before a block, and the block's output."""
        if len(stream) != 2:
            raise NotUnderstood("the first layer has no attention")
        earlier, branch = sorted(stream, key=lambda value: (self._is_linear(value), value))
        return self._stream(earlier), branch

    def _norm(self, value: str) -> tuple[Norm, Stream]:
        node = self._flow.maker(value, _NORM, _SKIP_NORM)
        found = settings(node, free=("epsilon", "stash_type"), axis=-1)
        if node.op_type == _NORM:
            source, weight = operands(node, 2)
            return Norm(self._flow.weight(weight), found.get("epsilon", 1e-5)), self._stream(source)
        return Norm(self._flow.weight(operands(node, 3)[2]), found.get("epsilon", 1e-12)), self._sum(node)

    def _shared_norm(self, values: list[str], stream: Stream) -> Norm:
        """The one norm of `stream` that all of `values` are."""
        norm = self._norm(values[0])[0]
        for value in values:
            expect(
                self._norm(value) == (norm, stream), self._flow.makers[value], "is off the residual stream"
            )
        return norm

    def _linear(self, value: str) -> tuple[Linear, str]:
        flow, added = self._flow, ""
        if flow.kind(value) == "Add":
            value, added = self._pair(flow.maker(value, "Add"), first="MatMulNBits")
        node = flow.maker(value, "MatMulNBits")
        found = settings(node, free=("K", "N", "bits", "block_size", "accuracy_level"))
        source, quants, scales, zero_points, groups, own = operands(node, 6)
        expect(not groups and not (own and added), node, "has reordered groups or two biases")
        bias = flow.weight(own or added) if own or added else None
        expect(bias is None or bias.shape == (found["N"],), node, "has a bias of another shape")
        linear = Linear(
            inputs=found["K"],
            outputs=found["N"],
            bits=found.get("bits", 4),
            block_size=found["block_size"],
            accuracy_level=found.get("accuracy_level", 0),
            quants=flow.weight(quants),
            scales=flow.weight(scales),
            zero_points=flow.weight(zero_points) if zero_points else None,
            bias=bias,
        )
        return linear, flow.origin(source)

    def _attention(self, value: str) -> tuple[Attention, list[str]]:
        """The attention block that ends in `value`, and the inputs of its projections."""
        output, attended = self._linear(value)
        node = self._flow.maker(attended, "MultiHeadAttention", "GroupQueryAttention")
        read = self._multi_head if node.op_type == "MultiHeadAttention" else self._grouped
        projected, rotary = read(node)
        linears, inputs = zip(*map(self._linear, filter(None, projected)), strict=True)
        found = {item.name: item for item in node.attribute}
        heads, size, kv_heads = found["num_heads"].i, self._signature.head_size, self._signature.kv_heads
        widths = [heads * size, kv_heads * size, kv_heads * size]
        expect(
            [linear.outputs for linear in linears] in (widths, [sum(widths)]),
            node,
            "has heads of another size",
        )
        expect(rotary.cos.shape[1:] == (size // 2,), node, "rotates only part of each head")
        scale = found["scale"].f if "scale" in found else 0.0
        scale = 0.0 if math.isclose(scale, size**-0.5, rel_tol=1e-6) else scale
        return Attention(list(linears), rotary, heads, scale, output), list(inputs)

    def _multi_head(self, node: Proto) -> tuple[list[str], Rotary]:
        heads = settings(node, free=("num_heads", "scale", "mask_filter_value"), unidirectional=0)[
            "num_heads"
        ]
        query, key, value, bias, padding, mask = operands(node, 6)
        expect(mask and not bias and not padding, node, "is masked in an unsupported way")
        key, value = (self._through_cache(node, shared, heads) for shared in (key, value))
        expect(
            all(probe.is_causal_mask(mask, heads) for probe in self._probes), node, "has no plain causal mask"
        )
        query, key, rotary = self._rotated(query, key)
        return [query, key, value], rotary

    def _through_cache(self, attention: Proto, shared: str, heads: int) -> str:
        """The fresh keys or values that reach attention as `shared`, by way of a cache."""
        concat = self._flow.maker(self._before_layout(shared), "Concat")
        past, appended = operands(concat, 2)
        present, fresh = self._claim(concat, past, concat.output[0]), self._before_layout(appended)
        if self._flow.kind(fresh) != "RotaryEmbedding":
            self._linear(fresh)
        group = heads // self._signature.kv_heads
        extended = all(probe.extends_cache(present, fresh, shared, group) for probe in self._probes)
        expect(extended, attention, "reads its cache in an unexpected layout")
        return fresh

    def _before_layout(self, value: str) -> str:
        while (kind := self._flow.kind(value)) in _LAYOUT:
            value = self._flow.maker(value, kind).input[0]
        return self._flow.origin(value)

    def _claim(self, node: Proto, past: str, made: str) -> str:
        """Checks that `made` leaves the graph as the next step's `past`, and returns that output."""
        present = self._presents.pop(self._flow.origin(past), "")
        expect(present and self._flow.origin(present) == made, node, "does not carry a cache of its own")
        return present

    def _grouped(self, node: Proto) -> tuple[list[str], Rotary]:
        found = settings(
            node,
            free=("num_heads", "scale", "do_rotary", "rotary_interleaved"),
            kv_num_heads=self._signature.kv_heads,
            softcap=0.0,
            smooth_softmax=0,
            local_window_size=-1,
        )
        query, key, value, past_key, past_value, last, total, cos, sin = operands(node, 9)
        self._claim(node, past_key, node.output[1])
        self._claim(node, past_value, node.output[2])
        for probe in self._probes:
            lengths = probe.evaluate(last).items + probe.evaluate(total).items
            expect(
                lengths == [probe.total - 1, probe.total], node, "is given other lengths than the sequence's"
            )
        if found.get("do_rotary"):
            rotary = Rotary(
                self._flow.weight(cos), self._flow.weight(sin), found.get("rotary_interleaved", 0)
            )
        else:
            query, key, rotary = self._rotated(query, key)
        return [query, key, value], rotary

    def _rotated(self, query: str, key: str) -> tuple[str, str, Rotary]:
        """The query and key before their rotation, and that rotation."""
        (query, rotary), (key, other) = self._rotation(query), self._rotation(key)
        if rotary != other:
            raise NotUnderstood(f"{label(self._flow.makers[key])} is rotated otherwise than its query")
        return query, key, rotary

    def _rotation(self, value: str) -> tuple[str, Rotary]:
        node = self._flow.maker(value, "RotaryEmbedding")
        expect(node.domain == "com.microsoft", node, "is of an unsupported version")
        found = settings(
            node, free=("interleaved", "num_heads"), scale=1.0, rotary_embedding_dim=0, is_packed_batching=0
        )
        source, positions, cos, sin = operands(node, 4)
        expect(all(probe.is_positions(positions) for probe in self._probes), node, "is given other positions")
        return source, Rotary(self._flow.weight(cos), self._flow.weight(sin), found.get("interleaved", 0))
