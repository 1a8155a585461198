"""The page with a server as its engine."""

import json
import re
import time

from playwright.sync_api import expect

from tabthink.server.guard import Access
from tests.support.chat_page import ChatPage, counting
from tests.support.server import ScriptedServer, eventually
from tools.environment import DIST, chromium
from tools.static import StaticHandler, StaticServer

LONG = counting("w", 150)
SCRIPTS = {"long": f"</think>{LONG}", "ponder": f"{LONG}</think>Enough", "": "Hm.</think>From the server"}


def test_the_page_chats_through_a_server_and_comes_back(page, site, models):
    site.script({"": "Hm.</think>From the tab"})
    access = Access.of([], [site.url], "sesame")
    with ScriptedServer(models, SCRIPTS, access=access, bytewise=True) as server:
        chat = ChatPage(page, site.page_url()).load()
        label = page.get_by_text(f"Your messages go to 127.0.0.1:{server.port}")
        page.get_by_role("button", name="Models:").click()
        chat.button("Use a server").click()
        page.get_by_label("Server address").fill(f"127.0.0.1:{server.port}")
        chat.button("Use this server").click()
        expect(page.get_by_role("alert")).to_contain_text("needs an API key")
        page.get_by_label("API key").fill("sesame")
        assert chat.violations() == []
        chat.button("Use this server").click()
        expect(label).to_be_visible()
        expect(page.get_by_text("They stay in this browser")).to_have_count(0)
        chat.ready().ask("hi")
        expect(chat.answer).to_have_text("From the server")
        note = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"Private"}
        page.get_by_label("Attach files").set_input_files(note)
        expect(label).to_contain_text("Passages from your files are sent there too")
        assert chat.violations() == []
        chat.button("Remove note.txt").click()
        expect(page.locator(".badge", has_text="This computer")).not_to_have_class(re.compile("warning"))
        page.set_viewport_size({"width": 360, "height": 640})
        assert page.locator(".server-notice").bounding_box()["height"] < 50
        chat.button("About the server").click()
        expect(chat.button("Change server")).to_be_visible()
        page.set_viewport_size({"width": 1280, "height": 720})

        # Stop reaches the server, and Continue goes on from the very word, in the background.
        server.runtime.delay = 0.05
        chat.send("long")
        expect(chat.answer).to_contain_text("w3")
        chat.button("Stop").click()
        eventually(lambda: not len(server.queue), timeout=20)
        chat.button("Continue").click()
        eventually(lambda: len(server.queue))
        chat.new_chat()
        server.runtime.delay = 0
        eventually(lambda: LONG in json.dumps(chat.stored()))

        server.runtime.delay = 0.05
        chat.send("ponder")
        chat.button("Answer now").click()
        expect(chat.answer).to_have_text("Enough")
        chat.finished()
        assert LONG not in server.runtime.engine.text().decode()

        # The choice is remembered, and the key lasts as long as the tab.
        server.runtime.delay = 0
        page.reload()
        expect(label).to_be_visible()
        chat.ready().ask("hi")
        expect(chat.answer).to_have_text("From the server")
        assert "sesame" not in page.evaluate("JSON.stringify(localStorage)") + json.dumps(chat.stored())
        other = page.context.new_page()
        other.goto(site.url)
        expect(other.get_by_role("button", name="Enter the key")).to_be_visible()
        other.close()

        chat.button("Use a local model").click()
        expect(label).to_have_count(0)
        chat.ready().ask("hi")
        expect(chat.answer).to_have_text("From the tab")
        assert page.evaluate("localStorage['tabthink.v1.server']") is None
        assert chat.errors == []


TEXT = "🧮 龘 é\n\ndata: [DONE]\n\n[DONE]"


class Trickle(StaticHandler):
    """Another maker's server. It cuts its stream inside every frame and character, and ends lines with CRLF."""

    def do_GET(self):
        self._head("application/json")
        self.wfile.write(b'{"data": [{"id": "small"}, {"id": "large"}]}')

    def do_OPTIONS(self):
        self._head("text/plain")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self._head("text/event-stream")
        parts = ["<thi", f"nk>{body['model']}</th", "ink>", TEXT[:5], TEXT[5:-6], "[DONE]"]
        frames = [
            json.dumps({"choices": [{"delta": {"content": part}}]}, ensure_ascii=False) for part in parts
        ]
        stream = ": hello\r\n\r\n" + "".join(f"data: {frame}\r\n\r\n" for frame in [*frames, "[DONE]"])
        if body["messages"][-1]["content"] == "drop":
            stream = stream[: stream.rindex('"}}]}')]
        for byte in stream.encode():
            self.wfile.write(bytes([byte]))
            time.sleep(0.002)

    def _head(self, kind):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Access-Control-Allow-Headers", "*")
        self.end_headers()


def test_without_webgpu_a_server_is_offered_and_only_whole_frames_count(browser_type, models):
    with (
        ScriptedServer(models, SCRIPTS, site=DIST) as server,
        StaticServer({}, handler=Trickle) as other,
        browser_type.launch(executable_path=chromium(), args=["--disable-gpu"]) as browser,
    ):
        page = browser.new_page(service_workers="block")
        chat = ChatPage(page, f"{server.url}/?model=local/tiny-r1&hub=hub")
        page.locator(".notice", has_text="no WebGPU").get_by_role("button", name="Use a server").click()
        expect(page.get_by_label("Server address")).to_have_value(server.url + "/v1")
        assert server.loads == 0
        assert page.evaluate("crossOriginIsolated")
        chat.button("Use this server").click()
        chat.ready().ask("hi")
        expect(chat.answer).to_have_text("From the server")

        chat.button("Change server").click()
        page.get_by_label("Server address").fill(other.url)
        chat.button("Use this server").click()
        page.get_by_role("combobox").select_option("large")
        chat.button("Use this server").click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        chat.ask("hi")
        chat.ask("drop")
        expect(chat.reply).to_contain_text("ended before the reply did")
        for text in TEXT, TEXT.removesuffix("[DONE]"):
            eventually(lambda text=text: f'"content":{json.dumps(text)}' in saved(chat))
        assert '"reasoning":"large"' in saved(chat)


def saved(chat):
    values = [json.loads(value) if isinstance(value, str) else value for value in chat.stored()]
    return json.dumps(values, separators=(",", ":"))
