"""Privacy against a recording of every request: the list of hosts, the switch, and erasing."""

import json
import re
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.hub import Fault, FaultyHub
from tests.support.offline import reseal, wait_until_available_offline
from tools.environment import DIST
from tools.static import StaticHandler, StaticServer

#: From inside a page or a worker, each way to make a request. Gives those that were not refused.
ESCAPE = """async url => {
    const ways = {
        fetch: () => fetch(url, { mode: "no-cors" }),
        request: () => fetch(new Request(url)),
        redirect: () => fetch(`/away?${url}`, { mode: "no-cors" }),
        xhr: () => new XMLHttpRequest().open("GET", url),
        socket: () => new WebSocket(url.replace("http", "ws")),
        events: () => new EventSource(url),
        beacon: () => navigator.sendBeacon(url),
        cache: async () => (await caches.open("tabthink-test")).add(url),
    };
    const open = [];
    for (const [name, way] of Object.entries(ways)) await Promise.try(way).then(() => open.push(name), () => {});
    return open;
}"""
LEFT = """async () => [
    ...(await indexedDB.databases()).map(({ name }) => name),
    ...(await caches.keys()),
    ...(await Array.fromAsync((await navigator.storage.getDirectory()).keys())),
    ...Object.keys(localStorage),
    ...Object.keys(sessionStorage),
    ...(await navigator.serviceWorker.getRegistrations()).map(({ scope }) => scope),
]"""


class Anything(StaticHandler):
    """A server for replies, a mirror of packages, and the target of a link."""

    def do_GET(self):
        self.server.heard.append(self.path)
        reply = {"data": [{"id": "remote"}], "choices": [{"message": {"content": "From afar"}}]}
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response(200)
        for name in ("Origin", "Headers"):
            self.send_header(f"Access-Control-Allow-{name}", "*")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(json.dumps(reply).encode())

    do_HEAD = do_POST = do_OPTIONS = do_GET


class Redirecting(StaticHandler):
    def do_GET(self):
        if not self.path.startswith("/away?"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", self.path.partition("?")[2])
        return self.end_headers()


def host(server):
    return urlsplit(server.url).netloc


def forbid(chat, value):
    chat.button("Privacy").click()
    chat.page.get_by_role("switch").set_checked(value)
    expect(chat.button("Privacy")).to_have_class("icon-button lit" if value else "icon-button")
    chat.page.keyboard.press("Escape")


def model_failure(chat):
    return chat.page.get_by_role("region", name="Model").get_by_role("alert")


def test_every_worker_starts_with_the_guard():
    workers = list(DIST.glob("*.js"))
    assert len(workers) >= 6
    assert [path.name for path in workers if "NetworkOff" not in path.read_text("utf-8")[:4000]] == []


def test_the_switch_ends_a_lookup_and_a_download_which_goes_on_only_at_a_click(page, site, models):
    site.script({"": "Hm.</think>Hello."})
    with FaultyHub(models) as hub:
        off = f"The network is switched off, so {host(hub)} cannot be reached."
        chat = ChatPage(page, f"{site.url}/?model=local/tiny-r1&hub={hub.url}&device=wasm")
        expect(chat.button("Load model")).to_be_visible()
        forbid(chat, True)
        page.reload()
        expect(model_failure(chat)).to_contain_text(off)
        forbid(chat, False)

        half = (models / "local/tiny-r1/onnx/model_q4.onnx").stat().st_size // 2
        hub.faults.append(Fault(hold_at=0.5))
        chat.button("Load model").click()
        expect(page.locator("progress[aria-label$='.onnx']")).to_have_js_property("value", half)
        forbid(chat, True)
        expect(model_failure(chat)).to_contain_text(off)
        hub.release.set()
        forbid(chat, False)
        expect(model_failure(chat)).to_have_count(0)
        expect(page.get_by_text("is here already")).to_be_visible()
        assert len(hub.weight_requests) == 1

        chat.load()
        assert [request.start for request in hub.weight_requests] == [0, half]
        assert chat.errors == []


def test_the_switch_refuses_the_embedding_model_too(page, site, models):
    with FaultyHub(models) as hub:
        chat = ChatPage(page, f"{site.url}/?model=local/tiny-r1&hub={hub.url}&device=wasm")
        meaning = page.get_by_role("region", name="Search by meaning")
        expect(chat.button("Load model")).to_be_visible()
        forbid(chat, True)
        hub.requests.clear()
        chat.button("Add a folder or a stored file").click()
        meaning.get_by_role("button", name="Download").click()
        expect(meaning.get_by_role("alert")).to_contain_text(f"switched off, so {host(hub)} cannot be")
        page.keyboard.press("Escape")

        forbid(chat, False)
        chat.button("Add a folder or a stored file").click()
        expect(meaning.get_by_role("button", name="Download")).to_be_visible()
        expect(meaning.get_by_role("alert")).to_have_count(0)
        assert hub.requests == []


def test_the_hosts_are_those_contacted_the_switch_stops_all_and_erasing_leaves_nothing(
    new_context, site, models
):
    context = new_context()
    seen = []
    context.on("request", lambda request: seen.append(urlsplit(request.url).netloc))
    site.RequestHandlerClass = Redirecting
    with (
        FaultyHub(models) as hub,
        StaticServer({}, handler=Anything) as server,
        StaticServer({}, handler=Anything) as packages,
        StaticServer({}, handler=Anything) as linked,
    ):
        heard = server.heard = packages.heard = linked.heard = []
        site.script(
            {
                "": f"Hm.</think>[A link]({linked.url}/a) ![A picture]({linked.url}/b)\n\n```python\nimport pandas\n```"
            }
        )
        reseal(site)
        page = context.new_page()
        chat = ChatPage(
            page, f"{site.url}/?model=local/tiny-r1&hub={hub.url}&device=wasm&packages={packages.url}"
        )
        dialog = page.get_by_role("dialog")

        def use_server():
            chat.button("Models:").click()
            chat.button("Use a server").click()
            page.get_by_label("Server address").fill(server.url)
            chat.button("Use this server").click()

        chat.load().ask("Hi")
        with context.expect_page() as opened:
            page.get_by_role("link", name="A link").click()
        opened.value.close()
        chat.button("Run").click()
        chat.button("Look for pandas").click()
        expect(chat.button("Download pandas")).to_be_visible()
        use_server()
        expect(dialog).to_have_count(0)
        chat.ready().ask("And you?")
        expect(chat.answer).to_have_text("From afar")
        chat.button("Privacy").click()
        expect(dialog.locator("li")).to_have_count(6)
        assert set(dialog.locator("li strong").all_inner_texts()) == set(seen) - {""}
        for each, why in [
            (hub.cdn, "a model"),
            (server, "your server"),
            (packages, "package"),
            (linked, "a link"),
        ]:
            expect(dialog.locator("li", has_text=host(each))).to_contain_text(why)
        expect(dialog).to_contain_text(re.compile(r"Chats \(1\)\d.*Models[\d.]+ [kM]B.*offline use\d+ MB"))
        assert chat.violations() == []
        page.keyboard.press("Escape")

        forbid(chat, True)
        seen.clear()
        heard.clear()
        chat.ask("Still there?")
        expect(chat.reply).to_contain_text("network is switched off")
        page.get_by_text("A link").click()
        chat.button("Download pandas").click()
        expect(page.get_by_text(f"{host(packages)} cannot be reached")).to_be_visible()
        # It holds after a reload, in a new tab, and in a worker that starts later.
        other = ChatPage(context.new_page(), page.url)
        other.button("Use a local model").click()
        other.ready()
        wait_until_available_offline(other.page)
        other.page.get_by_label("Attach files").set_input_files(
            {"name": "a.txt", "mimeType": "text/plain", "buffer": b"A"}
        )
        expect(other.button("Remove a.txt")).to_be_visible()
        # The scripted engine is not the build's.
        workers = [each for each in other.page.workers if "engine" not in each.url]
        scopes = [other.page, *workers, *context.service_workers]
        assert {"worker.js", "reader.js", "sw.js"} <= {each.url.rpartition("/")[2] for each in scopes}
        other.button("Models:").click()
        other.page.get_by_role("button", name=re.compile("^Download SmolLM2")).first.click()
        expect(model_failure(other)).to_contain_text("network is switched off")
        assert set(seen) - {""} == {host(site)}
        # The recording would list a redirect that the browser refuses to follow, so here the servers are asked.
        assert [each.evaluate(ESCAPE, linked.url) for each in scopes] == [[]] * len(scopes)
        assert heard == []

        page.evaluate("localStorage.setItem('another site', 'stays')")
        other.box.fill("A draft")
        chat.button("Privacy").click()
        chat.button("Erase everything…").click()
        chat.button("Erase everything").click()
        expect(page.get_by_role("status")).to_contain_text("has been erased. The network stays forbidden.")
        expect(other.page.get_by_role("status")).to_contain_text("closed here")
        assert page.evaluate(LEFT) == other.page.evaluate(LEFT) == ["tabthink-privacy", "another site"]
        assert chat.errors == other.errors == []
