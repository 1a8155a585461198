"""A plain static server on loopback, with no special headers, like GitHub Pages."""

import sys
import threading
from collections.abc import Mapping
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self


class StaticHandler(SimpleHTTPRequestHandler):
    server: "StaticServer"
    extensions_map = {  # noqa: RUF012
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def translate_path(self, path: str) -> str:
        mounts = self.server.mounts
        prefix = max((prefix for prefix in mounts if path.startswith(prefix)), key=len, default=None)
        if prefix is None:
            return ""
        self.directory = str(mounts[prefix])
        return super().translate_path(path[len(prefix) :]) if prefix.endswith("/") else self.directory

    def log_message(self, format: str, *args: Any) -> None:
        pass


class StaticServer(ThreadingHTTPServer):
    """Serves folders (mounted at paths that end in a slash) and single files. As a context, it runs in a thread."""

    request_queue_size = 128

    def __init__(
        self, mounts: Mapping[str, Path], port: int = 0, handler: type[StaticHandler] = StaticHandler
    ):
        super().__init__(("127.0.0.1", port), handler)
        self.mounts = dict(mounts)
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
