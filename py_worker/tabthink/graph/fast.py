"""The fast graph: grouped-query attention over a fixed cache updated in place, and only the logits that are wanted."""

from collections.abc import Sequence
from contextlib import suppress

from tabthink.engine.plan import CacheTensor, Plan
from tabthink.graph.builder import Builder, Unsuited
from tabthink.graph.cpu import choose_forms
from tabthink.graph.flow import NotUnderstood
from tabthink.graph.operations import Add, Attend, Decoder, Embed, Gated, HeadNorm, Linear, Norm, Operation
from tabthink.graph.products import Into, look_up, multiply, parts
from tabthink.graph.schema import FLOAT, INT32
from tabthink.graph.sections import cut
from tabthink.graph.signature import PRECISIONS
from tabthink.graph.step import decode_step
from tabthink.graph.weights import Scaling, stackable


def fast_graph(
    decoder: Decoder, *, context: int, widen: bool, max_buffer: int | None, kernels: bool, memory: int = 0
) -> tuple[bytes, Plan]:
    """Its inputs are int32: `ids` [batch, n]; `end` [batch], the last one's position; `total` [1], the highest
    end + 1; and `last`, the indices among the n whose logits are wanted. With a batch, n is 1.

    Where our kernels make the steps, it comes in sections.
    """
    precision = FLOAT if widen or memory else decoder.head.precision
    attentions = [operation for operation in decoder.operations if isinstance(operation, Attend)]
    context = min(context, *(attention.rotary.cos.shape[0] for attention in attentions))
    # Exporters copy a config's window even where the model never uses it. One that holds the context changes nothing.
    if (window := min(attention.window or context for attention in attentions)) < context:
        raise NotUnderstood(
            f"its attention has a window of {window:,} tokens, which is less than the context"
        )
    if kernels:
        with suppress(Unsuited):
            build = Builder(precision, fed=True)
            writer = _Writer(build, decoder, context, max_buffer, {})
            plan = writer.write()
            plan.step = decode_step(decoder, build, plan, max_buffer)
            graphs, plan.sections = cut(build, writer.layer_ends)
            return graphs, plan
    build = Builder(precision, fed=False)
    plan = _Writer(build, decoder, context, max_buffer, choose_forms(decoder, memory)).write()
    return build.model.SerializeToString(), plan


class _Writer:
    """Writes an operation's nodes when its value is first needed, so that its reader can merge it with others."""

    def __init__(
        self,
        build: Builder,
        decoder: Decoder,
        context: int,
        max_buffer: int | None,
        forms: dict[Linear, Into],
    ) -> None:
        self._build, self._decoder, self._context = build, decoder, context
        self._max_buffer, self._forms = max_buffer, forms
        self._values: dict[Operation, str] = {}
        #: Values for every position, once `_values` are for the wanted ones only.
        self._complete: dict[Operation, str] = {}
        self._cache: list[CacheTensor] = []
        #: For each layer, the count of nodes up to its attention's last, and the widths of the values that go on.
        self.layer_ends: list[tuple[int, dict[str, int]]] = []

    def write(self) -> Plan:
        build, decoder = self._build, self._decoder
        for name, shape in (("ids", ["batch", "tokens"]), ("end", ["batch"]), ("last", ["wanted"])):
            build.input(name, INT32, shape)
        build.input("total", INT32, [1])
        attentions = [operation for operation in decoder.operations if isinstance(operation, Attend)]
        for attention in attentions:
            attended = self._value(attention)
            stream = [value for op, value in self._values.items() if isinstance(op, Add | Embed)][-1]
            going_on = {stream: decoder.embedding.inputs, attended: attention.heads * decoder.head_size}
            self.layer_ends.append((len(build.model.graph.node), going_on))
        # The cache is complete, and from here on only the wanted positions matter.
        self._complete, self._values = self._values, {}
        self._value(decoder.operations[-1])
        build.rename_last(build.output("logits", ["batch", "wanted", decoder.head.outputs]))
        return Plan(
            path="fast",
            data=build.data,
            cache=self._cache,
            cache_type=PRECISIONS[build.precision],
            logits_type=PRECISIONS[build.precision],
            kv_heads=decoder.kv_heads,
            head_size=decoder.head_size,
            vocabulary=decoder.head.outputs,
            context=self._context,
            inputs=dict.fromkeys(("ids", "end", "total", "last"), "int32"),
            feeds=build.feeds,
            conversions=build.conversions,
        )

    def _value(self, operation: Operation) -> str:
        if operation not in self._values:
            self._values[operation] = self._write(operation)
        return self._values[operation]

    def _write(self, operation: Operation) -> str:
        build = self._build
        if operation in self._complete:
            return build.node("Gather", [self._complete[operation], "last"], axis=1)
        match operation:
            case Embed(table=table):
                return look_up(build, parts(table, build.precision, self._max_buffer), "ids")
            case Norm(source=Add() as total) if total not in self._values and total not in self._complete:
                # The branch goes first: its own norm may give the stream as well.
                branch, stream = self._value(total.branch), self._value(total.stream)
                inputs = [stream, branch, build.weight(operation.scaling.weight)]
                outputs = [build.name(), "", "", build.name() + ".sum"]
                self._values[total] = outputs[3]
                return build.node(
                    "SkipSimplifiedLayerNormalization", inputs, outputs, epsilon=operation.scaling.epsilon
                )
            case Norm():
                return self._norm(self._value(operation.source), operation.scaling)
            case HeadNorm(source=Linear() as source):
                heads = build.node(
                    "Reshape", [self._value(source), build.numbers(0, -1, self._decoder.head_size)]
                )
                normed = self._norm(heads, operation.scaling)
                return build.node("Reshape", [normed, build.numbers(0, -1, source.matrix.outputs)])
            case Add():
                return build.node("Add", [self._value(operation.branch), self._value(operation.stream)])
            case Linear():
                source_value, into = self._value(operation.source), self._forms.get(operation)
                matrices = parts(operation.matrix, build.precision, self._max_buffer)
                products = [multiply(build, source_value, [part], into) for part in matrices]
                return build.node("Concat", products, axis=2) if len(products) > 1 else products[0]
            case Gated():
                # Our kernels read the two as one matrix; apart, ONNX Runtime fuses all of this.
                if build.fed:
                    self._together([operation.gate, operation.up], split=True)
                gate, up = self._value(operation.gate), self._value(operation.up)
                return build.node("Mul", [build.node("Mul", [gate, build.node("Sigmoid", [gate])]), up])
            case Attend():
                return self._attend(operation)
        raise TypeError(f"The fast graph has no {type(operation).__name__} in this place.")

    def _norm(self, source: str, scaling: Scaling) -> str:
        inputs = [source, self._build.weight(scaling.weight)]
        return self._build.node("SimplifiedLayerNormalization", inputs, epsilon=scaling.epsilon, axis=-1)

    def _together(self, operations: Sequence[Operation], *, split: bool) -> str:
        """Computes Linears of one source and form in one product, and returns it; "" if they are not such.

        With `split`, each then has its own value.
        """
        build, linears = self._build, [each for each in operations if isinstance(each, Linear)]
        matrices = [linear.matrix for linear in linears]
        alike = {(linear.source, self._forms.get(linear)) for linear in linears}
        if len(linears) < len(operations) or len(alike) > 1 or not stackable(matrices):
            return ""
        source, into = alike.pop()
        product = multiply(build, self._value(source), matrices, into)
        if split:
            names = [f"{build.name()}.{index}" for index in range(len(linears))]
            build.node("Split", [product, build.numbers(*(m.outputs for m in matrices))], names, axis=2)
            self._values.update(zip(linears, names, strict=True))
        return product

    def _attend(self, attention: Attend) -> str:
        build, decoder, rotary = self._build, self._decoder, attention.rotary
        sources = [attention.query, attention.key, attention.value]
        if packed := self._together(sources, split=False):
            projected = [packed, "", ""]
        else:
            self._together([s.source if isinstance(s, HeadNorm) else s for s in sources], split=True)
            projected = [*map(self._value, sources)]
        layer = len(self._cache) // 2
        pair = [CacheTensor(f"past.{layer}.{part}", f"present.{layer}.{part}") for part in ("key", "value")]
        for tensor in pair:
            build.input(tensor.past, build.precision, ["batch", decoder.kv_heads, "past", decoder.head_size])
            build.output(tensor.present, ["batch", decoder.kv_heads, "present", decoder.head_size])
        self._cache += pair
        tables = [build.weight(table.rows(0, self._context)) for table in (rotary.cos, rotary.sin)]
        return build.node(
            "GroupQueryAttention",
            [*projected, *(tensor.past for tensor in pair), "end", "total", *tables],
            [build.name(), *(tensor.present for tensor in pair)],
            num_heads=attention.heads,
            kv_num_heads=decoder.kv_heads,
            scale=attention.scale,
            do_rotary=1,
            rotary_interleaved=rotary.interleaved,
        )
