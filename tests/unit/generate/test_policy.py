"""What a quick GPU is given next, when it could have 32 steps in flight."""

import pytest

from tabthink.generate.pace import Pace
from tabthink.generate.policy import Chunk, InFlight, Runner, Step, next_work

PACE = Pace(chunk=2048, min_chunk=32, max_chunk=2048, max_depth=32, step_seconds=0.001)


def writing(tokens):
    return Runner(unread=0, can_step=True, runs_ahead=True, written=tokens)


def reading(tokens):
    return Runner(unread=tokens, can_step=True, runs_ahead=True, written=0)


@pytest.mark.parametrize(("written", "depth"), [([0], 4), ([10], 14), ([500], 32), ([500, 0], 4)])
def test_the_steps_in_flight_grow_with_the_youngest_reply(written, depth):
    runners = [*map(writing, written)]
    assert next_work(runners, InFlight(depth - 1, False, 0), PACE, 16) == [Step([*range(len(written))], 0)]
    assert next_work(runners, InFlight(depth, False, 0), PACE, 16) == []


@pytest.mark.parametrize(("unread", "owed"), [(30, 2), (1024, 16), (9000, 32)])
def test_a_running_reply_is_owed_steps_by_the_length_of_the_chunk(unread, owed):
    first, *_ = next_work([writing(500), reading(unread)], InFlight(0, False, 0), PACE, 16)
    assert first == Chunk(1, owed)


def test_only_owed_steps_go_ahead_of_a_waiting_prompt():
    runners = [writing(500), reading(30)]
    assert next_work(runners, InFlight(1, True, 1), PACE, 16) == [Step([0], 0)]
    assert next_work(runners, InFlight(2, True, 0), PACE, 16) == []


def test_a_short_prompt_gets_its_first_token_before_a_long_one_is_read():
    first, *_ = next_work([reading(9000), reading(30)], InFlight(0, False, 0), PACE, 16)
    assert first.runner == 1
    after = InFlight(0, True, first.steps_owed)
    assert next_work([reading(9000), writing(0)], after, PACE, 16) == [Step([1], 1)]
