"""One step as launches of our own kernels: six for each layer.

They read the very weights that the fast graph reads, so they need no copy. A kernel does several operations at
once, so a decoder whose operations do not fall into these groups is Unsuited.
"""

import math
from collections.abc import Sequence

from tabthink.engine.plan import Kernel, Launch, Plan, StepPlan
from tabthink.engine.port import MAX_ROWS, PAGE
from tabthink.graph import kernels
from tabthink.graph.builder import Builder, Unsuited
from tabthink.graph.operations import Add, Attend, Decoder, Embed, Gated, HeadNorm, Linear, Norm, Operation
from tabthink.graph.products import parts
from tabthink.graph.weights import Matrix, stackable


def decode_step(decoder: Decoder, build: Builder, plan: Plan, max_buffer: int | None) -> StepPlan:
    """`build` holds the fast graph, whose weights are used here."""
    _require(decoder.head_size in kernels.HEAD_SIZES)
    step = _StepBuilder(build, plan, decoder, max_buffer)
    for operation in decoder.operations:
        match operation:
            case Embed():
                step.embed(operation)
            case Add(branch=Linear(source=Attend() as attention) as output):
                step.add("attention output", operation, output, step.attend(attention))
            case Add(branch=Linear(source=Gated() as gated) as output):
                step.add("down", operation, output, step.gate(gated))
            case Add():
                raise Unsuited
    step.logits(decoder.operations[-1])
    return step.made


def _require(condition: object) -> None:
    if not condition:
        raise Unsuited


class _StepBuilder:
    """The engine provides the buffers `rows`, `picked`, `tables`, `logits`, and `pool.N` for each layer.

    Whatever writes the residual stream also does its share of the norm that follows: see matrix.wgsl.
    """

    def __init__(self, build: Builder, plan: Plan, decoder: Decoder, max_buffer: int | None) -> None:
        self._build, self._plan, self._max_buffer = build, plan, max_buffer
        self._norms = {op.source: op for op in decoder.operations if isinstance(op, Norm)}
        self._layers = [op for op in decoder.operations if isinstance(op, Attend)]
        #: The operation whose result is in the buffer `stream`.
        self._stream = decoder.operations[0]
        self.made = StepPlan([], [], {})
        width = decoder.embedding.inputs
        for name, floats in (("stream", width), ("scaled", width), ("squares", width // 4)):
            self._scratch(name, floats)

    def embed(self, operation: Embed) -> None:
        norm, first = self._next_norm(operation), 0
        for part in self._parts(operation.table):
            kernel = kernels.embedding(part.form, width=part.inputs, first=first, tokens=part.outputs)
            self._launch(
                kernel, [*self._bound([part]), "rows", "picked", norm, "stream", "scaled", "squares"]
            )
            first += part.outputs

    def attend(self, attention: Attend) -> str:
        build, plan, heads, rotary = self._build, self._plan, attention.heads, attention.rotary
        sources = [attention.query, attention.key, attention.value]
        cosines, sines = (build.stored(table.rows(0, plan.context)) for table in (rotary.cos, rotary.sin))
        # A binding that is never read must still be given some buffer.
        head_norms, epsilon = sines, None
        if isinstance(query := attention.query, HeadNorm) and isinstance(key := attention.key, HeadNorm):
            _require(query.scaling.epsilon == key.scaling.epsilon)
            head_norms, epsilon = build.stored(query.scaling.weight, key.scaling.weight), key.scaling.epsilon
            sources[:2] = query.source, key.source
        projected = self._project(*self._normed(sources))
        attend, merge = kernels.attention(
            heads=heads,
            kv_heads=plan.kv_heads,
            size=plan.head_size,
            context=plan.context,
            scale=attention.scale or plan.head_size**-0.5,
            interleaved=rotary.interleaved,
            epsilon=epsilon,
        )
        pages = heads * math.ceil(plan.context / PAGE)
        by_page = [
            self._scratch("page values", pages * plan.head_size),
            self._scratch("page weights", pages * 2),
        ]
        attended, pool = self._scratch("attended", heads * plan.head_size), self._layers.index(attention)
        self._launch(
            attend, ["rows", *by_page, projected, cosines, sines, head_norms, "tables", f"pool.{pool}"]
        )
        self._launch(merge, ["rows", *by_page, attended])
        return attended

    def gate(self, gated: Gated) -> str:
        matrices, epsilon = self._normed([gated.gate, gated.up])
        gate = matrices[0]
        _require(stackable(matrices) and not gate.bias)
        kernel = kernels.product(
            "gate and up", "gate", gate.form, inputs=gate.inputs, outputs=gate.outputs, epsilon=epsilon
        )
        self._launch(
            kernel, [*self._bound(matrices), "scaled", "squares", self._scratch("gated", gate.outputs)]
        )
        return "gated"

    def add(self, part: str, total: Add, output: Linear, source: str) -> None:
        matrix = output.matrix
        _require(total.stream is self._stream and not matrix.bias and len(self._parts(matrix)) == 1)
        kernel = kernels.product(part, "add", matrix.form, inputs=matrix.inputs, outputs=matrix.outputs)
        self._launch(
            kernel, [*self._bound([matrix]), source, "squares", "scaled", self._next_norm(total), "stream"]
        )
        self._stream = total

    def logits(self, head: Operation) -> None:
        (matrix,), epsilon = self._normed([head])
        _require(not matrix.bias)
        self._side_by_side("logits", "head", [[part] for part in self._parts(matrix)], epsilon, "logits")

    def _project(self, matrices: list[Matrix], epsilon: float) -> str:
        projected = self._scratch("projected", sum(matrix.outputs for matrix in matrices))
        stacks = [matrices] if stackable(matrices) else [[matrix] for matrix in matrices]
        self._side_by_side("query, key, value", "project", stacks, epsilon, projected)
        return projected

    def _side_by_side(
        self, part: str, entry: kernels.Product, stacks: list[list[Matrix]], epsilon: float, output: str
    ) -> None:
        """A launch for each stack of matrices, whose products with the normed stream make a row of `output`."""
        counts = [sum(matrix.outputs for matrix in stack) for stack in stacks]
        for index, stack in enumerate(stacks):
            kernel = kernels.product(
                part,
                entry,
                stack[0].form,
                inputs=stack[0].inputs,
                outputs=counts[index],
                epsilon=epsilon,
                first=sum(counts[:index]),
                width=sum(counts),
            )
            buffers = [*self._bound(stack), "scaled", "squares", output]
            if entry == "project":
                bias = self._build.stored(*(matrix.bias for matrix in stack))
                buffers.append(bias or self._scratch("zeros", counts[index]))
            self._launch(kernel, buffers)

    def _normed(self, operations: Sequence[Operation]) -> tuple[list[Matrix], float]:
        """The matrices of Linears that all read the stream's norm, and that norm's epsilon."""
        norm = self._norms[self._stream]
        matrices = [op.matrix for op in operations if isinstance(op, Linear) and op.source is norm]
        _require(len(matrices) == len(operations))
        return matrices, norm.scaling.epsilon

    def _next_norm(self, stream: Operation) -> str:
        _require(stream in self._norms)
        return self._build.stored(self._norms[stream].scaling.weight)

    def _parts(self, matrix: Matrix) -> list[Matrix]:
        return parts(matrix, self._build.precision, self._max_buffer)

    def _bound(self, matrices: Sequence[Matrix]) -> list[str]:
        """The three buffers of matrices of one form, stacked."""
        stored, form = self._build.stored, matrices[0].form
        _require(matrices[0].inputs % kernels.CHUNK == 0)
        values = stored(*(matrix.values for matrix in matrices))
        if not form.bits:
            return [values, "", ""]
        _require(form.bits in (4, 8) and form.block_size in kernels.BLOCK_SIZES)
        zero_points = stored(*(matrix.zero_points for matrix in matrices))
        return [values, stored(*(matrix.scales for matrix in matrices)), zero_points or values]

    def _scratch(self, name: str, floats: int) -> str:
        """A buffer with so many floats for each row."""
        self.made.scratch[name] = max(self.made.scratch.get(name, 0), 4 * floats * MAX_ROWS)
        return name

    def _launch(self, kernel: Kernel, buffers: list[str]) -> None:
        if kernel not in self.made.kernels:
            self.made.kernels.append(kernel)
        self.made.launches.append(Launch(self.made.kernels.index(kernel), buffers))
