"""Binds a family's operations to a graph, following data back from the logits. Names of nodes play no part."""

from dataclasses import replace

from tabthink.graph.attention import AttentionReader, NormedInside
from tabthink.graph.families import Family, families
from tabthink.graph.flow import Columns, Flow, NotUnderstood, expect, label, operands, settings
from tabthink.graph.matrices import read_embedding, read_product
from tabthink.graph.operations import (
    Add,
    Attend,
    Decoder,
    Embed,
    Gated,
    HeadNorm,
    Linear,
    Norm,
    Operation,
    in_order,
    sources,
)
from tabthink.graph.scan import Outline
from tabthink.graph.schema import Proto
from tabthink.graph.signature import Signature
from tabthink.graph.weights import Matrix, Scaling

_NORM, _SKIP_NORM = "SimplifiedLayerNormalization", "SkipSimplifiedLayerNormalization"

#: Where an operation's result is in the graph. A pair is the sum of two values, which a graph may compute twice.
Place = str | tuple[str, str] | Columns | NormedInside


def recognise(outline: Outline, signature: Signature) -> Decoder:
    """Raises NotUnderstood unless some family accounts for every node on the way to the logits."""
    if signature.states:
        raise NotUnderstood(f"`{signature.states[0].past}` is other state than keys and values")
    flow, failures = Flow(outline), []
    for family in families():
        binder = _Binder(flow, signature)
        try:
            return binder.decoder(family)
        except NotUnderstood as error:
            failures.append((len(binder.places), error))
    # The family that got furthest knows best what is in the way.
    raise max(failures, key=lambda failure: failure[0])[1]


class _Binder:
    def __init__(self, flow: Flow, signature: Signature) -> None:
        self._flow, self._signature = flow, signature
        self._attention = AttentionReader(flow, signature)
        self.places: dict[Operation, Place] = {}

    def decoder(self, family: Family) -> Decoder:
        # A bare Operation stands for the layers that are still to be found.
        earlier = Operation()
        later: Operation = Linear(Norm(earlier))
        head = later
        self._bind(head, "logits")
        while isinstance(place := self.places[earlier], tuple):
            found, earlier = earlier, Operation()
            layer = family(earlier)
            self._bind(layer, place)
            _substitute(later, found, layer)
            later = layer
        embed = Embed(read_embedding(self._flow, self._name(place)))
        _substitute(later, earlier, embed)
        if self._attention.unclaimed:
            raise NotUnderstood(f"`{min(self._attention.unclaimed)}` belongs to no layer")
        assert isinstance(head, Linear)
        signature = self._signature
        return Decoder(in_order(head), embed.table, head.matrix, signature.kv_heads, signature.head_size)

    def _bind(self, operation: Operation, place: Place) -> None:
        if isinstance(place, str):
            place = self._resolve(place)
        if operation in self.places:
            if place != self.places[operation]:
                raise NotUnderstood(f"{self._describe(place)} is off the residual stream")
            return
        read: list[Place]
        match operation:
            case Add():
                if not isinstance(place, tuple):
                    raise NotUnderstood(f"{self._describe(place)} stands where a residual sum should")
                read = [*place]
            case Norm():
                operation.scaling, source = self._norm(self._name(place))
                read = [source]
            case HeadNorm():
                operation.scaling, source = self._head_norm(place)
                read = [source]
            case Linear():
                operation.matrix, source = self._linear(place)
                read = [source]
            case Gated():
                read = [*self._gated(self._name(place))]
            case Attend():
                found = self._attention.read(self._name(place))
                operation.heads, operation.scale, operation.rotary = found.heads, found.scale, found.rotary
                operation.window = found.window
                read = [*found.sources]
            case _:
                read = []
        self.places[operation] = place
        # The branch goes first, so that a fault is named where it is, and not where it shows.
        for operand, at in reversed([*zip(sources(operation).values(), read, strict=True)]):
            self._bind(operand, at)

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
        node = self._flow.maker(self._before_last_position(value), _NORM, _SKIP_NORM)
        found = settings(node, free=("epsilon", "stash_type"), axis=-1)
        if node.op_type == _NORM:
            source, weight = operands(node, 2)
            return Scaling(self._flow.weight(weight), found.get("epsilon", 1e-5)), source
        return Scaling(self._flow.weight(operands(node, 3)[2]), found.get("epsilon", 1e-12)), self._sum(node)

    def _before_last_position(self, value: str) -> str:
        """Steps over an exporter's own choice of the last position for the logits."""
        flow = self._flow
        if len(self.places) == 1 and flow.kind(value) == "Unsqueeze":
            picked, axes = operands(flow.maker(value, "Unsqueeze"), 2)
            source, index = operands(node := flow.maker(picked, "Gather"), 2)
            last = settings(node, axis=1) and flow.constant(index) == [-1] and flow.constant(axes) == [1]
            expect(last, node, "picks another position than the last")
            return source
        if len(self.places) == 1 and flow.kind(value) == "Slice":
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
        by_head = flow.constant(inner) in ([0, -1, size], [0, 0, -1, size]) and scaling.weight.shape == (
            size,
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


def _substitute(last: Operation, old: Operation, new: Operation) -> None:
    """Makes all that read `old` on the way to `last` read `new`."""
    for operation in in_order(last):
        for name, source in sources(operation).items():
            if source is old:
                setattr(operation, name, new)
