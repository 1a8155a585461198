"""Finds a config and named tensors in a graph, by following data back from the logits.

Names of nodes play no part. The graph must compute Llama's layer or Qwen3's, and nothing else.
"""

from collections.abc import Mapping
from dataclasses import replace

from tabthink.decoder.operations import Scaling
from tabthink.decoder.tensors import Tensors
from tabthink.decoder.weights import Matrix, Weight
from tabthink.formats.onnx.attention import AttentionReader, NormedInside
from tabthink.formats.onnx.flow import Columns, Flow, NotUnderstood, expect, label, operands, settings
from tabthink.formats.onnx.matrices import read_embedding, read_product
from tabthink.formats.onnx.scan import Outline
from tabthink.formats.onnx.schema import Proto
from tabthink.formats.onnx.signature import Signature

_NORM, _SKIP_NORM = "SimplifiedLayerNormalization", "SkipSimplifiedLayerNormalization"

#: Where a result is in the graph. A pair is the sum of two values, which a graph may compute twice.
Place = str | tuple[str, str] | Columns | NormedInside
Named = dict[str, Weight | Matrix]


def read_tensors(outline: Outline, signature: Signature) -> Tensors:
    """Raises NotUnderstood unless that accounts for every node on the way to the logits."""
    if signature.states:
        raise NotUnderstood(f"`{signature.states[0].past}` is other state than keys and values")
    return _Reader(Flow(outline), signature).read()


class _Reader:
    def __init__(self, flow: Flow, signature: Signature) -> None:
        self._flow, self._signature = flow, signature
        self._attention = AttentionReader(flow, signature)
        self._config: dict[str, object] = {}

    def read(self) -> Tensors:
        named: Named = {}
        named["lm_head.weight"], normed = self._linear("logits")
        stream = self._read_norm(named, "norm", self._before_last_position(normed))
        layers, windows = list[Named](), list[int]()
        while isinstance(stream, tuple):
            layer: Named = {}
            layers.insert(0, layer)
            stream, window = self._read_attention(layer, self._read_mlp(layer, stream))
            windows.insert(0, window)
        named["embed_tokens.weight"] = read_embedding(self._flow, self._name(stream))
        if self._attention.unclaimed:
            raise NotUnderstood(f"`{min(self._attention.unclaimed)}` belongs to no layer")
        for index, layer in enumerate(layers):
            named |= {f"layers.{index}.{name}": tensor for name, tensor in layer.items()}
        kinds = ["sliding_attention" if window else "full_attention" for window in windows]
        self._config |= {"num_hidden_layers": len(layers), "use_sliding_window": True, "layer_types": kinds}
        return Tensors(self._config, named)

    def _read_mlp(self, layer: Named, total: tuple[str, str]) -> Place:
        """Returns the residual stream before the block."""
        layer["mlp.down_proj.weight"], gated = self._linear(total[1])
        places = dict(zip(("mlp.gate_proj", "mlp.up_proj"), self._gated(gated), strict=True))
        return self._read_inputs(layer, places, "post_attention_layernorm", total[0])

    def _read_attention(self, layer: Named, total: Place) -> tuple[Place, int]:
        """Returns the residual stream before the block, and its window."""
        if not isinstance(total, tuple):
            raise NotUnderstood(f"{self._describe(total)} stands where a residual sum should")
        layer["self_attn.o_proj.weight"], attended = self._linear(total[1])
        found = self._attention.read(attended)
        query, key, value = found.sources
        has_norms = isinstance(query, NormedInside) or self._flow.kind(query.value) == "Reshape"
        places: dict[str, Place] = {
            "self_attn.q_proj": query,
            "self_attn.k_proj": key,
            "self_attn.v_proj": value,
        }
        for name in "qk" if has_norms else "":
            scaling, places[f"self_attn.{name}_proj"] = self._head_norm(places[f"self_attn.{name}_proj"])
            self._note_norm(layer, f"self_attn.{name}_norm", scaling)
        self._note(
            model_type="qwen3" if has_norms else "qwen2",
            num_attention_heads=found.heads,
            attention_scale=found.scale,
            rotary=found.rotary,
            max_position_embeddings=found.rotary.cos.shape[0],
        )
        if found.window:
            self._note(sliding_window=found.window)
        return self._read_inputs(layer, places, "input_layernorm", total[0]), found.window

    def _read_inputs(self, layer: Named, places: Mapping[str, Place], norm: str, stream: str) -> Place:
        """Reads matrices that must all be applied to one norm of `stream`. Returns where that stream is."""
        normed = set[str]()
        for module, place in places.items():
            layer[f"{module}.weight"], source = self._linear(place)
            normed.add(self._flow.origin(source))
        for value in sorted(normed):
            if (found := self._read_norm(layer, norm, value)) != self._resolve(stream):
                raise NotUnderstood(f"{self._describe(found)} is off the residual stream")
        if len(normed) > 1:
            raise NotUnderstood(
                f"{self._describe(min(normed))} is one of several norms of the residual stream"
            )
        return self._resolve(stream)

    def _read_norm(self, named: Named, module: str, value: str) -> Place:
        scaling, source = self._norm(value)
        self._note_norm(named, module, scaling)
        return self._resolve(source) if isinstance(source, str) else source

    def _note_norm(self, named: Named, module: str, scaling: Scaling) -> None:
        assert scaling.weight
        named[f"{module}.weight"] = scaling.weight
        self._note(rms_norm_eps=scaling.epsilon)

    def _note(self, **settings: object) -> None:
        for name, value in settings.items():
            if self._config.setdefault(name, value) != value:
                raise NotUnderstood(f"its layers differ in `{name}`")

    def _resolve(self, value: str) -> Place:
        flow = self._flow
        node = flow.makers.get(value := flow.origin(value))
        if node is not None and node.op_type == _SKIP_NORM and value in node.output[3:]:
            return self._sum(node)
        if node is not None and node.op_type == "Add" and not any(map(flow.is_weight, node.input)):
            return self._sum(flow.maker(value, "Add"))
        return value

    def _sum(self, node: Proto) -> tuple[str, str]:
        """The stream, then the branch, which is computed from it."""
        stream, branch = sorted(map(self._flow.origin, node.input[:2]), key=self._flow.order.__getitem__)
        expect(stream != branch, node, "adds a value to itself")
        return stream, branch

    def _describe(self, place: Place) -> str:
        match place:
            case NormedInside():
                return "a norm inside attention"
            case Columns(value=value) | (_, value) | (str() as value):
                node = self._flow.makers.get(value)
                return f"`{value}`" if node is None else label(node)
        raise TypeError(place)

    def _name(self, place: Place) -> str:
        if not isinstance(place, str):
            raise NotUnderstood(f"{self._describe(place)} is used in a way that no family has")
        return place

    def _norm(self, value: str) -> tuple[Scaling, Place]:
        node = self._flow.maker(value, _NORM, _SKIP_NORM)
        found = settings(node, free=("epsilon", "stash_type"), axis=-1)
        if node.op_type == _NORM:
            source, weight = operands(node, 2)
            return Scaling(found.get("epsilon", 1e-5), self._flow.floats(weight)), source
        return Scaling(found.get("epsilon", 1e-12), self._flow.floats(operands(node, 3)[2])), self._sum(node)

    def _before_last_position(self, value: str) -> str:
        """Steps over an exporter's own choice of the last position for the logits."""
        flow = self._flow
        if flow.kind(value) == "Unsqueeze":
            picked, axes = operands(flow.maker(value, "Unsqueeze"), 2)
            source, index = operands(node := flow.maker(picked, "Gather"), 2)
            last = settings(node, axis=1) and flow.constant(index) == [-1] and flow.constant(axes) == [1]
            expect(last, node, "picks another position than the last")
            return source
        if flow.kind(value) == "Slice":
            source, start, stop, axes = operands(node := flow.maker(value, "Slice"), 4)
            while flow.kind(start) in ("Unsqueeze", "Reshape"):
                start = flow.makers[flow.origin(start)].input[0]
            asked = flow.origin(flow.maker(start, "Neg").input[0]) == "num_logits_to_keep"
            last = asked and flow.constant(axes) == [1] and flow.constant(stop)[0] >= 2**31 - 1
            expect(last, node, "picks other positions than the last")
            return source
        return value

    def _head_norm(self, place: Place) -> tuple[Scaling, Place]:
        flow, size = self._flow, self._signature.head_size
        if isinstance(place, NormedInside):
            return place.scaling, place.source
        if not isinstance(place, Columns) or place.stop - place.start != place.width:
            raise NotUnderstood(f"{self._describe(place)} stands where a norm of heads should")
        normed, outer = operands(node := flow.maker(place.value, "Reshape"), 2)
        scaling, heads = self._norm(normed)
        source, inner = operands(flow.maker(self._name(heads), "Reshape"), 2)
        by_head = flow.constant(inner) in ([0, -1, size], [0, 0, -1, size]) and (
            scaling.weight and scaling.weight.shape == (size,)
        )
        expect(
            by_head and flow.constant(outer) == [0, -1, place.width], node, "does not follow a norm of heads"
        )
        return scaling, replace(place, value=source)

    def _linear(self, place: Place) -> tuple[Matrix, str]:
        """Several Linears may be rows of one stored matrix."""
        flow = self._flow
        value = flow.origin(place.value if isinstance(place, Columns) else self._name(place))
        if flow.kind(value) == "Split":
            matrix, source = self._split(value)
        else:
            matrix, source = read_product(flow, value)
        if isinstance(place, Columns):
            expect(matrix.outputs == place.width, flow.makers[value], "has heads of another size")
            matrix = matrix.rows(place.start, place.stop)
        return matrix, source

    def _split(self, value: str) -> tuple[Matrix, str]:
        index = list(self._flow.makers[value].output).index(value)
        node = self._flow.maker(value, "Split", output=index)
        expect(
            settings(node, free=("axis", "num_outputs")).get("axis") in (-1, 2), node, "splits another axis"
        )
        whole, given = operands(node, 2)
        matrix, source = read_product(self._flow, whole)
        sizes = (
            self._flow.constant(given) if given else [matrix.outputs // len(node.output)] * len(node.output)
        )
        expect(sum(sizes) == matrix.outputs, node, "splits unevenly")
        return matrix.rows(sum(sizes[:index]), sum(sizes[: index + 1])), source

    def _gated(self, value: str) -> tuple[str, str]:
        flow = self._flow
        activated, up = self._pair(flow.maker(value, "Mul"), "Mul", "QuickGelu")
        if flow.kind(activated) == "QuickGelu":
            expect(settings(node := flow.maker(activated, "QuickGelu"), alpha=1.0), node, "is not a SiLU")
            return node.input[0], up
        sigmoid, gate = self._pair(flow.maker(activated, "Mul"), "Sigmoid")
        node = flow.maker(sigmoid, "Sigmoid")
        expect(flow.origin(node.input[0]) == gate, node, "is not part of a SiLU")
        return gate, up

    def _pair(self, node: Proto, *first: str) -> tuple[str, str]:
        """A commutative node's two inputs, with one that a `first` operator makes ahead."""
        a, b = map(self._flow.origin, operands(node, 2))
        return (a, b) if self._flow.kind(a) in first else (b, a)
