"""Checkpoints, for models whose layers keep a running state or a window.

Such a state cannot be cut back as keys and values can. So copies of it are kept along the way, and a rewind or a fork
reads the tokens again from the latest one that it can use.
"""

from itertools import pairwise

from tabthink.engine.port import Engine
from tabthink.generate.slot import Checkpoint, Slot

#: A checkpoint is made at each slot's anchor, and after about every so many tokens.
INTERVAL = 256
#: What a checkpoint's worth is multiplied by: at a slot's latest anchor, at an earlier one, and in an idle slot.
_LATEST_ANCHOR, _EARLIER_ANCHOR, _IDLE = 1000, 4, 0.25


class Checkpoints:
    def __init__(self, engine: Engine, busy: list[Slot], idle: list[Slot]) -> None:
        """`busy` and `idle` are the cache's own lists. A checkpoint that none of their slots holds is free."""
        self._engine, self._busy, self._idle = engine, busy, idle

    def advanced(self, slot: Slot) -> None:
        latest = slot.checkpoints[-1].position if slot.checkpoints else 0
        if slot.length == slot.anchor or slot.length - latest >= INTERVAL:
            self._save(slot)

    def cut_back(self, slot: Slot) -> None:
        """The slot's length has gone back to a checkpoint's position, or to 0."""
        slot.checkpoints = [each for each in slot.checkpoints if each.position <= slot.length]
        if slot.length:
            self._engine.restore(slot.index, slot.checkpoints[-1].index)

    def fork(self, slot: Slot, source: Slot) -> None:
        """Gives a new slot the state that `source` has, or had, at the new slot's length."""
        if all(each.position != slot.length for each in source.checkpoints):
            self._save(source)
        slot.checkpoints = source.checkpoints
        self.cut_back(slot)

    def _save(self, slot: Slot) -> None:
        checkpoint = Checkpoint(self._free_index(), slot.length, slot.length == slot.anchor)
        self._engine.save(slot.index, checkpoint.index)
        slot.checkpoints.append(checkpoint)

    def _free_index(self) -> int:
        """If all are in use, the one that is worth least gives way."""
        worth = self._worth()
        if unused := set(range(self._engine.abilities.checkpoints)) - {each.index for each in worth}:
            return min(unused)
        dropped = min(worth, key=worth.__getitem__)
        for slot in self._busy + self._idle:
            slot.checkpoints = [each for each in slot.checkpoints if each is not dropped]
        return dropped.index

    def _worth(self) -> dict[Checkpoint, float]:
        """The tokens that each saves from being read again, weighed by how near it is to its slot's end.

        So the checkpoints of a long text thin out towards its start.
        """
        worth: dict[Checkpoint, float] = {}
        for slot in self._busy + self._idle:
            anchors = [each for each in slot.checkpoints if each.is_anchor]
            for before, each in pairwise([Checkpoint(0, 0, False), *slot.checkpoints]):
                value = (each.position - before.position) / (slot.length - each.position + INTERVAL)
                if each.is_anchor:
                    value = value * _EARLIER_ANCHOR + _LATEST_ANCHOR * (each is anchors[-1])
                # An idle slot counts for less the longer it has been so.
                age = len(self._idle) - self._idle.index(slot) if slot in self._idle else 0
                worth[each] = max(worth.get(each, 0), value * _IDLE**age)
        return worth
