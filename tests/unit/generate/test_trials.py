"""Whether our kernels are used, and in which way they read prompts, from what an engine answers."""

import asyncio
from types import SimpleNamespace

import pytest

from tabthink.browser.trials import Trials
from tabthink.errors import TabthinkError

RIGHT, ROUNDED, WRONG = [3.0, 4.0], [3.0, 4.2], [4.0, 3.0]


async def check(*streams, prompts="chunk", reference=RIGHT, grown=True):
    """The engine gives each of `streams` in turn. Returns the trials and their verdict."""
    answers = iter(streams)

    async def ask(request):
        return next(answers) if request["op"] == "streams" else grown

    trials = Trials(ask, SimpleNamespace(cache_type="float32"))
    return trials, await trials.check_kernels(
        asyncio.sleep(0, {"prompts": prompts}), asyncio.sleep(0, reference)
    )


@pytest.mark.parametrize(
    ("streams", "why"),
    [
        ([RIGHT, WRONG], "28.28% from ONNX Runtime's"),
        ([ROUNDED, RIGHT], "4.00% from ONNX Runtime's"),
        ([RIGHT, [3.0, None]], "inf% from"),
        ("no room", "do not compile here (no room)"),
    ],
)
async def test_kernels_that_are_wrong_or_do_not_compile_fail_the_start(streams, why):
    with pytest.raises(TabthinkError) as failure:
        await check(streams)
    assert failure.value.code == "engine_failed"
    assert why in failure.value.details


@pytest.mark.parametrize(
    ("first", "kind"), [([ROUNDED, RIGHT], "rounded chunk"), ([WRONG, RIGHT], "chunk"), ("no dot4", "chunk")]
)
async def test_8_bit_activations_give_way_to_float32_where_they_fail(first, kind):
    trials, verdict = await check(first, [RIGHT, RIGHT], prompts="rounded chunk")
    assert (trials.chunk_kind, verdict[:11]) == (kind, "own kernels")


async def test_without_a_reference_chunks_are_held_to_the_step():
    assert "not compared" in (await check([RIGHT, RIGHT], reference=None))[1]
    with pytest.raises(TabthinkError):
        await check([WRONG, RIGHT], reference=None)


async def test_a_cache_that_finds_no_room_is_out_of_memory():
    with pytest.raises(TabthinkError) as failure:
        await check("no buffer", grown=False)
    assert failure.value.code == "out_of_memory"
