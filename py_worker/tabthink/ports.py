"""What the model needs from its surroundings. `browser/` and `native/` each provide all of it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

Device = Literal["webgpu", "wasm", "cpu"]
Path = Literal["fast", "plain"]

#: Positions in a page of the cache.
PAGE = 64
#: The most rows in a step, and the most slots in an engine.
MAX_ROWS = 16
MAX_SLOTS = 16
#: The most tokens in one pass of the fast path on WebGPU.
MAX_CHUNK = 2048


class Files(Protocol):
    """One model's files, by their paths in its repository."""

    def has(self, path: str) -> bool: ...

    def size(self, path: str) -> int: ...

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes: ...

    def locate(self, path: str) -> str:
        """Where the tokenizer and the engine open the file: a path on disk, or from the root of OPFS."""

    async def recall(self, key: str) -> bytes | None:
        """What `keep` stored for these very files, if it is still there."""

    async def keep(self, key: str, data: bytes) -> None:
        """Stores derived data under a file-name-safe key. It is only a cache, so this never fails."""


@dataclass(slots=True)
class AddedToken:
    id: int
    content: str
    special: bool = False
    lstrip: bool = False
    rstrip: bool = False


class Matcher(Protocol):
    """Follows one text through a grammar."""

    async def advance(self, tokens: Sequence[int]) -> bytes:
        """Takes in tokens, and gives the mask of those that may follow. The end token may, once the text is whole."""


#: A compiled schema: it starts a matcher.
Grammar = Callable[[], Matcher]


class Grammars(Protocol):
    """A grammar library, set up for one vocabulary. A failure is a TabthinkError: `bad_schema`."""

    async def compile(self, schema: str) -> Grammar: ...


class Tokenizer(Protocol):
    """A tokenizer with its added tokens set aside, so that no text can turn into one by accident."""

    added: list[AddedToken]

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str:
        """Ids that have no text give none; a broken character gives U+FFFD."""

    async def open_grammars(self, end_id: int) -> Grammars: ...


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


@dataclass(slots=True)
class Adjustments:
    """What few requests ask of a draw. With any of it, the token is picked on the CPU."""

    #: The logits of these tokens are divided by `repetition`, or multiplied by it where they are negative.
    repeated: list[int] = field(default_factory=list)
    repetition: float = 1.0
    #: Then the logits of these are raised by so much.
    biased: list[int] = field(default_factory=list)
    biases: list[float] = field(default_factory=list)
    #: After top-k and top-p, tokens that are less likely than this share of the first are left out.
    min_p: float = 0.0
    #: Give a Scored, with so many of the likeliest tokens.
    alternatives: int | None = None


@dataclass(slots=True)
class Scored:
    """The picked token, then the likeliest ones; with the model's own log-probabilities, before any adjustment."""

    tokens: list[int]
    logprobs: list[float]


def token_of(pick: int | Scored) -> int:
    return pick if isinstance(pick, int) else pick.tokens[0]


@dataclass(slots=True)
class Draw:
    """How to pick one token. `random` is uniform in [0, 1); temperature 0 is greedy; top_k 0 is off."""

    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    random: float = 0.0
    #: The tokens that may be picked, a bit each, from the lowest bit of the first byte. None past its end may be.
    mask: bytes | None = None
    adjustments: Adjustments | None = None


#: What an engine gives for a token when the logits are not finite.
NOT_FINITE = -1
#: In a row, stands for the token that was last picked for its slot.
PICKED = -1


@dataclass(slots=True)
class Row:
    """One token of a step: it is fed at `position` of `slot`, and `draw` picks the token after it."""

    slot: int
    position: int
    token: int
    draw: Draw
    #: The next step will likely be this row's pick alone, in the same page, but its draw must wait for that pick.
    #: The engine may compute its logits meanwhile.
    continues: bool | None = None


@dataclass(slots=True)
class Abilities:
    """What an engine can take. `rows` and `run` may rise while it works."""

    #: The most pages that its cache may take.
    pages: int
    #: The most rows in a step that slots share; and the most for one slot, which may be more if it has the step alone.
    rows: int = 1
    run: int = 1
    #: Slots can hold the same page. Otherwise each has a copy, and pages only count memory.
    shares_pages: bool = False
    #: The time that each further row adds to a step, as a share of a step of one row.
    row_cost: float = 1.0
    #: It can give up a chunk part of the way.
    abandons: bool = False


class Engine(Protocol):
    """A running graph with its cache, which holds the keys and values of up to MAX_SLOTS token sequences.

    Calls take effect in the order made, whether or not earlier ones were awaited. Writing at a position forgets
    all that follows it in that slot. A failure is a TabthinkError: `device_lost`, `out_of_memory` or `engine_failed`.
    """

    abilities: Abilities
    #: What was chosen at the start, for diagnostics.
    notes: dict[str, str]

    def grow(self, pages: int) -> Awaitable[bool]:
        """Makes room for so many pages in all. False if there is not the memory, which does no harm."""

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        """Lays `slot` out in `pages`, holding the first `length` positions of `source`, which may be itself."""

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        """Feeds `ids` from `position` on."""

    def abandon(self) -> None:
        """Lets the latest prefill end early, with its positions unwritten. Only asked of an engine that `abandons`."""

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        """Gives a token for each row. The rows of one slot stand together, in order of position.

        Only the fast path on WebGPU is given PICKED, since only there are several steps in flight. Elsewhere, a slot
        with several rows has the step to itself.
        """

    def widen(self) -> None:
        """Says that steps of several rows would be of use, for an engine that must get ready for them."""

    def close(self) -> None:
        """Frees all memory. Calls still in flight fail."""


class Runtime(Protocol):
    """Opens tokenizers and engines."""

    async def open_tokenizer(self, files: Files) -> Tokenizer: ...

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine: ...

    async def require(self, group: str) -> None:
        """Makes a group of Python packages importable: `graph` or `maths`."""
