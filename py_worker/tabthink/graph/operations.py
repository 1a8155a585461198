"""The operations that a forward pass is made of, apart from any graph.

A family joins them into a layer. `recognise.py` then fills in each one's weights and sizes from a file's graph,
and `fast.py` and `step.py` compute them: as ONNX nodes, and as launches of our kernels.
"""

from dataclasses import dataclass, field

from tabthink.graph.weights import Matrix, Rotary, Scaling


@dataclass(eq=False, repr=False)
class Operation:
    """A vector for each token. Two operations are equal only if they are the same object."""


@dataclass(eq=False, repr=False)
class Embed(Operation):
    """The token's row of a table."""

    table: Matrix


@dataclass(eq=False, repr=False)
class Norm(Operation):
    """Root-mean-square normalisation."""

    source: Operation
    scaling: Scaling = field(init=False)


@dataclass(eq=False, repr=False)
class HeadNorm(Operation):
    """A Norm of each head by itself."""

    source: Operation
    scaling: Scaling = field(init=False)


@dataclass(eq=False, repr=False)
class Linear(Operation):
    """A product with a matrix, plus a bias if the file has one."""

    source: Operation
    matrix: Matrix = field(init=False)


@dataclass(eq=False, repr=False)
class Attend(Operation):
    """Causal attention over the cache, with queries and keys rotated by their positions."""

    query: Operation
    key: Operation
    value: Operation
    heads: int = field(init=False)
    #: 0 stands for one over the root of the head size.
    scale: float = field(init=False)
    rotary: Rotary = field(init=False)
    #: How many of the latest tokens it sees; 0 for all.
    window: int = field(init=False)


@dataclass(eq=False, repr=False)
class Gated(Operation):
    """SiLU of `gate`, times `up`."""

    gate: Operation
    up: Operation


@dataclass(eq=False, repr=False)
class Add(Operation):
    """Adds a block's output to the residual stream."""

    stream: Operation
    branch: Operation


@dataclass(slots=True)
class Decoder:
    #: Every operation, each after those that it reads: an Embed, the layers, a Norm, and the Linear of the logits.
    operations: list[Operation]
    embedding: Matrix
    head: Matrix
    kv_heads: int
    head_size: int


def sources(operation: Operation) -> dict[str, Operation]:
    """The operations that this one reads, by the names of its fields."""
    return {name: value for name, value in vars(operation).items() if isinstance(value, Operation)}


def in_order(last: Operation) -> list[Operation]:
    """All that `last` depends on and then itself, each after its sources."""
    done: dict[Operation, None] = {}
    waiting = [last]
    while waiting:
        if missing := [source for source in sources(waiting[-1]).values() if source not in done]:
            waiting.append(missing[0])
        else:
            done[waiting.pop()] = None
    return list(done)
