"""What the model needs from its surroundings. `browser/` and `native/` each provide all of it."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

Device = Literal["webgpu", "wasm", "cpu"]
Path = Literal["fast", "plain"]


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


class Tokenizer(Protocol):
    """A tokenizer with its added tokens set aside, so that no text can turn into one by accident."""

    added: list[AddedToken]

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str:
        """Ids that have no text give none; a broken character gives U+FFFD."""


@dataclass(slots=True)
class Span:
    """Bytes of a model file. With `widen` they are float16, and are read as float32."""

    path: str
    offset: int
    length: int
    widen: bool = False


@dataclass(slots=True)
class CacheTensor:
    past: str
    present: str


@dataclass(slots=True)
class Feed:
    """A weight that the engine itself uploads, and gives to the graph as an input."""

    name: str
    type: Literal["uint8", "float16", "float32"]
    shape: list[int]


@dataclass(slots=True)
class Launch:
    """A dispatch of one kernel, with its buffers by name in the order of their bindings."""

    #: What it is called in a profile.
    part: str
    source: Literal["attention", "embed", "matrix"]
    kernel: str
    constants: dict[str, str]
    buffers: list[str]
    #: Workgroups in x and y. A `down` of 0 stands for one for each tile of positions in use.
    across: int
    down: int = 1


@dataclass(slots=True)
class Step:
    """A decode step in Tabthink's own WebGPU kernels."""

    launches: list[Launch]
    #: Buffers that start as zeros, with their sizes in bytes.
    scratch: dict[str, int]
    tile: int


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
    #: With a `step`, all of `data` is fed, so that the graph and the kernels share it.
    feeds: list[Feed] = field(default_factory=list)
    step: Step | None = None


@dataclass(slots=True)
class Draw:
    """How to pick one token. `random` is uniform in [0, 1); temperature 0 is greedy; top_k 0 is off."""

    temperature: float = 0.0
    top_k: int = 0
    top_p: float = 1.0
    random: float = 0.0


#: What an engine gives for a token when the logits are not finite.
NOT_FINITE = -1


class Engine(Protocol):
    """A running graph with its cache.

    Calls take effect in the order made, whether or not earlier ones were awaited. Writing at a position
    forgets all that follows it. A failure is a TabthinkError: `device_lost`, `out_of_memory` or `engine_failed`.
    """

    #: What was chosen at the start, for diagnostics.
    notes: dict[str, str]

    def prefill(self, ids: Sequence[int], position: int) -> Awaitable[None]:
        """Feeds `ids` from `position` on."""

    def sample(self, draw: Draw) -> Awaitable[int]:
        """Picks a token from the latest logits."""

    def step(self, position: int, draw: Draw) -> Awaitable[int]:
        """Feeds the token picked last at `position`, and picks the next."""

    def close(self) -> None:
        """Frees all memory. Calls still in flight fail."""


class Runtime(Protocol):
    """Opens tokenizers and engines."""

    async def open_tokenizer(self, files: Files) -> Tokenizer: ...

    async def open_engine(self, files: Files, graph: bytes, plan: Plan, device: Device) -> Engine: ...

    async def require(self, group: str) -> None:
        """Makes a group of Python packages importable: `graph` or `maths`."""
