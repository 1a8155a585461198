"""The Python API, and where models come from."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import pytest

import tabthink
from tabthink.native.source import Source
from tests.support.scripted import TINY, scripted_model
from tests.support.server import COMMAND, ENVIRONMENT
from tools.static import StaticHandler, StaticServer

SCRIPTS = {"long": "</think>" + " ".join(map(str, range(900))), "two": "</think>Two", "": "Hm.</think>Hello"}


@pytest.fixture
def model(models, monkeypatch):
    monkeypatch.setattr(Source, "open", lambda _: scripted_model(models, SCRIPTS, delay=0.01))
    with tabthink.load(TINY, models=models) as model:
        yield model


def test_importing_the_package_loads_nothing_else():
    code = "import sys, tabthink; print([name for name in sys.modules if name.startswith('tabthink.')])"
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=ENVIRONMENT).strip()
        == b"['tabthink.errors']"
    )


async def test_a_reply_streams_even_where_a_loop_already_runs(model):
    reply = model.generate([{"role": "user", "content": "hi"}])
    assert "".join(delta.text for delta in reply if delta.phase == "answering") == "Hello"
    assert (reply.reasoning, reply.answer, reply.reason) == ("Hm.", "Hello", "stop")
    assert reply.wait().answer == "Hello"


def test_leaving_the_loop_stops_the_reply(model):
    reply = model.generate("long")
    for _ in reply:
        break
    assert model.generate("hi").wait().answer == "Hello"
    assert reply.wait().reason == "interrupted"


def test_threads_each_get_their_own_reply(model):
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda text: model.generate(text).wait().answer, ["hi", "two"] * 2)
    assert list(answers) == ["Hello", "Two"] * 2


def test_errors_name_their_cause_and_closing_ends_all(model):
    with pytest.raises(tabthink.TabthinkError, match="`temperature` must be a number"):
        model.generate("hi", temperature=float("nan"))
    with pytest.raises(tabthink.TabthinkError, match=r"`messages\[0\].content` is missing"):
        model.generate([{"role": "user"}])
    too_long = model.generate("x " * 9000)
    for _ in range(2):
        with pytest.raises(tabthink.TabthinkError, match="no room"):
            too_long.wait()
    replies = [model.generate("long"), model.generate("long")]
    model.close()
    assert [reply.wait().reason for reply in replies] == ["interrupted"] * 2
    assert "tabthink" not in [thread.name for thread in threading.enumerate()]
    with pytest.raises(tabthink.TabthinkError, match="closed"):
        model.generate("hi")


def test_a_folder_is_a_model_and_a_lone_model_is_the_default(models, tmp_path):
    folder = shutil.copytree(models / TINY, tmp_path / "me/my model")
    with tabthink.load(folder) as model:
        assert (model.name, model.generate("hi", max_new_tokens=3, seed=1).wait().tokens) == ("my model", 3)
    assert Source(models=tmp_path).name == Source("me/my model", tmp_path).name == "me/my model"
    shutil.rmtree(folder / "onnx")
    with pytest.raises(tabthink.TabthinkError, match=r"it has no onnx/model_q4\.onnx"):
        tabthink.load(folder)


class HubHandler(StaticHandler):
    """As much of the hub as huggingface_hub needs to list and fetch a repository."""

    def do_GET(self):
        folder, path = self.server.mounts["/"], self.path.partition("?")[0]
        self.server.asked.append(path)
        headers = {"X-Repo-Commit": "c0ffee" + "0" * 34}
        if TINY not in path:
            status, body, headers = 404, b"", {"X-Error-Code": "RepoNotFound"}
        elif path.startswith("/api/"):
            files = [file.relative_to(folder).as_posix() for file in folder.rglob("*.*")]
            status, body = (
                200,
                json.dumps([{"type": "file", "path": f, "size": 1, "oid": "0"} for f in files]).encode(),
            )
        else:
            status, body = 200, (folder / path.split("/", 5)[5]).read_bytes()
            headers["ETag"] = hashlib.sha256(body).hexdigest()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


def test_the_hub_gives_one_precision_once(models, tmp_path):
    with StaticServer({"/": models / TINY}, handler=HubHandler) as hub:
        hub.asked = []
        env = ENVIRONMENT | {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}

        def chat(name):
            hub.asked.clear()
            flags = ["chat", "--model", name, "--max-tokens", "2", "--seed", "1", "hi"]
            return subprocess.run([*COMMAND, *flags], input="", capture_output=True, text=True, env=env)

        assert "Cut short at 2 tokens" in chat(TINY).stderr
        assert huggingface_hub.try_to_load_from_cache(TINY, "onnx/model_q4.onnx", cache_dir=tmp_path)
        assert not any("q4f16" in path for path in hub.asked)
        assert (chat(TINY).returncode, hub.asked) == (0, [])
        assert "no public model named local/none" in chat("local/none").stderr
