"""What an engine is told about a model: where its weights are, and what to run over them."""

from dataclasses import dataclass, field
from typing import Literal

Path = Literal["fast", "plain"]


@dataclass(slots=True)
class Span:
    """Bytes of a model file. With `widen` they are float16, and are read as float32."""

    path: str
    offset: int
    length: int
    widen: bool = False
    #: They are signed 4-bit numbers, and are read with 8 added to each.
    signed: bool = False
    #: Unless 0, the bytes lie in so many equal runs, `stride` apart. These are the rows of a matrix with elements
    #: of `element` bytes, and are read as its columns.
    runs: int = 0
    stride: int = 0
    element: int = 0


@dataclass(slots=True)
class CacheTensor:
    past: str
    present: str


@dataclass(slots=True)
class State:
    """Carried from pass to pass like the cache, but it cannot be cut back. It starts as zeros of `shape`."""

    past: str
    present: str
    type: Literal["float16", "float32"]
    shape: list[int]


@dataclass(slots=True)
class Conversion:
    """A matrix [outputs, inputs] that is changed as it loads, into a form that the CPU multiplies faster.

    As float32 it is the external file `name`. As int8 that file is [inputs, outputs], and `name.scales` has a
    float32 for each output.
    """

    name: str
    into: Literal["float32", "int8"]
    inputs: int
    outputs: int
    #: 0 if `values` are float32 already.
    bits: int
    block_size: int
    #: Keys of `Plan.data`; "" for those that it lacks.
    values: str
    scales: str
    zero_points: str
    #: Each run of so many inputs is multiplied by the Hadamard matrix of that size, which holds 1 and -1.
    mixed: int = 1


@dataclass(slots=True)
class Feed:
    """A weight that the engine itself uploads, and gives to the graph as an input."""

    name: str
    type: Literal["uint8", "float16", "float32"]
    shape: list[int]
    #: Its key in `Plan.data`. Feeds of different shapes may share one.
    data: str


@dataclass(slots=True)
class Layout:
    """How a kernel's work is cut into workgroups."""

    #: The rows of a step that one workgroup takes.
    rows: int
    #: Workgroups in y.
    across: int
    constants: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Kernel:
    """A WGSL entry point, with the constants that fit it to a model."""

    #: What it is called in a profile.
    part: str
    #: The files of web/worker/engine/kernels that it is made of.
    sources: list[str]
    entry: str
    constants: dict[str, str]
    #: From the fewest rows to the most. A step takes the first that holds all its rows, or else the last.
    layouts: list[Layout]
    #: Workgroups in z. 0 stands for one for each page in use.
    down: int = 1


@dataclass(slots=True)
class Launch:
    #: An index into `StepPlan.kernels`.
    kernel: int
    #: By name, in the order of their bindings; "" for a binding that the kernel lacks.
    buffers: list[str]


@dataclass(slots=True)
class StepPlan:
    """A step in Tabthink's own WebGPU kernels."""

    kernels: list[Kernel]
    launches: list[Launch]
    #: Buffers that start as zeros, with their sizes in bytes.
    scratch: dict[str, int]


@dataclass(slots=True)
class Section:
    #: An index into `Sections.sizes`.
    graph: int
    #: What the whole graph calls them, in the order of that graph's own inputs and outputs.
    inputs: list[str]
    outputs: list[str]


@dataclass(slots=True)
class Sections:
    """The fast graph, cut after each layer's attention. The last section only makes the logits."""

    #: The graph's bytes are then several graphs, end to end, of these sizes.
    sizes: list[int]
    order: list[Section]
    #: The tensors [1, tokens, width] that go from one section to the next, with their widths.
    carried: dict[str, int]


@dataclass(slots=True)
class Plan:
    """All that an engine needs, besides the graph, to run a model."""

    path: Path
    #: The graph's weights by name, each made by joining its spans: external data files, unless they are fed.
    data: dict[str, list[Span]]
    cache: list[CacheTensor]
    cache_type: Literal["float16", "float32"]
    logits_type: Literal["float16", "float32"]
    kv_heads: int
    head_size: int
    vocabulary: int
    context: int
    #: The inputs besides the cache, with their types.
    inputs: dict[str, Literal["int32", "int64"]] = field(default_factory=dict)
    #: With a `step`, the engine uploads all of `data` and feeds it, so that the graph and the kernels share it.
    feeds: list[Feed] = field(default_factory=list)
    step: StepPlan | None = None
    states: list[State] = field(default_factory=list)
    conversions: list[Conversion] = field(default_factory=list)
    sections: Sections | None = None
