"""What drawing costs as a reply or a chat grows, and how much of real replies it typesets.

Run `python build.py bench drawing`. With files of JSON Lines as arguments, each line holding `replies`, it
draws those instead, and lists what was left raw or hidden. Times are the CPU time of the page's main thread.
"""

import importlib
import random
import re
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from playwright.sync_api import expect, sync_playwright

from tools.bench.records import read_records
from tools.bench.shell import answer_of, prose_of
from tools.environment import chromium

#: Each measure runs over this many deltas of this many characters, which is longer than any part of a block.
DELTAS, DELTA = 150, 60
RUNS = 3

KINDS: dict[str, Callable[[random.Random], str]] = {
    "worked maths": lambda dice: answer_of(dice, 50_000),
    "one table": lambda dice: (
        "| n | word | value |\n|-|-|-|\n"
        + "".join(f"| {n} | {prose_of(dice, 3)} | {n * n} |\n" for n in range(7000))
    ),
    "one list": lambda dice: "".join(f"{n}. {prose_of(dice, 9)}\n" for n in range(1, 5000)),
    "one code block": lambda dice: (
        "```\n" + "".join(f"x = {n}  # {prose_of(dice, 6)}\n" for n in range(6000))
    ),
    "one paragraph": lambda dice: prose_of(dice, 45_000),
}

#: A delta a frame.
STREAM = """async parts => {
    for (const part of parts) await stage.add(part).then(() => new Promise(requestAnimationFrame));
}"""
#: Until a second has passed in which nothing was added to the page.
SETTLE = """() => new Promise(resolve => {
    let timer = setTimeout(resolve, 1000);
    new MutationObserver(() => { clearTimeout(timer); timer = setTimeout(resolve, 1000) })
        .observe(document.body, { subtree: true, childList: true });
})"""
#: The count of formulas typeset, those refused, the text outside them, and all that shows.
INSPECT = """async text => {
    await stage.begin(text, "stop");
    const prose = stage.prose.cloneNode(true);
    const formulas = [...prose.querySelectorAll(".formula")];
    const refused = formulas.filter(each => !each.querySelector(".katex")).map(each => each.textContent);
    for (const each of prose.querySelectorAll(".formula, code")) each.remove();
    return [formulas.length - refused.length, refused, prose.textContent, stage.shown()];
}"""
_COMMAND = re.compile(r"\\(?:begin\{array\}\{[^}]*\}|(?:begin|end)\{[^}]*\}|[a-zA-Z]+)")


def _milliseconds(page: Any, work: Callable[[], object]) -> float:
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    work()
    metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    return float(1000 * metrics["TaskDuration"])


def _delta(page: Any, text: str, length: int) -> float:
    parts = [text[at : at + DELTA] for at in range(length, length + DELTAS * DELTA, DELTA)]
    page.evaluate("text => stage.begin(text)", text[:length])
    page.evaluate(SETTLE)
    return _milliseconds(page, partial(page.evaluate, STREAM, parts)) / DELTAS


def _opening(chat: Any, messages: int) -> float:
    page, dice = chat.page, random.Random(0)
    turns = [(prose_of(dice, 12), answer_of(dice, 100)) for _ in range(messages // 2)]
    before = page.url
    chat.bring(
        [
            {"role": role, "content": turn[at]}
            for turn in turns
            for at, role in enumerate(("user", "assistant"))
        ]
    )
    expect(page).not_to_have_url(before)

    def visit(address: str) -> None:
        page.evaluate("address => { location.href = address }", address)
        page.wait_for_function(
            "address => !!document.querySelector('article') !== address.endsWith('/')",
            arg=address,
            polling=200,
        )
        page.evaluate(SETTLE)

    address, times = page.url, []
    for _ in range(RUNS):
        visit("#/")
        times.append(_milliseconds(page, partial(visit, address)))
    return statistics.median(times)


def _costs(chat: Any) -> None:
    for kind, write in KINDS.items():
        text = write(random.Random(0))
        runs = [[_delta(chat.page, text, length) for length in (18_000, 180_000)] for _ in range(RUNS)]
        short, long = map(statistics.median, zip(*runs, strict=True))
        print(
            f"a delta, {kind:15} {short:6.1f} ms at 18,000 characters, {long:6.1f} at 180,000: {long / short:.2f} times"
        )
    chat.page.evaluate("stage.taken = false")
    short, long = _opening(chat, 200), _opening(chat, 2000)
    print(
        f"opening a chat {short:16.0f} ms with 200 messages, {long:6.0f} with 2,000: {long / short:.2f} times"
    )


def _real_replies(page: Any, files: list[str]) -> None:
    records = [record for file in files for record in read_records(Path(file))]
    replies = [reply for record in records for reply in record["replies"]]
    counts = Counter(replies=len(replies))
    for text in filter(str.strip, (part for reply in replies for part in reply.split("</think>"))):
        typeset, refused, outside, shown = page.evaluate(INSPECT, text)
        hidden = Counter(filter(str.isalnum, _COMMAND.sub("", text))) - Counter(shown)
        found = {
            "refused by KaTeX": refused,
            "delimiters with no partner": re.findall(r"(?:\\[][()]|\$\$|\\boxed|\\begin).{0,60}", outside),
            "texts with commands outside any formula": re.findall(
                r"\\(?!boxed|begin)[a-z]{2}.{0,60}", outside
            )[:1],
            "texts with something hidden": ["".join(hidden.elements()) + " in " + text[:60]]
            if hidden
            else [],
        }
        counts["formulas typeset"] += typeset
        for kind, cases in found.items():
            counts[kind] += len(cases)
            for case in cases:
                print(f"{kind}: {case[:200]!r}")
    for name, count in counts.items():
        print(f"{name:42}{count:8,}")


def main(files: list[str]) -> None:
    # The tests' helpers have no annotations, so they are kept from the type checker.
    sites, stages = (importlib.import_module(f"tests.support.{name}") for name in ("site", "stage"))
    expect.set_options(timeout=120_000)
    with (
        tempfile.TemporaryDirectory() as scratch,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium()) as browser,
        sites.Site(Path(scratch), Path(scratch)) as site,
    ):
        chat = stages.staged(browser.new_page(), site.page_url())
        if files:
            _real_replies(chat.page, files)
        else:
            _costs(chat)


if __name__ == "__main__":
    main(sys.argv[1:])
