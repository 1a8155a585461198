"""Reads an attention node, with the rotation, the cache and the mask around it."""

import math
from dataclasses import dataclass

from tabthink.decoder.operations import Scaling
from tabthink.decoder.rotary import Rotary
from tabthink.formats.onnx.flow import Columns, Flow, NotUnderstood, expect, label, operands, settings
from tabthink.formats.onnx.matrices import read_product
from tabthink.formats.onnx.probe import probes
from tabthink.formats.onnx.schema import Proto, attributes
from tabthink.formats.onnx.signature import Signature

_LAYOUT = ("Reshape", "Transpose", "Unsqueeze", "Expand", "Tile")
_GROUPED_SETTINGS = (
    "num_heads",
    "scale",
    "do_rotary",
    "rotary_interleaved",
    "qk_norm_epsilon",
    "local_window_size",
)
#: GroupQueryAttention's inputs from here on are the weights of the norms on query and key heads.
NORM_INPUTS = 14


@dataclass(slots=True)
class NormedInside:
    """A query or key whose heads the attention node itself normalises."""

    source: Columns
    scaling: Scaling


@dataclass(slots=True)
class Attention:
    #: The query and key before their rotation, and the value.
    sources: list[Columns | NormedInside]
    heads: int
    #: 0 stands for one over the root of the head size.
    scale: float
    rotary: Rotary
    #: 0 for none.
    window: int


class AttentionReader:
    def __init__(self, flow: Flow, signature: Signature) -> None:
        self._flow, self._signature = flow, signature
        #: The outputs of the cache that no layer has been seen to make, by their inputs.
        self.unclaimed = {tensor.past: tensor.present for tensor in signature.cache}
        self._probes = probes(flow, signature)

    def read(self, value: str) -> Attention:
        node = self._flow.maker(value, "MultiHeadAttention", "GroupQueryAttention")
        read = self._multi_head if node.op_type == "MultiHeadAttention" else self._grouped
        (query, key, value), rotary = read(node)
        found, size, kv_heads = attributes(node), self._signature.head_size, self._signature.kv_heads
        expect(rotary.cos.shape[1:] == (size // 2,), node, "rotates only part of each head")
        widths = [found["num_heads"] * size, kv_heads * size, kv_heads * size]
        if key:
            parts = [Columns(name, 0, n, n) for name, n in zip((query, key, value), widths, strict=True)]
        else:
            parts = [Columns(query, sum(widths[:at]), sum(widths[: at + 1]), sum(widths)) for at in range(3)]
        sources: list[Columns | NormedInside] = [*parts]
        for index, name in enumerate(node.input[NORM_INPUTS:]):
            if name:
                expect(found.get("do_rotary"), node, "normalises heads after their rotation")
                scaling = Scaling(found.get("qk_norm_epsilon", 1e-6), self._flow.floats(name))
                sources[index] = NormedInside(parts[index], scaling)
        scale = found.get("scale", 0.0)
        usual = math.isclose(scale, size**-0.5, rel_tol=1e-6)
        window = max(found.get("local_window_size", 0), 0)
        return Attention(sources, found["num_heads"], 0.0 if usual else scale, rotary, window)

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
        if self._flow.kind(fresh) not in ("RotaryEmbedding", "Split"):
            read_product(self._flow, fresh)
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
        present = self.unclaimed.pop(self._flow.origin(past), "")
        expect(present and self._flow.origin(present) == made, node, "does not carry a cache of its own")
        return present

    def _grouped(self, node: Proto) -> tuple[list[str], Rotary]:
        found = settings(
            node,
            free=_GROUPED_SETTINGS,
            kv_num_heads=self._signature.kv_heads,
            softcap=0.0,
            smooth_softmax=0,
        )
        query, key, value, past_key, past_value, last, total, cos, sin, *rest = operands(node, 16)
        positions, *unknown = rest[:-2]
        expect(not any(unknown), node, "has an unsupported input")
        if positions:
            expect(
                all(probe.is_positions(positions) for probe in self._probes), node, "is given other positions"
            )
        self._claim(node, past_key, node.output[1])
        self._claim(node, past_value, node.output[2])
        for probe in self._probes:
            lengths = probe.evaluate(last).items + probe.evaluate(total).items
            expect(
                lengths == [probe.total - 1, probe.total], node, "is given other lengths than the sequence's"
            )
        if found.get("do_rotary"):
            rotary = Rotary(
                self._flow.floats(cos), self._flow.floats(sin), bool(found.get("rotary_interleaved"))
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
        return source, Rotary(self._flow.floats(cos), self._flow.floats(sin), bool(found.get("interleaved")))
