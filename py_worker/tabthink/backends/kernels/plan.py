"""The plan of a decoder in our kernels, with the graph that ONNX Runtime checks them by."""

import math

from tabthink.backends.data import Data
from tabthink.backends.kernels.fusion import Group, fused_groups
from tabthink.backends.kernels.launches import Launches, PassKind
from tabthink.backends.kernels.passes import PassWriter
from tabthink.backends.kernels.products import parts
from tabthink.backends.onnx.fast import fast_graph
from tabthink.backends.target import Target
from tabthink.decoder.operations import Decoder, Embed, KeyValues, Linear, Operation, in_order
from tabthink.decoder.weights import Matrix, stacked
from tabthink.engine.plan import REFERENCE_TOKENS, KernelPlan, Place, Plan, Reference
from tabthink.engine.port import MAX_CHUNK, MAX_WINDOW_CHUNK, PAGE

#: The reference takes no more than this share of the layers, as the CPU is slow.
_REFERENCE_SHARE = 1 / 5


def kernel_plan(decoder: Decoder, target: Target, groups: list[Group] | None = None) -> tuple[bytes, Plan]:
    """Raises Unsuited for sizes that the kernels do not take. It uses the decoder up."""

    def can_pair(matrices: list[Matrix]) -> bool:
        return len(parts(stacked(matrices), target.max_buffer)) == 1

    groups = groups or fused_groups(decoder.operations, can_pair)
    made, data = KernelPlan([], {}, {}, {}, {}, {}), Data()
    # Whoever chose float32 weights wants nothing rounded.
    exact = decoder.is_tiny or all(matrix.form.type == "F32" for matrix in decoder.matrices)
    kinds: list[PassKind] = ["step", "chunk"]
    if not exact and any(matrix.form.bits for matrix in decoder.matrices):
        kinds += ["rounded step", "rounded chunk"]
    writers = {}
    for kind in kinds:
        launches = Launches(kind, made, data, target.max_buffer, decoder.is_tiny)
        writers[kind] = PassWriter(launches, decoder, groups, half_cache=not exact)
        writers[kind].write()
        made.passes[kind] = launches.made
    kv_heads, head_size = decoder.paged_shape
    longest = min(
        MAX_WINDOW_CHUNK if any(cache.window for cache in decoder.caches) else MAX_CHUNK, decoder.context
    )
    plan = Plan(
        path="fast",
        data=data.spans,
        kv_heads=kv_heads,
        head_size=head_size,
        cache_type="float32" if exact else "float16",
        logits_type="float32",
        vocabulary=decoder.operations[-1].width,
        context=decoder.context,
        max_chunk=min(longest, max(PAGE, target.max_buffer // max(made.scratch.values()) // 256 * 256)),
        conversions=[*data.conversions.values()],
        kernels=made,
    )
    stream = _checked_stream(decoder)
    graph, reference = _reference_graph(stream, half_cache=not exact)
    places = {
        str(kind): Place(writer.ready_after[stream], view.buffer, view.interleaved)
        for kind, writer in writers.items()
        if (view := writer.views.get(stream))
    }
    made.reference = Reference(reference, places)
    return graph, plan


def _checked_stream(decoder: Decoder) -> Operation:
    """The residual stream after the fewest layers that have every kind of operation and matrix between them."""

    def kinds(stream: Operation) -> set[object]:
        return {
            op.matrix.form
            if isinstance(op, Linear)
            else bool(op.window)
            if isinstance(op, KeyValues)
            else type(op)
            for op in in_order([stream])
        }

    layers = (
        decoder.layers
        if decoder.is_tiny
        else decoder.layers[: math.ceil(len(decoder.layers) * _REFERENCE_SHARE)]
    )
    wanted = kinds(layers[-1])
    return next(stream for stream in layers if kinds(stream) == wanted)


def _reference_graph(stream: Operation, *, half_cache: bool) -> tuple[bytes, Plan]:
    operations = in_order([stream])
    for operation in operations:
        if isinstance(operation, Embed):
            operation.table = operation.table.rows(0, REFERENCE_TOKENS)
    return fast_graph(Decoder(operations, [], PAGE), Target("wasm", PAGE), half_cache=half_cache)
