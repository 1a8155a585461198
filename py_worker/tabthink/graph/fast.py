"""The fast graph: grouped-query attention over a fixed cache updated in place, and only the logits that are wanted."""

from tabthink.graph.builder import Builder, rows
from tabthink.graph.decoder import Attention, Decoder, Layer, Linear, Norm, Weight, stackable
from tabthink.graph.schema import FLOAT, FLOAT16, INT32, INT64
from tabthink.graph.signature import PRECISIONS
from tabthink.graph.step import decode_step, suits_kernels
from tabthink.ports import CacheTensor, Plan


def fast_graph(
    decoder: Decoder, *, context: int, widen: bool, max_buffer: int | None, kernels: bool
) -> tuple[bytes, Plan]:
    """Its inputs are int32: `ids` [batch, n]; `end` [batch], the last one's position; `total` [1], the highest
    end + 1; and `last`, the indices among the n whose logits are wanted. With a batch, n is 1.
    """
    precision = FLOAT if widen else decoder.head.scales.type
    kernels = kernels and suits_kernels(decoder, precision)
    build = Builder(precision, fed=kernels)
    context = min(context, *(layer.attention.rotary.cos.shape[0] for layer in decoder.layers))
    ids = build.input("ids", INT32, ["batch", "tokens"])
    build.input("end", INT32, ["batch"])
    build.input("total", INT32, [1])
    build.input("last", INT32, ["wanted"])
    build.output("logits", ["batch", "wanted", decoder.head.outputs])

    cache: list[CacheTensor] = []
    vocabulary, width = decoder.embedding.shape
    embedding_rows = max_buffer // (width * (2 if precision == FLOAT16 else 4)) if max_buffer else vocabulary
    stream, branch = _embed(build, decoder.embedding, ids, embedding_rows), ""
    for index, layer in enumerate(decoder.layers):
        pair = [CacheTensor(f"past.{index}.{part}", f"present.{index}.{part}") for part in ("key", "value")]
        for tensor in pair:
            build.input(tensor.past, build.precision, ["batch", decoder.kv_heads, "past", decoder.head_size])
            build.output(tensor.present, ["batch", decoder.kv_heads, "present", decoder.head_size])
        cache += pair
        normed, stream = _add_and_norm(build, stream, branch, layer.attention_norm)
        attended = _attend(build, normed, layer.attention, pair, kv_heads=decoder.kv_heads, context=context)
        if layer is decoder.layers[-1]:
            # The cache is complete, and from here on only the wanted positions matter.
            stream, attended = (build.node("Gather", [value, "last"], axis=1) for value in (stream, attended))
        branch = _project(build, attended, [layer.attention.output])
        normed, stream = _add_and_norm(build, stream, branch, layer.mlp_norm)
        branch = _project(build, _gate(build, normed, layer, stacked=kernels), [layer.down])
    normed, _ = _add_and_norm(build, stream, branch, decoder.final_norm)
    _project(build, normed, [decoder.head], "logits")

    plan = Plan(
        path="fast",
        data=build.data,
        cache=cache,
        cache_type=PRECISIONS[precision],
        logits_type=PRECISIONS[precision],
        kv_heads=decoder.kv_heads,
        head_size=decoder.head_size,
        vocabulary=decoder.head.outputs,
        context=context,
        inputs=dict.fromkeys(("ids", "end", "total", "last"), "int32"),
        feeds=build.feeds,
    )
    if kernels:
        plan.step = decode_step(decoder, build, plan, embedding_rows)
    return build.model.SerializeToString(), plan


def _embed(build: Builder, table: Weight, ids: str, count: int) -> str:
    """Looks `ids` up in the table, cut into parts of `count` rows for a device that cannot hold it whole."""
    if count >= table.shape[0]:
        return build.node("Gather", [build.weight(table), ids])
    size, zero = build.index(count), build.index(0)
    here = build.node("Less", [ids, size])
    first = build.node(
        "Gather", [build.weight(rows(table, 0, count)), build.node("Where", [here, ids, zero])]
    )
    later = build.node("Where", [here, zero, build.node("Sub", [ids, size])])
    rest = _embed(build, rows(table, count, table.shape[0]), later, count)
    column = build.node("Unsqueeze", [ids, build.index(2, INT64)])
    return build.node("Where", [build.node("Less", [column, size]), first, rest])


def _add_and_norm(build: Builder, stream: str, branch: str, norm: Norm) -> tuple[str, str]:
    """The normalised sum, and the sum."""
    weight = build.weight(norm.weight)
    if not branch:
        return build.node(
            "SimplifiedLayerNormalization", [stream, weight], epsilon=norm.epsilon, axis=-1
        ), stream
    outputs = [build.name(), "", "", build.name() + ".sum"]
    build.node("SkipSimplifiedLayerNormalization", [stream, branch, weight], outputs, epsilon=norm.epsilon)
    return outputs[0], outputs[3]


def _gate(build: Builder, source: str, layer: Layer, *, stacked: bool) -> str:
    """SiLU of the gate, times up. Our kernels read the two as one matrix; apart, ONNX Runtime fuses all of it."""
    if stacked:
        gate, up = build.name() + ".gate", build.name() + ".up"
        build.node(
            "Split", [_project(build, source, [layer.gate, layer.up])], [gate, up], axis=2, num_outputs=2
        )
    else:
        gate, up = (_project(build, source, [linear]) for linear in (layer.gate, layer.up))
    return build.node("Mul", [build.node("Mul", [gate, build.node("Sigmoid", [gate])]), up])


def _project(build: Builder, source: str, linears: list[Linear], output: str = "") -> str:
    """One product with matrices of the same form, stacked."""
    first, count = linears[0], sum(linear.outputs for linear in linears)
    weights = build.matrix(linears)
    inputs = [source, weights.quants, weights.scales, weights.zero_points, "", weights.bias]
    while not inputs[-1]:
        inputs.pop()
    return build.node(
        "MatMulNBits",
        inputs,
        [output] if output else [],
        K=first.inputs,
        N=count,
        bits=first.bits,
        block_size=first.block_size,
        accuracy_level=first.accuracy_level,
    )


def _attend(
    build: Builder,
    source: str,
    attention: Attention,
    cache: list[CacheTensor],
    *,
    kv_heads: int,
    context: int,
) -> str:
    if stackable(attention.projections):
        projected = [_project(build, source, attention.projections), "", ""]
    else:
        projected = [_project(build, source, [linear]) for linear in attention.projections]
    tables = build.tables(attention.rotary, context)
    return build.node(
        "GroupQueryAttention",
        [*projected, *(tensor.past for tensor in cache), "end", "total", *tables],
        [build.name(), *(tensor.present for tensor in cache)],
        num_heads=attention.heads,
        kv_num_heads=kv_heads,
        scale=attention.scale,
        do_rotary=1,
        rotary_interleaved=attention.rotary.interleaved,
    )
