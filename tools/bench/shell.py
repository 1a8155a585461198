"""The page under load: 1,000 stored chats, and a fast reply into a long chat.

Run `python build.py bench shell`. The page, the worker and the database are the
shipped ones; only the engine is scripted, so that the pace is the same on any machine.
"""

import importlib
import json
import random
import statistics
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from tools.environment import chromium
from tools.models import write_models
from tools.models.vocabulary import byte_symbols

CHATS = 1000
#: As in English prose, and more than in maths.
CHARACTERS_PER_TOKEN = 4
CHAT_TOKENS = 16_000
REPLY_TOKENS = 3000
TOKENS_PER_SECOND = 300
WORDS = "we first need the value of each side so that both terms cancel and then check this result again"

#: From typing a query to the frame that shows its answer.
SEARCH = """query => new Promise(resolve => {
    const [box, start] = [document.querySelector("[type=search]"), performance.now()];
    const observer = new MutationObserver(() => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    observer.observe(document.querySelector("nav"), { subtree: true, childList: true, characterData: true });
    box.value = query;
    box.dispatchEvent(new Event("input"));
})"""
#: Long tasks, and each key's time from the press to the frame that shows it.
WATCH = """() => {
    Object.assign(window, { tasks: [], keys: [] });
    new PerformanceObserver(list => tasks.push(...list.getEntries().map(task => task.duration)))
        .observe({ type: "longtask" });
    addEventListener("keydown", ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => keys.push(performance.now() - timeStamp))));
}"""


def prose_of(dice: random.Random, words: int) -> str:
    return " ".join(dice.choices(WORDS.split(), k=words))


def answer_of(dice: random.Random, tokens: int) -> str:
    """Worked maths as the model writes it: prose, formulas, lists, tables and code."""
    text = ""
    while len(text) < tokens * CHARACTERS_PER_TOKEN:
        a, b, c = (dice.randrange(2, 999) for _ in range(3))
        extra = dice.choice(
            [
                f"1. **{prose_of(dice, 2)}:** \\(y_{{{a}}}\\) {prose_of(dice, 9)}\n2. {prose_of(dice, 12)}",
                f"| n | value |\n|---|---|\n| {a} | {b} |\n| {b} | {c} |",
                f"```python\ndef f(n):\n    return {a} * n + {b}  # {prose_of(dice, 4)}\n```",
            ]
        )
        formula = f"\\[\nx = \\frac{{-{a} \\pm \\sqrt{{{b}^2 - {c}}}}}{{2}}\n\\]"
        text += f"{prose_of(dice, 30)} \\(x^2 + {a}x\\) {prose_of(dice, 30)}:\n{formula}\n\n{extra}\n\n"
    return text


def _chat(dice: random.Random, turns: int, tokens: int) -> list[dict[str, str]]:
    messages = []
    for _ in range(turns):
        messages.append({"role": "user", "content": f"{prose_of(dice, 8)} topic{dice.randrange(1000)}"})
        messages.append({"role": "assistant", "content": answer_of(dice, tokens // turns)})
    return messages


def _teach(tokenizer: Path, texts: list[str]) -> None:
    """Gives the tiny vocabulary tokens as long as a real one's, for the scripted engine to say."""
    definition = json.loads(tokenizer.read_bytes())
    vocabulary, symbols = definition["model"]["vocab"], byte_symbols()
    free = 1 + max(*vocabulary.values(), *(token["id"] for token in definition["added_tokens"]))
    for text in texts:
        for start in range(0, len(text), CHARACTERS_PER_TOKEN):
            token = "".join(symbols[byte] for byte in text[start : start + CHARACTERS_PER_TOKEN].encode())
            if token not in vocabulary:
                vocabulary[token], free = free, free + 1
    tokenizer.write_text(json.dumps(definition), encoding="utf-8")


def _stored_chats(chat: Any, dice: random.Random) -> dict[str, float]:
    chats = json.dumps([{"messages": _chat(dice, 4, 2000)} for _ in range(CHATS)]).encode()
    chat.bring(chats)
    expect(chat.page.get_by_text(f"Imported {CHATS:,} chats")).to_be_visible()
    # A new visit, so that nothing is left in memory from the import.
    chat.page.reload()
    chat.ready()
    chat.page.wait_for_timeout(2000)
    # As a person does: into the box, and the first key a moment later.
    chat.page.get_by_role("searchbox").focus()
    chat.page.wait_for_timeout(250)
    searches, lists = [], []
    for query in ("topic17", "sqrt", "cancel topic3", "absent", "def return") * 2:
        searches.append(chat.page.evaluate(SEARCH, query))
        lists.append(chat.page.evaluate(SEARCH, ""))
    return {
        "stored chats, MB": len(chats) / 1e6,
        "list, median ms": statistics.median(lists),
        "list, slowest ms": max(lists),
        "search, median ms": statistics.median(searches),
        "search, first ms": searches[0],
        "search, slowest ms": max(searches),
    }


def _streaming(chat: Any, dice: random.Random) -> dict[str, float]:
    page = chat.page
    page.evaluate(WATCH)
    # Each turn is too long for the tiny model, which leaves its whole context to the reply.
    chat.bring(_chat(dice, 8, CHAT_TOKENS))
    expect(chat.articles).to_have_count(16)
    chat.box.focus()
    page.wait_for_timeout(3000)
    opening = page.evaluate("tasks.splice(0)")
    # Playwright's locators search the whole page in the page's own thread, so none runs from here on.
    page.keyboard.type("Go\n")
    while page.evaluate("keys.length < 20 || !!document.querySelector('[aria-busy=true]')"):
        page.keyboard.type("typing on ", delay=100)
    page.wait_for_timeout(500)
    tasks, keys = page.evaluate("[tasks, keys]")
    reply = max(chat.stored(), key=lambda message: message["created"] * ("stats" in message))
    if reply["state"] != "stop":
        raise SystemExit(f"The reply ended as {reply['state']}, so the figures would mislead.")
    return {
        "opening the long chat, longest task ms": max(opening, default=0),
        "reply, tokens": reply["stats"]["tokens"],
        "reply, tokens/s": reply["stats"]["tps"],
        "tasks over 50 ms": len(tasks),
        "longest of them, ms": max(tasks, default=0),
        "key to frame, median ms": statistics.median(keys),
        "key to frame, slowest ms": max(keys),
    }


def measure() -> dict[str, float]:
    # The tests' helpers have no annotations, so they are kept from the type checker.
    sites, pages = (importlib.import_module(f"tests.support.{name}") for name in ("site", "chat_page"))
    expect.set_options(timeout=120_000)
    dice = random.Random(0)
    thought, answer = (answer_of(dice, REPLY_TOKENS // 2) for _ in range(2))
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch)
        write_models(folder, ["tiny-r1"])
        _teach(folder / "local/tiny-r1/tokenizer.json", [thought, answer])
        # A lasting profile keeps the database on disk, as a user's is.
        browser = playwright.chromium.launch_persistent_context(
            folder / "profile", executable_path=chromium(), service_workers="block"
        )
        with sites.Site(folder, folder) as site, browser:
            site.script({"": f"{thought}</think>{answer}"}, delay_ms=1000 / TOKENS_PER_SECOND)
            chat = pages.ChatPage(browser.new_page(), site.page_url()).load()
            return _stored_chats(chat, dice) | _streaming(chat, dice)


if __name__ == "__main__":
    for name, figure in measure().items():
        print(f"{name:42}{figure:8.0f}")
