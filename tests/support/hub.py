"""A hub on loopback that behaves as the real one does, and misbehaves on request.

It lists files with their hashes, and redirects large ones to single-use URLs on a second origin.
"""

import hashlib
import itertools
import json
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from tools.static import StaticHandler, StaticServer

COMMIT = "c0ffee" + "0" * 34


@dataclass
class Fault:
    """What goes wrong with one request for the weights. Fractions are of the whole file."""

    status: int | None = None
    drop_at: float | None = None
    #: Send this much, then wait for `hub.release`.
    hold_at: float | None = None
    #: Takes the file's bytes and gives what is sent in their place.
    swap: object = None
    content_type: str = "application/octet-stream"
    ignore_range: bool = False


@dataclass
class Request:
    method: str
    url: str
    headers: dict[str, str]

    @property
    def start(self):
        return int(self.headers.get("range", "bytes=0-").removeprefix("bytes=").split("-")[0])


class _Handler(StaticHandler):
    def do_GET(self):
        hub = self.server.hub
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.seen = Request(self.command, self.server.url + self.path, headers)
        hub.requests.append(self.seen)
        path = unquote(urlsplit(self.path).path).strip("/")
        if self.server is hub.cdn:
            file = hub.signed.pop(path, None)
            return self._weights(file.read_bytes()) if file else self._answer(403)
        if path.startswith("api/models/"):
            return self._listing(hub.models / path.removeprefix("api/models/").removesuffix("/revision/main"))
        repository, found, name = path.partition(f"/resolve/{COMMIT}/")
        file = hub.models / repository / name
        if not found or not file.is_file():
            return self._answer(404)
        if not _is_large(file):
            return self._answer(200, file.read_bytes())
        key = f"signed/{next(hub.count)}/{name}"
        hub.signed[key] = file
        return self._answer(302, headers={"Location": f"{hub.cdn.url}/{key}"})

    do_HEAD = do_GET

    def _listing(self, folder):
        if not folder.is_dir():
            return self._answer(401, b'{"error": "Invalid username or password."}')
        siblings = []
        for file in filter(lambda path: path.is_file(), sorted(folder.rglob("*"))):
            sibling = {"rfilename": file.relative_to(folder).as_posix(), "size": file.stat().st_size}
            if _is_large(file):
                sibling["lfs"] = {
                    "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
                    "size": sibling["size"],
                }
            siblings.append(sibling)
        return self._answer(200, json.dumps({"sha": COMMIT, "siblings": siblings}).encode())

    def _weights(self, data):
        hub = self.server.hub
        if end := self.seen.headers.get("range", "").partition("-")[2]:
            # A header is being read, which is no request for weights.
            hub.requests.remove(self.seen)
            part = data[self.seen.start : int(end) + 1]
            return self._answer(206, part, {"Content-Range": f"bytes {self.seen.start}-{end}/{len(data)}"})
        fault = hub.faults.pop(0) if hub.faults else Fault()
        if fault.status:
            return self._answer(fault.status, b"Not now", {"Retry-After": "1"})
        data = fault.swap(data) if fault.swap else data
        start, headers = 0, {"Content-Type": fault.content_type, "ETag": '"not-the-hash"'}
        if ranged := "range" in self.seen.headers and not fault.ignore_range:
            start = self.seen.start
            headers["Content-Range"] = f"bytes {start}-{len(data) - 1}/{len(data)}"
        cut = int(len(data) * (fault.drop_at or fault.hold_at or 1))
        self._answer(206 if ranged else 200, data[start:cut], headers, length=len(data) - start)
        if fault.hold_at:
            hub.release.wait()
            self.wfile.write(data[cut:])
        return None

    def _answer(self, status, body=b"", headers=None, length=None):
        self.send_response(status)
        cors = {
            "Access-Control-Allow-Origin": "*",
            "Access-Control-Expose-Headers": "Content-Range, Retry-After",
        }
        for name, value in {**cors, "Content-Length": length or len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


def _is_large(file):
    return ".onnx" in file.name or file.suffix in (".gguf", ".safetensors")


class FaultyHub(ExitStack):
    """Serves `models` at `url`. Each request for weights takes the next of `faults`, if there is one."""

    def __init__(self, models):
        super().__init__()
        self.models, self.faults, self.requests, self.signed = models, [], [], {}
        self.count, self.release = itertools.count(), threading.Event()
        front, self.cdn = (self.enter_context(StaticServer({}, handler=_Handler)) for _ in range(2))
        front.hub = self.cdn.hub = self
        self.url = front.url
        self.callback(self.release.set)

    @property
    def weight_requests(self):
        return [request for request in self.requests if request.url.startswith(self.cdn.url + "/")]
