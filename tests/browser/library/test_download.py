"""Downloads from a hub that misbehaves."""

import hashlib
import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.hub import COMMIT, Fault
from tests.support.opfs import stored_files, stored_weights
from tests.support.site import BareWorker

GRAPH = "onnx/model_q4.onnx"


@pytest.fixture(autouse=True)
def _scripted(site):
    site.script({"": "Hm.\n</think>\n\nHello."})


@pytest.fixture
def weights(models):
    data = (models / "local/tiny-r1" / GRAPH).read_bytes()
    return [len(data), hashlib.sha256(data).hexdigest()]


def expect_bytes(page, count):
    bar = page.locator(f"progress[aria-label='{GRAPH}']")
    expect(bar).to_have_js_property("value", count)


def load(worker, hub, **data):
    worker.post(
        {"type": "load", "data": {"model": "local/tiny-r1", "hub": hub.url, "device": "wasm", **data}}
    )
    return worker.until("ready")


def test_a_tab_closed_at_40_percent_resumes_there(context, address, hub, weights):
    forty = int(0.4 * weights[0])
    hub.faults = [Fault(hold_at=0.4)]
    first = ChatPage(context.new_page(), address)
    expect(first.page.get_by_text(f"1.1 MB from {hub.url.removeprefix('http://')}")).to_be_visible()
    assert hub.weight_requests == []
    first.button("Load model").click()
    expect_bytes(first.page, forty)
    assert first.violations() == []
    first.page.close()

    second = ChatPage(context.new_page(), address.partition("?")[0])
    expect(second.page.get_by_text("is here already")).to_be_visible()
    second.load()
    assert [request.start for request in hub.weight_requests] == [0, forty]
    assert stored_weights(second.page) == [weights]


def test_a_load_goes_on_after_one_crash_of_the_worker_and_waits_after_two(page, address, hub, weights):
    def crash_at(share):
        expect_bytes(page, int(share * weights[0]))
        [worker] = [worker for worker in page.workers if worker.url.endswith("/worker.js")]
        worker.evaluate("postMessage({ status: 'error', code: 'worker_crashed', data: 'Python stopped.' })")

    hub.faults = [Fault(hold_at=0.25), Fault(hold_at=0.5)]
    chat = ChatPage(page, address)
    chat.button("Load model").click()
    crash_at(0.25)
    crash_at(0.5)
    expect(page.get_by_text("is here already")).to_be_visible()
    chat.load()
    assert [request.start for request in hub.weight_requests] == [0, weights[0] // 4, weights[0] // 2]
    assert stored_weights(page) == [weights]


def test_faults_are_retried_and_progress_never_goes_back(page, site, hub, weights):
    size = weights[0]
    hub.faults = [
        Fault(drop_at=0.3),
        Fault(drop_at=0.6),
        Fault(status=429),
        Fault(status=500),
        Fault(ignore_range=True),
    ]
    events = load(BareWorker(page, site), hub)
    assert events[-1]["status"] == "ready"
    assert events[-1]["notes"]["commit"] == COMMIT
    waits = [event["data"] for event in events if event.get("stage") == "retrying"]
    assert len(waits) == 4
    assert "429" in waits[2]
    assert "500" in waits[3]
    graph = [event for event in events if event.get("file") == GRAPH]
    assert (graph[0]["status"], graph[-1]["status"]) == ("initiate", "done")
    loaded = [event["loaded"] for event in graph]
    assert loaded == sorted(loaded)
    assert (graph[-1]["progress"], graph[-1]["loaded"], graph[-1]["total"]) == (100, size, size)
    starts = [request.start for request in hub.weight_requests]
    # A browser may discard what it had buffered when the connection broke.
    assert starts == sorted(starts)
    assert starts[-1] <= 0.6 * size
    assert stored_weights(page) == [weights]


def test_something_else_than_the_file_is_refused_and_the_next_try_works(page, site, hub, weights):
    worker = BareWorker(page, site)
    for fault, cause in [
        (Fault(swap=lambda _: b"<h1>Sign in</h1>", content_type="text/html"), "something else"),
        (Fault(swap=lambda data: data[:-9] + bytes(9)), "SHA-256"),
        (Fault(swap=lambda data: data + b"more"), "longer"),
        (Fault(swap=lambda data: data[:1000], ignore_range=True), "shorter"),
    ]:
        hub.faults = [fault]
        error = load(worker, hub)[-1]
        assert (error["status"], error["code"]) == ("error", "bad_download")
        assert cause in error["data"]
        assert [size for size, _ in stored_weights(page) if size] == []

    hub.requests.clear()
    error = load(worker, hub, model="local/absent")[-1]
    assert error["code"] == "model_not_found"
    assert "local/absent" in error["data"]
    assert hub.weight_requests == []

    assert load(worker, hub)[-1]["status"] == "ready"
    assert stored_weights(page) == [weights]


def test_too_little_quota_is_told_before_downloading(page, site, address, hub):
    chat = ChatPage(page, address)
    chat.show("An answer to keep.")
    before = chat.stored()
    session = page.context.new_cdp_session(page)
    usage = session.send("Storage.getUsageAndQuota", {"origin": site.url})["usage"]
    session.send("Storage.overrideQuotaForOrigin", {"origin": site.url, "quotaSize": usage + 300_000})
    chat.button("Load model").click()
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text("local/tiny-r1 needs")
    needed, free = re.search(
        r"needs ([\d.]+ .B) of storage, and (\d+ \w+) is free", alert.inner_text()
    ).groups()
    assert free.endswith(("kB", "bytes")) and int(free.split()[0]) <= 300
    assert needed == "1.1 MB"
    assert hub.weight_requests == []
    assert chat.stored() == before
    assert chat.violations() == []

    session.send("Storage.overrideQuotaForOrigin", {"origin": site.url})
    chat.load().ask("Hi")


def test_a_window_without_a_file_system_is_told_before_downloading(page, site, hub):
    with page.expect_worker() as started:
        worker = BareWorker(page, site)
    # As Firefox answers in a private window.
    started.value.evaluate(
        "() => { navigator.storage.getDirectory = () => Promise.reject(new DOMException('', 'SecurityError')); }"
    )
    error = load(worker, hub)[-1]
    assert error["code"] == "no_space"
    assert "needs 1.1 MB of storage, and 0 bytes is free" in error["data"]
    assert "private window" in error["data"]
    assert hub.weight_requests == []


def test_two_tabs_share_one_download(context, address, hub, weights):
    hub.faults = [Fault(hold_at=0.5)]
    tabs = [ChatPage(context.new_page(), address) for _ in range(2)]
    for tab in tabs:
        tab.button("Load model").click()
        expect_bytes(tab.page, weights[0] // 2)
    expect(tabs[1].page.get_by_text("Another tab is downloading")).to_be_visible()
    expect(tabs[1].button("Cancel download")).to_have_count(0)
    tabs[1].button("Do not wait").click()
    expect(tabs[1].page.get_by_text("is here already")).to_be_visible()
    tabs[1].button("Load model").click()
    hub.release.set()
    for tab in tabs:
        tab.ready()
    assert len(hub.weight_requests) == 1


def test_pause_keeps_the_bytes_and_cancel_removes_them(page, address, hub, weights):
    size = weights[0]
    hub.faults = [Fault(hold_at=0.25), Fault(hold_at=0.5)]
    chat = ChatPage(page, address)
    chat.button("Load model").click()
    expect_bytes(page, size // 4)
    chat.button("Pause").click()
    chat.button("Load model").click()
    expect_bytes(page, size // 2)
    chat.button("Cancel download").click()
    expect(chat.button("Cancel download")).to_have_count(0)
    expect(chat.button("Load model")).to_be_visible()
    assert stored_files(page) == {}
    chat.load()
    assert [request.start for request in hub.weight_requests] == [0, size // 4, 0]
    assert chat.errors == []


def test_models_are_added_switched_and_deleted(page, site, hub, address, models, tmp_path):
    shutil.copytree(models / "local/tiny-r1", tmp_path / "My model 模型")
    shutil.copytree(models / "local/tiny-r1", tmp_path / "mirror/local/encoder")
    (tmp_path / "mirror/local/encoder/config.json").write_text(json.dumps({"architectures": ["BertModel"]}))
    site.mounts["/mirror/"] = tmp_path / "mirror"
    chat = ChatPage(page, address + "&context=512").load()
    menu, dialog = page.get_by_role("button", name="Models:"), page.get_by_role("dialog")

    menu.click()
    expect(dialog.get_by_role("listitem").nth(1)).to_contain_text("Recommended for this device")
    expect(dialog.get_by_role("listitem").nth(1)).to_contain_text("GB to download, about")
    assert chat.violations() == []
    page.get_by_label("Repository").fill(" local/encoder/ ")
    page.get_by_label("Hub or mirror").fill("mirror/")
    chat.button("Look up").click()
    expect(page.get_by_role("alert")).to_contain_text(
        "local/encoder is not a chat model that Tabthink can open: it is a BertModel"
    )
    chat.button("Not now").click()
    chat.ask("The first model still answers")

    menu.click()
    page.get_by_label("Open a folder").set_input_files(tmp_path / "My model 模型")
    with page.expect_worker(lambda worker: worker.url.endswith("engine.js")):
        chat.button("Load model").click()
    expect(menu).to_contain_text("My model 模型")
    assert [worker.url.rpartition("/")[2] for worker in page.workers].count("engine.js") == 1
    page.reload()
    expect(menu).to_contain_text("My model 模型")

    menu.click()
    page.get_by_role("combobox", name="Context").select_option("2048")
    chat.button("Apply").click()
    menu.click()
    chat.button("Diagnostics").click()
    expect(dialog).to_contain_text("context2048 tokens")
    dialog.get_by_role("button", name="Copy").click()
    expect(dialog.get_by_role("button", name="Copied")).to_be_visible()
    assert "device: wasm: it was asked for" in page.evaluate("navigator.clipboard.readText()")
    assert chat.violations() == []
    page.keyboard.press("Escape")

    hub.requests.clear()
    menu.click()
    chat.button("Use tiny-r1").click()
    expect(menu).to_contain_text("tiny-r1")
    assert hub.requests == []
    menu.click()
    for left, name in enumerate(["My model", "tiny-r1"]):
        dialog.get_by_role("button", name=f"Delete {name}").click()
        dialog.get_by_role("button", name=re.compile(r"Delete \d")).click()
        expect(dialog.get_by_role("listitem").filter(has_text="q4 ·")).to_have_count(1 - left)
    assert stored_files(page) == {}
    expect(menu).to_contain_text("No model")
    page.keyboard.press("Escape")
    expect(chat.button("Load model")).to_be_visible()
    assert chat.errors == []
