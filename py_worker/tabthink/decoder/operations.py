"""The operations that a forward pass is made of. A family joins them, and each backend computes them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tabthink.decoder.rotary import Rotary
from tabthink.decoder.weights import Matrix, Weight

#: `gelu` is the approximation by tanh.
Activation = Literal["identity", "silu", "gelu", "sigmoid"]


@dataclass(slots=True)
class Scaling:
    """An RMS norm's parameters: what it adds to the mean square, and the float32 weights that it multiplies by."""

    epsilon: float
    weight: Weight | None = None


@dataclass(eq=False, repr=False)
class Operation:
    """A vector of `width` values for each token. Two operations are equal only if they are the same object."""

    def __post_init__(self) -> None:
        self.width: int = self.check()

    def check(self) -> int:
        """Returns the width. Raises ValueError if the sizes of the operands do not fit together."""
        return sources(self)[0].width


def _fitting(width: int, condition: object, problem: str) -> int:
    if not condition:
        raise ValueError(problem)
    return width


@dataclass(eq=False, repr=False)
class Embed(Operation):
    """The token's row of a table, times `scale`."""

    table: Matrix
    scale: float = 1.0

    def check(self) -> int:
        return self.table.inputs


@dataclass(eq=False, repr=False)
class Norm(Operation):
    """RMS normalisation. If the weights are fewer than the values, each run of that many is normalised by itself."""

    source: Operation
    scaling: Scaling

    @property
    def size(self) -> int:
        return self.scaling.weight.shape[0] if self.scaling.weight else self.width

    def check(self) -> int:
        width, weight = self.source.width, self.scaling.weight
        return _fitting(width, not weight or width % weight.shape[0] == 0, "a norm has too many weights")


@dataclass(eq=False, repr=False)
class Linear(Operation):
    """A product with a matrix, plus its bias if it has one."""

    source: Operation
    matrix: Matrix

    def check(self) -> int:
        inputs, width = self.matrix.inputs, self.source.width
        return _fitting(self.matrix.outputs, inputs == width, f"a matrix of {inputs} inputs is given {width}")


@dataclass(eq=False, repr=False)
class Columns(Operation):
    """`count` of the source's values, from `start` on."""

    source: Operation
    start: int
    count: int

    def check(self) -> int:
        return _fitting(self.count, self.start + self.count <= self.source.width, "a slice is out of range")


@dataclass(eq=False, repr=False)
class Add(Operation):
    stream: Operation
    branch: Operation

    def check(self) -> int:
        return _fitting(
            self.stream.width, self.stream.width == self.branch.width, "a sum's terms differ in width"
        )


@dataclass(eq=False, repr=False)
class Gated(Operation):
    """activation(gate) * value. A narrower gate has one value for each run of values, such as for each head."""

    gate: Operation
    value: Operation
    activation: Activation = "silu"

    def check(self) -> int:
        return _fitting(
            self.value.width, self.value.width % self.gate.width == 0, "a gate has the wrong width"
        )


@dataclass(eq=False, repr=False)
class Scale(Operation):
    """Times a constant, or a weight of one float32."""

    source: Operation
    factor: float | Weight


@dataclass(eq=False, repr=False)
class Softcap(Operation):
    """cap * tanh(source / cap)."""

    source: Operation
    cap: float


@dataclass(eq=False, repr=False)
class KeyValues(Operation):
    """A layer's KV cache, with heads of `size`. Its only readers are Attends, of which the first writes to it.

    With a `window`, it holds only the latest tokens, and is part of a slot's state. Otherwise it is in pages.
    """

    key: Operation
    value: Operation
    size: int
    #: For the keys, and for every query that attends to them. It follows the norm.
    rotary: Rotary | None = None
    key_norm: Scaling | None = None
    value_norm: Scaling | None = None
    #: How many tokens a query sees, its own included; 0 for all.
    window: int = 0

    @property
    def heads(self) -> int:
        return self.width // self.size

    def check(self) -> int:
        fits = self.key.width == self.value.width and self.key.width % self.size == 0
        fits = fits and not (self.rotary and self.rotary.width > self.size)
        return _fitting(self.key.width, fits, f"keys and values are not in heads of {self.size}")


@dataclass(eq=False, repr=False)
class Attend(Operation):
    """Causal attention. Neighbouring query heads share a head of the cache."""

    query: Operation
    cache: KeyValues
    scale: float
    query_norm: Scaling | None = None

    @property
    def heads(self) -> int:
        return self.width // self.cache.size

    def check(self) -> int:
        width = self.query.width
        return _fitting(width, width % self.cache.width == 0, "query heads do not share key heads evenly")


@dataclass(eq=False, repr=False)
class Convolve(Operation):
    """A causal convolution of each channel over the latest tokens, whose values are part of a slot's state."""

    source: Operation
    #: Float32 [width, taps], with the oldest token's tap first.
    weight: Weight
    bias: Weight | None = None
    activation: Activation = "identity"

    @property
    def taps(self) -> int:
        return self.weight.shape[-1]

    def check(self) -> int:
        width = self.source.width
        return _fitting(
            width, self.weight.shape[0] == width and self.taps > 1, "a convolution has the wrong shape"
        )


@dataclass(eq=False, repr=False)
class DeltaRule(Operation):
    """Gated DeltaNet's linear attention. Each value head has a matrix S [key size, value size] in a slot's state.

    With q and k of length 1, a token makes S = exp(g) S, then S += k (sigmoid(strength) (v - k S)), and gives
    q S / sqrt(key size). Here g = rate * softplus(decay + decay_bias).
    """

    #: The queries, then the keys, then the values.
    source: Operation
    #: These two have a value for each value head.
    decay: Operation
    strength: Operation
    #: Negative; or with `log_rate`, the logarithm of its size.
    rate: Weight
    decay_bias: Weight
    key_heads: int
    key_size: int
    log_rate: bool = True
    #: Value head h reads key head h % key_heads. Otherwise neighbouring value heads share a key head.
    cycled: bool = False

    @property
    def heads(self) -> int:
        return self.decay.width

    def check(self) -> int:
        width = self.source.width - 2 * self.key_heads * self.key_size
        fits = width > 0 and width % self.heads == 0 and self.heads % self.key_heads == 0
        return _fitting(width, fits, "linear attention has heads of the wrong size")


#: A model with no more weights than this is quick anyway, so nothing of it is rounded to gain speed.
TINY = 16 << 20


@dataclass(slots=True)
class Decoder:
    #: Each comes after those that it reads. The last gives the logits.
    operations: list[Operation]
    #: The residual stream after each layer.
    layers: list[Operation]
    #: The longest context that the model was trained for.
    context: int

    @property
    def matrices(self) -> list[Matrix]:
        return [operation.matrix for operation in self.operations if isinstance(operation, Linear)]

    @property
    def stored_bytes(self) -> int:
        """Of the matrices and the tables in their files. A tied one counts once."""
        tables = [operation.table for operation in self.operations if isinstance(operation, Embed)]
        weights = (
            weight for m in self.matrices + tables for weight in (m.values, m.scales, m.zero_points) if weight
        )
        return sum({repr(weight.spans): weight.length for weight in weights}.values())

    @property
    def caches(self) -> list[KeyValues]:
        return [operation for operation in self.operations if isinstance(operation, KeyValues)]

    @property
    def paged_shape(self) -> tuple[int, int]:
        """The count and the size of the heads in the caches that have no window, which must all be alike."""
        (shape,) = {(cache.heads, cache.size) for cache in self.caches if not cache.window} or {(0, 0)}
        return shape

    @property
    def is_tiny(self) -> bool:
        return sum(matrix.count for matrix in self.matrices) <= TINY


def sources(operation: Operation) -> list[Operation]:
    """The operations that this one reads."""
    return [value for value in vars(operation).values() if isinstance(value, Operation)]


def in_order(wanted: Iterable[Operation]) -> list[Operation]:
    """These and all that they depend on, each after its sources."""
    done: dict[Operation, None] = {}
    waiting = [*wanted][::-1]
    while waiting:
        if missing := [source for source in sources(waiting[-1]) if source not in done]:
            waiting.append(missing[0])
        else:
            done[waiting.pop()] = None
    return list(done)
