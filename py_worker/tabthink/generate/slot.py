"""One sequence's part of the engine's cache."""

from dataclasses import dataclass, field
from typing import Protocol


@dataclass(slots=True, eq=False)
class Checkpoint:
    """A copy of a slot's state after `position` tokens. Forks share those from before they parted."""

    #: The engine's number for it.
    index: int
    position: int
    #: It was made at a slot's `anchor`.
    is_anchor: bool


class Keeper(Protocol):
    """Saves and restores the states of a model that has them."""

    def advanced(self, slot: "Slot") -> None: ...

    def cut_back(self, slot: "Slot") -> None: ...


@dataclass(slots=True, eq=False)
class Slot:
    index: int
    #: Its sequence's own list.
    tokens: list[int] = field(default_factory=list)
    #: How many positions the engine has been given. Steps in flight may take this past the end of `tokens`.
    #: If the model has a state, that is always the state after this many.
    length: int = 0
    prompt_length: int = 0
    pages: list[int] = field(default_factory=list)
    #: Where the prompt's last turn ends. A follow-up, and another reply to the same prompt, both go on from there.
    anchor: int = 0
    #: In order of position.
    checkpoints: list[Checkpoint] = field(default_factory=list)
    #: None for a model with no state.
    keeper: Keeper | None = None
    #: How many of its first tokens the engine holds for penalties, if it `keeps_history`.
    history_length: int = 0

    def resumable(self, length: int) -> int:
        """The furthest position up to `length` that the slot can go on from."""
        if length >= self.length or not self.keeper:
            return min(length, self.length)
        return max((each.position for each in self.checkpoints if each.position <= length), default=0)

    def until_anchor(self, count: int) -> int:
        """So many positions, or fewer if a checkpoint must be made on the way."""
        return min(count, self.anchor - self.length) if self.keeper and self.length < self.anchor else count

    def advance(self, count: int) -> None:
        """Call this once the engine has been given so many more positions."""
        self.length += count
        if self.keeper:
            self.keeper.advanced(self)

    def truncate(self, length: int) -> None:
        """Keeps at most `length` positions. A state goes back to its latest checkpoint within them."""
        if length < self.length:
            self.length = self.resumable(length)
            self.history_length = min(self.history_length, self.length)
            if self.keeper:
                self.keeper.cut_back(self)
