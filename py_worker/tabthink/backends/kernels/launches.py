"""What the writers of launches share: constants, views, parameters, and the lists that they add to."""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.backends.data import Data
from tabthink.decoder.weights import Weight, zeros
from tabthink.engine.plan import Kernel, KernelPlan, Launch, Layout

PassKind = Literal["step", "rounded step", "chunk", "rounded chunk"]
#: The engine provides these two for variables that a launch never uses. WebGPU wants them bound all the same.
UNREAD, UNWRITTEN = "unread", "unwritten"
#: As in parameters.wgsl.
NOWHERE = 0xFFFFFF
#: The first layout of a kernel that only steps of several rows need.
SKIPPED_FOR_ONE_ROW = Layout(1, 0, most_rows=1)


class Unsuited(Exception):
    """Our kernels do not take this decoder, though ONNX Runtime does. The text says why."""


def require_multiple(size: int, unit: int, what: str) -> None:
    if size % unit:
        raise Unsuited(f"{what} is {size}, which is no multiple of {unit}")


def padded(width: int) -> int:
    """To whole quads."""
    return width + -width % 4


@dataclass(slots=True, frozen=True)
class View:
    """Where a value lies in a buffer, counted in floats. See `place_in` in common.wgsl."""

    buffer: str
    width: int
    stride: int
    offset: int = 0
    interleaved: bool = False


Constant = int | float | View | tuple[int, ...] | tuple[float, ...]


def literals(**values: Constant) -> dict[str, str]:
    """As WGSL spells them."""

    def spelled(value: Constant) -> str:
        if isinstance(value, View):
            return spelled((value.offset // 4, value.stride // 4, value.width * value.interleaved))
        if isinstance(value, tuple):
            return f"vec{len(value)}({', '.join(map(spelled, value))})"
        return f"{value}f" if isinstance(value, float) else f"{int(value)}u"

    return {name: spelled(value) for name, value in values.items()}


@dataclass(slots=True)
class Parameters:
    """One launch's small weights, end to end."""

    weights: list[Weight] = field(default_factory=list)

    def add(self, weight: Weight | None) -> int:
        """Returns where it starts, in quads."""
        if weight is None:
            return NOWHERE
        floats = sum(span.size for each in self.weights for span in each.spans) // 4
        if floats % 4:
            self.weights.append(zeros(-floats % 4))
        self.weights.append(weight)
        return padded(floats) // 4


@dataclass(slots=True)
class Finish:
    """What a launch gives finish.wgsl. A kernel may add parameters of its own."""

    constants: dict[str, str]
    buffers: dict[str, str]
    parameters: Parameters
    offsets: dict[str, int]


@dataclass(slots=True)
class Launches:
    """One kind of pass, as it is being written."""

    kind: PassKind
    plan: KernelPlan
    data: Data
    max_buffer: int
    #: The model is tiny: it takes the layouts that compile soonest, and its cache is not rounded to float16.
    is_tiny: bool
    made: list[Launch] = field(default_factory=list)
    #: The bytes of a row, for each buffer that holds a value of this pass.
    sizes: dict[str, int] = field(default_factory=dict)

    @property
    def is_step(self) -> bool:
        return self.kind in ("step", "rounded step")

    def view(self, width: int, *, interleaved: bool = False) -> View:
        """A new buffer for a value."""
        self.sizes[name := f"value {len(self.sizes)}"] = 4 * padded(width)
        return View(name, width, padded(width), interleaved=interleaved)

    def add(self, kernel: Kernel, buffers: dict[str, str], finish: Finish | None = None) -> None:
        if finish:
            kernel.sources = ["parameters", "finish", *kernel.sources]
            kernel.constants |= finish.constants
            buffers = (
                buffers | finish.buffers | {"parameters": self.data.key(*finish.parameters.weights) or UNREAD}
            )
        if "rows" in kernel.sources:
            kernel.constants |= literals(CHUNKED=not self.is_step)
            buffers = buffers | {"rows": "rows"}
        kernels = self.plan.kernels
        if kernel not in kernels:
            kernels.append(kernel)
        self.made.append(Launch(kernels.index(kernel), buffers, finish.offsets if finish else {}))
