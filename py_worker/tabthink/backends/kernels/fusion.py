"""Groups a decoder's operations into what one kernel computes.

Every operation has a plain kernel. Fusing only saves dispatches: an elementwise operation is done by the kernel that
makes its operand, as that stores its result (see finish.wgsl), and products of one source become one product.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from tabthink.decoder.operations import (
    Add,
    Attend,
    Convolve,
    DeltaRule,
    Embed,
    Gated,
    Linear,
    Norm,
    Operation,
    Scale,
    Softcap,
    sources,
)
from tabthink.decoder.weights import Matrix

Readers = dict[Operation, list[Operation]]


@dataclass(slots=True, eq=False)
class Group:
    #: The operation whose result is stored.
    last: Operation
    #: What the kernel itself computes. With `copies`, it is another group's result, which is only read.
    core: Operation
    copies: bool = False
    #: Applied to the core's result, in this order. `other` is the operand of `combine` that is not that result.
    combine: Add | Gated | None = None
    other: Operation | None = None
    scale: Scale | None = None
    cap: Softcap | None = None
    #: The Linears of a product: several side by side, or the two that a Gated core reads.
    linears: list[Linear] = field(default_factory=list)
    #: The product that a Convolve reads, if the kernel computes that too.
    product: Gated | None = None

    @property
    def is_stack(self) -> bool:
        return isinstance(self.core, Linear) and len(self.linears) > 1


def readers_of(operations: list[Operation]) -> Readers:
    readers: Readers = defaultdict(list)
    for operation in operations:
        for source in sources(operation):
            readers[source].append(operation)
    return readers


def plain_groups(operations: list[Operation]) -> list[Group]:
    """A group for each operation. Tests hold the fused groups to these."""
    return _Fuser(operations, lambda _: False, fuses=False).groups()


def fused_groups(operations: list[Operation], can_pair: Callable[[list[Matrix]], bool]) -> list[Group]:
    """Each comes after those that it reads. `can_pair` says whether two matrices fit in one buffer."""
    return _Fuser(operations, can_pair, fuses=True).groups()


class _Fuser:
    def __init__(
        self, operations: list[Operation], can_pair: Callable[[list[Matrix]], bool], *, fuses: bool
    ) -> None:
        self._order = {operation: index for index, operation in enumerate(operations)}
        self._readers, self._can_pair, self._fuses = readers_of(operations), can_pair, fuses
        self._taken: set[Operation] = set()

    def groups(self) -> list[Group]:
        groups = []
        for operation in reversed(self._order):
            # A stack is made where its first product stands, so that it comes before all its readers.
            is_later_product = isinstance(operation, Linear) and operation is not self._siblings(operation)[0]
            if operation not in self._taken and not is_later_product:
                groups.append(self._group(operation))
        return groups[::-1]

    def _group(self, last: Operation) -> Group:
        group = Group(last, last)
        if isinstance(group.core, Softcap):
            group.cap = group.core
            self._descend(group, group.core.source, Scale, Add, Gated)
        if isinstance(group.core, Scale) and not group.copies:
            group.scale = group.core
            self._descend(group, group.core.source, Add, Gated)
        if isinstance(core := group.core, Add | Gated) and not group.copies and not self._pair(group):
            wide = [source for source in sources(core) if source.width == core.width]
            main = max(wide, key=lambda source: (self._is_foldable(source), self._order[source]))
            group.combine, group.other = (
                core,
                next((each for each in sources(core) if each is not main), main),
            )
            self._descend(group, main)
        if isinstance(core := group.core, Linear) and not group.copies:
            group.linears = self._siblings(core)
        if isinstance(core, Convolve) and not group.copies and isinstance(product := core.source, Gated):
            is_plain_product = product.activation == "identity" and product.gate.width == product.width
            if is_plain_product and self._is_private(product):
                group.product = product
                self._taken.add(product)
        return group

    def _descend(self, group: Group, source: Operation, *elementwise: type) -> None:
        """Makes `source` the group's core if it can be computed there, and else what the group copies."""
        group.core = source
        group.copies = not (
            self._is_foldable(source) or (isinstance(source, elementwise) and self._is_private(source))
        )
        if not group.copies:
            self._taken.add(source)

    def _pair(self, group: Group) -> bool:
        """Makes one product of a gate and its value, if they are two like matrices and the only ones of their source."""
        if not isinstance(core := group.core, Gated) or not isinstance(core.gate, Linear):
            return False
        linears = self._siblings(core.gate)
        if (
            {*linears} != {core.gate, core.value}
            or len(linears) != 2
            or not all(map(self._is_private, linears))
        ):
            return False
        first, second = matrices = [linear.matrix for linear in linears]
        alike = (first.form, first.outputs) == (second.form, second.outputs) and not (
            first.bias or second.bias
        )
        if alike and self._can_pair(matrices):
            group.linears = sorted(linears, key=lambda linear: linear is not core.gate)
            self._taken.update(linears)
        return bool(group.linears)

    def _siblings(self, linear: Linear) -> list[Linear]:
        return (
            [each for each in self._readers[linear.source] if isinstance(each, Linear)]
            if self._fuses
            else [linear]
        )

    def _is_private(self, operation: Operation) -> bool:
        """Whether it has one reader, so that its own result need never be stored."""
        return self._fuses and len(self._readers[operation]) == 1

    def _is_foldable(self, operation: Operation) -> bool:
        alone = isinstance(operation, Linear) and len(self._siblings(operation)) == 1
        return self._is_private(operation) and (
            alone or isinstance(operation, Embed | Norm | Attend | Convolve | DeltaRule)
        )
