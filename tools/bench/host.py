"""Runs scenarios in a browser. It needs only Python and Chromium: each page posts its figures back."""

import contextlib
import hashlib
import json
import os
import queue
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tools.static import StaticHandler, StaticServer

Figures = dict[str, Any]

_FLAGS = (
    "--headless --no-first-run --disable-background-networking --disable-component-update --disable-sync "
    "--disable-quic --remote-debugging-port=0 --window-size=1280,900 --enable-gpu --ignore-gpu-blocklist"
)
_VULKAN_FLAGS = (
    "--use-angle=vulkan --enable-features=Vulkan --disable-vulkan-surface "
    "--enable-dawn-features=vulkan_enable_f16_on_nvidia"
)


class _Handler(StaticHandler):
    server: "Host"

    def end_headers(self) -> None:
        if self.server.isolated:
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def do_POST(self) -> None:
        self.server.reports.put(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.send_response(204)
        self.end_headers()


class Host(StaticServer):
    """Serves `folder/site` with the bench page in it. Tabthink and the peer each keep one browser profile."""

    #: Pages are cross-origin isolated, so they may use threads.
    isolated = False

    def __init__(self, folder: Path, models: Path, browser: str, *, vulkan: bool, timeout: float) -> None:
        super().__init__(
            {"/": folder / "site", "/bench/": folder / "page", "/hub/": models}, handler=_Handler
        )
        self.reports: queue.Queue[Figures] = queue.Queue()
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self._folder, self._timeout = folder, timeout
        self.use_site(folder / "site")
        root = hasattr(os, "geteuid") and os.geteuid() == 0
        self._command = [browser, *_FLAGS.split(), *_VULKAN_FLAGS.split() * vulkan, *["--no-sandbox"] * root]

    def use_site(self, site: Path) -> None:
        """Serves a build of the site, with its page also as app.html, which hands its worker to the bench page."""
        page = (site / "index.html").read_text(encoding="utf-8")
        hooked = Path(self._scratch.name, "app.html")
        hooked.write_text(page.replace("<script", '<script src="bench/hook.js"></script><script', 1), "utf-8")
        self.mounts["/"], self.mounts["/app.html"] = site, hooked

    def list_model(self, name: str) -> None:
        """Answers for one model as the hub's API does, so that its download is hashed as a real one is."""
        folder, commit, siblings = self.mounts["/hub/"] / name, "0" * 40, []
        for path in filter(Path.is_file, folder.rglob("*")):
            with path.open("rb") as file:
                lfs = {"sha256": hashlib.file_digest(file, "sha256").hexdigest(), "size": file.tell()}
            entry = {"rfilename": path.relative_to(folder).as_posix(), "size": lfs["size"]}
            siblings.append(entry | {"lfs": lfs} if re.search("onnx|gguf|tensors", path.suffix) else entry)
        listing = self.mounts[f"/hub/api/models/{name}/revision/main"] = Path(self._scratch.name, "listing")
        listing.write_text(json.dumps({"sha": commit, "siblings": siblings}))
        self.mounts[f"/hub/{name}/resolve/{commit}/"] = folder

    def run(self, settings: Mapping[str, object], figures: Figures) -> float:
        """Starts the browser for one scenario and adds to `figures`. Returns the renderer's peak memory in MB."""
        scratch = Path(self._scratch.name)
        meter, engine = self._folder / "page/meter.js", self.mounts["/"] / "engine.js"
        self.mounts["/engine.js"] = scratch / "engine.js"
        self.mounts["/engine.js"].write_bytes(b"{%s}%s" % (meter.read_bytes(), engine.read_bytes()))
        # The service worker would refuse an engine.js that is not the built one.
        self.mounts["/sw.js"] = scratch / "absent"

        profile = scratch / ("peer" if settings.get("peer") else "ours")
        address = f"{self.url}/bench/#{quote(json.dumps(settings))}"
        log = scratch / "browser.log"
        with log.open("w") as output:
            browser = subprocess.Popen([*self._command, f"--user-data-dir={profile}", address], stderr=output)
        try:
            deadline = time.monotonic() + self._timeout
            while "finished" not in (report := self._next_report(browser, deadline)):
                if not report.pop("quiet", False):
                    print(" ", json.dumps(report), flush=True)
                for name, value in report.items():
                    figures[name] = figures.get(name, []) + value if isinstance(value, list) else value
            return _renderer_peak(browser.pid)
        except queue.Empty:
            figures.setdefault("errors", []).append(
                f"{settings['scenario']} timed out, or the browser ended: {log.read_text()[-500:]}"
            )
            return _renderer_peak(browser.pid)
        finally:
            _end(browser)

    def _next_report(self, browser: "subprocess.Popen[bytes]", deadline: float) -> Figures:
        while browser.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(queue.Empty):
                return self.reports.get(timeout=0.5)
        return self.reports.get_nowait()


def _family_of(browser: int) -> list[Path]:
    """The folders in /proc of a process and all that it has started, parents first."""
    family = [Path("/proc", str(browser))]
    for process in family:
        with contextlib.suppress(OSError):
            for children in process.glob("task/*/children"):
                family += [Path("/proc", child) for child in children.read_text().split()]
    return family


def _renderer_peak(browser: int) -> float:
    """The highest resident size that a renderer under `browser` has had; 0 where there is no /proc."""
    peak = 0.0
    for process in _family_of(browser):
        with contextlib.suppress(OSError, IndexError):
            if b"--type=renderer" in (process / "cmdline").read_bytes():
                kilobytes = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0])
                peak = max(peak, kilobytes * 1024 / 1e6)
    return peak


def _end(browser: "subprocess.Popen[bytes]") -> None:
    """Debian's headless shell is started by a script, which passes no signal on. The script ends when that does."""
    started = _family_of(browser.pid)[1:]
    with contextlib.suppress(OSError, IndexError):
        if Path("/proc", str(browser.pid), "exe").resolve().name.endswith("sh"):
            os.kill(int(started[0].name), signal.SIGTERM)
            browser.wait()
    browser.terminate()
    browser.wait()
