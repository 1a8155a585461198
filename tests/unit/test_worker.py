"""Bare messages, in CPython."""

import asyncio

import pytest

from tabthink.errors import TabthinkError
from tabthink.generate import scheduler
from tabthink.handlers.bare import BareReplies
from tabthink.protocol.codec import encode
from tabthink.protocol.generation import Reset
from tabthink.worker import Worker
from tests.support.scripted import scripted_model

HI = {"type": "generate", "data": [{"role": "user", "content": "hi", "unknown": 1}]}
LONG = {"type": "generate", "data": [{"role": "user", "content": "long"}]}


@pytest.fixture
async def worker(models):
    events = []
    worker = Worker(lambda event: events.append(encode(event)))
    worker.events = events
    BareReplies(worker)
    worker.active.replace(await scripted_model(models, {"long": "0123456789" * 300, "": "Hm.</think>Hello"}))
    return worker


async def send(worker, *messages):
    """The events that end something."""
    for message in messages:
        worker.receive(message)
    await worker.settle()
    ends = [event for event in worker.events if event["status"] in ("complete", "error")]
    worker.events.clear()
    return ends


@pytest.mark.parametrize(
    ("message", "code", "cause"),
    [
        ("generate", "bad_message", "an object with a `type`"),
        (None, "bad_message", "an object with a `type`"),
        ({"type": "dance"}, "unknown_type", "dance"),
        ({"type": "generate"}, "bad_message", "`data` is missing"),
        ({"type": "generate", "data": []}, "empty_history", "empty"),
        ({**HI, "options": {"temperature": 10**400}}, "bad_option", "`options.temperature`"),
        ({"type": "generate", "data": "hi"}, "bad_message", "`data` must be a list"),
        ({"type": "generate", "data": [{"role": "cat", "content": ""}]}, "bad_message", "`data[0].role`"),
        ({"type": "generate", "data": [{"role": "user", "content": 1}]}, "bad_message", "`data[0].content`"),
        ({**HI, "options": {"top_p": 2}}, "bad_option", "`top_p`"),
        ({**HI, "options": {"max_new_tokens": 0}}, "bad_option", "`max_new_tokens`"),
        ({**HI, "options": {"seed": True}}, "bad_message", "`options.seed`"),
    ],
)
async def test_a_bad_message_is_named_and_the_worker_goes_on(worker, message, code, cause):
    error, complete = await send(worker, message, HI)
    assert error["code"] == code
    assert cause in error["data"]
    assert complete["output"] == ["Hm.Hello"]


async def test_deep_nesting_is_refused_before_it_is_parsed(worker):
    worker.receive_json("[" * 50_000 + "]" * 50_000)
    error, complete = await send(worker, HI)
    assert "nests" in error["data"]
    assert complete["output"] == ["Hm.Hello"]


async def test_generate_before_load(worker):
    worker.active.replace(None)
    assert [end["code"] for end in await send(worker, HI)] == ["not_loaded"]


async def test_generate_during_another_is_refused_and_a_bare_reply_stops_at_2048(worker):
    error, complete = await send(worker, LONG, HI)
    assert error["code"] == "busy"
    assert (complete["reason"], complete["numTokens"]) == ("length", 2048)


@pytest.mark.parametrize(("stop", "cached"), [("interrupt", 2), ("reset", 0)])
async def test_generate_after_a_stop_waits_its_turn(worker, stop, cached):
    worker.receive(LONG)
    while len(worker.events) < 5:
        await asyncio.sleep(0)
    first, second = await send(worker, {"type": stop}, HI)
    assert first["reason"] == "interrupted"
    assert first["output"][0].startswith("0123")
    assert (second["output"], second["reason"], second["cachedTokens"]) == (["Hm.Hello"], "stop", cached)


async def test_interrupt_while_idle_does_not_touch_the_next_reply(worker):
    assert [end["reason"] for end in await send(worker, {"type": "interrupt"}, HI)] == ["stop"]


async def test_a_reply_is_complete_only_once_the_next_may_start(worker):
    post = worker.post

    def chain(event):
        post(event)
        if event.status == "complete" and len(worker.events) < 12:
            worker.receive(HI)

    worker.post = chain
    assert [end["status"] for end in await send(worker, HI)] == ["complete", "complete"]


def test_a_command_with_a_request_id_is_answered_even_if_called_off():
    async def call_off(_):
        raise asyncio.CancelledError

    async def run():
        events = []
        worker = Worker(lambda event: events.append(encode(event)))
        for handler in (lambda _: None, call_off):
            worker.on(Reset, handler)
            worker.receive({"type": "reset"})
            worker.receive({"type": "reset", "requestId": 1})
            await worker.settle()
        return events

    assert asyncio.run(run()) == [{"status": "handled", "requestId": 1}] * 2


def test_an_error_repeats_the_request_id_and_carries_its_values():
    def refuse(_):
        raise TabthinkError("too_big", "It has 7 parts.", params={"parts": 7})

    async def run():
        events = []
        worker = Worker(lambda event: events.append(encode(event)))
        worker.on(Reset, refuse)
        for extra in ({"requestId": "a"}, {"requestId": 2}, {}):
            worker.receive({"type": "reset", **extra})
        await worker.settle()
        return events

    events = asyncio.run(run())
    assert [event.get("requestId") for event in events] == ["a", 2, None]
    assert events[0]["params"] == {"parts": 7}


async def test_a_hung_engine_gives_one_ending_and_then_a_new_engine(worker, monkeypatch):
    monkeypatch.setattr(scheduler, "ABANDONED_STALL", 0.2)
    runtime = worker.active.replier.runtime
    runtime.faults[3] = "hang"
    worker.receive(LONG)
    while runtime.faults:
        await asyncio.sleep(0)
    ends = await send(worker, {"type": "interrupt"}, {"type": "reset"}, HI)
    assert [(end["reason"], end["output"]) for end in ends] == [
        ("interrupted", ["012"]),
        ("stop", ["Hm.Hello"]),
    ]
    assert len(runtime.plans) == 2
