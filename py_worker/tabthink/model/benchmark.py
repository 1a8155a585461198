"""A model's speed on this device, and whether its two paths agree."""

import asyncio
import math
import statistics
import time
from collections.abc import AsyncGenerator

from tabthink.engine.port import Draw
from tabthink.generate.generation import Generation
from tabthink.generate.sampling import R1_SAMPLING, Sampler
from tabthink.generate.scheduler import Scheduler
from tabthink.model.model import Model
from tabthink.protocol.benchmark import Figure
from tabthink.reply.request import Control
from tabthink.text.prompt import Prompt

LENGTHS = (32, 2048, 8000)
NEW_TOKENS = 64
TOGETHER = 8
_FOLLOW_UP = 16
_COMPARED = 32
#: Logits this close are within the rounding of float16 arithmetic.
NEAR_TIE = 0.1
_TEXT = "First we add the number to the answer, and then we think about what it is that we know so far. "


class _Runs:
    """Sequences that go on for a given number of tokens, whatever those are."""

    def __init__(self, model: Model, scheduler: Scheduler, control: Control) -> None:
        self._model, self._scheduler, self._control = model, scheduler, control

    def prompt(self, length: int) -> list[int]:
        ids = self._model.prompter.vocabulary.encode_text(_TEXT)
        return (ids * math.ceil(length / len(ids)))[:length]

    async def run(self, ids: list[int], limit: int, sampler: Sampler | None = None) -> Generation:
        """Samples as R1's makers advise, unless told otherwise."""
        generation = Generation(
            self._model.prompter,
            Prompt(ids, "answering"),
            sampler or Sampler.choose(R1_SAMPLING),
            context=self._model.status.context,
            limit=limit,
            control=self._control,
        )
        self._scheduler.submit(generation.sequence)
        return await generation.finish()

    async def first_ms(self, ids: list[int]) -> float:
        started = time.perf_counter()
        return ((await self.run(ids, 1)).sequence.first_time - started) * 1000

    async def speed(self, ids: list[int], together: int = 1) -> float:
        """Tokens a second in all, as the median of three runs."""
        runs = [await asyncio.gather(*(self.run(ids, NEW_TOKENS) for _ in range(together))) for _ in range(3)]
        return statistics.median(sum(each.sequence.tps for each in run) for run in runs)


def _lengths(model: Model) -> list[int]:
    return [length for length in LENGTHS if length + NEW_TOKENS <= model.status.context]


def count_speeds(model: Model) -> int:
    """How many figures `speeds` gives."""
    return 3 * len(_lengths(model)) + bool(_lengths(model))


async def speeds(model: Model, control: Control) -> AsyncGenerator[Figure, None]:
    """Figures at each length that the context has room for. Those measured after a stop are worthless."""
    runs = _Runs(model, model.scheduler, control)
    for length in _lengths(model):
        prompt = runs.prompt(length)
        model.forget()
        yield Figure(f"First token after {length:,} tokens", await runs.first_ms(prompt), "ms")
        yield Figure(f"Decode after {length:,} tokens", await runs.speed(prompt), "tokens/s")
        follow_up = await runs.first_ms(prompt + prompt[:_FOLLOW_UP])
        yield Figure(f"First token of a follow-up at {length:,} tokens", follow_up, "ms")
        if length == LENGTHS[0]:
            yield Figure(f"{TOGETHER} replies together", await runs.speed(prompt, TOGETHER), "tokens/s")


async def agreement(model: Model, control: Control) -> str:
    """Compares greedy tokens. The two paths take turns on the device, and the model's own is started again."""
    if (reference := model.launcher.reference()) is None:
        plain_in_use = model.status.path == "plain"
        return f"Not compared: {'the plain path is in use' if plain_in_use else 'this model runs in one way only here'}."
    own = _Runs(model, model.scheduler, control)
    prompt = own.prompt(48)
    model.forget()
    fast = (await own.run(prompt, _COMPARED, Sampler())).reply_tokens
    if control.stop:
        return "Not compared: stopped."
    model.close()
    other = Scheduler(await reference.start())
    both = "The fast and plain paths" if reference.status.path == "plain" else "Our kernels and ONNX Runtime"
    try:
        plain = (await _Runs(model, other, control).run(prompt, _COMPARED, Sampler())).reply_tokens
        parted = next(
            (index for index, pair in enumerate(zip(fast, plain, strict=False)) if len(set(pair)) > 1), None
        )
        if parted is None:
            return f"{both} agree on all {len(plain)} greedy tokens compared."
        pair, gap = await _top_two(_Runs(model, other, Control()), prompt + plain[:parted])
    finally:
        other.close()
        await _Runs(model, model.scheduler, Control()).run(prompt[:1], 1)
    if gap < NEAR_TIE and fast[parted] in pair:
        return f"{both} agree up to a near-tie at token {parted + 1} (logits {gap:.3f} apart)."
    return f"{both} DISAGREE at token {parted + 1}, where the best two logits are {gap:.3f} apart."


class _Either(Sampler):
    """Draws between the two likeliest tokens, with `chance` for the random number."""

    def __init__(self, chance: float) -> None:
        super().__init__()
        self._chance = chance

    def draw(self, position: int) -> Draw:
        return Draw(temperature=1, top_k=2, random=self._chance)


async def _top_two(runs: _Runs, ids: list[int]) -> tuple[set[int], float]:
    """The two likeliest tokens and the gap between their logits, read off where a draw between them changes sides."""

    async def pick(chance: float) -> int:
        return (await runs.run(ids, 1, _Either(chance))).reply_tokens[-1]

    low, high = 0.0, 1 - 2**-24
    pair = await pick(low), await pick(high)
    for _ in range(14):
        middle = (low + high) / 2
        low, high = (middle, high) if await pick(middle) == pair[0] else (low, middle)
    share = (low + high) / 2
    return set(pair), abs(math.log(share / (1 - share)))
