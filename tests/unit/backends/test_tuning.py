"""The background tuner, over a real plan and an engine whose timings the test sets."""

import asyncio
import copy

import pytest

from tabthink.browser.trials import Trials
from tabthink.browser.tuning import Tuner
from tests.support.chat_tabs import clock, in_no_time
from tests.support.engine import compiled
from tools.models.tiny import FIXTURES

DEVICE = {"adapter": "a card", "maxBuffer": 1 << 30, "software": False}


class Kept(dict):
    async def recall(self, key):
        return self.get(key)

    async def keep(self, key, data):
        self[key] = data


class Visit:
    """Every layout but the usual one takes `share` of its time. With `wrong`, those also give other results."""

    def __init__(self, plan, kept, share=0.5, wrong=False):
        self.plan, self.share, self.wrong = copy.deepcopy(plan), share, wrong
        self.timed_at, self.chosen, self.notes = [], {}, {}
        trials = Trials(self.ask, self.plan)
        self.tuner = Tuner(kept, self.plan, self.ask, trials, self.notes, lambda: asyncio.sleep(0, True))

    def others_in_use(self):
        layouts = [(self.plan.kernels.kernels[kernel].layouts, at) for (kernel, _), at in self.chosen.items()]
        return sum(any(it.most_rows == each[at].most_rows for it in each[:at]) for each, at in layouts)

    async def ask(self, request):
        match request:
            case {"op": "time"}:
                self.timed_at.append(clock())
                return self.share if "layout" in request else 1.0
            case {"op": "choose_layout", "kernel": kernel, "layout": at}:
                self.chosen[kernel, self.plan.kernels.kernels[kernel].layouts[at].most_rows] = at
            case {"op": "streams"}:
                return [[1.0, 9.0 if self.wrong and self.others_in_use() else 2.0], [1.0, 2.0]]
            case {"op": "compare_widths"}:
                return [{"distance": 0.0}]
        return None

    async def reply(self, device=DEVICE):
        """Gives the time at which the reply ended, a minute later."""
        await self.tuner.prepare(device)
        for _ in range(100):
            self.tuner.note_work(step := asyncio.ensure_future(asyncio.sleep(0.1)))
            await step
        ended = clock()
        await asyncio.sleep(60)
        return ended


@pytest.fixture(scope="module")
def plan():
    with pytest.MonkeyPatch.context() as patch:
        # A tiny model has one layout for each kernel.
        patch.setattr("tabthink.decoder.operations.TINY", 0)
        return compiled(FIXTURES / "qwen2/model.gguf", "webgpu", kernels=True).plan


@in_no_time
async def test_it_waits_for_the_reply_and_the_next_visit_starts_with_what_it_found(plan):
    first = Visit(plan, kept := Kept())
    ended = await first.reply()
    assert min(first.timed_at) > ended
    assert first.others_in_use() == len(first.chosen) > 0

    second = Visit(plan, kept)
    await second.reply()
    assert (second.timed_at, second.notes["layouts"]) == ([], first.notes["layouts"])
    for (kernel, most_rows), at in first.chosen.items():
        usual = next(it for it in second.plan.kernels.kernels[kernel].layouts if it.most_rows == most_rows)
        assert usual == plan.kernels.kernels[kernel].layouts[at]

    elsewhere = Visit(plan, kept)
    await elsewhere.reply(DEVICE | {"adapter": "another card"})
    assert elsewhere.timed_at


@pytest.mark.parametrize("engine", [{"share": 0.99}, {"wrong": True}], ids=["noise", "wrong results"])
@in_no_time
async def test_a_layout_that_gains_nothing_or_is_wrong_is_not_kept(plan, engine):
    first = Visit(plan, kept := Kept(), **engine)
    await first.reply()
    assert (bool(first.timed_at), first.others_in_use()) == (True, 0)
    second = Visit(plan, kept)
    await second.reply()
    assert (second.plan, second.timed_at) == (plan, [])


@in_no_time
async def test_a_software_gpu_is_not_timed(plan):
    visit = Visit(plan, Kept())
    await visit.reply(DEVICE | {"software": True})
    assert visit.timed_at == []
