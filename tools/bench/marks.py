"""What checking the arithmetic costs a reply in the page: `python build.py bench marks`.

All but the engine is as shipped. The scripted engine takes a fixed time for each step and never catches up,
so whatever holds up a token shows in the result.
"""

import importlib
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from tools.environment import chromium
from tools.models import write_models

TOKENS_PER_SECOND = 300
ROUNDS = 9
EQUALITIES = 80
WRONG_EVERY = 10
#: The first switches the scan off, as any mention of another arithmetic does.
OFF, ON = "Go on, in octal.", "Go on, in order."

#: Unlike a timer, this waits for a fraction of a millisecond too.
PACE = """
const cell = new Int32Array(new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }).buffer);
const unpaced = pick;
pick = (...given) => (Atomics.wait(cell, 0, 0, self.stepMs ?? 0), unpaced(...given));
"""
#: Milliseconds from sending the message to the frame that shows its reply as ended.
TIME_REPLY = """() => void (window.timed = new Promise(resolve => {
    let start;
    addEventListener("keydown", () => (start = performance.now()), { once: true, capture: true });
    const observer = new MutationObserver(() => {
        if (!document.querySelector("article[aria-busy=false]")) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - start));
    });
    observer.observe(document.body, { subtree: true, attributeFilter: ["aria-busy"] });
}))"""


def _script() -> str:
    """Nothing but equalities: in prose while it thinks, and in formulas when it answers."""
    dice = random.Random(0)
    parts = []
    for count in range(1, EQUALITIES + 1):
        a, b = dice.randrange(100, 999), dice.randrange(100, 999)
        product = a * b + 110 * (count % WRONG_EVERY == 0)
        thinking = count <= EQUALITIES // 2
        parts.append(
            f"So {a} × {b} = {product}.\n\n" if thinking else f"So \\({a} \\times {b} = {product}\\).\n\n"
        )
    parts.insert(EQUALITIES // 2, "</think>")
    return "".join(parts)


def _reply(chat: Any, question: str) -> tuple[int, float]:
    """Its tokens, and the milliseconds that each took."""
    chat.new_chat()
    chat.box.fill(question)
    chat.page.evaluate(TIME_REPLY)
    chat.page.keyboard.press("Enter")
    took = chat.page.evaluate("timed")
    chat.finished()
    reply = max(chat.stored(), key=lambda message: message["created"] * ("stats" in message))
    slips = len(reply["check"]["slips"])
    if reply["state"] != "stop" or slips != (EQUALITIES // WRONG_EVERY if question == ON else 0):
        raise SystemExit(
            f"The reply ended as {reply['state']} with {slips} slips, so the figures would mislead."
        )
    return reply["stats"]["tokens"], took / reply["stats"]["tokens"]


def _compare(chat: Any) -> None:
    [engine] = [worker for worker in chat.page.workers if worker.url.endswith("/engine.js")]
    tokens, _ = _reply(chat, ON)
    step = 1000 / TOKENS_PER_SECOND
    # The step is fitted so that the whole, with the scan off, runs at the wanted pace.
    for _ in range(3):
        engine.evaluate("ms => { self.stepMs = ms; }", step)
        step = max(0, step + 1000 / TOKENS_PER_SECOND - _reply(chat, OFF)[1])
    engine.evaluate("ms => { self.stepMs = ms; }", step)
    rounds = [
        {question: _reply(chat, question)[1] for question in ((OFF, ON), (ON, OFF))[count % 2]}
        for count in range(ROUNDS)
    ]
    print(f"{tokens} tokens, {EQUALITIES} equalities, {step:.2f} ms a step, {ROUNDS} rounds")
    for name, question in (("off", OFF), ("on", ON)):
        print(f"checking {name}: {1000 / statistics.median(each[question] for each in rounds):.1f} tokens/s")
    slower = sorted(100 * (each[ON] / each[OFF] - 1) for each in rounds)
    print(f"slower by {statistics.median(slower):.1f}% (median; {slower[0]:.1f}% to {slower[-1]:.1f}%)")


def main() -> None:
    # The tests' helpers have no annotations, so they are kept from the type checker.
    sites, pages = (importlib.import_module(f"tests.support.{name}") for name in ("site", "chat_page"))
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        write_models(folder, ["tiny-r1"])
        with (
            sites.Site(folder, folder) as site,
            playwright.chromium.launch(executable_path=chromium()) as browser,
        ):
            site.script({"": _script()})
            site.put("/engine.js", site.mounts["/engine.js"].read_text(encoding="utf-8") + PACE)
            _compare(pages.ChatPage(browser.new_page(service_workers="block"), site.page_url()).load())


if __name__ == "__main__":
    main()
