"""The library over a disk and a static mirror that live in memory."""

import asyncio
import hashlib
import json
from contextlib import asynccontextmanager

import pytest

from tabthink.library.library import Library
from tabthink.library.ports import CHECKPOINT, DiskFull, Head, Unreachable
from tabthink.native.quantise import converted
from tabthink.protocol.loading import Checked, Choice

MIRROR = "https://mirror.test/models"
#: A protobuf whose graph field holds 1,000 bytes.
ONNX = b"\x08\x09\x3a\xe8\x07" + bytes(range(250)) * 4
FILES = {
    "config.json": b'{"architectures": ["Qwen2ForCausalLM"]}',
    "tokenizer.json": b"{}",
    "tokenizer_config.json": b'{"chat_template": "x"}',
    "onnx/model_q4f16.onnx": ONNX,
}


class Sink:
    def __init__(self, data):
        self.data, self.clear = data, data.clear

    def size(self):
        return len(self.data)

    async def finish(self):
        return hashlib.sha256(self.data).hexdigest()


class Disk:
    def __init__(self):
        self.files, self.claims, self.grants = {}, 10**10, 10**10

    async def names(self, folder):
        return list({path.removeprefix(folder + "/").split("/")[0] for path in self.files})

    async def size(self, path):
        return len(self.files[path]) if path in self.files else None

    async def read(self, path, offset=0, length=None):
        return bytes(self.files[path][offset:][:length]) if path in self.files else None

    async def write(self, path, data):
        self.files[path] = bytearray(data)

    async def remove(self, path):
        self.files = {
            name: data for name, data in self.files.items() if not f"{name}/".startswith(f"{path}/")
        }

    @asynccontextmanager
    async def append(self, path, *, hashed, recipe=None):
        if recipe is None:
            yield Sink(self.files.setdefault(path, bytearray()))
            return
        published = self.files.setdefault(path + CHECKPOINT, bytearray())
        yield Sink(published)
        steps = (converted(published[s.offset :][: s.length], s.type, s.into) for s in recipe.steps)
        self.files[path] = bytearray(recipe.start + b"".join(steps))

    async def free(self):
        return self.claims

    async def fits(self, path, size):
        return size <= self.grants


class Response:
    def __init__(self, head, body, fault):
        self.head, self.body, self.fault, self.poured = head, body, fault, 0

    async def read(self, limit):
        return self.body

    async def pour(self, sink, limit):
        if self.fault == "full":
            raise DiskFull
        if isinstance(self.fault, float) and self.poured >= self.fault * len(ONNX):
            raise Unreachable("the connection failed")
        chunk = self.body[self.poured : self.poured + max(100, len(self.body) // 20)]
        self.poured += len(chunk)
        sink.data += chunk
        return bool(chunk)


class Network:
    """Each GET of weights takes a fault: a status, "full", or the share of the file after which it drops."""

    def __init__(self):
        self.files, self.faults, self.requests = {}, [], []
        #: The URLs that were fetched to their end; and sizes to claim for files, by name.
        self.unbounded, self.sizes = [], {}
        self.modified, self.ranges, self.missing = "Monday", True, Head(404, {})

    @asynccontextmanager
    async def request(self, url, *, method="GET", start=None, length=None):
        self.requests.append((method, url, start))
        self.unbounded += [url] if method == "GET" and length is None else []
        fault = self.faults.pop(0) if self.faults and method == "GET" and ".onnx" in url else None
        if url not in self.files and self.missing is None:
            raise Unreachable("the connection failed")
        ranged = self.ranges and start is not None
        body = self.files.get(url, b"")[start if ranged else 0 :][: length if ranged else None]
        size = self.sizes.get(url.rpartition("/")[2], len(body))
        head = Head(206 if ranged else 200, {"content-length": str(size), "last-modified": self.modified})
        if isinstance(fault, int):
            head = Head(fault, {"retry-after": "7"} if fault == 429 else {})
        yield Response(head if url in self.files else self.missing, body, fault)


class Locks:
    async def take(self, name):
        return lambda: None


class World:
    def __init__(self):
        self.disk, self.network, self.events, self.sleeps = Disk(), Network(), [], []
        self.browser = Checked(webgpu=True, f16=True)
        self.library = Library(
            self.network, self.disk, Locks(), "https://site.test/app/worker.js", self._sleep
        )
        self.publish(FILES)

    async def _sleep(self, seconds):
        self.sleeps.append(seconds)
        await asyncio.sleep(0)

    def publish(self, changes, layout="", api=False):
        """Serves the usual files with `changes`, of which None removes one. The API lists names only."""
        files = {path: data for path, data in {**FILES, **changes}.items() if data is not None}
        self.network.files = {f"{MIRROR}/a/b/{layout}{path}": data for path, data in files.items()}
        if api:
            siblings = [{"rfilename": path} for path in files]
            listing = json.dumps({"sha": layout.split("/")[1], "siblings": siblings}).encode()
            self.network.files[f"{MIRROR}/api/models/a/b/revision/main?blobs=true"] = listing

    def publish_folder(self, folder, api=True, **more):
        """Serves a folder's files and `more`, and nothing else."""
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
        self.publish(dict.fromkeys(FILES) | files | more, "resolve/one/" if api else "", api)

    def wanted(self, **choice):
        return self.library.resolve(Choice(**{"model": "a/b", "hub": MIRROR, **choice}), self.browser)

    async def obtain(self, **choice):
        return await self.library.obtain(self.wanted(**choice), self.events.append, lambda _: None)

    def weights(self):
        return [bytes(data) for path, data in self.disk.files.items() if path.endswith(".onnx")]

    def starts(self):
        return [start for method, url, start in self.network.requests if method == "GET" and ".onnx" in url]


@pytest.fixture
def world():
    return World()


@pytest.fixture
def onnx():
    return ONNX
