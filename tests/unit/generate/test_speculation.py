"""Guessing ahead: what is guessed, that the text stays the same, and that it is done only where it pays."""

import asyncio

import pytest

from tabthink.generate.drafter import NgramDrafter
from tabthink.native.source import Source
from tabthink.protocol.generation import Options
from tabthink.reply.request import Control, Message, Request
from tests.support.chat_tabs import clock, in_no_time
from tests.support.paged import Rig, ending, prompt

pytestmark = pytest.mark.usefixtures("pipeline_on_the_loops_clock")


@pytest.mark.parametrize(
    ("text", "guess"),
    [
        ("abc", ""),
        ("abcdea", "bcd"),
        # The latest occurrence, unless an earlier one matches more.
        ("axyz.apqr,a", "pqr"),
        ("baxyz.apqr,ba", "xyz"),
        ("aa", "aaa"),
        ("abab", "aba"),
        ("\ud800\U00025000xy\ud800", "\U00025000xy"),
    ],
)
def test_the_guess_is_what_followed_last_time(text, guess):
    tokens, stepwise, at_once = [*map(ord, text)], NgramDrafter(), NgramDrafter()
    for token in tokens:
        stepwise.append(token)
    at_once.start(tokens)
    assert stepwise.draft(3) == at_once.draft(3) == [*map(ord, guess)]


async def timed(guesses, temperature, **device):
    """The texts of six replies in turn, their seconds, and the widths of their steps."""
    rig, started = Rig(**device), clock()
    replies = [
        await rig.submit(prompt(25, seed), 200, guesses=guesses, temperature=temperature).finish()
        for seed in range(6)
    ]
    return [reply.tokens for reply in replies], clock() - started, rig.widths


@pytest.mark.parametrize("depth", [1, 4])
@pytest.mark.parametrize(
    ("row_cost", "temperature", "gain"),
    [(0.05, 0, 2), (0.3, 0, 1.3), (1, 0, 0.98), (3, 0, 0.97), (0.5, 1, 0.98)],
)
@in_no_time
async def test_guessing_keeps_the_text_gains_where_rows_are_cheap_and_loses_nowhere(
    depth, row_cost, temperature, gain
):
    device = {"depth": depth, "seconds": lambda rows: 0.02 * (1 + row_cost * (rows - 1))}
    plain, plain_seconds, plain_widths = await timed(False, temperature, **device)
    guessed, seconds, _ = await timed(True, temperature, **device)
    assert guessed == plain
    assert plain_seconds / seconds > gain
    assert plain_widths.count(1) > 1190


@in_no_time
async def test_one_slow_step_does_not_end_the_guessing():
    tried = set()

    def slow_at_first(rows):
        first = rows > 1 and rows not in tried
        tried.add(rows)
        return 0.02 * (1 + 0.05 * (rows - 1)) * (3 if first else 1)

    _, plain_seconds, _ = await timed(False, 0, depth=1, seconds=lambda _: 0.02)
    _, seconds, _ = await timed(True, 0, depth=1, seconds=slow_at_first)
    assert plain_seconds / seconds > 2


@in_no_time
async def test_a_gpu_whose_step_is_quicker_than_the_wait_for_a_token_does_not_guess():
    _, _, widths = await timed(True, 0, depth=4, seconds=lambda rows: 0.001)
    assert widths.count(1) > 1190


@in_no_time
async def test_a_wrong_guess_under_a_replys_last_token_does_not_reach_the_next_turn():
    def ends(sequence):
        if sequence.count > 40 and sequence.tokens[-1] != sequence.tokens[-21]:
            sequence.end("stop")

    rig = Rig(depth=1)
    for seed in range(10):
        first = await rig.submit(prompt(25, seed), 150, hooks=[ends], guesses=True, temperature=0).finish()
        second = rig.submit([*first.tokens, 1], 20)
        assert await ending(second) == "length"
        assert second.cached_tokens >= len(first.tokens) - 1
    assert max(rig.widths) == 8


@in_no_time
async def test_sequences_that_run_together_do_not_guess():
    rig = Rig(depth=1)
    pair = [rig.submit(prompt(25, seed), 100, guesses=True, temperature=0) for seed in range(2)]
    await asyncio.gather(*map(ending, pair))
    assert max(rig.widths) == 2


async def test_a_trained_model_writes_the_same_with_guesses(models, monkeypatch):
    # On the real engine, with costs that make every match worth a guess.
    monkeypatch.setattr("tabthink.generate.speculation.Speculation._cost", lambda _, width: 1 + width / 100)
    model = await Source("local/smollm2-135m", models, "q4").open()
    engine, widths = model.scheduler.pipeline.engine, []
    step = engine.step
    monkeypatch.setattr(engine, "step", lambda rows: widths.append(len(rows)) or step(rows))
    asked = [
        Message("user", "Repeat this sentence three times: The quick brown fox jumps over the lazy dog.")
    ]
    replies, steps = [], []
    for guess in (False, True):
        options = Options(temperature=0, max_new_tokens=32, guess_ahead=guess)
        replies.append((await model.submit(Request(asked, options), Control()).finish()).reply_tokens)
        steps.append(len(widths) - sum(steps))
    model.close()
    assert replies[0] == replies[1]
    assert steps[1] < 0.7 * steps[0]
