"""The page in Firefox: load, reply, reload."""

import pytest

from tests.support.firefox import ENTER, firefox
from tests.support.replies import ask, open_native
from tests.support.scripted import TINY
from tests.support.sync import wait

#: Stands ahead of the page's own script: keeps the worker's events, and makes every reply short and greedy.
HOOK = """
window.events = [];
window.Worker = class extends Worker {
    constructor(...given) {
        super(...given);
        this.addEventListener("message", ({ data }) => events.push(data));
    }
    postMessage(message) {
        if (message.type === "chat_send") message.data.settings = { options: { temperature: 0, max_new_tokens: 12 } };
        super.postMessage(message);
    }
};
"""
READY = "events.find(({ status }) => status === 'ready')"
ENDED = """events.findLast(({ status }) => status === 'chat_snapshot')?.steps
    .map(({ message }) => message).filter(({ state }) => state === 'length')"""
BUTTON = "[...document.querySelectorAll('button')].find((button) => button.innerText.includes('Load model'))"


async def natively(models):
    return (
        await ask(await open_native(models / TINY), "the first", temperature=0, max_new_tokens=12)
    ).thinking


@pytest.mark.parametrize("device", ["webgpu", "wasm"])
def test_load_reply_and_reload(site, models, device):
    site.boot_as_shipped()
    page = (site.mounts["/"] / "index.html").read_text(encoding="utf-8")
    site.put("/hook.js", HOOK)
    site.put("/hooked.html", page.replace("<script", '<script src="hook.js"></script><script', 1))
    with firefox() as browser:
        browser.call("/url", url=site.page_url(device=device).replace("/?", "/hooked.html?"))
        browser.until(BUTTON)
        browser.evaluate(BUTTON + ".click()")
        ready = browser.until(READY)
        assert (ready["device"], ready["path"]) == (device, "fast")
        if device == "webgpu":
            assert ready["notes"]["polling"].startswith("on")
            assert ready["notes"]["sampler"] == "on the GPU"
            assert ready["notes"]["decode"].startswith("own kernels")
        browser.type("textarea", "the first" + ENTER)
        reply = browser.until(ENDED + "[0]")
        assert reply["reasoning"][:8] == wait(natively(models))[:8]

        browser.call("/refresh")
        browser.until(READY)
        browser.type("textarea", "and then" + ENTER)
        assert browser.until(ENDED + "[1]")["stats"]["tokens"] == 12
        assert browser.evaluate(ENDED)[0]["reasoning"] == reply["reasoning"]
        assert browser.evaluate("document.querySelectorAll('article').length") == 4
