"""The engine's thread starts beside Python when a model is about to be opened, and only then."""

from tests.support.scripted import TINY
from tests.support.site import BareWorker

#: Ahead of the engine: tells the page of each request, with a name for its thread.
SPY = """{
    const [thread, channel] = [crypto.randomUUID(), new BroadcastChannel("requests")];
    addEventListener("message", ({ data }) => channel.postMessage({ ...JSON.parse(data.request), thread }));
}"""
LISTEN = """
    window.requests = [];
    window.channel = new BroadcastChannel("requests");
    channel.onmessage = ({ data }) => requests.push(data);
"""
BREAK = """addEventListener("message", ({ data }) => {
    if (JSON.parse(data.request).op === "prepare") throw new Error("No head start.");
});"""


def spy(page, site, more=""):
    site.script({"": "</think>Hello."})
    site.put("/engine.js", SPY + more + site.mounts["/engine.js"].read_text("utf-8"))
    page.add_init_script(LISTEN)


def visit(page, site):
    """Opens the worker, and asks what the page asks first."""
    worker = BareWorker(page, site)
    worker.post({"type": "survey", "data": {"model": TINY, "hub": site.hub, "device": "wasm"}})
    assert worker.until("offer")[-1]["status"] == "offer"
    return worker


def request(page, op):
    return page.wait_for_function("op => requests.find(each => each.op === op)", arg=op).json_value()


def test_only_a_return_visit_starts_the_engine_before_a_load(page, site):
    spy(page, site)
    worker = visit(page, site)
    assert page.evaluate("requests") == []
    worker.load(device="wasm")

    worker = visit(page, site)
    prepared = request(page, "prepare")
    assert prepared["device"] == "wasm"
    worker.load(device="wasm")
    assert request(page, "open")["thread"] == prepared["thread"]


def test_a_head_start_that_fails_costs_nothing_else(page, site):
    spy(page, site, BREAK)
    worker = BareWorker(page, site)
    assert worker.load(device="wasm")["path"] == "fast"
    assert request(page, "open")["thread"] != request(page, "prepare")["thread"]
    assert worker.generate("Hi")[-1]["output"] == ["Hello."]
