"""A remote model over given frames, and the commands that put it in use."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabthink.errors import TabthinkError
from tabthink.handlers.bare import BareReplies
from tabthink.handlers.remote import Servers
from tabthink.protocol.codec import encode
from tabthink.protocol.generation import Options
from tabthink.remote.address import base_url
from tabthink.remote.endpoint import Endpoint
from tabthink.remote.model import RemoteModel
from tabthink.remote.ports import Broken
from tabthink.reply.pieces import Delta, Steered, WasThought
from tabthink.reply.request import Control, Message, Prefix, Request
from tabthink.worker import Worker
from tests.support.chat_tabs import clock, in_no_time

SILENCE = object()


def chunk(reason=None, **delta):
    return json.dumps({"choices": [{"delta": delta, "finish_reason": reason}]})


class Answer:
    """An Exchange. Each of `reads` is a frame, an exception or SILENCE."""

    def __init__(self, *reads, status=200, body=None):
        self.reads, self.code, self.body, self.closed = list(reads), status, body, asyncio.Event()

    async def status(self):
        if self.code is SILENCE:
            await self.closed.wait()
            raise Broken
        if isinstance(self.code, Exception):
            raise self.code
        return self.code

    async def text(self):
        return self.body if isinstance(self.body, str) else json.dumps(self.body)

    async def frames(self):
        read = self.reads.pop(0) if self.reads else None
        if read is SILENCE:
            await self.closed.wait()
            raise Broken
        if isinstance(read, Exception):
            raise read
        return read and [read]

    def close(self):
        self.closed.set()


class Server:
    def __init__(self, *answers):
        self.answers, self.bodies, self.model = list(answers), [], None

    def __call__(self, url, key, body):
        self.bodies.append(body and json.loads(body))
        return self.answers.pop(0)

    async def reply(self, *, owner="them", on_delta=lambda control: None, **request):
        self.model = self.model or RemoteModel(Endpoint(self, "example.org", "sesame"), "m", {"m": owner})
        self.text, self.notices, control = {"thinking": "", "answering": ""}, [], Control()
        async for piece in self.model.generate(Request([Message("user", "hi")], **request), control):
            if isinstance(piece, Delta):
                self.text[piece.phase] += piece.text
                on_delta(control)
            elif isinstance(piece, WasThought):
                self.text = {"thinking": "".join(self.text.values()), "answering": ""}
            elif isinstance(piece, Steered):
                self.notices.append(piece.kind)
        return piece


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" localhost:8000 ", "http://localhost:8000/v1"),
        ("[::1]:8000/v1/", "http://[::1]:8000/v1"),
        ("openrouter.ai", "https://openrouter.ai/api/v1"),
        ("https://openrouter.ai/api/", "https://openrouter.ai/api/v1"),
        ("api.groq.com/v2", "https://api.groq.com/v2"),
        ("mybox.local:11434", "http://mybox.local:11434/v1"),
        ("mybox:11434/api/chat", "http://mybox:11434/v1"),
        ("nas.lan", "http://nas.lan/v1"),
        ("local.example.org:8443", "https://local.example.org:8443/v1"),
        ("API.example.org", "https://api.example.org/v1"),
        ("https://example.org/openai/v1/chat/completions", "https://example.org/openai/v1"),
    ],
)
def test_an_address_is_taken_as_people_paste_it(typed, url):
    assert base_url(typed) == url


@pytest.mark.parametrize(
    "typed", ["", "file:///x", "http://me:pw@x", "x:port", "my server", "http://x?key=1"]
)
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(TabthinkError, match="not a server's address"):
        base_url(typed)


TAGGED = {
    "<think>\nA <b> </thin k</think>\n\nB </think>": ("A <b> </thin k", "B </think>"),
    "Hm, `x`.\n</think>\n\nB </think>": ("Hm, `x`.\n", "B </think>"),
    "```\na\n```\nSo</think>B": ("```\na\n```\nSo", "B"),
    **{
        text: ("", text)
        for text in ("<thin", " <b>B </th", "Use `</think>`.", "```\n</think>\n```", "A <think>b</think> c")
    },
}


@given(st.data(), st.sampled_from(list(TAGGED)))
def test_tags_part_the_phases_however_the_text_is_split(data, text):
    cuts = [0, *sorted(data.draw(st.lists(st.integers(0, len(text))))), len(text)]
    frames = [chunk(content=text[cuts[n] : cuts[n + 1]]) for n in range(len(cuts) - 1)]
    server = Server(Answer(*frames, "[DONE]"))
    asyncio.run(server.reply())
    assert tuple(server.text.values()) == TAGGED[text]


async def test_a_server_that_never_opens_its_thought_is_learnt():
    texts = ["Hm</think>One", "Cut in the thou", "No thought", "None again"]
    server = Server(*(Answer(chunk("length" if "Cut" in text else "stop", content=text)) for text in texts))
    seen = []
    for _ in texts:
        await server.reply()
        seen.append(tuple(server.text.values()))
    assert seen == [("Hm", "One"), (texts[1], ""), (texts[2], texts[2]), ("", texts[3])]


async def test_another_server_is_sent_only_what_openai_knows():
    usage = json.dumps({"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 5}})
    frames = [chunk(reasoning="Hm"), chunk(content="[DONE]"), chunk("length", content=None), usage, "[DONE]"]
    server = Server(Answer(*frames, SILENCE))
    end = await server.reply(options=Options(temperature=0, rescue=True), prefix=Prefix("", "Well"))
    assert server.text == {"thinking": "Hm", "answering": " [DONE]"}
    assert (end.reason, end.prompt_tokens, end.tokens) == ("length", 9, 5)
    assert set(server.bodies[0]) == {"model", "messages", "stream", "stream_options", "temperature"}
    assert [message["role"] for message in server.bodies[0]["messages"]] == ["user", "assistant", "user"]


async def test_stopping_aborts_a_silent_server():
    answer = Answer(chunk(content="So"), SILENCE)

    def stop_soon(control):
        asyncio.get_running_loop().call_later(0.01, setattr, control, "stop", "interrupted")

    assert (await Server(answer).reply(on_delta=stop_soon)).reason == "interrupted"
    assert answer.closed.is_set()


async def test_a_thinking_budget_asks_again_for_the_answer():
    thinking = Answer(*(chunk(reasoning_content=word) for word in "abcdef"))
    server = Server(thinking, Answer(chunk("stop", content="4")))
    await server.reply(owner="tabthink", options=Options(thinking_budget=2))
    assert (server.text, server.notices) == ({"thinking": "ab", "answering": "4"}, ["thinking_budget"])
    assert (server.bodies[1]["thinking_budget"], server.bodies[1]["messages"][-1]["reasoning_content"]) == (
        0,
        "ab",
    )
    assert thinking.closed.is_set()


@pytest.mark.parametrize(
    ("reads", "given", "code", "words"),
    [
        ([], {"status": Broken()}, "server_unreachable", "--allow-origin"),
        ([], {"status": Broken()}, "server_unreachable", "OLLAMA_ORIGINS"),
        ([], {"status": Broken()}, "server_unreachable", "LM Studio, turn on CORS"),
        ([], {"status": Broken()}, "server_unreachable", "local network access"),
        ([chunk(content="So"), chunk("content_filter"), "[DONE]"], {}, "server_filtered", "not whole"),
        ([chunk("abort", content="So")], {}, "server_failed", "`abort`"),
        ([], {"body": "<!doctype html>"}, "server_failed", "not as OpenAI's API does"),
        ([], {"body": {"response": "Hi"}}, "server_failed", "not as OpenAI's API does"),
        ([], {"body": {"error": "No such model."}}, "server_failed", "No such model."),
        ([], {"body": 'data: {"choi'}, "server_dropped", "ended before"),
        ([], {"status": 401}, "server_key", "another API key"),
        ([], {"status": 429}, "server_busy", "busy"),
        ([], {"status": 403, "body": {"error": "No use, sesame."}}, "server_failed", "It said: No use, …."),
        ([chunk(content="So")], {}, "server_dropped", "ended before"),
        ([chunk(content="So"), Broken()], {}, "server_dropped", "ended before"),
        (['{"error": {"message": "No memory."}}'], {}, "server_failed", "No memory."),
        (["[" * 5000], {}, "server_failed", "must be an object"),
        ([chunk(content=4)], {}, "server_failed", "must be text"),
    ],
)
async def test_a_failure_names_its_cause(reads, given, code, words):
    with pytest.raises(TabthinkError) as failure:
        await Server(Answer(*reads, **given)).reply()
    assert failure.value.code == code
    assert words in str(failure.value)


async def test_choosing_using_and_leaving_a_server():
    listing = {"data": [{"id": "b"}, {"id": "a"}]}
    server = Server(
        Answer(body=listing), Answer(status=404), Answer(body=listing), Answer(chunk("stop", content="Hi"))
    )
    events = []
    worker = Worker(lambda event: events.append(encode(event)))
    Servers(worker, server)
    BareReplies(worker)

    async def send(kind, data=None):
        worker.receive({"type": kind, "data": data})
        await worker.settle()
        return events[-1]

    assert (await send("use_server", {"url": "x"}))["models"] == ["a", "b"]
    assert (await send("use_server", {"url": "x"}))["code"] == "server_model"
    assert (await send("use_server", {"url": "x", "model": "b", "verify": False}))["url"] == "https://x/v1"
    assert len(server.bodies) == 2
    assert (await send("generate", [{"role": "user", "content": "hi"}]))["output"] == ["Hi"]
    assert await send("leave_server") == {"status": "server_left"}
    assert (await send("generate", [{"role": "user", "content": "hi"}]))["code"] == "not_loaded"


async def test_a_server_that_does_not_stream_is_read():
    message = {"reasoning_content": "Hm", "content": "Hi"}
    server = Server(Answer(body={"choices": [{"message": message, "finish_reason": "length"}]}))
    assert (await server.reply()).reason == "length"
    assert server.text == {"thinking": "Hm", "answering": "Hi"}


@in_no_time
async def test_ten_minutes_of_silence_end_a_reply():
    answer = Answer(chunk(content="So"), SILENCE)
    assert (await Server(answer).reply()).reason == "timeout"
    assert 599 < clock() < 602
    assert answer.closed.is_set()


async def test_continuing_does_not_restart_the_thinking_budget():
    server = Server(Answer(*[chunk(reasoning="a")] * 50), Answer(chunk("stop", content="4")))
    await server.reply(options=Options(thinking_budget=30), prefix=Prefix("abc " * 25))
    assert server.text == {"thinking": "aaaaa", "answering": "4"}


def serving(*answers):
    events = []
    worker = Worker(lambda event: events.append(encode(event)))
    Servers(worker, Server(*answers))
    return worker, events


@pytest.mark.parametrize("while_it", ["connects", "waits for a reply"])
async def test_a_cancelled_server_is_never_used(while_it):
    answer = Answer(status=SILENCE if while_it == "connects" else 200, body={"data": [{"id": "a"}]})
    worker, events = serving(answer)
    async with worker.active.turn:
        worker.receive({"type": "use_server", "data": {"url": "x"}, "requestId": 1})
        await asyncio.sleep(0.01)
        worker.receive({"type": "cancel_server"})
        await worker.settle()
    assert events == [{"status": "handled", "requestId": 1}]
    assert worker.active.replier is None and answer.closed.is_set()


@pytest.mark.parametrize(
    ("listing", "model", "outcome"),
    [
        ({"data": [{"id": "qwen3:latest"}]}, "qwen3", "server_ready"),
        ({"data": [{"id": "qwen3:latest"}]}, "qwen4", "no model named qwen4. It lists qwen3:latest."),
        ("<!doctype html>", "qwen3", "not as OpenAI's API does"),
    ],
)
async def test_a_model_must_be_one_that_the_server_lists(listing, model, outcome):
    worker, events = serving(Answer(body=listing))
    worker.receive({"type": "use_server", "data": {"url": "x", "model": model}})
    await worker.settle()
    assert outcome in events[0].get("data", events[0]["status"])


@pytest.mark.parametrize(
    ("status", "body", "outcome"),
    [
        (400, {"error": {"message": "messages is empty"}}, "server_ready"),
        (404, {"detail": "Not Found"}, "not as OpenAI's API does"),
        (200, {"error": "Unexpected endpoint. Returning 200 anyway"}, "not as OpenAI's API does"),
        (501, "<h1>Unsupported method</h1>", "not as OpenAI's API does"),
        (404, {"error": {"message": "The model m does not exist."}}, "m does not exist"),
    ],
)
async def test_a_server_that_lists_nothing_must_have_the_route_for_replies(status, body, outcome):
    worker, events = serving(Answer(status=404), Answer(status=status, body=body))
    worker.receive({"type": "use_server", "data": {"url": "x/path", "model": "m"}})
    await worker.settle()
    assert outcome in events[0].get("data", events[0]["status"])


@pytest.mark.parametrize(
    ("url", "obstacle", "words"),
    [
        ("localhost:11434", "MixedContentInWebKit", "Safari does not let.*tabthink serve.*its own page"),
        ("localhost:11434", "MixedContent", "OLLAMA_ORIGINS"),
        ("http://example.org", "MixedContent", "over plain HTTP"),
        ("example.org", "NetworkOff", "switched off"),
    ],
)
async def test_a_known_obstacle_is_named(url, obstacle, words):
    with pytest.raises(TabthinkError, match=words):
        await Endpoint(Server(Answer(status=Broken(obstacle))), url, None).models()


async def test_roles_alternate_after_a_reply_that_has_no_text():
    server = Server(Answer(chunk("stop", content="Hi")))
    model = RemoteModel(Endpoint(server, "example.org", None), "m", {})
    turns = [Message("system", "S"), Message("user", "One"), Message("user", "Two")]
    assert [piece async for piece in model.generate(Request(turns), Control())]
    assert server.bodies[0]["messages"][1:] == [{"role": "user", "content": "One\n\nTwo"}]


JOINS = [
    ("s2 s3 s4", "s0 s1", "s2 s3 s4 s0 s1"),
    ("s0 s1 s2", "s0 s1 s2 s3", "s0 s1 s2 s3"),
    ("So far, the quick bro", "the quick brown fox", "So far, the quick brown fox"),
    ("It ends with a space ", "with a space and more", "It ends with a space and more"),
    ("He said that", "that was all", "He said that that was all"),
    ("It is done", ", at last", "It is done, at last"),
    ("Steps:\n1. Mix", "2. Bake", "Steps:\n1. Mix\n2. Bake"),
    ("我们先计算", "这个数", "我们先计算这个数"),
]


@given(st.sampled_from(JOINS), st.integers(1, 9), st.sampled_from(["thinking", "answering"]))
def test_another_servers_continuation_is_joined_to_the_text(join, size, phase):
    old, new, whole = join
    field, begun = ("content", Prefix("", old)) if phase == "answering" else ("reasoning", Prefix(old))
    frames = [chunk(**{field: new[at : at + size]}) for at in range(0, len(new), size)]
    server = Server(Answer(*frames, "[DONE]"))
    asyncio.run(server.reply(prefix=begun))
    assert old + server.text[phase] == whole
