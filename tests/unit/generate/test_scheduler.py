"""The scheduler, the pipeline and the cache together."""

import asyncio
import random
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.engine.failures import engine_failure
from tabthink.engine.port import PAGE
from tabthink.errors import TabthinkError
from tabthink.generate.pace import Pace
from tests.support.chat_tabs import clock, in_no_time
from tests.support.paged import CONTEXT, Rig, assert_no_leak, ending, prompt, rewinding

pytestmark = pytest.mark.usefixtures("pipeline_on_the_loops_clock")


@pytest.fixture(autouse=True, scope="module")
def checkpoints_within_a_short_context():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tabthink.generate.checkpoints.INTERVAL", 32)
        yield


@settings(max_examples=160)
@given(
    st.integers(0, 10**6),
    st.sampled_from([5, 6, 9, 100]),
    st.sampled_from([1, 3, 16]),
    st.sampled_from([1, 4, 32]),
    st.booleans(),
    st.sampled_from([0, 0, 4, 48]),
)
@in_no_time
async def test_every_sequence_ends_once_with_its_own_tokens_and_no_page_leaks(
    seed, pages, rows, depth, shares, checkpoints
):
    chance = random.Random(seed)
    # Sometimes memory runs out before the limit does.
    sizes = {"pages": pages, "memory": chance.choice([16, 100]), "rows": rows, "depth": depth}
    slots = chance.choice([4, 16]) if checkpoints else 16
    rig = Rig(**sizes, shares=shares, abandons=shares, checkpoints=checkpoints, slots=slots)
    # Slow steps make guessing pay.
    seconds = chance.choice([0.002, 0.02])
    rig.seconds = lambda rows: seconds
    sequences, stopped, endings, losses = [], set(), [], 0
    for _ in range(chance.randrange(30)):
        move = chance.choices(["join", "stop", "lose", "forget"], [16, 4, 1, 1])[0]
        if move == "join":
            earlier = chance.choice(sequences).tokens if sequences else []
            ids = earlier[: chance.choice([0, 30, 64, 130, 200])] + prompt(
                chance.choice([1, 1, 5, 50]), chance.random()
            )
            hooks = [rewinding(chance.randrange(1, 40), chance.randrange(90))] * chance.randrange(2)
            manner = {"guesses": chance.random() < 0.8, "temperature": chance.randrange(2)}
            manner["anchor"] = max(0, len(ids) - chance.choice([1, 3, 20]))
            manner["penalty"] = chance.randrange(2)
            sequences.append(
                rig.submit(ids, chance.choice([1, 9, 70, 140]), chance.randrange(3), hooks, **manner)
            )
            endings.append(asyncio.create_task(ending(sequences[-1])))
        elif move == "stop" and sequences:
            stopped.add(sequence := chance.choice(sequences))
            sequence.control.stop = "interrupted"
        elif move == "lose":
            rig.engines[-1].failure, losses = engine_failure("gone", lost=True), losses + 1
        elif move == "forget":
            rig.scheduler.forget()
        if wait := chance.choice([0, 0, 0.003, 0.03, 0.2, 1]):
            await asyncio.sleep(wait)
        if rig.scheduler.pipeline:
            assert_no_leak(rig.scheduler.pipeline)

    for sequence, reason in zip(sequences, await asyncio.gather(*endings), strict=True):
        allowed = (
            {"length"}
            | ({"interrupted"} if sequence in stopped else set())
            | ({"device_lost"} if losses else set())
        )
        assert reason in allowed
        assert reason != "length" or sequence.room <= 0
    assert not rig.scheduler.sequences
    rig.scheduler.forget()
    if pipeline := rig.scheduler.pipeline:
        assert_no_leak(pipeline)
        assert not any(pipeline.cache.ref_counts) and not pipeline.cache.busy


@in_no_time
async def test_forks_read_and_store_their_prompt_once_and_share_steps():
    rig = Rig()
    forks = [rig.submit(prompt(2 * PAGE + 9), 40, seed) for seed in range(8)]
    assert await asyncio.gather(*map(ending, forks)) == ["length"] * 8
    assert rig.read <= 2 * PAGE + 8
    assert len({tuple(fork.tokens) for fork in forks}) == 8
    assert sum(map(bool, rig.scheduler.pipeline.cache.ref_counts)) == 2 + 8
    assert rig.widths.count(8) > 30


@in_no_time
async def test_a_reply_with_a_penalty_keeps_steps_in_flight_and_gives_each_token_once():
    rig, in_flight = Rig(checkpoints=4), []
    hooks = [lambda _: in_flight.append(len(rig.scheduler.pipeline.calls))]
    assert await ending(rig.submit(prompt(100), 40, hooks=hooks, penalty=1.5)) == "length"
    assert max(in_flight) == 3
    assert rig.history_given == 100 + 40 - 1


@pytest.mark.parametrize("depth", [1, 4])
@in_no_time
async def test_with_a_state_a_follow_up_a_rewind_and_forks_do_not_read_the_chat_again(depth):
    rig, chat = Rig(depth=depth, checkpoints=16), prompt(150)
    await rig.submit(chat, 20, anchor=147).finish()
    chat = [*chat[:147], *prompt(20, 1)]
    forks = [rig.submit(chat, 30, seed, [rewinding(25, 10)], anchor=164) for seed in range(4)]
    assert await asyncio.gather(*map(ending, forks)) == ["length"] * 4
    assert [fork.cached_tokens for fork in forks] == [147, 164, 164, 164]
    assert rig.read < 149 + 20 + 4 * 32


@in_no_time
async def test_two_chats_in_turn_are_not_read_again():
    rig, chats = Rig(depth=1), [[5, *prompt(70, 1)], [5, 4, *prompt(70, 2)]]
    for turn in range(20):
        chat = chats[turn % 2]
        sequence = await rig.submit(chat, 5).finish()
        assert sequence.cached_tokens >= (len(chat) - 6 if turn > 1 else 0)
        chat += [*sequence.reply_tokens, 6, 6, 6]


@pytest.mark.parametrize("depth", [1, 4])
@in_no_time
async def test_a_long_prompt_does_not_freeze_the_others(depth):
    rig = Rig(depth=depth)
    writing = rig.submit([4], 200)
    await asyncio.sleep(0.02)
    before, reading = writing.count, rig.submit(prompt(CONTEXT - 2), 1)
    await reading.finish()
    assert writing.count - before >= 5 * depth


@pytest.mark.parametrize(("forked", "abandoned"), [(False, 1), (True, 0)])
@in_no_time
async def test_a_stopped_prompts_chunk_is_abandoned_unless_a_fork_counts_on_it(forked, abandoned):
    rig, ids = Rig(abandons=True), prompt(90)
    stopped = rig.submit(ids.copy(), 5)
    while rig.read < 89:
        await asyncio.sleep(0.001)
    fork = rig.submit(ids.copy(), 5, 1) if forked else None
    await asyncio.sleep(0.001)
    stopped.control.stop = "interrupted"
    again = rig.submit(ids.copy(), 5, 2)
    assert [await ending(sequence) for sequence in (stopped, again)] == ["interrupted", "length"]
    assert (rig.abandoned, again.cached_tokens) == (abandoned, 89 if forked else 48)
    assert not fork or await ending(fork) == "length"


@in_no_time
async def test_with_a_full_pool_sequences_wait_and_none_is_lost():
    rig = Rig(pages=5)
    sequences = [rig.submit([4 + seed, *prompt(20)], 200, seed) for seed in range(4)]
    assert await asyncio.gather(*map(ending, sequences)) == ["length"] * 4
    assert [sequence.count for sequence in sequences] == [200] * 4


@in_no_time
async def test_a_pool_that_cannot_hold_one_reply_is_out_of_memory():
    assert await ending(Rig(memory=0).submit([1], 5)) == "out_of_memory"


@in_no_time
async def test_an_error_in_one_sequence_is_its_own():
    def broken(sequence):
        if sequence.count == 3:
            sequence.end(TabthinkError("hook", "It broke."))

    rig = Rig(poison=9)
    sequences = [rig.submit([9, 1], 20), rig.submit([1], 20, hooks=[broken]), rig.submit([2], 20)]
    assert await asyncio.gather(*map(ending, sequences)) == ["not_finite", "hook", "length"]
    assert len(rig.engines) == 1


@pytest.mark.parametrize(
    ("stop", "reason", "seconds"), [(None, "timeout", 600), ("interrupted", "interrupted", 15)]
)
@in_no_time
async def test_a_stuck_engine_is_replaced_and_later_sequences_go_on(stop, reason, seconds):
    rig = Rig(depth=1)
    stuck = rig.submit([1], 100)
    await asyncio.sleep(0.05)
    rig.hangs = True
    await asyncio.sleep(1)
    stuck.control.stop = stop
    later = await rig.submit([2], 5).finish()
    assert seconds < clock() < seconds + 2
    assert (await ending(stuck), later.count, len(rig.engines)) == (reason, 5, 2)
    assert stuck.count > 0


@in_no_time
async def test_a_gpu_whose_answers_come_in_bursts_is_kept_busy():
    rig, started = Rig(depth=32, seconds=lambda rows: 0.001, poll=0.008), clock()
    await rig.submit(prompt(5), 240).finish()
    assert clock() - started < 0.32


@in_no_time
async def test_a_short_prompt_is_read_as_further_rows_of_steps_that_are_wide_already():
    rig = Rig(depth=32, seconds=lambda rows: 0.001 * (1 + rows / 6))
    await rig.submit(prompt(60, 9), 1).finish()
    running = [rig.submit([4], 250, seed) for seed in range(7)]
    await asyncio.sleep(0.2)
    read = rig.read
    await asyncio.gather(*(each.finish() for each in [rig.submit(prompt(40), 9), *running]))
    assert rig.read == read > 0


def test_chunks_and_depth_follow_the_devices_speed():
    def paced(*stretches):
        pace = Pace.of("webgpu", SimpleNamespace(kernels=object(), max_chunk=2048))
        for chunk, calls, seconds in stretches:
            pace.resumed(0)
            for call in range(calls):
                pace.finished(chunk, seconds * (call + 1) / calls)
        return pace

    slow, fast = (
        paced((256, 1, 2), (0, 10, 1)),
        paced((40, 1, 0.04), (1024, 2, 0.2), (0, 100, 0.13), (1024, 8, 9)),
    )
    assert (slow.next_chunk(0), slow.depth) == (32, 2)
    assert (fast.next_chunk(0), fast.depth) == (1248, 30)
    assert [pace.next_chunk(0, alone=True) for pace in (slow, fast)] == [128, 2048]
    assert [fast.is_worth_a_chunk(*case) for case in ((20, 1), (40, 1), (80, 16), (120, 16))] == [
        False,
        True,
        False,
        True,
    ]
