"""Writes one kind of pass: a launch or a few for each group of operations, and the buffers between them."""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

from tabthink.backends.kernels import products, vectors
from tabthink.backends.kernels.attention import AttentionLaunches
from tabthink.backends.kernels.fusion import Group, readers_of
from tabthink.backends.kernels.launches import (
    UNREAD,
    UNWRITTEN,
    Finish,
    Launches,
    Parameters,
    View,
    literals,
    padded,
    require_multiple,
)
from tabthink.backends.kernels.layouts import CHUNK
from tabthink.backends.kernels.products import Input, activation_number, in_whole_quads
from tabthink.decoder.operations import (
    Attend,
    Columns,
    Convolve,
    Decoder,
    DeltaRule,
    Embed,
    Gated,
    KeyValues,
    Linear,
    Norm,
    Operation,
    in_order,
    sources,
)
from tabthink.decoder.weights import Weight, stacked, stacked_bias

#: Values of COMBINE in finish.wgsl.
_NOTHING, _ADD, _AS_GATE, _AS_VALUE = range(4)
#: A binding can start at a multiple of so many floats.
_BINDING_UNIT = 64


class PassWriter:
    def __init__(
        self, launches: Launches, decoder: Decoder, groups: list[Group], *, half_cache: bool
    ) -> None:
        self._launches, self._decoder, self._groups = launches, decoder, groups
        self._readers = readers_of(decoder.operations)
        self._attention = AttentionLaunches(launches, decoder.caches, decoder.context, half=half_cache)
        self._inputs: dict[Operation, Input] = {}
        #: By their source: the norms that are done half by the kernel before them and half by the products after.
        self._split_norms = self._find_split_norms() if launches.is_step else {}
        #: For each of those norms: what its first half leaves, and its epsilon.
        self._half_normed: dict[Operation, tuple[View, float]] = {}
        #: Where each value is, and how many launches it takes to get it there.
        self.views: dict[Operation, View] = {}
        self.ready_after: dict[Operation, int] = {}

    def write(self) -> None:
        """A step computes the logits. A chunk computes only what the caches need."""
        roots = [group for group in self._groups if self._fills_a_cache(group)]
        wanted = set(in_order(source for group in roots for source in self._reads(group)))
        for group in self._groups:
            is_read = (
                self._launches.is_step
                or group.last in wanted
                or any(each in wanted for each in group.linears)
            )
            if is_read or group in roots:
                self._write(group, is_read=is_read)
                self.ready_after[group.last] = len(self._launches.made)
        self._share_buffers()

    def _fills_a_cache(self, group: Group) -> bool:
        core = group.core
        is_first_reader = isinstance(core, Attend) and self._readers[core.cache][0] is core
        return not group.copies and (is_first_reader or isinstance(core, Convolve | DeltaRule))

    def _reads(self, group: Group) -> list[Operation]:
        return [*sources(group.core), *([group.other] if group.other else [])]

    def _find_split_norms(self) -> dict[Operation, Norm]:
        finished = {
            group.last for group in self._groups if not (group.is_stack or isinstance(group.last, Columns))
        }
        return {
            norm.source: norm
            for group in self._groups
            if isinstance(norm := group.last, Norm) and norm.scaling.weight and norm.size == norm.width
            if norm.source in finished and not isinstance(norm.source, Norm)
            if all(isinstance(reader, Linear) for reader in self._readers[norm])
        }

    def _write(self, group: Group, *, is_read: bool) -> None:
        launches, views = self._launches, self.views
        if group.copies:
            vectors.copy(launches, views[group.core], self._finish(group))
            return
        match core := group.core:
            case Embed():
                products.embed(launches, core, self._finish(group))
            case Norm() if self._split_norms.get(core.source) is not core:
                vectors.norm(launches, core, views[core.source], self._finish(group))
            case Linear():
                self._multiply(group)
            case Gated():
                pair = stacked([in_whole_quads(linear.matrix) for linear in group.linears])
                source, finish = self._input(group.linears[0].source), self._finish(group)
                products.multiply(
                    launches, "gate and up", source, pair, finish, pair_activation=core.activation
                )
            case Columns():
                require_multiple(core.start, 4, "the start of a slice")
                whole = views[core.source]
                views[core] = replace(whole, width=core.count, offset=whole.offset + core.start)
            case Attend():
                heads = [views[each] for each in (core.query, core.cache.key, core.cache.value)]
                self._attention.attend(core, heads, self._finish(group) if is_read else None)
            case Convolve():
                factors = [
                    views[each] for each in (sources(group.product) if group.product else [core.source])
                ]
                vectors.convolve(launches, core, factors, self._state(core), self._finish(group))
            case DeltaRule():
                operands = [views[each] for each in sources(core)]
                vectors.delta_rule(launches, core, operands, self._state(core), self._finish(group))
            case Norm() | KeyValues():
                pass
            case _:
                raise TypeError(f"There is no kernel for {type(core).__name__}.")

    def _multiply(self, group: Group) -> None:
        """Products of one source go side by side into one buffer, with a launch for each form of matrix."""
        linears = sorted(group.linears, key=lambda linear: repr(linear.matrix.form))
        matrices = [in_whole_quads(linear.matrix) for linear in linears]
        source, bias = self._input(linears[0].source), stacked_bias(matrices)
        if group.is_stack:
            whole, offset = self._launches.view(sum(matrix.outputs for matrix in matrices)), 0
            for linear in linears:
                self.views[linear] = replace(whole, width=linear.width, offset=offset)
                offset += padded(linear.width)
            finish = self._finish_into(whole, None, bias)
        else:
            finish = self._finish(group, bias)
        first = 0
        for _, alike in groupby(matrices, lambda matrix: matrix.form):
            matrix = stacked([*alike])
            products.multiply(self._launches, self._title(group), source, matrix, finish, first=first)
            first += matrix.outputs

    def _title(self, group: Group) -> str:
        if group.last is self._decoder.operations[-1]:
            return "logits"
        if group.is_stack:
            return "projections"
        source = group.linears[0].source
        return "down" if isinstance(source, Gated) and isinstance(source.value, Linear) else "output"

    def _state(self, operation: Operation) -> str:
        return f"state {self._decoder.operations.index(operation)}"

    def _input(self, operation: Operation) -> Input:
        launches = self._launches
        if operation not in self._inputs:
            view, epsilon = self._half_normed.get(operation) or (self.views[operation], None)
            if launches.is_step and epsilon is None and not view.interleaved:
                original, view = view, launches.view(view.width, interleaved=True)
                vectors.copy(launches, original, self._finish_into(view, None))
            self._inputs[operation] = products.input_of(launches, view, self._readers[operation], epsilon)
        return self._inputs[operation]

    def _finish(self, group: Group, bias: Weight | None = None) -> Finish:
        """Gives the group's result a buffer."""
        launches, last = self._launches, group.last
        if last is self._decoder.operations[-1]:
            view = View("logits", last.width, padded(last.width))
            launches.plan.step_scratch["logits"] = 4 * view.stride
        else:
            kinds = {type(reader) for reader in self._readers[last]}
            multiplied = (
                launches.is_step and Linear in kinds and Columns not in kinds and last.width % CHUNK == 0
            )
            view = launches.view(last.width, interleaved=multiplied)
        self.views[last] = view
        return self._finish_into(view, group, bias)

    def _finish_into(self, output: View, group: Group | None, bias: Weight | None = None) -> Finish:
        combine, other = (group.combine, self.views[group.other]) if group and group.other else (None, None)
        factor = group.scale.factor if group and group.scale else 1.0
        norm, scaled = self._split_norms.get(group.last) if group else None, None
        if norm:
            scaled = self._launches.view(norm.width + norm.width // 4)
            self._half_normed[norm] = scaled, norm.scaling.epsilon
        way = _NOTHING if combine is None else _ADD
        if group and isinstance(combine, Gated):
            way = _AS_GATE if combine.gate is group.core else _AS_VALUE
        spread = output.width // other.width if other and other.width < output.width else 0
        require_multiple(spread, 4, "the size of a gated head")
        # Layers that each read their own slice of one value then share a kernel.
        skipped = other.offset - other.offset % _BINDING_UNIT if other else 0
        parameters = Parameters()
        constants = literals(
            OUTPUT=output,
            BIAS_AT=parameters.add(bias),
            COMBINE=way,
            OTHER=replace(other, offset=other.offset - skipped) if other else output,
            SPREAD=spread,
            ACTIVATION=activation_number(combine.activation if isinstance(combine, Gated) else "identity"),
            FACTOR=1.0 if isinstance(factor, Weight) else float(factor),
            FACTOR_AT=parameters.add(factor if isinstance(factor, Weight) else None),
            CAP=group.cap.cap if group and group.cap else 0.0,
            NORM_AT=parameters.add(norm.scaling.weight if norm else None),
        )
        buffers = {
            "other": other.buffer if other else UNREAD,
            "scaled": scaled.buffer if scaled else UNWRITTEN,
        }
        offsets = {"other": 4 * skipped} if skipped else {}
        return Finish(constants, buffers | {"output": output.buffer}, parameters, offsets)

    def _share_buffers(self) -> None:
        """Lets each value take the buffer of one of its size that is no longer needed."""
        made, sizes, scratch = self._launches.made, self._launches.sizes, self._launches.plan.scratch
        last_use = {name: index for index, launch in enumerate(made) for name in launch.buffers.values()}
        names, counts, free = dict[str, str](), defaultdict[int, int](int), defaultdict[int, list[str]](list)
        for index, launch in enumerate(made):
            values = dict.fromkeys(name for name in launch.buffers.values() if name in sizes)
            for value in (value for value in values if value not in names):
                if not free[size := sizes[value]]:
                    counts[size] += 1
                    free[size].append(f"scratch {size}.{counts[size]}")
                names[value] = free[size].pop()
                scratch[names[value]] = size
            for value in (value for value in values if last_use[value] == index):
                free[sizes[value]].append(names[value])
            launch.buffers = {variable: names.get(name, name) for variable, name in launch.buffers.items()}
        self.views = {
            op: replace(view, buffer=names.get(view.buffer, view.buffer)) for op, view in self.views.items()
        }
