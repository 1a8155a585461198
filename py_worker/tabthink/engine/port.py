"""The port of an engine: what the scheduler asks of it, and what it answers."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

Device = Literal["webgpu", "wasm", "cpu"]
#: Positions in a page of the cache.
PAGE = 64
#: The most rows in a step, and the most slots in an engine.
MAX_ROWS = 16
MAX_SLOTS = 16
#: The most tokens in one pass of any engine.
MAX_CHUNK = 2048
#: The same for a model with windows, each of which needs room for a chunk beside its own tokens.
MAX_WINDOW_CHUNK = 256


@dataclass(slots=True)
class Penalties:
    """Makes the tokens of a row's history less likely. Its history is its slot's tokens, up to and including its own."""

    #: The logit of each token in the history is divided by this, or multiplied by it if the logit is negative.
    repetition: float
    #: Then each token of the reply loses `presence` once, and `frequency` for each time that it occurs.
    presence: float
    frequency: float
    #: The position of the reply's first token.
    reply_start: int
    #: The history. An engine that `keeps_history` is given only the end that it lacks, and the last may be PICKED.
    tokens: list[int]


@dataclass(slots=True)
class Adjustments:
    """Rarely used sampling options. With any of them, the token is picked on the CPU."""

    #: After any penalties, each bias is added to the logit of its token.
    biased: list[int] = field(default_factory=list)
    biases: list[float] = field(default_factory=list)
    #: After top-k and top-p, tokens that are less likely than this share of the first are left out.
    min_p: float = 0.0
    #: If set, the pick is a Scored with this many of the likeliest tokens.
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
    #: The tokens that may be picked, a bit each, from the lowest bit of the first byte. Tokens past its end are forbidden.
    mask: bytes | None = None
    adjustments: Adjustments | None = None
    penalties: Penalties | None = None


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
    #: The next step will likely feed only this row's pick, in the same page. The engine may compute those logits
    #: early, while Python works out that step's mask.
    continues: bool | None = None


@dataclass(slots=True)
class Abilities:
    """What an engine can take. `rows` and `run` may rise while it works."""

    #: The most pages that its cache may take.
    pages: int
    #: The largest batch: the most rows in a step of several slots.
    rows: int = 1
    #: The most rows of one slot in a step. It may exceed `rows` if that slot has the step to itself.
    run: int = 1
    #: Slots can hold the same page. Otherwise each has a copy, and pages only count memory.
    shares_pages: bool = False
    #: The time that each further row adds to a step, as a share of a step of one row.
    row_cost: float = 1.0
    #: It can stop a prefill before its end.
    abandons: bool = False
    #: How many checkpoints it has room for. 0 for a model with no state, whose slots can be cut back to any length.
    checkpoints: int = 0
    slots: int = MAX_SLOTS
    #: It keeps each slot's `Penalties.tokens` from step to step, so a step need not wait for the pick before it.
    keeps_history: bool = False


class Engine(Protocol):
    """A running model with its KV cache, which has a slot for each of several token sequences.

    Calls take effect in the order made, whether or not earlier ones were awaited. Writing at a position forgets
    all that follows it in that slot. Some models also have a state for each slot, which holds only for the position
    that it has reached. It starts afresh at position 0, and can be taken back only by a checkpoint.

    A failure is a TabthinkError: `device_lost`, `out_of_memory` or `engine_failed`.
    """

    abilities: Abilities
    #: What was chosen at the start, for diagnostics.
    notes: dict[str, str]

    def grow(self, pages: int) -> Awaitable[bool]:
        """Grows the KV cache to `pages` in all. Returns False, with nothing changed, if memory is short."""

    def arrange(self, slot: int, pages: Sequence[int], source: int, length: int) -> None:
        """Lays `slot` out in `pages`, holding the first `length` positions of `source`, which may be itself."""

    def save(self, slot: int, checkpoint: int) -> None:
        """Copies the slot's state into a checkpoint, in place of what that held."""

    def restore(self, slot: int, checkpoint: int) -> None:
        """Gives the slot the checkpoint's state. Its pages are arranged apart from this."""

    def prefill(self, slot: int, ids: Sequence[int], position: int) -> Awaitable[None]:
        """Feeds `ids` from `position` on."""

    def abandon(self) -> None:
        """Lets the latest prefill end early, with its positions unwritten. Only asked of an engine that `abandons`."""

    def step(self, rows: Sequence[Row]) -> Awaitable[list[int | Scored]]:
        """Gives a token for each row. The rows of one slot stand together, in order of position.

        Only our WebGPU kernels are given PICKED, since only there are several steps in flight. Elsewhere, a slot
        with several rows has the step to itself.
        """

    def enable_batching(self) -> None:
        """Asks the engine to prepare for steps of several rows, such as by compiling kernels."""

    def close(self) -> None:
        """Frees all memory. Calls still in flight fail."""
