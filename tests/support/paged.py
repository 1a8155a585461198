"""A scheduler over an engine whose every token depends on all that the row's pages hold."""

import asyncio
import math
import random
from collections import Counter

from tabthink.engine.port import MAX_SLOTS, NOT_FINITE, PAGE, PICKED, Abilities
from tabthink.errors import TabthinkError
from tabthink.generate.pace import Pace
from tabthink.generate.pipeline import Pipeline
from tabthink.generate.sampling import Sampler
from tabthink.generate.scheduler import Scheduler
from tabthink.generate.sequence import Listener, Sequence

CONTEXT, CLOSE = 4 * PAGE, 7


def follows(ids, draw):
    """Greedy text mostly repeats with a period of 20. Drawn text is noise."""
    chance = hash((*ids, draw.random))
    if draw.temperature:
        return chance % 3
    return ids[-20] if len(ids) >= 20 and chance % 16 else chance % 10


class PagedEngine:
    """Holds tokens where a real one holds keys and values, and refuses what the port does not allow."""

    def __init__(self, rig):
        self.rig, self.notes = rig, {}
        self.abilities = Abilities(
            rig.pages, rig.rows, rig.rows, rig.shares, 0.1, rig.abandons, rig.checkpoints, rig.slots
        )
        self.abilities.keeps_history, self.histories = rig.depth > 1, {}
        self.pool, self.tables, self.picked, self.due, self.failure = [], {}, {}, 0, None
        #: A state is all the tokens that it has taken in. Like a window's ring, it cannot be cut back.
        self.states, self.checkpoints = {}, {}

    def answer(self, value, seconds=0.002):
        loop = asyncio.get_running_loop()
        future, self.due = loop.create_future(), max(self.due, loop.time()) + seconds
        if not self.rig.hangs:
            loop.call_at(
                math.ceil(self.due / self.rig.poll) * self.rig.poll if self.rig.poll else self.due,
                lambda: future.set_exception(self.failure) if self.failure else future.set_result(value),
            )
        return future

    def grow(self, pages):
        assert pages <= self.rig.pages
        if fits := pages <= self.rig.memory:
            self.pool += [[None] * PAGE for _ in range(pages - len(self.pool))]
        return self.answer(fits)

    def arrange(self, slot, pages, source, length):
        for old, new in zip(self.tables.get(source, [])[: -(-length // PAGE)], pages, strict=False):
            assert self.rig.shares or old != new or source == slot
            self.pool[new] = self.pool[old].copy()
        self.tables[slot] = pages

    def save(self, slot, checkpoint):
        assert checkpoint < self.rig.checkpoints
        self.checkpoints[checkpoint] = self.states[slot].copy()

    def restore(self, slot, checkpoint):
        self.states[slot] = self.checkpoints[checkpoint].copy()

    def write(self, slot, position, token):
        assert slot < self.rig.slots
        if not position:
            self.states[slot] = []
        self.states.setdefault(slot, []).append(token)
        page = self.tables[slot][position // PAGE]
        self.pool[page][position % PAGE] = token

    def prefill(self, slot, ids, position):
        self.rig.read += len(ids)
        for offset, token in enumerate(ids):
            self.write(slot, position + offset, token)
        self.unfinished = [
            (self.tables[slot][at // PAGE], at % PAGE) for at in range(position, position + len(ids))
        ]
        self.unfinished_slot = slot
        return self.answer(None, 0.02)

    def abandon(self):
        assert self.rig.abandons
        self.rig.abandoned += 1
        self.states[self.unfinished_slot].append(None)
        for page, at in self.unfinished:
            self.pool[page][at] = None

    def step(self, rows):
        assert 0 < len(rows) <= self.rig.rows
        self.rig.widths.append(len(rows))
        tokens = []
        for row in rows:
            assert row.token != PICKED or self.rig.depth > 1
            self.write(row.slot, row.position, self.picked[row.slot] if row.token == PICKED else row.token)
            held = [token for page in self.tables[row.slot] for token in self.pool[page]][: row.position + 1]
            assert not self.rig.checkpoints or self.states[row.slot] == held
            assert not row.draw.penalties or self.history_of(row) == held
            self.picked[row.slot] = follows(held, row.draw)
            tokens.append(NOT_FINITE if held[0] == self.rig.poison else self.picked[row.slot])
        return self.answer(tokens, self.rig.seconds(len(rows)))

    def history_of(self, row):
        given = [self.picked[row.slot] if token == PICKED else token for token in row.draw.penalties.tokens]
        self.rig.history_given += len(given)
        kept = self.histories.get(row.slot, []) if self.abilities.keeps_history else []
        self.histories[row.slot] = kept[: row.position + 1 - len(given)] + given
        return self.histories[row.slot]

    def enable_batching(self):
        pass

    def close(self):
        self.failure = self.failure or TabthinkError("engine_closed", "Closed.")


class Rig:
    def __init__(
        self,
        *,
        pages=100,
        memory=100,
        rows=16,
        depth=4,
        shares=True,
        abandons=False,
        poison=None,
        seconds=lambda rows: 0.002,
        poll=0,
        checkpoints=0,
        slots=MAX_SLOTS,
    ):
        """With `poll`, the engine's answers come together, every so many seconds. With `checkpoints`, it has a state."""
        self.poll, self.checkpoints, self.slots = poll, checkpoints, slots
        self.seconds, self.abandons, self.abandoned, self.history_given = seconds, abandons, 0, 0
        self.pages, self.memory, self.rows, self.depth, self.shares = pages, memory, rows, depth, shares
        self.poison, self.hangs, self.engines, self.read, self.widths = poison, False, [], 0, []
        self.scheduler = Scheduler(self.pipeline(), restart=self.restart)

    def pipeline(self):
        self.engines.append(PagedEngine(self))
        return Pipeline(self.engines[-1], Pace(48, 48, 48, max_depth=self.depth), CONTEXT)

    async def restart(self):
        await asyncio.sleep(0.01)
        self.hangs = False
        return self.pipeline()

    def submit(self, ids, limit, seed=0, hooks=(), *, guesses=False, temperature=1.0, anchor=0, penalty=0):
        sampler = Sampler(temperature, seed=seed, presence_penalty=penalty)
        sequence = Watched(ids.copy(), sampler, hooks, limit=limit, guesses=guesses)
        sequence.anchor = anchor or len(ids) - 1
        self.scheduler.submit(sequence)
        return sequence


class Watched(Sequence, Listener):
    """Each token must be the one that the sequence would get alone, with no cache. Then `hooks` see it."""

    anchor = 0

    def __init__(self, tokens, sampler, hooks, **options):
        super().__init__(tokens, sampler, context=CONTEXT, **options)
        self.listener, self.hooks, self.outcomes, self.done = self, hooks, [], asyncio.Event()

    @property
    def reply_tokens(self):
        return self.tokens[self.reply_start :]

    def on_token(self, pick, is_end):
        assert not self.outcomes
        *before, token = self.tokens
        assert token == follows(before, self.sampler.draw(len(before)))
        for hook in self.hooks:
            hook(self)

    def on_end(self, outcome):
        self.outcomes.append(outcome)
        self.done.set()

    async def finish(self):
        await self.done.wait()
        if isinstance(self.outcomes[0], Exception):
            raise self.outcomes[0]
        return self


def rewinding(at, forget):
    """A hook that takes back tokens and writes another, as closing a thought that loops does."""

    def hook(sequence):
        if sequence.count == at:
            sequence.replace([*sequence.tokens[: max(1, len(sequence.tokens) - forget)], CLOSE])

    return hook


async def ending(sequence):
    """The reason or the error's code, once it is seen that nothing follows it."""
    try:
        await sequence.finish()
    except TabthinkError as error:
        return error.code
    finally:
        await asyncio.sleep(1)
        assert len(sequence.outcomes) == 1
    return sequence.outcomes[0]


def assert_no_leak(pipeline):
    cache = pipeline.cache
    assert Counter(page for slot in cache.busy + cache.idle for page in slot.pages) == +Counter(
        dict(enumerate(cache.ref_counts))
    )
    assert sorted(cache._free) == [page for page, count in enumerate(cache.ref_counts) if not count]


def prompt(length, seed=0):
    return random.Random(seed).choices(range(3), k=length)
