"""How fast the page reads and searches PDFs: `python build.py bench reading FILE`.

FILE is in SQuAD's format, such as XQuAD's. Its paragraphs are shuffled into full pages, which Chromium prints, and
its questions are asked. All but the engine is the shipped page.
"""

import importlib
import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from tools.bench.documents import paragraphs_of, printed
from tools.environment import chromium
from tools.models import write_models

PAGES = 200
PAGE_BYTES = 2500
QUESTIONS = 15

#: Notes the time from each question to its passages, the part of it since the reply began, and the page's long tasks.
WATCH = """
Object.assign(window, { waits: [], searches: [], tasks: [] });
new PerformanceObserver(list => tasks.push(...list.getEntries().map(task => task.duration)))
    .observe({ type: "longtask" });
window.Worker = class extends Worker {
    postMessage(message, ...rest) {
        const sent = performance.now();
        let began;
        const heard = ({ data }) => {
            const reply = data.steps?.at(-1)?.message;
            if (reply?.state !== "running") return;
            began ??= performance.now();
            if (!reply.sources?.passages.length) return;
            waits.push(performance.now() - sent);
            searches.push(performance.now() - began);
            this.removeEventListener("message", heard);
        };
        if (message.type === "chat_send") this.addEventListener("message", heard);
        super.postMessage(message, ...rest);
    }
};"""


def _pages(paragraphs: list[dict[str, Any]], dice: random.Random) -> list[str]:
    texts = (" ".join(each["context"] for each in dice.sample(paragraphs, 12)) for _ in range(PAGES))
    return [text.encode()[:PAGE_BYTES].decode(errors="ignore") for text in texts]


def _timed(chat: Any, files: list[Path], questions: list[str]) -> dict[str, float]:
    page, began = chat.page, time.monotonic()
    page.get_by_label("Attach files").set_input_files(files)
    # Playwright's locators work in the page's own thread, and would be counted among its long tasks.
    all_read = "() => document.querySelector('.attached:not(:has(progress))')"
    page.wait_for_function(all_read, polling=100, timeout=600_000)
    read, tasks = time.monotonic() - began, page.evaluate("tasks")
    for question in questions:
        chat.ask(question)
    first, *searches = page.evaluate("searches")
    if len(searches) != len(questions) - 1:
        raise SystemExit("A question got no passages, so the figures would mislead.")
    return {
        "reading and storing, ms": 1000 * read,
        "indexing, with the first search, ms": first,
        "ready, in all, ms": 1000 * read + first,
        "search and choice of passages, median ms": statistics.median(searches),
        "search and choice of passages, slowest ms": max(searches),
        "from Send to the passages, median ms": statistics.median(page.evaluate("waits")[1:]),
        "the page's longest task while reading, ms": max(tasks, default=0),
    }


def main() -> None:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    # The tests' helpers have no annotations, so they are kept from the type checker.
    sites, pages = (importlib.import_module(f"tests.support.{name}") for name in ("site", "chat_page"))
    expect.set_options(timeout=300_000)
    paragraphs, dice = paragraphs_of(Path(sys.argv[1])), random.Random(0)
    questions = dice.sample([asked["question"] for each in paragraphs for asked in each["qas"]], QUESTIONS)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_models(folder, ["tiny-r1"])
        files = [folder / f"book-{count}.pdf" for count in range(10)]
        for file in files:
            file.write_bytes(printed(_pages(paragraphs, dice)))
        with sync_playwright() as playwright, sites.Site(folder, folder) as site:
            site.script({"": "Hm.</think>Yes."})
            for count in (1, 10):
                with playwright.chromium.launch_persistent_context(
                    folder / f"profile-{count}", executable_path=chromium(), service_workers="block"
                ) as browser:
                    browser.add_init_script(WATCH)
                    chat = pages.ChatPage(browser.new_page(), site.page_url()).load()
                    chat.page.evaluate("tasks.length = 0")
                    figures = _timed(chat, files[:count], questions)
                rounded = {name: round(figure) for name, figure in figures.items()}
                print(f"{count * PAGES} pages: {json.dumps(rounded, indent=2)}", flush=True)


if __name__ == "__main__":
    main()
