"""The choice between our kernels and graph capture, from what an engine answers."""

import asyncio
from types import SimpleNamespace

import pytest

from tabthink.browser.trials import Trials
from tabthink.engine.failures import engine_failure
from tabthink.errors import TabthinkError

PLAN = SimpleNamespace(context=256, step=object(), logits_type="float32")
QUICKER = [{"seconds": 0.001, "distance": 0}, {"seconds": 0.002, "distance": 0}]
FAILURE = engine_failure("TypeError: there is no such buffer")


async def choose(**given):
    """The engine answers nothing until it has been asked for the trial, as when it is still opening."""
    answers, asked = {"compile": "", "grow": True, "trial": QUICKER} | given, asyncio.Event()

    async def ask(request):
        if request["op"] == "trial":
            asked.set()
        await asked.wait()
        if isinstance(answer := answers.get(request["op"]), Exception):
            raise answer
        return answer

    return await asyncio.wait_for(Trials(ask, PLAN).choose_decode(), 5)


@pytest.mark.parametrize(
    ("given", "choice"),
    [
        ({}, "own kernels"),
        ({"trial": QUICKER[::-1]}, "graph capture"),
        ({"trial": [QUICKER[0], {"seconds": 0.002, "distance": None}]}, "graph capture"),
        ({"compile": "no room", "trial": None}, "graph capture (our kernels do not compile here: no room)"),
    ],
)
async def test_our_kernels_are_chosen_only_if_they_compile_agree_and_are_quicker(given, choice):
    assert (await choose(**given)).startswith(choice)


@pytest.mark.parametrize(("grown", "code"), [(False, "out_of_memory"), (True, "engine_failed")])
async def test_a_failure_is_named_by_its_first_cause(grown, code):
    with pytest.raises(TabthinkError) as failure:
        await choose(grow=grown, prefill=FAILURE, trial=FAILURE)
    assert failure.value.code == code
