"""GGUF and safetensors natively: from a file, a folder and the hub."""

import hashlib
import json
import os
import shutil

import huggingface_hub
import pytest
from huggingface_hub import constants

import tabthink
from tabthink.native.source import Source
from tests.support.tiny import repository
from tools.models.tiny import FIXTURES
from tools.static import StaticHandler, StaticServer

FIRST_PART = "model-Q4_K_M-00001-of-00002.gguf"


@pytest.fixture(autouse=True)
def assets(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
    return tmp_path / "assets"


class Hub(StaticHandler):
    """As much of the hub as huggingface_hub needs. It notes the files that are fetched whole."""

    def do_GET(self):
        folder, path, status = self.server.mounts["/"], self.path.partition("?")[0], 200
        headers = {"X-Repo-Commit": "c0ffee" + "0" * 34}
        self.server.asked.append(path)
        if "/a/b/" not in path:
            status, body = 404, b""
        elif path.startswith("/api/"):
            files = [{"type": "file", "path": file.name, "size": 1, "oid": "0"} for file in folder.iterdir()]
            body = json.dumps(files).encode()
        else:
            body = (folder / (name := path.split("/", 5)[5])).read_bytes()
            headers["ETag"] = hashlib.sha256(body).hexdigest()
            if wanted := self.headers.get("Range"):
                first, last = map(int, wanted.removeprefix("bytes=").split("-"))
                status, body = 206, body[first : last + 1]
            elif self.command == "GET" and name == self.server.refused:
                status, body = 403, b""
            elif self.command == "GET" and name.endswith((".gguf", ".safetensors")):
                self.server.fetched.append(name)
                body = body[:-4] + b"!!!!" if name == self.server.spoiled else body
        self.send_response(status)
        for header, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET


@pytest.fixture
def hub(tmp_path, monkeypatch):
    (folder := tmp_path / "hub").mkdir()
    with StaticServer({"/": folder}, handler=Hub) as server:
        server.folder, server.asked, server.fetched, server.refused, server.spoiled = (
            folder,
            [],
            [],
            None,
            None,
        )
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        api = huggingface_hub.HfApi(server.url)
        monkeypatch.setattr(huggingface_hub, "list_repo_files", api.list_repo_files)
        yield server


def tokens(model, **options):
    with tabthink.load(model, **options) as opened:
        return opened.name, opened.generate("hi", max_new_tokens=3, temperature=0).wait().tokens


def test_a_gguf_file_opens_by_its_path_its_folder_or_its_type(tmp_path):
    folder = repository("q4-k-m", tmp_path / "models/me/tiny")
    assert tokens(folder / FIRST_PART) == ("model-Q4_K_M", 3)
    for source in (
        Source(str(folder)),
        Source(f"{folder}:q4_k_m"),
        Source("me/tiny:Q4_K_M", tmp_path / "models"),
    ):
        assert source.locate() == (folder, FIRST_PART)
    assert Source(models=tmp_path / "models").in_the_page() == {"model": "me/tiny", "file": FIRST_PART}
    assert Source(models=folder).locate() == (folder, FIRST_PART)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("none.gguf", "There is no file or folder"),
        ("config.json", "is not a GGUF file"),
        ("cut.gguf", "cut.gguf cannot be read as GGUF: it is cut short"),
        (":Q2_K", "no GGUF file of the type Q2_K"),
    ],
)
def test_a_path_that_cannot_run_is_named_with_its_cause(tmp_path, path, words):
    folder = repository("llama", tmp_path / "llama")
    (folder / "cut.gguf").write_bytes((folder / "model.gguf").read_bytes()[:5000])
    with pytest.raises(tabthink.TabthinkError, match=words):
        tabthink.load(f"{folder}{path}" if path.startswith(":") else folder / path)


def test_a_folder_of_safetensors_is_quantised_once_and_again_when_it_changes(tmp_path, assets):
    folder = repository("llama", tmp_path / "llama", "safetensors")
    before = sorted(folder.iterdir())
    assert Source(str(folder), dtype="fp16").locate() == (folder, "model.safetensors")
    assert tokens(folder) == ("llama", 3)
    [copy] = assets.rglob("q8/model.safetensors")
    made, kept = copy.stat().st_mtime_ns, copy.read_bytes()
    assert Source(str(folder)).locate() == (copy.parent, copy.name)
    assert (copy.stat().st_mtime_ns, sorted(folder.iterdir())) == (made, before)
    with (folder / copy.name).open("r+b") as file:
        file.seek(-4000, os.SEEK_END)
        file.write(bytes(4000))
    Source(str(folder)).locate()
    assert copy.read_bytes() != kept


def test_shards_from_the_hub_are_kept_only_quantised_and_a_second_try_goes_on(hub, tmp_path, assets):
    shards = sorted(
        path.name for path in repository("qwen3.5", hub.folder, "safetensors").glob("*.safetensors")
    )
    hub.refused = shards[1]
    with pytest.raises(tabthink.TabthinkError, match="could not be downloaded"):
        Source("a/b").locate()
    hub.refused, hub.spoiled = None, shards[1]
    with pytest.raises(tabthink.TabthinkError, match="SHA-256"):
        Source("a/b").locate()
    hub.spoiled = None
    folder, _ = Source("a/b").locate()
    assert hub.fetched == [*shards[:2], *shards[1:]]
    assert sorted(tmp_path.glob("[ac]*/**/*.safetensors")) == [folder / name for name in shards]
    hub.asked.clear()
    assert (tokens("a/b"), hub.asked) == (("a/b", 3), [])


def test_one_gguf_file_of_the_hub_is_fetched_once(hub):
    parts = sorted(path.name for path in repository("q4-k-m", hub.folder).iterdir())
    shutil.copy(FIXTURES / "llama/model.gguf", hub.folder / "model-F16.gguf")
    assert tokens("a/b:q4_k_m") == ("a/b:Q4_K_M", 3)
    hub.asked.clear()
    assert (Source("a/b").locate()[1], hub.asked, sorted(hub.fetched)) == (FIRST_PART, [], parts)
    assert Source("a/b:F16").locate()[1] == "model-F16.gguf"


def test_what_cannot_run_is_refused_before_it_is_fetched(hub):
    (hub.folder / "m.gguf").write_bytes(
        (FIXTURES / "llama/model.gguf").read_bytes().replace(b"llama", b"mamba")
    )
    with pytest.raises(tabthink.TabthinkError, match="its architecture is `mamba`"):
        Source("a/b").locate()
    assert hub.fetched == []
