"""The real server on loopback: in a thread over a scripted engine, or as the `tabthink serve` command."""

import asyncio
import http.client
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

from tabthink.server.app import create_app
from tabthink.server.guard import Access
from tabthink.server.listener import Listener, bind
from tabthink.server.queue import Queue
from tests.support.scripted import TINY, scripted_model
from tools.environment import ROOT

COMMAND = [sys.executable, "-m", "tabthink"]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT / "py_worker")}


def eventually(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)


def user(text):
    return [{"role": "user", "content": text}]


def frames(response):
    """Each frame as (event, data), read by the SSE specification. A comment is (":", text)."""
    event, data = "message", []
    for raw in response:
        name, _, value = raw.decode().removesuffix("\n").partition(":")
        value = value.removeprefix(" ")
        if raw == b"\n":
            if data:
                yield event, "\n".join(data)
            event, data = "message", []
        elif name == "event":
            event = value
        elif name == "data":
            data.append(value)
        else:
            yield ":", value


def events(response):
    """The events of a whole `/generate` stream, which must end as it should."""
    assert response.status == 200, response.read()
    *body, last = (frame for frame in frames(response) if frame[0] != ":")
    assert last == ("done", "[DONE]")
    found = [json.loads(data) for _, data in body]
    assert [event["status"] for event in found] == [name for name, _ in body]
    return found


def said(found, state="answering"):
    return "".join(event["output"] for event in found if event.get("state") == state)


def refusal(response):
    return response.status, json.load(response)["error"]["code"]


class Client:
    def __init__(self, port):
        self.port, self.url = port, f"http://127.0.0.1:{port}"

    def connect(self, path, body=None, headers=None, method=None):
        """Sends the request, and reads nothing."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        connection.request(method or ("GET" if body is None else "POST"), path, data, headers or {})
        return connection

    def call(self, path, body=None, headers=None, method=None):
        return self.connect(path, body, {"Connection": "close", **(headers or {})}, method).getresponse()


class ScriptedServer(Client):
    """`runtime` is the ScriptedRuntime, once loaded. Loading waits for `may_load`, and raises each of `load_faults`."""

    name = TINY

    def __init__(
        self,
        models,
        scripts,
        *,
        access=None,
        site=None,
        depth=16,
        stall=30,
        context=4096,
        others=None,
        **options,
    ):
        """`others` gives the scripts of further models, by name."""
        self.context, self.loads, self.load_faults, self.may_load = context, 0, [], threading.Event()
        self.may_load.set()
        self._open = lambda: scripted_model(models, scripts, context=context, **options)
        further = (
            SimpleNamespace(
                name=name, context=context, open=lambda _, said=said: scripted_model(models, said)
            )
            for name, said in (others or {}).items()
        )
        self.queue = Queue(self, *further, depth=depth, stall=stall)
        self.socket = bind("127.0.0.1", 0, public=False)
        super().__init__(self.socket.getsockname()[1])
        self.listener = Listener(
            create_app(self.queue, access or Access(), site=site, hub=models), self.queue
        )
        self._thread = threading.Thread(target=self.listener.run, args=[[self.socket]], daemon=True)

    async def open(self, on_stage):
        self.loads += 1
        await asyncio.to_thread(self.may_load.wait)
        if self.load_faults:
            raise self.load_faults.pop()
        model = await self._open()
        self.runtime = model.runtime
        return model

    def shrink_buffers(self):
        """Later connections take only a few kilobytes that their client does not read."""
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self.listener.started)
        return self

    def __exit__(self, *_):
        self.may_load.set()
        self.listener.should_exit = True
        self._thread.join(30)
        assert not self._thread.is_alive()


@contextmanager
def serve_command(*flags, command=COMMAND, env=ENVIRONMENT, cwd=None):
    """Gives a Client, with the `process`."""
    arguments = [*command, "serve", "--port", "0", "--no-open", *map(str, flags)]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, env=env, cwd=cwd) as process:
        try:
            line = process.stdout.readline()
            client = Client(int(re.fullmatch(r"Tabthink is at http://127\.0\.0\.1:(\d+)/\n", line)[1]))
            client.process = process
            yield client
        finally:
            process.terminate()
