"""OpenAI's API in the worker, in CPython."""

import asyncio
import json

import pytest

from tabthink.handlers.fetching import Fetches
from tabthink.protocol.codec import encode
from tabthink.worker import Worker
from tests.support.scripted import TINY, scripted_model
from tests.support.server import user

CHAT = "/any/base/chat/completions"


@pytest.fixture
async def worker(models):
    events = []
    worker = Worker(lambda event: events.append(encode(event)))
    worker.events = events
    Fetches(worker)
    scripts = {"long": "0123456789" * 40, "": "Hm.</think>Hello"}
    worker.active.replace(await scripted_model(models, scripts, context=512))
    return worker


def start(worker, id, path, body=None):
    text = body if isinstance(body, str) else json.dumps(body)
    data = {"method": "POST" if body else "GET", "path": path, "body": text}
    worker.receive({"type": "fetch", "requestId": id, "data": data})


async def response(worker, id):
    await worker.settle()
    head, *parts, end = (event for event in worker.events if event.get("requestId") == id)
    assert (head["status"], end["status"]) == ("response", "handled")
    return head["httpStatus"], "".join(part["text"] for part in parts)


async def test_requests_run_together_and_each_gets_its_own_answer(worker):
    start(worker, 1, CHAT, {"messages": user("hi"), "n": 2, "stop": "ll"})
    start(worker, 2, "/v1/responses", {"input": "hi", "stream": True})
    start(worker, 3, "/v1/models")
    start(worker, 4, "/v1/models/local%2Ftiny-r1")
    choices = json.loads((await response(worker, 1))[1])["choices"]
    assert [choice["message"]["content"] for choice in choices] == ["He", "He"]
    *_, last, nothing = (await response(worker, 2))[1].split("\n\n")
    assert (last.partition("\n")[0], nothing) == ("event: response.completed", "")
    assert json.loads((await response(worker, 3))[1])["data"][0]["id"] == TINY
    assert json.loads((await response(worker, 4))[1])["max_model_len"] == 512


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        (CHAT, {"messages": user("x" * 600), "stream": True}, 400, "context_length_exceeded"),
        (CHAT, {"messages": user("hi"), "model": "gpt-4"}, 404, "model_not_found"),
        (CHAT, "[" * 5000, 400, "bad_json"),
        (CHAT, None, 405, "method_not_allowed"),
        ("/v1/embeddings", {"input": "hi"}, 404, "not_found"),
    ],
)
async def test_a_refusal_is_a_status(worker, path, body, status, code):
    start(worker, 1, path, body)
    got, text = await response(worker, 1)
    assert (got, json.loads(text)["error"]["code"]) == (status, code)


@pytest.mark.parametrize("wait", [0, 3])
async def test_an_abort_stops_only_its_own_request(worker, wait):
    for id in 1, 2:
        start(worker, id, CHAT, {"messages": user("long")})
    while worker.active.replier.runtime.picked < wait:
        await asyncio.sleep(0)
    worker.receive({"type": "abort_fetch", "data": {"request": 1}})
    written = [json.loads((await response(worker, id))[1])["usage"]["completion_tokens"] for id in (1, 2)]
    assert written[0] < 50 < written[1] == 400
