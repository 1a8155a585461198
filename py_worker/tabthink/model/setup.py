"""What a model is opened with, and what came of it."""

from dataclasses import dataclass, field

from tabthink.backends.target import Target
from tabthink.engine.plan import Path
from tabthink.errors import TabthinkError
from tabthink.protocol.generation import Options

MIN_CONTEXT = 64
MAX_CONTEXT = 262_144


@dataclass(slots=True)
class Setup:
    name: str
    #: Among the model's files, the path of the one with its weights; or of the first of those, or of their index.
    weights: str
    target: Target
    #: The makers' sampling advice. What it leaves open comes from generation_config.json.
    sampling: Options = field(default_factory=Options)
    #: The model is known to be able to count, so a path on which it cannot is broken.
    self_check: bool = False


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


def check_context(context: int | None) -> None:
    """None leaves the choice to the device's memory."""
    if context is not None and not MIN_CONTEXT <= context <= MAX_CONTEXT:
        raise TabthinkError(
            "bad_option",
            f"`context` must be between {MIN_CONTEXT} and {MAX_CONTEXT:,} tokens, not {context}.",
            params={"reason": "context", "field": "context", "least": MIN_CONTEXT, "most": MAX_CONTEXT},
        )
