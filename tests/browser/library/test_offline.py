"""The site with no network, its updates, and whom it talks to."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.hub import FaultyHub
from tests.support.offline import reseal, wait_until_available_offline
from tools.environment import DIST
from tools.static import StaticServer

FETCH_ALL = """paths => Promise.all(paths.map(path => fetch(path).then(({ ok }) => ok ? [] : [path], () => [path])))
    .then(failed => failed.flat())"""


def test_a_sub_path_answers_after_both_servers_stop_and_the_browser_restarts(
    browser_type, browser_type_launch_args, models, tmp_path
):
    wheels = [path.relative_to(DIST).as_posix() for path in DIST.rglob("*.whl") if "later" not in path.parts]
    assert any("sympy" in path for path in wheels)

    def launch():
        return browser_type.launch_persistent_context(tmp_path / "profile", **browser_type_launch_args)

    with StaticServer({"/someone/tabthink/": DIST}) as server, FaultyHub(models) as hub, launch() as context:
        home = server.url + "/someone/tabthink/"
        page = context.pages[0]
        ChatPage(page, f"{home}?model=local/tiny-r1&hub={hub.url}&device=wasm&context=128").load()
        wait_until_available_offline(page)
        session = context.new_cdp_session(page)
        assert session.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
        assert page.evaluate("caches.keys()") == [f"tabthink:{home}"]
        session.send("Network.clearBrowserCache")
        # The first visit's worker began before the service worker did, and must be served by it too.
        server.mounts.clear()
        [worker] = [worker for worker in page.workers if worker.url.endswith("/worker.js")]
        assert worker.evaluate(FETCH_ALL, wheels) == []

    with launch() as context:
        page = context.pages[0]
        chat = ChatPage(page, home).ready()
        wait_until_available_offline(page)
        chat.ask("Hello")
        [reply] = [message for message in chat.stored() if message["role"] == "assistant"]
        assert reply["state"] in ("stop", "length")
        assert reply["reasoning"] + reply["content"]
        assert page.evaluate("crossOriginIsolated")

        [answer] = chat.show("\\(\\sqrt{x}\\)\n\n```python\nprint(1)\n```")
        expect(answer.locator(".katex")).to_be_visible()
        expect(answer.locator(".hljs-built_in")).to_be_visible()
        assert (
            page.evaluate("document.fonts.load('1em KaTeX_Main').then(fonts => fonts[0].status)") == "loaded"
        )
        assert page.evaluate(FETCH_ALL, wheels) == []
        assert chat.errors == []

        # Another site on the origin empties the caches, and nothing can fill them again.
        page.evaluate("async () => { for (const name of await caches.keys()) await caches.delete(name); }")
        page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        expect(page.get_by_text("Available offline")).to_have_count(0)


def test_an_update_waits_for_the_reply_and_for_other_tabs_and_keeps_the_model(context, site, hub, address):
    long = counting("w", 900)
    site.script({"": f"Hm.\n</think>\n\nold {long}"}, delay_ms=200)
    reseal(site)
    page = context.new_page()
    chat = ChatPage(page, address).load()
    wait_until_available_offline(page)
    hub.requests.clear()
    chat.send("Count")
    expect(chat.answer).to_contain_text("old")

    # Half a deployment: a file has changed, and the list of hashes has not.
    old_engine = site.mounts["/engine.js"].read_text(encoding="utf-8")
    site.script({"": "Hm.\n</think>\n\nnew"})
    reseal(site)
    site.put("/engine.js", old_engine + "// Neither version.")
    install = """async () => {
        const { installing } = await (await navigator.serviceWorker.ready).update();
        await new Promise(resolve => (installing.onstatechange = resolve));
        return installing.state;
    }"""
    assert page.evaluate(install) == "redundant"
    site.script({"": "Hm.\n</think>\n\nnew"})
    assert page.evaluate(install) == "installed"

    assert page.evaluate("fetch('engine.js').then(response => response.text())") == old_engine
    chat.button("Models:").click()
    expect(chat.button("Update now")).to_be_disabled()
    page.keyboard.press("Escape")
    chat.button("Stop").click()
    chat.finished()

    other = context.new_page()
    other.goto(address)
    chat.button("Models:").click()
    chat.button("Update now").click()
    expect(page.get_by_text("other tabs first")).to_be_visible()
    other.close()
    with page.expect_event("load"):
        chat.button("Update now").click()
    chat.ready().ask("Again")
    expect(chat.answer).to_have_text("new")
    assert hub.requests == []


def test_a_visit_contacts_only_the_site_and_the_hub_and_sends_no_chat_text(new_context, site, hub, address):
    context = new_context()
    secret = "zebrafinch"
    site.script({"": f"Hm.\n</think>\n\n![]({hub.url}/{secret}.png) $x^2$ {secret}\n\n```python\npass\n```"})
    reseal(site)
    requests = []
    context.on("request", lambda request: requests.append(request))
    page = context.new_page()
    page.add_init_script(
        "addEventListener('securitypolicyviolation', e => (window.blocked ??= []).push(e.blockedURI))"
    )
    chat = ChatPage(page, address).load()
    chat.ask(f"What is a {secret}?")
    expect(chat.answer).to_contain_text(secret)
    wait_until_available_offline(page)
    assert page.evaluate("window.blocked") is None
    served, first_visit = len(hub.requests), len(requests)
    page.reload()
    chat.ready().ask(f"And a {secret} again?")
    assert len(hub.requests) == served
    # Only the rewrite needs protobuf, and the first visit kept its result.
    assert any("protobuf" in request.url for request in requests[:first_visit])
    assert not any("protobuf" in request.url for request in requests[first_visit:])

    urls = {request.url for request in requests if not request.url.startswith(("blob:", "data:"))}
    assert {request.url for request in hub.requests} <= urls, "The record misses the worker's requests."
    assert any("sympy" in url for url in urls), "The record misses the service worker's requests."
    assert {"http://" + urlsplit(url).netloc for url in urls} == {site.url, hub.url, hub.cdn.url}
    for request in requests:
        assert request.method in ("GET", "HEAD")
        assert request.post_data is None
        assert secret not in request.url + str(request.headers)
    assert not any("referer" in request.headers or "cookie" in request.headers for request in hub.requests)

    # The policy lets the page reach a hub through its redirect, and keeps out images and inline scripts.
    weights = next(request.url for request in hub.requests if request.url.endswith(".onnx"))
    assert page.evaluate("url => fetch(url).then(response => response.url)", weights).startswith(hub.cdn.url)
    page.evaluate(
        """url => {
            new Image().src = url;
            document.head.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
        }""",
        hub.url + "/pixel.png",
    )
    expect(page.locator("html")).to_have_js_property("ownerDocument.defaultView.blocked.length", 2)
    assert page.evaluate("window.ran") is None
