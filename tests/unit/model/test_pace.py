"""The token loop as on a GPU, with several calls in flight."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.model.pace import Pace
from tabthink.model.reply import Control
from tabthink.model.sampling import Sampler
from tabthink.model.session import Session
from tabthink.ports import Draw


def test_chunks_and_depth_follow_the_devices_speed():
    slow, fast = Pace.of("webgpu", "fast"), Pace.of("webgpu", "fast")
    slow.prefilled(256, 2.0)
    slow.stepped(10, 1.0)
    fast.prefilled(40, 0.04)
    fast.prefilled(2048, 0.2)
    fast.stepped(100, 0.13)
    assert (slow.next_chunk(0, 500), slow.depth(32), slow.depth(1)) == (32, 2, 2)
    assert (fast.next_chunk(0, 500), fast.depth(1024), fast.depth(1)) == (1024, 2, 16)
    assert (fast.next_chunk(2000, 20), fast.next_chunk(2000, 40)) == (1, 1024)

    fast.prefilled(8000, 9.0)
    assert fast.chunk == 1024


def follows(ids, draw):
    return hash((*ids, draw.random)) % 3


class HashingEngine:
    """Its next token depends on all that its cache holds, and on the draw."""

    def __init__(self):
        self.cache, self.token = [], None

    async def prefill(self, ids, position):
        assert position <= len(self.cache)
        self.cache[position:] = ids

    async def sample(self, draw: Draw):
        self.token = follows(self.cache, draw)
        return self.token

    async def step(self, position, draw):
        await self.prefill([self.token], position)
        return await self.sample(draw)


TURNS = st.tuples(st.integers(0, 40), st.lists(st.integers(0, 2), min_size=1, max_size=9), st.integers(1, 24))


@settings(max_examples=150)
@given(st.integers(1, 16), st.lists(TURNS, max_size=6))
async def test_work_that_is_thrown_away_never_changes_a_token(depth, turns):
    session, sampler, text = Session(HashingEngine(), Pace(2, 2, 4, max_depth=depth)), Sampler(1.0), []
    for kept, added, stop_after in turns:
        text, control, count = text[:kept] + added, Control(), 0
        async for token in session.tokens(text.copy(), 14, sampler, control):
            if isinstance(token, int):
                assert token == follows(text, sampler.draw(len(text)))
                text.append(token)
            if (count := count + 1) == stop_after:
                control.stop = "interrupted"
