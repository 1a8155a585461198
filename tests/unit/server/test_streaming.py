"""`/generate` over real connections, and clients that misbehave."""

import json
import shutil
import socket
import subprocess
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest

from tabthink.engine.port import Abilities
from tabthink.errors import TabthinkError
from tabthink.server import stream
from tabthink.server.guard import Access
from tests.support import scripted
from tests.support.scripted import TINY
from tests.support.server import Client, events, eventually, frames, refusal, said, serve_command, user
from tools.environment import ROOT

AWKWARD = "One\n\ndata: [DONE]\n\nevent: error\r\n[DONE]\u2028 🧮 龘 ∮ é"
LONG = " ".join(f"w{n}" for n in range(1200))
SCRIPTS = {"awkward": f"Hm.</think>{AWKWARD}", "long": f"</think>{LONG}", "": "Let me see.</think>Hello"}


def with_slots(monkeypatch, count):
    monkeypatch.setattr(scripted, "Abilities", partial(Abilities, slots=count))


def test_both_methods_stream_whole_characters_and_no_prompt(serve):
    server = serve(SCRIPTS, bytewise=True)
    assert server.call("/v1/models").status == 200
    assert server.loads == 0
    for response in (
        server.call("/generate?prompt=awkward"),
        server.call("/generate", {"messages": user("awkward")}),
    ):
        assert response.headers["Content-Type"].startswith("text/event-stream")
        assert (response.headers["Cache-Control"], response.headers["X-Accel-Buffering"]) == (
            "no-cache",
            "no",
        )
        start, *updates, end = events(response)
        assert (start["status"], end["status"], end["reason"]) == ("start", "complete", "stop")
        assert (said(updates, "thinking"), end["output"]) == ("Hm.", ["Hm." + AWKWARD])
        assert [update["output"] for update in updates if update["state"] == "answering"] == list(AWKWARD)
    assert server.loads == 1


def test_only_get_has_a_length_of_its_own(serve):
    server = serve(SCRIPTS, bytewise=True, context=2200)
    end = events(server.call("/generate?prompt=long"))[-1]
    assert (end["reason"], end["numTokens"]) == ("length", 2048)
    assert events(server.call("/generate?prompt=long&max_new_tokens=7&temperature=0"))[-1]["numTokens"] == 7
    end = events(server.call("/generate", {"messages": user("long")}))[-1]
    assert (end["reason"], end["promptTokens"] + end["numTokens"]) == ("length", 2200)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/generate", {}),
        ("/v1/chat/completions", {"stream": True}),
        ("/v1/chat/completions", {"stream": False}),
    ],
)
def test_a_client_that_leaves_stops_its_reply_or_gives_up_its_place(serve, monkeypatch, path, body):
    with_slots(monkeypatch, 1)
    server = serve(SCRIPTS, bytewise=True, delay=0.05)
    running = server.connect(path, {"messages": user("long"), **body})
    eventually(lambda: hasattr(server, "runtime") and server.runtime.picked > 2)
    waiting = server.connect(path, {"messages": user("never read"), **body})
    eventually(lambda: len(server.queue) == 2)
    waiting.close()
    eventually(lambda: len(server.queue) == 1)
    running.close()
    # Left to itself, the reply would take over three minutes.
    eventually(lambda: len(server.queue) == 0)
    assert b"never read" not in server.runtime.engine.text()
    assert said(events(server.call("/generate?prompt=hi"))) == "Hello"


def deaf(server):
    """A connection that asks for a long reply, and has room for little of it."""
    server.shrink_buffers()
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    connection.connect(("127.0.0.1", server.port))
    connection.sendall(b"GET /generate?prompt=long HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
    eventually(lambda: hasattr(server, "runtime") and server.runtime.picked)
    return connection


def test_a_client_that_does_not_read_holds_up_nobody_and_loses_nothing(serve):
    server = serve(SCRIPTS, bytewise=True)
    with deaf(server) as connection:
        assert said(events(server.call("/generate?prompt=hi"))) == "Hello"
        assert server.listener.server_state.tasks, "Its response should still be waiting to be sent."
        text = connection.makefile("rb").read()
    assert text.count(b"event: update") == 2047
    assert b"event: done" in text


def test_a_client_that_never_reads_is_dropped(serve, monkeypatch):
    monkeypatch.setattr(stream, "SEND_TIMEOUT", 0.2)
    server = serve(SCRIPTS, bytewise=True)
    with deaf(server) as connection:
        eventually(lambda: not server.listener.server_state.tasks and not len(server.queue))
        assert b"event: done" not in connection.makefile("rb").read()


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (TabthinkError("out_of_memory", "The model ran out of memory."), "out_of_memory"),
        (ZeroDivisionError("a secret"), "internal"),
        ("hang", "timeout"),
    ],
)
def test_a_failing_model_gives_an_error_event_and_the_next_request_works(serve, fault, code):
    server = serve(SCRIPTS, bytewise=True, faults={3: fault}, stall=2 if fault == "hang" else 30)
    *before, error = events(server.call("/generate?prompt=hi"))
    assert said(before, "thinking") == "Let"
    assert (error["status"], error["code"]) == ("error", code)
    assert "secret" not in json.dumps(error)
    assert said(events(server.call("/generate?prompt=hi"))) == "Hello"


def test_a_model_that_fails_to_load_is_tried_again(serve):
    server = serve(SCRIPTS)
    server.load_faults += [TabthinkError("bad_download", "The line broke.")] * 2
    error = events(server.call("/generate?prompt=hi"))[-1]
    assert (error["code"], error["data"]) == ("load_failed", "The model could not be loaded. The line broke.")
    assert refusal(server.call("/v1/chat/completions", {"messages": user("hi")})) == (503, "load_failed")
    assert said(events(server.call("/generate?prompt=hi"))) == "Hello"


def wait_for_keep_alives(received, count):
    for _ in range(count):
        assert next(frame for frame in received if frame[0] in (":", "error", "done")) == (":", "keep-alive")


def test_loading_and_queueing_get_keep_alives_and_are_no_stall(serve, monkeypatch):
    monkeypatch.setattr(stream, "KEEP_ALIVE", 0.25)
    monkeypatch.setattr(stream, "HEAD_PATIENCE", 0.05)
    server = serve(SCRIPTS, bytewise=True, delay=0.02, stall=1.5)
    # With one slot, the second reply waits for the first.
    with_slots(monkeypatch, 1)
    server.may_load.clear()
    first = server.call("/generate?prompt=long")
    second = frames(server.call("/generate?prompt=hi"))
    wait_for_keep_alives(second, 8)
    server.may_load.set()
    wait_for_keep_alives(second, 8)
    first.close()
    assert [name for name, _ in second if name != ":"][-2:] == ["complete", "done"]
    assert server.loads == 1


def test_prefill_gets_keep_alives(serve, monkeypatch):
    monkeypatch.setattr(stream, "KEEP_ALIVE", 0.02)
    server = serve(SCRIPTS, bytewise=True, delay=0.05)
    names = [name for name, _ in frames(server.call("/generate", {"messages": user("x " * 200)}))]
    assert ":" in names[names.index("start") : names.index("update")]


def test_shutting_down_tells_each_client(serve):
    server = serve(SCRIPTS, bytewise=True, delay=0.05)
    responses = [server.call("/generate?prompt=long") for _ in range(2)]
    server.listener.should_exit = True
    assert [events(response)[-1]["code"] for response in responses] == ["shutting_down"] * 2


def test_fifty_clients_each_get_their_own_whole_answer_or_a_429(serve):
    answers = {f"client {n};": " ".join(f"{n}.{word}" for word in range(6)) for n in range(50)}
    server = serve({key: "</think>" + text for key, text in answers.items()})
    server.may_load.clear()

    def ask(key):
        response = server.call("/generate", {"messages": user(key)})
        return said(events(response)) if response.status == 200 else refusal(response)

    with ThreadPoolExecutor(50) as pool:
        asked = {key: pool.submit(ask, key) for key in answers}
        eventually(lambda: sum(future.done() for future in asked.values()) == 50 - 17)
        server.may_load.set()
    results = {key: future.result() for key, future in asked.items()}
    assert sum(results[key] == answers[key] for key in answers) == 17
    assert list(results.values()).count((429, "rate_limit_exceeded")) == 33
    eventually(lambda: not len(server.queue) and not server.listener.server_state.tasks)


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_text_passes_through_the_documented_nginx_as_it_comes(serve, tmp_path):
    server = serve(SCRIPTS, stall=600, access=Access.of(["llm.example.org"], [], "key"))
    with closing(socket.create_server(("127.0.0.1", 0))) as probe:
        front = Client(probe.getsockname()[1])
    location = (ROOT / "docs/server.md").read_text(encoding="utf-8").split("```nginx")[1].split("```")[0]
    paths = "".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        textwrap.dedent(f"""
            daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
            http {{ access_log off; {paths} server {{
                listen 127.0.0.1:{front.port}; {location.replace(":8000", f":{server.port}")}
            }} }}""")
    )
    headers = {"Host": "llm.example.org", "Origin": "https://llm.example.org", "Authorization": "Bearer key"}
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            eventually(lambda: psutil.Process(nginx.pid).net_connections())
            assert refusal(front.call("/generate?prompt=hi")) == (401, "invalid_api_key")
            assert said(events(front.call("/generate?prompt=awkward", headers=headers))) == AWKWARD

            server.runtime.delay = 0.1
            front.call("/generate?prompt=long", headers=headers).close()
            eventually(lambda: not len(server.queue))

            # The model hangs after five tokens, so a proxy that waited for more would show none.
            server.runtime.faults[server.runtime.picked + 5] = "hang"
            received = frames(front.call("/generate?prompt=hi", headers=headers))
            assert next(name for name, _ in received if name not in ("start", ":")) == "update"
        finally:
            nginx.terminate()


def test_four_clients_all_stream_at_once(serve):
    # Left to itself, each reply would take over three minutes.
    server = serve(SCRIPTS, bytewise=True, delay=0.1)
    responses = [server.call("/generate?prompt=long") for _ in range(4)]
    for response in responses:
        assert next(name for name, _ in frames(response) if name not in ("start", ":")) == "update"
    assert len(server.queue) == 4


@pytest.mark.parametrize(("slots", "asked"), [(16, {"attempts": 16}), (4, {"n": 8})])
def test_no_request_takes_every_slot(serve, monkeypatch, slots, asked):
    with_slots(monkeypatch, slots)
    server = serve(SCRIPTS, bytewise=True, delay=0.05)
    greedy = server.connect("/v1/chat/completions", {"messages": user("long"), **asked})
    eventually(lambda: hasattr(server, "runtime") and server.runtime.picked > 32)
    # Left to themselves, the attempts would take minutes.
    assert said(events(server.call("/generate?prompt=hi"))) == "Hello"
    assert len(server.queue) == 1
    greedy.close()
    eventually(lambda: not len(server.queue) and not server.listener.server_state.tasks)


def test_choices_that_wait_their_turn_all_come(serve, monkeypatch):
    with_slots(monkeypatch, 4)
    answer = json.load(serve(SCRIPTS).call("/v1/chat/completions", {"messages": user("hi"), "n": 5}))
    assert [choice["message"]["content"] for choice in answer["choices"]] == ["Hello"] * 5


def test_attempts_that_wait_their_turn_vote_too(serve):
    server = serve({"": "Hm.</think>The answer is 4."}, bytewise=True)
    answer = json.load(server.call("/v1/chat/completions", {"messages": user("2 + 2?"), "attempts": 16}))
    assert answer["choices"][0]["message"]["content"] == "The answer is 4."
    assert answer["usage"]["completion_tokens"] > 8 * len("Hm.The answer is 4.")
    assert len(server.queue) == 0


def test_a_request_for_another_model_waits_for_those_before_it(serve):
    server = serve(SCRIPTS, bytewise=True, delay=0.02, others={"other/second": {"": "</think>Second"}})

    def ask(model, text="hi"):
        count = len(server.queue)
        connection = server.connect("/v1/chat/completions", {"model": model, "messages": user(text)})
        eventually(lambda: len(server.queue) > count)
        return connection

    running, second, first = ask(None, "long"), ask("second"), ask(server.name)
    eventually(lambda: hasattr(server, "runtime") and server.runtime.picked > 2)
    assert (server.loads, len(server.queue)) == (1, 3)
    running.close()
    answers = [json.load(each.getresponse()) for each in (second, first)]
    assert [(each["model"], each["choices"][0]["message"]["content"]) for each in answers] == [
        ("other/second", "Second"),
        (server.name, "Hello"),
    ]
    assert server.loads == 2


def test_every_model_in_the_folder_is_listed_and_loads_when_asked_for(models, tmp_path):
    names = ["one/tiny", "two/tiny"]
    for name in names:
        shutil.copytree(models / TINY, tmp_path / name)
    with serve_command("--models", tmp_path) as server:
        assert [card["id"] for card in json.load(server.call("/v1/models"))["data"]] == names
        for asked, name in (None, names[0]), (names[1], names[1]), (names[0], names[0]):
            body = {"model": asked, "messages": user("hi"), "max_tokens": 2}
            assert json.load(server.call("/v1/chat/completions", body))["model"] == name
        assert refusal(server.call("/v1/models/three")) == (404, "model_not_found")
