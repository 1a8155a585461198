"""The fast graph: grouped-query attention over a fixed cache updated in place, and logits for one position."""

from tabthink.graph.builder import Builder, rows
from tabthink.graph.decoder import Attention, Decoder, Linear, Norm, Weight
from tabthink.graph.schema import FLOAT, FLOAT16, INT32, INT64
from tabthink.graph.signature import PRECISIONS
from tabthink.ports import CacheTensor, Plan


def fast_graph(decoder: Decoder, *, context: int, widen: bool, max_buffer: int | None) -> tuple[bytes, Plan]:
    """Its inputs are int32: `ids` [1, n]; `end`, the last one's position; `total`, end + 1; `last`, n - 1."""
    build = Builder(FLOAT if widen else decoder.head.scales.type)
    context = min(context, *(layer.attention.rotary.cos.shape[0] for layer in decoder.layers))
    ids = build.input("ids", INT32, [1, "tokens"])
    for name in ("end", "total", "last"):
        build.input(name, INT32, [1])
    build.output("logits", [1, 1, decoder.head.outputs])

    cache: list[CacheTensor] = []
    stream, branch = _embed(build, decoder.embedding, ids, max_buffer), ""
    for index, layer in enumerate(decoder.layers):
        pair = [CacheTensor(f"past.{index}.{part}", f"present.{index}.{part}") for part in ("key", "value")]
        for tensor in pair:
            build.input(tensor.past, build.precision, [1, decoder.kv_heads, "past", decoder.head_size])
            build.output(tensor.present, [1, decoder.kv_heads, "present", decoder.head_size])
        cache += pair
        normed, stream = _add_and_norm(build, stream, branch, layer.attention_norm)
        branch = _attend(build, normed, layer.attention, pair, kv_heads=decoder.kv_heads, context=context)
        # ONNX Runtime fuses norm, gate, up and SiLU when they stand in just this form.
        normed, stream = _add_and_norm(build, stream, branch, layer.mlp_norm)
        gate = _project(build, normed, [layer.gate])
        silu = build.node("Mul", [gate, build.node("Sigmoid", [gate])])
        branch = _project(build, build.node("Mul", [silu, _project(build, normed, [layer.up])]), [layer.down])
    normed, _ = _add_and_norm(build, stream, branch, decoder.final_norm)
    _project(build, build.node("Gather", [normed, "last"], axis=1), [decoder.head], "logits")

    precision = PRECISIONS[build.precision]
    plan = Plan(
        path="fast",
        data=build.data,
        cache=cache,
        cache_type=precision,
        logits_type=precision,
        kv_heads=decoder.kv_heads,
        head_size=decoder.head_size,
        vocabulary=decoder.head.outputs,
        context=context,
        inputs=dict.fromkeys(("ids", "end", "total", "last"), "int32"),
        heads=max(layer.attention.heads for layer in decoder.layers),
    )
    return build.model.SerializeToString(), plan


def _embed(build: Builder, table: Weight, ids: str, max_buffer: int | None) -> str:
    """Looks `ids` up in the table, which is cut into parts if the device cannot hold it in one buffer."""
    row_bytes = table.shape[1] * (2 if build.precision == FLOAT16 else 4)
    count = max(1, max_buffer // row_bytes) if max_buffer else table.shape[0]
    if count >= table.shape[0]:
        return build.node("Gather", [build.weight(table), ids])
    size, zero = build.index(count), build.index(0)
    here = build.node("Less", [ids, size])
    first = build.node(
        "Gather", [build.weight(rows(table, 0, count)), build.node("Where", [here, ids, zero])]
    )
    later = build.node("Where", [here, zero, build.node("Sub", [ids, size])])
    rest = _embed(build, rows(table, count, table.shape[0]), later, max_buffer)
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


def _form(linear: Linear) -> tuple[object, ...]:
    return linear.bits, linear.block_size, linear.zero_points is None, linear.bias is None


def _project(build: Builder, source: str, linears: list[Linear], output: str = "") -> str:
    """One product with matrices of the same form, stacked."""
    first, count = linears[0], sum(linear.outputs for linear in linears)
    block_bytes = first.block_size * first.bits // 8
    zero_points = [linear.zero_points for linear in linears if linear.zero_points]
    biases = [linear.bias for linear in linears if linear.bias]
    inputs = [
        source,
        build.weight(*(linear.quants for linear in linears), shape=(count, -1, block_bytes)),
        build.weight(*(linear.scales for linear in linears), shape=(count, -1)),
        build.weight(*zero_points, shape=(count, -1)) if zero_points else "",
        "",
        build.weight(*biases, shape=(count,)) if biases else "",
    ]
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
    if len(set(map(_form, attention.projections))) == 1:
        projected = [_project(build, source, attention.projections), "", ""]
    else:
        projected = [_project(build, source, [linear]) for linear in attention.projections]
    tables = [build.weight(rows(table, 0, context)) for table in (attention.rotary.cos, attention.rotary.sin)]
    attended = build.node(
        "GroupQueryAttention",
        [*projected, *(tensor.past for tensor in cache), "end", "total", *tables],
        [build.name(), *(tensor.present for tensor in cache)],
        num_heads=attention.heads,
        kv_num_heads=kv_heads,
        scale=attention.scale,
        do_rotary=1,
        rotary_interleaved=attention.rotary.interleaved,
    )
    return _project(build, attended, [attention.output])
