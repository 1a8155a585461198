"""For tests that go offline: the service worker stores only files that have the hashes of the build."""

import base64
import hashlib

from playwright.sync_api import expect

from tools.environment import DIST


def _hash(file):
    return base64.b64encode(hashlib.sha256(file.read_bytes()).digest()).decode()


def reseal(site):
    """Makes the files that `site.put` and `site.script` replaced part of the build. Call it after them."""
    site.boot_as_shipped()
    worker = (DIST / "sw.js").read_text(encoding="utf-8")
    for path, file in site.mounts.items():
        if path != "/sw.js" and (built := DIST / path.lstrip("/")).is_file():
            worker = worker.replace(_hash(built), _hash(file))
    site.put("/sw.js", worker)


def wait_until_available_offline(page):
    """Needs a loaded model."""
    expect(page.get_by_text("Available offline")).to_be_attached()
