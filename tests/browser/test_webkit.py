"""The page in WebKit, on the CPU: load, reply, reload, attach, and all of that again offline."""

import json
import warnings

from tests.support.offline import reseal
from tests.support.replies import ask, open_native
from tests.support.scripted import TINY
from tests.support.site import Site
from tests.support.sync import wait
from tests.support.webkit import WebKit

GREEDY = {
    "version": 1,
    "named": [],
    "default": {"system": "", "options": {"temperature": 0, "max_new_tokens": 12}},
}
TYPE = """(composer.value = TEXT, composer.dispatchEvent(new InputEvent("input", { bubbles: true })), true)"""
ATTACH = """(() => {
    const [picker, files] = [document.querySelector(".composer [type=file]"), new DataTransfer()];
    files.items.add(new File(["it is"], NAME));
    picker.files = files.files;
    return picker.dispatchEvent(new Event("change"));
})()"""
THOUGHTS = "[...document.querySelectorAll('.thought')].map(each => each.textContent)"


#: Now and then, WebKitGTK 2.50 ends Python's WebAssembly with this, at no fixed place. No other browser does.
TRAP = "Out of bounds memory access"


def test_load_reply_reload_attach_and_go_offline(models, tmp_path_factory):
    def attempt():
        with Site(models, scratch := tmp_path_factory.mktemp("webkit")) as site:
            visit(site, models, scratch)

    try:
        attempt()
    except AssertionError as failure:
        # The page goes on with a load by itself, but a reply that was cut short would wait for Continue.
        if TRAP not in str(failure):
            raise
        warnings.warn(f"WebKit ended Python, so the test was run again: {failure}", stacklevel=1)
        attempt()


def visit(site, models, tmp_path):
    async def natively():
        return (
            await ask(await open_native(models / TINY), "the first", temperature=0, max_new_tokens=12)
        ).thinking

    with WebKit(site) as browser:
        reseal(site)
        keep = f"localStorage['tabthink.v1.presets'] = {json.dumps(json.dumps(GREEDY))};"
        site.put("/start.html", f"<script>{keep} location.replace({site.page_url()!r})</script>")

        def say(text, replies):
            browser.until("!!button('Send')")
            browser.until(TYPE.replace("TEXT", repr(text)))
            browser.press("Send")
            browser.until(f"document.querySelectorAll('.stats').length === {replies} && !!button('Continue')")

        def attach(name):
            browser.until(ATTACH.replace("NAME", repr(name)))
            browser.until(f"!!button('Remove {name}')")

        with browser.showing(site.url + "/start.html", tmp_path):
            browser.press("Load model")
            say("the first", 1)
            browser.evaluate("document.querySelector('article summary').click()")
            (thought,) = browser.until(THOUGHTS)
            assert thought.split()[:2] == wait(natively()).split()[:2]
            attach("a.txt")
            browser.until("document.querySelector('.model-offline')?.textContent")
            assert browser.evaluate("errors") == []

            site.mounts.clear()
            browser.reload()
            browser.until("!!button('Remove a.txt')")
            attach("b.txt")
            say("and then", 2)
            assert "b.txt, whole" in browser.evaluate(
                "document.querySelector('article:last-of-type').textContent"
            )
            browser.press("Privacy")
            browser.until(
                "/Attached files \\(2\\).*Models[\\d.]+ MB/.test(document.querySelector('dialog').textContent)"
            )
            assert browser.evaluate("errors") == []
