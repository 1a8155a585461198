"""A model with other state than keys and values: a tiny LFM2, against native onnxruntime on whole sequences."""

import asyncio

from tabthink.protocol.generation import Options
from tabthink.reply.request import Control, Message, Request
from tests.support.forward import write_lfm2
from tests.support.replies import open_native


async def test_lfm2_gives_onnxruntimes_tokens_over_turns_rewinds_and_forks(tmp_path):
    untouched = write_lfm2(tmp_path)
    model = await open_native(tmp_path)
    assert model.status.path == "plain"

    async def reply(*turns):
        messages = [Message(("user", "assistant")[index % 2], text) for index, text in enumerate(turns)]
        generation = model.submit(Request(messages, Options(temperature=0, max_new_tokens=6)), Control())
        sequence = (await generation.finish()).sequence
        tokens = sequence.tokens
        assert len(set(generation.reply_tokens)) > 2
        for at in range(sequence.prompt_tokens, len(tokens)):
            logits = untouched.logits(tokens[:at])[-1]
            assert logits[tokens[at]] > logits.max() - 0.02
        return sequence

    question = "What is the first number that we think of, and then what? " * 4
    await reply(question)
    assert (await reply(question, "It is so.", "And then?")).cached_tokens > 64
    await asyncio.gather(reply(question + "Why?"), reply(question + "How so?"), reply(question))
    model.close()
