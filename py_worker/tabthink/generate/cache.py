"""Allocates the pages of the engine's KV cache, and reuses cached prefixes.

A slot holds the keys and values of one list of tokens, in pages. A slot that is forked from another shares its
pages, and a shared page is copied only when it is written to. A slot whose sequence has ended stays, idle, for a
later prompt that starts the same way, until its room is needed.
"""

import math

from tabthink.engine.plan import Plan
from tabthink.engine.port import MAX_SLOTS, PAGE, Abilities, Engine
from tabthink.generate.checkpoints import Checkpoints
from tabthink.generate.slot import Slot

#: A later turn repeats all of a prompt, but for up to so many tokens that opened the thought.
_OPENING = 3
#: The pool grows by at least so many pages, and by an eighth.
_GROWTH = 16
_FEWEST_STATES, _MOST_CHECKPOINTS = 4, 48


def common_length(a: list[int], b: list[int]) -> int:
    length, most = 0, min(len(a), len(b))
    while length + PAGE <= most and a[length : length + PAGE] == b[length : length + PAGE]:
        length += PAGE
    while length < most and a[length] == b[length]:
        length += 1
    return length


def pages_for(positions: int) -> int:
    return math.ceil(positions / PAGE)


def abilities_within(size: int, plan: Plan) -> Abilities:
    """What fits in `size` bytes. There are always pages for one full context, and a few slots and checkpoints."""
    abilities = Abilities(max(size // max(plan.page_bytes, 1), pages_for(plan.context) + 1))
    if plan.state_bytes:
        # Only replies side by side fill the slots, but any long chat fills the checkpoints. So those get less room.
        abilities.slots = min(max(_FEWEST_STATES, size // 2 // plan.state_bytes), MAX_SLOTS)
        abilities.checkpoints = min(max(_FEWEST_STATES, size // 8 // plan.state_bytes), _MOST_CHECKPOINTS)
    return abilities


class Cache:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.limit = engine.abilities.pages
        #: For each page of the pool, how many slots hold it.
        self.ref_counts: list[int] = []
        self.busy: list[Slot] = []
        #: The one that was used longest ago comes first.
        self.idle: list[Slot] = []
        self._checkpoints = (
            Checkpoints(engine, self.busy, self.idle) if engine.abilities.checkpoints else None
        )
        self._free: list[int] = []
        self._wanted = 0

    @property
    def has_states(self) -> bool:
        return self._checkpoints is not None

    @property
    def next_size(self) -> int:
        """The pages that the pool should grow to; 0 if it need not, or cannot."""
        size = len(self.ref_counts)
        if self._wanted <= size or size >= self.limit:
            return 0
        return min(self.limit, max(self._wanted, size + max(_GROWTH, size // 8)))

    def grown(self, size: int, succeeded: bool) -> None:
        if succeeded:
            self._free += range(len(self.ref_counts), size)
            self.ref_counts += [0] * (size - len(self.ref_counts))
        else:
            self.limit = len(self.ref_counts)

    def match(self, tokens: list[int]) -> tuple[Slot | None, int]:
        """The slot with the longest usable prefix of `tokens`, and its length. The last token is always left to feed."""
        lengths = {
            slot: slot.resumable(min(common_length(slot.tokens, tokens), len(tokens) - 1))
            for slot in [*reversed(self.idle), *self.busy]
        }
        best = max(lengths, key=lengths.__getitem__, default=None)
        return (best, lengths[best]) if best and lengths[best] else (None, 0)

    def open(self, tokens: list[int], prompt_length: int, anchor: int) -> Slot | None:
        """A slot with pages for all of `tokens`. None if that would not leave a page for each busy slot."""
        source, length = self.match(tokens)
        wanted, whole = pages_for(len(tokens)) + len(self.busy), length // PAGE
        reusable = source if source in self.idle else None
        # An idle slot is taken over by the next turn of its chat, or where there is no room to keep it.
        if not (reusable and common_length(reusable.tokens, tokens) >= reusable.prompt_length - _OPENING):
            shared = whole if self._engine.abilities.shares_pages else 0
            if (index := self._find_index(source)) is not None and self._find_pages(wanted - shared, source):
                kept = source.pages[:shared] if source else []
                for page in kept:
                    self.ref_counts[page] += 1
                slot = Slot(index, tokens, length, prompt_length, kept, anchor, keeper=self._checkpoints)
                self._occupy(slot, source or slot)
                if self._checkpoints and source:
                    self._checkpoints.fork(slot, source)
                return slot
            if not reusable or self.next_size:
                return None
        reusable.truncate(length)
        self._cut(reusable, pages_for(length))
        if not self._find_pages(wanted - len(self._writable(reusable)), reusable):
            return None
        self.idle.remove(reusable)
        reusable.tokens, reusable.prompt_length, reusable.anchor = tokens, prompt_length, anchor
        return self._occupy(reusable, reusable)

    def reserve(self, slot: Slot, end: int) -> bool:
        """Gives the slot pages of its own for the positions from its length to `end`. False if there is no room."""
        first, needed = slot.length // PAGE, pages_for(end)
        if len(slot.pages) >= needed and all(self.ref_counts[page] == 1 for page in slot.pages[first:needed]):
            return True
        self._cut(slot, pages_for(slot.length))
        if not self._find_pages(needed - len(self._writable(slot))):
            return False
        self._lay_out(slot, slot, needed)
        return True

    def release(self, slot: Slot) -> None:
        slot.tokens = slot.tokens.copy()
        slot.truncate(len(slot.tokens))
        self._cut(slot, pages_for(slot.length))
        self.busy.remove(slot)
        self.idle.append(slot)
        if not slot.length:
            self._evict(slot)

    def forget(self) -> None:
        while self.idle:
            self._evict(self.idle[0])

    def _occupy(self, slot: Slot, source: Slot) -> Slot:
        self.busy.append(slot)
        if source in self.idle:
            self.idle.remove(source)
            self.idle.append(source)
        self._lay_out(slot, source, pages_for(len(slot.tokens)))
        return slot

    def _writable(self, slot: Slot) -> list[int]:
        """The slot's pages, without the one that it writes to next if that is shared."""
        whole = slot.length // PAGE
        return slot.pages[:whole] + [page for page in slot.pages[whole:] if self.ref_counts[page] == 1]

    def _lay_out(self, slot: Slot, source: Slot, count: int) -> None:
        """Makes the slot's pages up to `count`. The engine copies what the new ones should hold of `source`."""
        self._cut(slot, len(self._writable(slot)))
        while len(slot.pages) < count:
            slot.pages.append(page := self._free.pop())
            self.ref_counts[page] = 1
        self._engine.arrange(slot.index, slot.pages.copy(), source.index, slot.length)
        # Ahead of need, so that steps do not wait for the pool to grow.
        if len(self._free) < len(self.busy) and not (self.idle and self._is_past_half()):
            self._wanted = max(self._wanted, len(self.ref_counts) + 1)

    def _cut(self, slot: Slot, count: int) -> None:
        for page in slot.pages[count:]:
            self.ref_counts[page] -= 1
            if not self.ref_counts[page]:
                self._free.append(page)
        del slot.pages[count:]

    def _evict(self, slot: Slot) -> None:
        self.idle.remove(slot)
        self._cut(slot, 0)
        self._engine.arrange(slot.index, [], slot.index, 0)

    def _oldest(self, spared: Slot | None) -> Slot | None:
        return next((slot for slot in self.idle if slot is not spared), None)

    def _find_index(self, spared: Slot | None) -> int | None:
        if len(self.busy) + len(self.idle) == (most := self._engine.abilities.slots) and (
            oldest := self._oldest(spared)
        ):
            self._evict(oldest)
        return min({*range(most)} - {slot.index for slot in self.busy + self.idle}, default=None)

    def _is_past_half(self) -> bool:
        """Past half its limit, the pool no longer grows for the sake of idle slots."""
        return 2 * len(self.ref_counts) >= self.limit

    def _find_pages(self, count: int, spared: Slot | None = None) -> bool:
        """Whether `count` pages are free, after evicting idle slots. If not, asks for a larger pool."""
        while len(self._free) < count and self._is_past_half() and (oldest := self._oldest(spared)):
            self._evict(oldest)
        self._wanted = max(self._wanted, len(self.ref_counts) + count - len(self._free))
        return len(self._free) >= count
