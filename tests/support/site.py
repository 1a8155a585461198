"""The built site on loopback, with the test models as a hub, and a page that drives worker.js with bare messages."""

import json
from pathlib import Path
from typing import ClassVar

from tests.support import snapshots
from tests.support.scripted import TINY, token_bytes
from tools.environment import DIST
from tools.static import StaticServer


class _Once(dict):
    """Mounts, of which those under /fault/ answer only once."""

    def __getitem__(self, path):
        return self.pop(path) if path.startswith("/fault/") else super().__getitem__(path)


class Site(StaticServer):
    """dist/ at `url`, and the models at `hub`. `mounts` may be added to."""

    _used_ports: ClassVar = set()

    def __init__(self, models, scratch):
        super().__init__({})
        # A port that came round again would bring an earlier test's storage with it.
        while self.server_port in self._used_ports:
            self.server_close()
            super().__init__({})
        self._used_ports.add(self.server_port)
        assert (DIST / "worker.js").exists(), "Run `python build.py` first."
        self.models, self.scratch, self.hub = models, scratch, self.url + "/hub"
        self.mounts = _Once({"/": DIST, "/hub/": models})
        # Storing the whole site is slow, and only offline tests need it: `offline.reseal` brings it back.
        self.mounts["/sw.js"] = scratch / "absent"
        self.put("/blank.html", "<!doctype html><title>Blank</title>")

    def boot_from_snapshots(self):
        """For tests that are not about how Python starts. See snapshots.py."""
        self.mounts |= snapshots.mounts()
        return self

    def boot_as_shipped(self):
        for path in [path for path in self.mounts if path.endswith(("/pyodide.mjs", "/snapshots/"))]:
            del self.mounts[path]

    def put(self, path, text):
        """Serves `text` at `path`."""
        file = self.scratch / path.strip("/").replace("/", "-")
        file.write_text(text, encoding="utf-8")
        self.mounts[path] = file

    def script(self, scripts, *, delay_ms=0, faults=None):
        """Replaces the engine with one that says `scripts` (see scripted.py), a token every `delay_ms`.

        `faults` maps an engine's count of tokens to "hang", or to its answer, such as {"error": "x", "lost": True}.
        """
        table = [data.decode("latin-1") for data in token_bytes(self.models / TINY)]
        script = {"scripts": list(scripts.items()), "table": table, "delay": delay_ms, "faults": faults or {}}
        engine = Path(__file__).with_name("scripted-engine.js").read_text(encoding="utf-8")
        self.put("/engine.js", f"self.SCRIPT = {json.dumps(script)};\n{engine}")
        for count in faults or {}:
            self.put(f"/fault/{count}", "")

    def page_url(self, model=TINY, device="wasm"):
        return f"{self.url}/?model={model}&hub={self.hub}&device={device}"


class BareWorker:
    """worker.js on a blank page of the site."""

    def __init__(self, page, site):
        self.page, self.site = page, site
        page.goto(site.url + "/blank.html")
        page.evaluate("""() => {
            window.events = [];
            window.worker = new Worker("worker.js", { type: "module" });
            worker.onmessage = ({ data }) => events.push(data);
        }""")

    def post(self, message):
        self.page.evaluate("message => worker.postMessage(message)", message)

    def until(self, *statuses, timeout=120_000):
        """The events not yet taken, up to the first with one of `statuses`, or an error."""
        found = "wanted => events.findIndex(event => wanted.includes(event.status)) + 1"
        count = self.page.wait_for_function(found, arg=[*statuses, "error"], timeout=timeout, polling=20)
        return self.page.evaluate("count => events.splice(0, count)", count.json_value())

    def load(self, model=TINY, **data):
        """Returns `ready`."""
        self.post({"type": "load", "data": {"model": model, "hub": self.site.hub, **data}})
        ready = self.until("ready")[-1]
        assert ready["status"] == "ready", ready
        return ready

    def generate(self, turns, **options):
        """Returns every event of the reply. `turns` may be one user message."""
        turns = [{"role": "user", "content": turns}] if isinstance(turns, str) else turns
        self.post({"type": "generate", "data": turns, "options": options})
        return self.until("complete")
