"""The fast path's KV cache on the CPU.

onnxruntime takes a batch's keys and values as one array, so the slots of a step are kept in neighbouring lanes of
it. Other slots are parked as arrays of their own length, which forks share.

Every lane has room for the longest sequence, but that is only address space: the system provides a page of memory
when it is first written, and gets it back when its lane is emptied. So memory follows the tokens held.
"""

import contextlib
import math
import mmap
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabthink.engine.plan import Plan

Array = NDArray[Any]
_LEAST_POSITIONS = 256


def _mapped(shape: tuple[int, ...], dtype: str) -> tuple[Array, mmap.mmap]:
    """An array of zeros that takes memory only where it is written.

    numpy's own would ask Linux for pages of 2 MB, and then a few tokens in each head make the whole array resident.
    """
    count = math.prod(shape)
    memory = mmap.mmap(-1, max(1, count * np.dtype(dtype).itemsize), access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        # This fails on a kernel that has no huge pages.
        with contextlib.suppress(OSError):
            memory.madvise(mmap.MADV_NOHUGEPAGE)
    return np.frombuffer(memory, dtype, count).reshape(shape), memory


def _discard(memory: mmap.mmap, start: int, end: int) -> None:
    """Gives the whole pages between two offsets back to the system. Windows keeps them until the array goes."""
    start, end = start + -start % mmap.PAGESIZE, end - end % mmap.PAGESIZE
    if sys.platform != "win32" and start < end:
        memory.madvise(mmap.MADV_FREE if sys.platform == "darwin" else mmap.MADV_DONTNEED, start, end - start)


class Lanes:
    #: [tensors, lanes, heads, positions, size]
    array: Array

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        #: The slot in each lane.
        self._slots: list[int | None] = []
        #: [tensors, heads, positions, size], never written to.
        self._parked: dict[int, Array] = {}
        self._lengths: dict[int, int] = {}
        self._allocate(0, 0)

    def arrange(self, slot: int, source: int, length: int) -> None:
        """Makes `slot` hold the first `length` positions of `source`, which may be itself."""
        self._lengths[slot] = length
        if source != slot or not length:
            if slot in self._slots:
                self._empty(self._slots.index(slot))
            self._parked.pop(slot, None)
        if source != slot and length:
            self._park(source)
            self._parked[slot] = self._parked[source][:, :, :length]
        if not any(self._lengths.values()):
            self._allocate(0, 0)

    def gather(self, ends: dict[int, int]) -> tuple[int, Sequence[int]]:
        """Makes neighbours of the slots that are about to be written up to `ends`.

        Returns the first of their lanes, and the slots in the order of their lanes.
        """
        count, longest = len(ends), max(ends.values())
        if count >= len(self._slots) or longest > self.array.shape[3]:
            # The spare lane lets a prompt be read between the steps of a batch, with no copying.
            self._enlarge(count + 1, longest)
        first = 0
        if count == 1:
            (slot,) = ends
            first = self._slots.index(slot) if slot in self._slots else len(self._slots) - 1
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
            held = self.array[:, lane, :, : self._lengths[slot]]
            self._parked[slot], _ = _mapped(held.shape, self._plan.cache_type)
            self._parked[slot][:] = held
            self._empty(lane)

    def _empty(self, lane: int) -> None:
        self._slots[lane] = None
        tensor_bytes, lane_bytes = self.array.strides[:2]
        for tensor in range(len(self.array)):
            start = tensor * tensor_bytes + lane * lane_bytes
            _discard(self._memory, start, start + lane_bytes)

    def _enlarge(self, lanes: int, positions: int) -> None:
        for slot in self._slots:
            if slot is not None:
                self._park(slot)
        doubled = min(self._plan.context, max(_LEAST_POSITIONS, 1 << (positions - 1).bit_length()))
        self._allocate(max(lanes, len(self._slots)), max(doubled, self.array.shape[3]))

    def _allocate(self, lanes: int, positions: int) -> None:
        plan = self._plan
        shape = (len(plan.cache), lanes, plan.kv_heads, positions, plan.head_size)
        self.array, self._memory = _mapped(shape, plan.cache_type)
        self._slots = [None] * lanes
