"""The native KV cache keeps what was written, in memory that follows the tokens held."""

import random
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tabthink.native.lanes import Lanes


def lanes_of(tensors, heads, size, context):
    plan = SimpleNamespace(
        cache=[None] * tensors, kv_heads=heads, head_size=size, context=context, cache_type="float32"
    )
    return Lanes(plan)


def write(lanes, held, added):
    """Appends the values in `added` to their slots, as a pass would. `held` has each slot's values so far."""
    first, order = lanes.gather({slot: len(held[slot]) + len(values) for slot, values in added.items()})
    for lane, slot in enumerate(order, first):
        start, end = len(held[slot]), len(held[slot]) + len(added[slot])
        assert (lanes.array[:, lane, :, :start] == np.array(held[slot])[:, None]).all()
        lanes.array[:, lane, :, start:end] = np.array(added[slot])[:, None]
        held[slot] = held[slot] + added[slot]


@pytest.mark.parametrize("seed", range(3))
def test_slots_keep_their_values_through_forks_rewinds_and_batches(seed):
    # Lanes of this size do not start on page boundaries.
    lanes, held, dice = lanes_of(2, 3, 5, 700), {slot: [] for slot in range(6)}, random.Random(seed)
    for turn in range(1, 300):
        slot, source = dice.choices(range(6), k=2)
        if dice.random() < 0.3:
            held[slot] = held[source][: dice.randint(0, min(len(held[source]), 500))]
            lanes.arrange(slot, source, len(held[slot]))
        elif dice.random() < 0.4 and len(held[slot]) < 400:
            write(lanes, held, {slot: [turn] * dice.randint(1, 100)})
        else:
            write(
                lanes, held, {each: [turn + each / 8] for each in dice.sample(range(6), dice.randint(1, 6))}
            )


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_short_sequences_beside_a_long_one_take_memory_for_their_own_tokens():
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

    lanes, held, token = lanes_of(16, 3, 64, 8192), {slot: [] for slot in range(16)}, 16 * 3 * 64 * 4
    before = resident()
    write(lanes, held, {0: [1] * 2130})
    # The long one passes through every lane, and must leave nothing behind in them.
    for count in range(1, 16):
        write(lanes, held, {slot: [2] for slot in range(1, count + 1)})
        write(lanes, held, {slot: [3] for slot in range(count, -1, -1)})
    assert resident() - before < 2 * token * sum(map(len, held.values()))
