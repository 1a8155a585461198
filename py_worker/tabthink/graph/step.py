"""One step as launches of our own kernels: six for each layer.

They read the very weights that the fast graph reads, so they need no copy.
"""

import math

from tabthink.graph import kernels
from tabthink.graph.builder import Builder, rows
from tabthink.graph.decoder import Attention, Decoder, Linear, Norm, stackable
from tabthink.graph.kernels import Form
from tabthink.graph.schema import FLOAT
from tabthink.ports import MAX_ROWS, PAGE, Kernel, Launch, Plan, StepPlan


def suits_kernels(decoder: Decoder, precision: int) -> bool:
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
        decoder.head_size in kernels.HEAD_SIZES
        and all(
            (m.bits, m.block_size, m.zero_points, m.inputs % kernels.CHUNK) == (4, 32, None, 0)
            for m in linears
        )
        and not any(linear.bias for linear in unbiased)
        and all(stackable(attention.projections) for attention in attentions)
        and all(precision in (FLOAT, weight.type) and weight.span.length % 4 == 0 for weight in floats)
    )


def decode_step(decoder: Decoder, build: Builder, plan: Plan, embedding_rows: int) -> StepPlan:
    """`build` holds the fast graph, whose names for the weights are used here."""
    step = _StepBuilder(build, plan)
    norms = [*(layer.attention_norm for layer in decoder.layers), decoder.final_norm]
    vocabulary, width = decoder.embedding.shape
    stream, scaled = step.scratch("stream", width), step.scratch("scaled", width)
    squares = step.scratch("squares", width // 4)
    for first in range(0, vocabulary, embedding_rows):
        part = rows(decoder.embedding, first, first + embedding_rows)
        step.launch(
            kernels.embedding(Form(), width=width, first=first, tokens=part.shape[0]),
            [
                build.weight(part),
                "",
                "",
                "rows",
                "picked",
                build.weight(norms[0].weight),
                stream,
                scaled,
                squares,
            ],
        )

    for index, layer in enumerate(decoder.layers):
        projections = layer.attention.projections
        count = sum(linear.outputs for linear in projections)
        bias = build.matrix(projections).bias or step.scratch("zeros", count)
        projected = step.scratch("projected", count)
        step.product("query, key, value", "project", scaled, projections, [projected, bias], norms[index])
        attended = step.attend(projected, layer.attention, index)
        after = [scaled, build.weight(layer.mlp_norm.weight), stream]
        step.product("attention output", "add", attended, [layer.attention.output], after)
        gated = step.scratch("gated", layer.gate.outputs)
        step.product("gate and up", "gate", scaled, [layer.gate, layer.up], [gated], layer.mlp_norm)
        after = [scaled, build.weight(norms[index + 1].weight), stream]
        step.product("down", "add", gated, [layer.down], after)
    step.product("logits", "head", scaled, [decoder.head], ["logits"], decoder.final_norm)
    return step.made


class _StepBuilder:
    """The engine provides the buffers `rows`, `picked`, `tables`, `logits`, and `pool.N` for each layer."""

    def __init__(self, build: Builder, plan: Plan) -> None:
        self._build, self._plan = build, plan
        self.made = StepPlan([], [], {})

    def scratch(self, name: str, floats: int) -> str:
        """A buffer with so many floats for each row."""
        self.made.scratch[name] = max(self.made.scratch.get(name, 0), 4 * floats * MAX_ROWS)
        return name

    def launch(self, kernel: Kernel, buffers: list[str]) -> None:
        if kernel not in self.made.kernels:
            self.made.kernels.append(kernel)
        self.made.launches.append(Launch(self.made.kernels.index(kernel), buffers))

    def product(
        self,
        part: str,
        entry: kernels.Product,
        source: str,
        linears: list[Linear],
        rest: list[str],
        norm: Norm | None = None,
    ) -> None:
        first, weights = linears[0], self._build.matrix(linears)
        kernel = kernels.product(
            part,
            entry,
            Form(first.bits, first.block_size, first.zero_points is not None),
            inputs=first.inputs,
            outputs=first.outputs if entry == "gate" else sum(linear.outputs for linear in linears),
            epsilon=norm.epsilon if norm else 0.0,
        )
        # A binding that is never read must still be given some buffer.
        zero_points = weights.zero_points or weights.quants
        self.launch(kernel, [weights.quants, weights.scales, zero_points, source, "squares", *rest])

    def attend(self, projected: str, attention: Attention, layer: int) -> str:
        plan, heads = self._plan, attention.heads
        attend, merge = kernels.attention(
            heads=heads,
            kv_heads=plan.kv_heads,
            size=plan.head_size,
            context=plan.context,
            scale=attention.scale or plan.head_size**-0.5,
            interleaved=attention.rotary.interleaved,
        )
        pages = heads * math.ceil(plan.context / PAGE)
        by_page = [
            self.scratch("page values", pages * plan.head_size),
            self.scratch("page weights", pages * 2),
        ]
        cosines, sines = self._build.tables(attention.rotary, plan.context)
        attended = self.scratch("attended", heads * plan.head_size)
        self.launch(attend, ["rows", *by_page, projected, cosines, sines, sines, "tables", f"pool.{layer}"])
        self.launch(merge, ["rows", *by_page, attended])
        return attended
