"""A model's speed on this device, and whether its two paths agree."""

import math
import statistics
import time
from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass

from tabthink.model.reply import Control
from tabthink.model.runner import Runner
from tabthink.model.sampling import R1_SAMPLING, Sampler
from tabthink.ports import Draw, Engine
from tabthink.protocol.benchmark import Figure

LENGTHS = (32, 2048, 8000)
NEW_TOKENS = 64
_FOLLOW_UP = 16
_COMPARED = 32
#: Logits this close are within the rounding of float16 arithmetic.
NEAR_TIE = 0.1
_TEXT = "First we add the number to the answer, and then we think about what it is that we know so far. "


@dataclass(slots=True)
class _Run:
    tokens: list[int]
    first_seconds: float
    tps: float


async def _run(runner: Runner, prompt: Sequence[int], limit: int, sampler: Sampler, control: Control) -> _Run:
    tokens, times = [], [time.perf_counter()]
    async for token in runner.tokens(prompt, limit, sampler, control):
        if isinstance(token, int):
            tokens.append(token)
            times.append(time.perf_counter())
    if len(tokens) < 2:
        return _Run(tokens, times[-1] - times[0], 0)
    return _Run(tokens, times[1] - times[0], (len(tokens) - 1) / max(times[-1] - times[1], 1e-9))


async def _prompt(runner: Runner, length: int) -> list[int]:
    ids = (await runner.prompter()).vocabulary.encode_text(_TEXT)
    return (ids * math.ceil(length / len(ids)))[:length]


async def speeds(runner: Runner, control: Control) -> AsyncGenerator[Figure, None]:
    """Figures at each length that the context has room for, with the sampling that R1's makers advise."""
    sampler = Sampler.choose(R1_SAMPLING)
    for length in LENGTHS:
        if length + NEW_TOKENS > runner.status.context:
            return
        prompt = await _prompt(runner, length)
        runner.forget()
        first = await _run(runner, prompt, NEW_TOKENS, sampler, control)
        again = [await _run(runner, prompt, NEW_TOKENS, sampler, control) for _ in range(2)]
        follow_up = await _run(runner, prompt + prompt[:_FOLLOW_UP], 1, sampler, control)
        if control.stop:
            return
        yield Figure(
            f"Decode after {length:,} tokens", statistics.median(r.tps for r in (first, *again)), "tokens/s"
        )
        yield Figure(f"First token after {length:,} tokens", first.first_seconds * 1000, "ms")
        yield Figure(f"First token of a follow-up at {length:,} tokens", follow_up.first_seconds * 1000, "ms")


async def agreement(runner: Runner, control: Control) -> str:
    """Compares greedy tokens. The two paths take turns on the device, and the runner's own is started again."""
    if runner.status.path == "plain":
        return "Not compared: the plain path is in use."
    prompt = await _prompt(runner, 48)
    runner.forget()
    fast = (await _run(runner, prompt, _COMPARED, Sampler(), control)).tokens
    if control.stop:
        return "Not compared: stopped."
    runner.close()
    other = runner.plain_twin()
    try:
        session = await other.start()
        plain = (await _run(other, prompt, _COMPARED, Sampler(), control)).tokens
        parted = next(
            (index for index, pair in enumerate(zip(fast, plain, strict=False)) if len(set(pair)) > 1), None
        )
        if parted is None:
            return f"The fast and plain paths agree on all {len(plain)} greedy tokens compared."
        await _run(other, prompt + plain[:parted], 1, Sampler(), Control())
        pair, gap = await _top_two(session.engine)
    finally:
        other.close()
        await runner.start()
    if gap < NEAR_TIE and fast[parted] in pair:
        return (
            f"The fast and plain paths agree up to a near-tie at token {parted + 1} (logits {gap:.3f} apart)."
        )
    return f"The fast and plain paths DISAGREE at token {parted + 1}, where the best two logits are {gap:.3f} apart."


async def _top_two(engine: Engine) -> tuple[set[int], float]:
    """The two likeliest tokens and the gap between their logits, read off where a draw between them changes sides."""

    async def pick(chance: float) -> int:
        return await engine.sample(Draw(temperature=1, top_k=2, random=chance))

    low, high = 0.0, 1 - 2**-24
    pair = await pick(low), await pick(high)
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if await pick(middle) == pair[0] else (low, middle)
    share = (low + high) / 2
    return set(pair), abs(math.log(share / (1 - share)))
