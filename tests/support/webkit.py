"""WebKitGTK's MiniBrowser, which has Safari's engine but no WebGPU.

Its WebDriver gives only private windows, which cannot store a model. So the browser runs as a person's would, and a
script that the test puts ahead of the page's own fetches expressions to evaluate.
"""

import json
import os
import queue
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tools.environment import DIST
from tools.static import StaticHandler, StaticServer

#: Safari has these, and the GTK port leaves them off.
FEATURES = "+FileSystem,+AccessHandle,+FileSystemWritableStream,+StorageAPI,+StorageAPIEstimate"
#: Safari has access handles, and the GTK port throws. This one keeps the bytes, and writes them through a stream.
ACCESS_HANDLES = """{
    const files = FileSystemFileHandle.prototype, { getFile } = files;
    let written = Promise.resolve();
    files.getFile = function () { return written.then(() => getFile.call(this)); };
    files.createSyncAccessHandle = async function () {
        let bytes = new Uint8Array(await (await this.getFile()).arrayBuffer());
        const truncate = (size) => { bytes = new Uint8Array(bytes.buffer.transfer(size)); };
        const save = async () => {
            const stream = await this.createWritable();
            await stream.write(bytes);
            await stream.close();
        };
        return {
            truncate,
            getSize: () => bytes.length,
            write(data, { at }) {
                truncate(Math.max(bytes.length, at + data.length));
                bytes.set(data, at);
                return data.length;
            },
            flush() {},
            close() { written = written.then(save); },
        };
    };
}"""
HOOK = """{
    const { fetch } = self;
    self.errors = [];
    addEventListener("error", ({ message }) => errors.push(message));
    addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));
    self.button = (name) => [...document.querySelectorAll("button")].find(
        (each) => !each.disabled && (each.ariaLabel ?? each.textContent).includes(name));
    (async () => {
        for (let body = ""; ; ) {
            const expression = await (await fetch(CONTROL, { method: "POST", body })).text();
            const module = new Blob([`export default await (${expression})`], { type: "text/javascript" });
            const value = expression && (await import(URL.createObjectURL(module)).catch(() => ({}))).default;
            body = expression && JSON.stringify([value ?? null]);
            if (!expression) await new Promise((resolve) => setTimeout(resolve, 50));
        }
    })();
}"""


class _Control(StaticHandler):
    def do_POST(self):
        if body := self.rfile.read(int(self.headers["Content-Length"])):
            self.server.values.put(json.loads(body)[0])
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.end_headers()
        if not self.server.expressions.empty():
            self.wfile.write(self.server.expressions.get().encode())


class WebKit(StaticServer):
    def __init__(self, site):
        super().__init__({}, handler=_Control)
        self.expressions, self.values = queue.Queue(), queue.Queue()
        site.put("/worker.js", ACCESS_HANDLES + (DIST / "worker.js").read_text("utf-8"))
        (script,) = (DIST / "assets").glob("index-*.js")
        site.put(
            f"/assets/{script.name}", HOOK.replace("CONTROL", repr(self.url)) + script.read_text("utf-8")
        )

    def evaluate(self, expression):
        """None if it throws."""
        self.expressions.put(expression)
        return self.values.get(timeout=120)

    def until(self, expression, seconds=90):
        deadline = time.monotonic() + seconds
        while not (value := self.evaluate(expression)):
            assert time.monotonic() < deadline, self.evaluate("errors + document.body.textContent")
            time.sleep(0.1)
        return value

    def press(self, name):
        self.until(f"(button({name!r}).click(), true)")

    def reload(self):
        self.evaluate("(setTimeout(() => location.reload(), 200), true)")
        time.sleep(1)

    @contextmanager
    def showing(self, url, profile):
        program = next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"), None)
        if not (program and shutil.which("xvfb-run")):
            pytest.skip("It needs Debian's webkit2gtk-driver and xvfb.")
        environment = os.environ | {
            f"XDG_{kind}_HOME": str(profile / kind) for kind in ("DATA", "CACHE", "CONFIG")
        }
        # The test ends before optimising Python's WebAssembly would pay.
        environment["JSC_useOMGJIT"] = "false"
        # With no GPU, drawing through OpenGL would take a third of the test's time.
        environment |= {"WEBKIT_DISABLE_COMPOSITING_MODE": "1", "WEBKIT_SKIA_ENABLE_CPU_RENDERING": "1"}
        command = [
            "xvfb-run",
            "--auto-servernum",
            program,
            f"--features={FEATURES}",
            url,
        ]
        with subprocess.Popen(command, env=environment, start_new_session=True) as process:
            try:
                yield
            finally:
                os.killpg(process.pid, signal.SIGTERM)
