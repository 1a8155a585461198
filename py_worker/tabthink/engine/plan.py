"""What an engine is told about a model: where its weights are, and what to run over them."""

import math
from dataclasses import dataclass, field
from typing import Literal

from tabthink.engine.port import PAGE

Path = Literal["fast", "plain"]
Precision = Literal["float16", "float32"]
Into = Literal["float32", "int8", "nbits", "planes"]
BYTES: dict[Precision, int] = {"float16": 2, "float32": 4}
#: A `Reference` is computed for the tokens 0, 1, 2... of which there are so many.
REFERENCE_TOKENS = 36


@dataclass(slots=True)
class Angles:
    """A rotary table that is computed, not read: a row of float32 for each position, from position 0."""

    function: Literal["cos", "sin"]
    #: In radians for each position.
    frequencies: list[float]
    scale: float = 1.0


@dataclass(slots=True)
class Span:
    """Bytes of a model file, and how they are changed as they are read. With no `path`: zeros, or `angles`."""

    path: str
    offset: int
    length: int
    #: The bytes are floats of this type, and are read as float32.
    widen: Literal["F16", "BF16"] | None = None
    #: Added to each float32 that is read.
    plus: float | None = None
    #: The bytes are signed 4-bit numbers, and are read with 8 added to each.
    signed: bool | None = None
    #: Rows to transpose on read; 0 for none. They lie `stride` bytes apart, and have elements of `element` bytes.
    runs: int = 0
    stride: int = 0
    element: int = 0
    angles: Angles | None = None

    @property
    def size(self) -> int:
        """The bytes that reading it gives."""
        return self.length * (2 if self.widen else 1)


@dataclass(slots=True, frozen=True)
class Form:
    """How a matrix is stored.

    `type` is F32, F16 or BF16; a block type of GGUF, such as Q4_K; or `nbits`, the tensors of ONNX's MatMulNBits.
    """

    type: str
    #: 0 for floats.
    bits: int = 0
    #: How many weights share a scale.
    block_size: int = 0
    #: These two are for `nbits` alone.
    zero_points: bool = False
    scale_type: str = ""


@dataclass(slots=True)
class Conversion:
    """A matrix [outputs, inputs] that is changed as it loads. What it becomes is named `name`, and so on:

    - float32: `name`.
    - int8: `name`, transposed; and `name.scales`, with a float32 for each output.
    - nbits: `name` and `name.scales`, as MatMulNBits takes them with no zero points. If the blocks have a minimum,
      `name.offsets` has the float32 to add to each weight of a block.
    - planes: `name`, `name.scales` and `name.extra`, as quantised.wgsl reads them.

    Only int8 rounds the weights.
    """

    name: str
    into: Into
    form: Form
    inputs: int
    outputs: int
    #: Keys of `Plan.data`; "" for those that the form lacks.
    values: str
    scales: str = ""
    zero_points: str = ""
    #: For int8, each run of so many inputs is multiplied by the Hadamard matrix of that size.
    mixed: int = 1


@dataclass(slots=True)
class CacheTensor:
    """The names of a graph's input and output for one layer's keys, or for its values."""

    past: str
    present: str


@dataclass(slots=True)
class State:
    """Carried from pass to pass like the KV cache, but it cannot be cut back. It starts as zeros of `shape`."""

    past: str
    present: str
    type: Precision
    shape: list[int]


@dataclass(slots=True)
class Layout:
    """How a kernel's work is divided among workgroups."""

    #: The rows of a pass that one workgroup takes.
    rows: int
    #: Workgroups in y. With 0, passes of these rows skip the launch.
    across: int
    constants: dict[str, str] = field(default_factory=dict)
    #: It is meant for passes of up to so many rows. 0 stands for any more than the other layouts are meant for.
    #: In a kernel that has a `span`, a row counts once for each workgroup in z.
    most_rows: int = 0
    #: Files that follow the kernel's own.
    sources: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Kernel:
    """A WGSL entry point, with the constants that fit it to a model."""

    #: What it is called in a profile.
    part: str
    #: The files of web/worker/engine/kernels that it is made of.
    sources: list[str]
    entry: str
    constants: dict[str, str]
    #: Of those with the same `most_rows`, the first is used until the device has timed them all.
    layouts: list[Layout]
    #: Workgroups in z. With a `span`, there is at most one for each so many positions in use.
    down: int = 1
    span: int = 0


@dataclass(slots=True)
class Launch:
    #: An index into `KernelPlan.kernels`.
    kernel: int
    #: The name of a buffer for each of the kernel's variables.
    buffers: dict[str, str]
    #: The byte of its buffer at which a variable starts, where that is not 0.
    offsets: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Place:
    """After so many launches of a pass, a value is in `buffer`."""

    launches: int
    buffer: str
    interleaved: bool


@dataclass(slots=True)
class Reference:
    """How to hold the kernels to ONNX Runtime: both compute the residual stream after the first few layers."""

    #: Runs on the CPU, and gives that stream as its logits. Its graph is the program's.
    plan: "Plan"
    #: Where the stream is, in each kind of pass that computes it.
    places: dict[str, Place]


@dataclass(slots=True)
class KernelPlan:
    """A model as launches of Tabthink's own WebGPU kernels."""

    kernels: list[Kernel]
    #: The launches of each kind of pass. A `step` gives logits. A `chunk` of a prompt only fills the caches.
    #: A `rounded step` and a `rounded chunk` round activations, to 16 and to 8 bits. Not every model has those two.
    passes: dict[str, list[Launch]]
    #: Buffers, with their bytes for each row of any pass; for each row of a step; for each page; and for each slot.
    scratch: dict[str, int]
    step_scratch: dict[str, int]
    pools: dict[str, int]
    states: dict[str, int]
    reference: Reference | None = None


@dataclass(slots=True)
class Plan:
    """All that an engine needs, besides the graph, to run a model."""

    path: Path
    #: The weights by name, each made by joining its spans.
    data: dict[str, list[Span]]
    #: The layers whose cache is in pages all have these sizes.
    kv_heads: int
    head_size: int
    cache_type: Precision
    logits_type: Precision
    vocabulary: int
    context: int
    #: The most tokens in one pass.
    max_chunk: int
    conversions: list[Conversion] = field(default_factory=list)
    #: With these, ONNX Runtime is not used, and the fields below are empty.
    kernels: KernelPlan | None = None
    #: The graph's inputs besides the caches, with their types.
    inputs: dict[str, Literal["int32", "int64"]] = field(default_factory=dict)
    cache: list[CacheTensor] = field(default_factory=list)
    states: list[State] = field(default_factory=list)
    #: The graph's products round their activations to 8 bits.
    rounds: bool = False

    @property
    def page_bytes(self) -> int:
        if self.kernels:
            return sum(self.kernels.pools.values())
        return len(self.cache) * self.kv_heads * PAGE * self.head_size * BYTES[self.cache_type]

    @property
    def state_bytes(self) -> int:
        """What each slot holds besides its pages. A state of unknown size counts as one byte."""
        if self.kernels:
            return sum(self.kernels.states.values())
        return sum(max(1, math.prod(state.shape) * BYTES[state.type]) for state in self.states)


@dataclass(slots=True)
class Program:
    graph: bytes
    plan: Plan
    #: Why a faster way was not taken: the fast path, if the path is plain; or else our kernels.
    problem: str = ""
