"""One decode step as launches of the kernels in web/worker/engine/kernels: six for each layer.

They read the weights and the cache that the fast graph reads, so they need no copy of either.
"""

import math

from tabthink.graph.builder import Builder, rows
from tabthink.graph.decoder import Attention, Decoder, Linear, Norm
from tabthink.graph.schema import FLOAT
from tabthink.ports import Launch, Plan, Step

_TILE = 64
_BLOCK = 32
_MAX_LANES = 144
_WORKGROUP = 128
#: More query heads to a key head would pass the 16 KB of workgroup memory that every device has.
_MAX_GROUP = 7


def suits_kernels(decoder: Decoder, precision: int) -> bool:
    """They take 4-bit matrices in blocks of 32 with no zero points, as exporters write them by default."""
    attentions = [layer.attention for layer in decoder.layers]
    projections = [linear for attention in attentions for linear in attention.projections]
    unbiased = [decoder.head, *(attention.output for attention in attentions)]
    unbiased += [linear for layer in decoder.layers for linear in (layer.gate, layer.up, layer.down)]
    linears = projections + unbiased
    floats = [decoder.embedding, decoder.final_norm.weight, *(linear.scales for linear in linears)]
    floats += [norm.weight for layer in decoder.layers for norm in (layer.attention_norm, layer.mlp_norm)]
    floats += [table for attention in attentions for table in (attention.rotary.cos, attention.rotary.sin)]
    floats += [linear.bias for linear in projections if linear.bias]
    return (
        decoder.head_size in (32, 64, 128)
        and all(attention.heads <= _MAX_GROUP * decoder.kv_heads for attention in attentions)
        and all(
            (m.bits, m.block_size, m.zero_points, m.inputs % _BLOCK) == (4, _BLOCK, None, 0) for m in linears
        )
        and not any(linear.bias for linear in unbiased)
        and len({linear.bias is None for linear in projections}) == 1
        and all(precision in (FLOAT, weight.type) and weight.span.length % 4 == 0 for weight in floats)
    )


def decode_step(decoder: Decoder, build: Builder, plan: Plan, embedding_rows: int) -> Step:
    """`build` holds the fast graph, whose names for the weights are used here."""
    step = _Steps(build, plan)
    norms = [*(layer.attention_norm for layer in decoder.layers), decoder.final_norm]
    vocabulary, width = decoder.embedding.shape
    stream, scaled = step.scratch("stream", width), step.scratch("scaled", width)
    for first in range(0, vocabulary, embedding_rows):
        part = rows(decoder.embedding, first, first + embedding_rows)
        constants = _constants(WIDTH=width, FIRST=first, ROWS=part.shape[0])
        buffers = ["ids", build.weight(part), build.weight(norms[0].weight), stream, scaled]
        step.launches.append(Launch("embedding", "embed", "embed", constants, buffers, width // _BLOCK))

    for index, layer in enumerate(decoder.layers):
        projections = layer.attention.projections
        count = sum(linear.outputs for linear in projections)
        bias = build.matrix(projections).bias or step.scratch("zeros", count)
        projected = step.scratch("projected", count)
        step.matrix("query, key, value", "project", scaled, projections, [projected, bias], norms[index])
        attended = step.attend(projected, layer.attention, index)
        after = [scaled, build.weight(layer.mlp_norm.weight)]
        step.matrix("attention output", "add", attended, [layer.attention.output], after)
        gated, up = step.scratch("gated", layer.gate.outputs), build.matrix([layer.up])
        step.matrix(
            "gate and up", "gate", scaled, [layer.gate], [gated, up.quants, up.scales], layer.mlp_norm
        )
        step.matrix("down", "add", gated, [layer.down], [scaled, build.weight(norms[index + 1].weight)])
    step.matrix("logits", "head", scaled, [decoder.head], ["logits"], decoder.final_norm)
    return Step(step.launches, step.sizes, _TILE)


def _constants(**values: float) -> dict[str, str]:
    """As WGSL literals."""
    return {name: f"{value}f" if isinstance(value, float) else f"{value}u" for name, value in values.items()}


class _Steps:
    def __init__(self, build: Builder, plan: Plan) -> None:
        self._build, self._plan = build, plan
        self.launches: list[Launch] = []
        self.sizes: dict[str, int] = {}

    def scratch(self, name: str, floats: int) -> str:
        self.sizes[name] = max(self.sizes.get(name, 0), 4 * floats)
        return name

    def matrix(
        self,
        part: str,
        kernel: str,
        source: str,
        linears: list[Linear],
        rest: list[str],
        norm: Norm | None = None,
    ) -> None:
        inputs, outputs = linears[0].inputs, sum(linear.outputs for linear in linears)
        # A lane for each block where there is room, so that a row's loads are all in flight at once.
        blocks = inputs // _BLOCK
        lanes = math.ceil(blocks / math.ceil(blocks / _MAX_LANES) / 8) * 8
        teams = max(1, _WORKGROUP // lanes)
        epsilon = norm.epsilon if norm else 0.0
        constants = _constants(INPUTS=inputs, OUTPUTS=outputs, LANES=lanes, TEAMS=teams, EPSILON=epsilon)
        weights = self._build.matrix(linears)
        buffers = [source, weights.quants, weights.scales, "stream", *rest]
        self.launches.append(
            Launch(part, "matrix", kernel, constants, buffers, math.ceil(outputs / 4 / teams))
        )

    def attend(self, projected: str, attention: Attention, layer: int) -> str:
        plan, heads = self._plan, attention.heads
        constants = _constants(
            HEADS=heads,
            KV_HEADS=plan.kv_heads,
            SIZE=plan.head_size,
            CAPACITY=plan.context,
            TILE=_TILE,
            SCALE=attention.scale or plan.head_size**-0.5,
            INTERLEAVED=attention.rotary.interleaved,
        )
        tiles = heads * math.ceil(plan.context / _TILE)
        shared = [
            "total",
            self.scratch("tile values", tiles * plan.head_size),
            self.scratch("tile weights", tiles * 2),
        ]
        tables = self._build.tables(attention.rotary, plan.context)
        cache = [tensor.past for tensor in plan.cache[2 * layer : 2 * layer + 2]]
        attended = self.scratch("attended", heads * plan.head_size)
        self.launches += [
            Launch(
                "attention",
                "attention",
                "attend",
                constants,
                [*shared, projected, *tables, *cache],
                plan.kv_heads,
                0,
            ),
            Launch(
                "attention merge",
                "attention",
                "merge",
                constants,
                [*shared, attended],
                heads,
                plan.head_size // 16,
            ),
        ]
        return attended
