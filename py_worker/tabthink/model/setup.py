"""What a model is opened with, and what came of it."""

from dataclasses import dataclass, field

from tabthink.engine.plan import Path
from tabthink.engine.port import Device
from tabthink.errors import TabthinkError
from tabthink.protocol.generation import Options

DEFAULT_CONTEXT = 8192
MIN_CONTEXT = 64
MAX_CONTEXT = 32768


@dataclass(slots=True)
class Setup:
    name: str
    #: The ONNX file's path among the model's files.
    graph: str
    device: Device
    context: int = DEFAULT_CONTEXT
    #: The makers' sampling advice. What it leaves open comes from generation_config.json.
    sampling: Options = field(default_factory=Options)
    #: The model is known to be able to count, so a path on which it cannot is broken.
    self_check: bool = False
    #: Compute in float32 whatever the file holds, for a device that has no float16.
    widen: bool = False
    #: The device's largest buffer in bytes. The fast path splits an embedding that is larger.
    max_buffer: int | None = None
    #: Take the plain path whatever the graph.
    plain: bool = False
    #: On wasm, the bytes that the weights may grow to, in forms that are faster there. With 0 they stay as stored.
    memory: int = 0


@dataclass(slots=True)
class Status:
    """How a model is running now."""

    path: Path
    #: Why the path is plain; empty on the fast path.
    reason: str
    #: May be less than was asked for: the model's own limit, or what memory allowed.
    context: int
    #: What the user should know, each with a code that the page can translate.
    cautions: list[TabthinkError]
    notes: dict[str, str]

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.cautions))
