"""Devices that lack something, or fail."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.device import IPAD
from tests.support.site import BareWorker

TEXT = counting("w", 60)
SCRIPT = {"": f"Hm.\n</think>\n\n{TEXT}"}


def test_an_adapter_without_f16_takes_the_same_download(page, site, hub):
    site.script(SCRIPT)
    worker = BareWorker(page, site)
    worker.post({"type": "check"})
    [browser] = worker.until("checked")
    assert (browser["webgpu"], browser["f16"]) == (True, False)
    ready = worker.load(hub=hub.url)
    assert (ready["device"], ready["dtype"], ready["path"]) == ("webgpu", "q4f16", "fast")
    assert [request.url.rpartition("/")[2] for request in hub.weight_requests] == ["model_q4f16.onnx"]
    assert worker.generate("Hi", max_new_tokens=3)[-1]["status"] == "complete"


def test_without_webgpu_the_page_says_so_and_offers_the_cpu(
    browser_type, browser_type_launch_args, site, hub, models, tmp_path
):
    small = tmp_path / "hub/HuggingFaceTB/SmolLM2-360M-Instruct"
    small.parent.mkdir(parents=True)
    small.symlink_to(models / "local/tiny-r1")
    hub.models = tmp_path / "hub"
    with browser_type.launch(**{**browser_type_launch_args, "args": ["--disable-gpu"]}) as browser:
        page = browser.new_page()
        chat = ChatPage(page, f"{site.url}/?hub={hub.url}")
        expect(page.get_by_text("This browser offers no WebGPU")).to_be_visible()
        expect(page.get_by_text("hardware acceleration")).to_be_visible()
        offer = chat.button("Try SmolLM2 360M on the CPU (388 MB)")
        expect(offer).to_be_visible()
        assert chat.violations() == []
        assert hub.requests == []
        offer.press("Enter")
        expect(page.get_by_role("region", name="Model")).to_be_focused()
        chat.load()
        # Random weights stand in for the catalog's, and the self-check notices.
        expect(page.get_by_text("did not pass its self-check")).to_be_visible()

        worker = BareWorker(page, site)
        for kind in ("check", "load"):
            worker.post({"type": kind})
            error = worker.until()[-1]
            assert (error["code"], error["command"]) == ("no_webgpu", kind)


@pytest.mark.parametrize("agent", ["Mozilla/5.0 (Linux; Android 14) Mobile", IPAD], ids=["phone", "ipad"])
def test_a_handheld_is_offered_a_smaller_model_before_the_download(new_context, site, agent):
    page = new_context(user_agent=agent).new_page()
    page.add_init_script("Object.defineProperty(navigator, 'maxTouchPoints', { value: 5 })")
    chat = ChatPage(page, site.url)
    chat.button("instead").click()
    expect(page.get_by_role("heading", name=re.compile("LFM2.5|SmolLM2"))).to_be_visible()
    expect(chat.button("instead")).to_have_count(0)


def test_a_device_lost_at_token_50_keeps_the_text_and_continues_from_disk(page, site, hub, address):
    site.script(SCRIPT, faults={50: {"error": "The device was lost.", "lost": True}})
    chat = ChatPage(page, address).load()
    hub.requests.clear()
    chat.ask("Count")
    expect(chat.reply).to_contain_text("lost the GPU")
    kept = chat.answer.inner_text()
    assert len(kept) > 10 and TEXT.startswith(kept) and kept != TEXT
    chat.button("Continue").click()
    expect(chat.answer).to_have_text(TEXT)
    assert hub.requests == []


def test_a_bare_number_gets_a_plain_message_and_retry(page, site, address):
    site.put("/engine.js", 'onmessage = () => postMessage(JSON.stringify({ error: "3944596720" }));')
    chat = ChatPage(page, address)
    chat.button("Load model").click()
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("The likely cause is too little memory")
    alert.get_by_text("Details").click()
    alert.get_by_role("button", name="Copy").click()
    expect(alert.get_by_role("button", name="Copied")).to_be_visible()
    assert "3944596720" in page.evaluate("navigator.clipboard.readText()")
    assert chat.violations() == []
    site.script(SCRIPT)
    chat.button("Retry").click()
    chat.ready().ask("Count")
    expect(chat.answer).to_have_text(TEXT)


def test_nan_takes_the_plain_path_and_then_is_an_error(page, site, hub):
    site.script(SCRIPT, faults={20: {"value": [-1]}, 400: {"value": [-1]}})
    worker = BareWorker(page, site)
    assert worker.load(hub=hub.url, device="wasm")["path"] == "fast"
    events = worker.generate("Count")
    assert events[-1]["output"][0].endswith(TEXT)
    [ready] = [event for event in events if event["status"] == "ready"]
    assert ready["path"] == "plain"
    assert "NaN" in ready["reason"]
    for _ in range(10):
        if (last := worker.generate("Count")[-1])["status"] == "error":
            break
    assert last["code"] == "not_finite"


def test_a_crashed_worker_is_replaced_and_loads_the_model_again(page, site, hub, address):
    site.script(SCRIPT)
    chat = ChatPage(page, address).load()
    hub.requests.clear()
    [worker] = [worker for worker in page.workers if worker.url.endswith("/worker.js")]
    with page.expect_worker(lambda worker: worker.url.endswith("/engine.js")):
        worker.evaluate("postMessage({ status: 'error', code: 'worker_crashed', data: 'Python stopped.' })")
    chat.ready().ask("Count")
    expect(chat.answer).to_have_text(TEXT)
    assert hub.requests == []


WAKE_LOCKS = """window.locks = [];
navigator.wakeLock.request = async () => {
    const at = locks.push("held") - 1;
    return { release: async () => (locks[at] = "released") };
};"""


def test_a_mirrors_link_outlasts_a_server_and_the_screen_stays_on_for_work(page, site, hub):
    site.script(SCRIPT, delay_ms=5)
    site.put("/v1/models", '{"data": [{"id": "remote"}]}')
    page.add_init_script(WAKE_LOCKS)
    link = f"{site.url}/?hub={hub.url}/&device=wasm"
    chat = ChatPage(page, link + "&model=local/tiny-r1")
    chat.button("Other models").click()
    chat.button("Use a server").click()
    page.get_by_label("Server address").fill(site.url + "/v1")
    chat.button("Use this server").click()
    chat.ready()
    page.reload()
    chat.button("Use a local model").click()
    expect(page.get_by_text(f"from {hub.url.removeprefix('http://')}")).to_be_visible()
    assert page.evaluate("locks") == []
    chat.load().send("Count")
    page.wait_for_function("locks.join() === 'released,held'")
    chat.finished()
    page.wait_for_function("locks.join() === 'released,released'")

    page.goto(link)
    chat.ready().button("tiny-r1").click()
    chat.button("Delete tiny-r1").press("Enter")
    chat.button(re.compile(r"Delete [\d.]+ .B")).press("Enter")
    expect(page.get_by_role("dialog")).to_be_focused()
