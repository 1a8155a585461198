"""Going from one model, or server, to another: nothing is destroyed or sent unasked, and each line is true."""

import json
import os
import re
import shutil
import threading

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.hub import Fault, FaultyHub
from tests.support.opfs import stored_weights
from tests.support.site import Site
from tools.static import StaticHandler, StaticServer

SCRIPTS = {"Ponder": f"{counting('t', 5000)}</think>Done", "": "Hm.</think>From the tab"}


@pytest.fixture(scope="module")
def shared(borrow_context, models, tmp_path_factory):
    """A page that has loaded local/tiny-r1, from a hub that has it under other names too."""
    folder = tmp_path_factory.mktemp("hub")
    for name in ("local/tiny-r1", "other/tiny-r1", "other/broken"):
        shutil.copytree(models / "local/tiny-r1", folder / name)
    (folder / "other/broken/tokenizer.json").write_text("{}")
    with (
        Site(models, tmp_path_factory.mktemp("site")).boot_from_snapshots() as site,
        FaultyHub(folder) as hub,
        borrow_context() as context,
    ):
        site.script(SCRIPTS, delay_ms=10)
        with (page := context.new_page()).expect_worker() as started:
            chat = ChatPage(page, f"{site.url}/?model=local/tiny-r1&hub={hub.url}&device=gpu")
        # As in Safari before version 26.
        started.value.evaluate("delete FileSystemFileHandle.prototype.createWritable")
        expect(page.get_by_role("alert")).to_contain_text("must be one of webgpu, wasm")
        chat.button("Retry").click()
        assert "device" not in page.url
        chat.hub, chat.site, chat.dialog = hub, site, page.get_by_role("dialog")
        chat.models = page.get_by_role("button", name="Models:")
        chat.gate = page.get_by_role("region", name="Model", exact=True)
        expect(chat.button("Load model")).to_be_visible()
        chat.models.click()
        page.get_by_role("combobox", name="Device").select_option("wasm")
        chat.button("Apply").click()
        yield chat.load()


@pytest.fixture
def chat(shared):
    shared.page.set_viewport_size({"width": 1280, "height": 720})
    yield shared
    assert not shared.errors


def look_up(chat, model):
    chat.models.click()
    chat.page.get_by_label("Repository").fill(model)
    chat.page.get_by_label("Hub or mirror").fill(chat.hub.url)
    chat.button("Look up").click()


def delete(chat, title):
    chat.models.click()
    chat.dialog.get_by_role("button", name=f"Delete {title}", exact=True).click()
    chat.dialog.get_by_role("button", name=re.compile(r"Delete \d")).click()


def test_keep_calls_off_a_deletion_that_waits(chat):
    chat.send("Ponder long")
    delete(chat, "tiny-r1")
    expect(chat.dialog).to_contain_text("will be deleted once this has ended: the reply in “Ponder long”")
    expect(chat.dialog).not_to_contain_text("free")
    chat.button("Keep tiny-r1").click()
    expect(chat.dialog.get_by_text("In use")).to_be_visible()
    chat.page.keyboard.press("Escape")
    chat.button("Stop").click()
    chat.ready().ask("Still here?")
    assert len(stored_weights(chat.page)) == 1


def test_a_second_model_from_its_offer_to_its_deletion(chat):
    page, gate = chat.page, chat.gate
    chat.show("A long answer.\n\n" * 100)
    page.get_by_role("region", name="Conversation").press("Home")
    expect(chat.button("Jump to the latest")).to_be_visible()
    look_up(chat, "other/no such")
    expect(gate.get_by_role("alert")).to_be_in_viewport(ratio=1)
    chat.models.click()
    expect(page.get_by_label("Repository")).to_have_value("other/no such")
    page.keyboard.press("Escape")

    chat.hub.faults = [Fault(swap=lambda data: data[:-9] + bytes(9)), Fault(hold_at=0.5)]
    look_up(chat, "other/tiny-r1")
    chat.button("Load model").click()
    expect(gate).to_contain_text("was not kept")
    expect(gate).not_to_contain_text("is here already")
    chat.button("Load model").click()
    chat.until(lambda: not chat.hub.faults)
    page.reload()
    expect(gate).to_contain_text(re.compile("other/tiny-r1.*is here already"))
    expect(chat.models).to_contain_text("local/tiny-r1")
    chat.button("Load model").click()
    expect(chat.models).to_contain_text("other/tiny-r1")

    page.set_viewport_size({"width": 320, "height": 600})
    assert page.get_by_role("heading", level=1).bounding_box()["width"] > 60
    page.set_viewport_size({"width": 1280, "height": 720})
    chat.models.click()
    chat.button("Diagnostics").click()
    worker = next(worker for worker in page.workers if worker.url.endswith("/worker.js"))
    worker.evaluate("postMessage({status: 'measured', figures: [], agreement: 'An old figure'})")
    expect(chat.dialog).to_contain_text("An old figure")
    page.keyboard.press("Escape")

    delete(chat, "other/tiny-r1")
    expect(chat.models).to_contain_text("No model")
    page.keyboard.press("Escape")
    expect(gate).to_contain_text("It is stored in this browser")
    look_up(chat, "other/broken")
    chat.button("Load model").click()
    gate.get_by_role("button", name="Use tiny-r1").click()
    chat.ready().models.click()
    chat.button("Diagnostics").click()
    expect(chat.dialog).to_contain_text("local/tiny-r1")
    expect(chat.dialog).not_to_contain_text("An old figure")
    page.keyboard.press("Escape")


class Slow(StaticHandler):
    """Lists its model once `listing` is set. It answers in plain JSON, and says nothing at all to "Hush"."""

    def do_OPTIONS(self):
        self._send({})

    def do_GET(self):
        self.server.asked.set()
        self.server.listing.wait(60)
        self._send({"data": [{"id": "a-model-with-a-very-long-name-indeed"}]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.heard.append(body["messages"][-1]["content"])
        if self.server.heard[-1] == "Hush":
            self.rfile.read(1)
        else:
            self._send({"choices": [{"message": {"content": "From the server"}, "finish_reason": "stop"}]})

    def _send(self, value):
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Allow-Headers", "*")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())


def test_a_server_is_used_only_with_a_standing_yes(chat):
    page = chat.page
    with StaticServer({}, handler=Slow) as server:
        server.asked, server.listing, server.heard = threading.Event(), threading.Event(), []
        chat.new_chat()
        chat.models.click()
        chat.button("Use a server").click()
        page.get_by_label("Server address").fill(server.url)
        page.get_by_label("API key").fill("sesame")
        page.get_by_label("Remember the key").check()
        chat.button("Use this server").click()
        chat.until(server.asked.is_set)
        page.keyboard.press("Escape")
        server.listing.set()
        chat.ready().ask("Private")
        expect(chat.answer).to_have_text("From the tab")

        chat.models.click()
        chat.button("Use a server").click()
        chat.button("Use this server").click()
        expect(chat.dialog).to_have_count(0)
        chat.configure({"Correct arithmetic": True})
        expect(page.get_by_text("Arithmetic is not corrected on a server")).to_be_visible()
        chat.models.click()
        page.get_by_role("combobox", name="Context").select_option("2048")
        chat.button("Apply").click()
        chat.ready().ask("Public")
        expect(chat.answer).to_have_text("From the server")

        # Another tab starts while the server keeps silent.
        chat.send("Hush")
        other = ChatPage(
            page.context.new_page(), f"{chat.site.url}/?model=local/tiny-r1&hub={chat.hub.url}&device=wasm"
        )
        other.ready().page.close()
        assert json.loads(page.evaluate("localStorage['tabthink.v1.server']"))["key"] == "sesame"
        expect(chat.reply).to_contain_text("is sending nothing")
        chat.button("Change server").click()
        chat.button("Use this server").click()
        expect(chat.dialog).to_contain_text("takes over once this has ended: the reply in “Private”")
        chat.button("End it now").click()
        expect(chat.dialog).to_have_count(0)
        assert server.heard == ["Public", "Hush"]


def test_a_folder_whose_copy_was_cut_asks_for_the_folder(chat, models, tmp_path):
    page = chat.page
    shutil.copytree(models / "local/tiny-r1", tmp_path / "mine")
    worker = next(worker for worker in page.workers if worker.url.endswith("/worker.js"))
    # The copy stalls at its first file, which is asked for with a range.
    worker.evaluate("""() => {
        const fetch = self.fetch;
        self.fetch = (url, options) => (options?.headers?.Range ? new Promise(() => {}) : fetch(url, options));
    }""")
    chat.models.click()
    page.get_by_label("Open a folder").set_input_files(tmp_path / "mine")
    chat.button("Load model").click()
    expect(chat.gate).to_contain_text("Fetching mine")
    page.reload()
    expect(chat.gate).to_contain_text("was not finished")
    expect(chat.button("Load model")).to_have_count(0)
    chat.gate.get_by_label("Choose the folder again").set_input_files(tmp_path / "mine")
    chat.button("Load model").click()
    expect(chat.models).to_have_text(re.compile("mine$"))

    # Its namesake differs only in the middle of its weights.
    namesake = shutil.copytree(tmp_path / "mine", tmp_path / "other/mine")
    for graph in (namesake / "onnx").iterdir():
        data, stat = bytearray(graph.read_bytes()), graph.stat()
        data[len(data) // 2] ^= 1
        graph.write_bytes(data)
        os.utime(graph, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    for folder, heading in ((namesake, ["mine (2)"]), (tmp_path / "mine", [])):
        chat.models.click()
        page.get_by_label("Open a folder").set_input_files(folder)
        expect(chat.dialog).to_have_count(0)
        expect(chat.gate.get_by_role("heading")).to_have_text(heading)
