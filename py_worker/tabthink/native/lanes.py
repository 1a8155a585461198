"""The fast path's cache on the CPU.

onnxruntime takes a batch's keys and values as one array, so the slots of a step are kept in neighbouring lanes of
it. Other slots are parked as arrays of their own length, which forks share.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.engine.plan import Plan

Array = NDArray[Any]
_LEAST_POSITIONS = 256


class Lanes:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        #: [tensors, lanes, heads, positions, size]
        self.array = self._allocate(0, 0)
        #: The slot in each lane.
        self._slots: list[int | None] = []
        #: [tensors, heads, positions, size], never written to.
        self._parked: dict[int, Array] = {}
        self._lengths: dict[int, int] = {}

    def arrange(self, slot: int, source: int, length: int) -> None:
        self._lengths[slot] = length
        if source != slot or not length:
            self._slots = [None if held == slot else held for held in self._slots]
            self._parked.pop(slot, None)
        if source != slot and length:
            self._park(source)
            self._parked[slot] = self._parked[source][:, :, :length]
        if not any(self._lengths.values()):
            self.array, self._slots = self._allocate(0, 0), []

    def gather(self, ends: dict[int, int]) -> tuple[int, Sequence[int]]:
        """Makes neighbours of the slots that are about to be written up to `ends`.

        Returns the first of their lanes, and the slots in the order of their lanes.
        """
        count, longest = len(ends), max(ends.values())
        if count > len(self._slots) or longest > self.array.shape[3]:
            self._enlarge(count, longest)
        first = 0
        if count == 1:
            first = next((self._slots.index(held) for held in (*ends, None) if held in self._slots), 0)
        lanes = range(first, first + count)
        for lane, held in enumerate(self._slots):
            if held is not None and (held in ends) != (lane in lanes):
                self._park(held)
        missing = (slot for slot in ends if slot not in self._slots)
        for lane in lanes:
            if self._slots[lane] is None:
                slot = self._slots[lane] = next(missing)
                if (parked := self._parked.pop(slot, None)) is not None:
                    length = min(parked.shape[2], ends[slot])
                    self.array[:, lane, :, :length] = parked[:, :, :length]
        self._lengths |= ends
        return first, sorted(ends, key=self._slots.index)

    def _park(self, slot: int) -> None:
        if slot in self._slots:
            lane = self._slots.index(slot)
            self._parked[slot] = self.array[:, lane, :, : self._lengths[slot]].copy()
            self._slots[lane] = None

    def _enlarge(self, lanes: int, positions: int) -> None:
        for slot in self._slots:
            if slot is not None:
                self._park(slot)
        doubled = min(self._plan.context, max(_LEAST_POSITIONS, 1 << (positions - 1).bit_length()))
        self._slots = [None] * max(lanes, len(self._slots))
        self.array = self._allocate(len(self._slots), max(doubled, self.array.shape[3]))

    def _allocate(self, lanes: int, positions: int) -> Array:
        plan = self._plan
        return np.zeros((len(plan.cache), lanes, plan.kv_heads, positions, plan.head_size), plan.cache_type)
