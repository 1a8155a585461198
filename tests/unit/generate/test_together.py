"""Several replies at once, with trained weights on onnxruntime."""

import asyncio
import random

import numpy as np
import pytest

from tabthink.native import runtime
from tabthink.protocol.generation import Options
from tabthink.reply.request import Control, Request
from tests.support.replies import chat, open_native

NEAR_TIE = 0.05


@pytest.mark.parametrize(("plain", "length"), [(False, 40), (True, 6)], ids=["batched", "in turns"])
async def test_a_greedy_reply_is_the_same_alone_as_among_seven_others(models, monkeypatch, plain, length):
    model = await open_native(models / "local/smollm2-135m", plain=plain)
    chance, gaps, sample = random.Random(1), [], runtime.sample

    def noting_gaps(logits, draw):
        if draw.temperature == 0:
            gaps.append(np.diff(np.partition(logits, -2)[-2:])[0])
        return sample(logits, draw)

    def submit(text, **options):
        return model.submit(Request(chat(text), Options(**options)), Control())

    async def come_and_go():
        while True:
            story = "Write a story about " + "a very " * chance.randrange(9) + "old cat."
            await submit(
                story, temperature=1, seed=chance.randrange(99), max_new_tokens=chance.randrange(1, 20)
            ).finish()

    monkeypatch.setattr(runtime, "sample", noting_gaps)
    alone = await submit("Explain photosynthesis.", temperature=0, max_new_tokens=length).finish()
    model.forget()
    others = [asyncio.create_task(come_and_go()) for _ in range(7)]
    await asyncio.sleep(0)
    among = await submit("Explain photosynthesis.", temperature=0, max_new_tokens=length).finish()
    assert len(model.scheduler.sequences) >= 5
    for other in others:
        other.cancel()

    assert alone.sequence.count == length
    parted = [index for index in range(length) if alone.reply_tokens[index] != among.reply_tokens[index]]
    assert not parted or gaps[parted[0]] < NEAR_TIE
    model.close()
