"""Python checks the model, and runs its code, in a page with no network."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.offline import reseal, wait_until_available_offline
from tests.support.site import Site
from tools.static import StaticHandler, StaticServer

TABLE = "".join(f"7 × {n} = {7 * n}\n" for n in range(1, 13))
SCRIPTS = {
    "Python checked": "Again.</think>So \\(x = \\boxed{1}\\) or \\(x = \\boxed{2}\\).",
    "Solve": "🧮 First, 3 × 3 = 6. Then on.</think>The roots are \\boxed{1, 3}",
    "Multiply": "Easy.</think>So 48271 × 69621 = 3360675191. Done.",
    "Halve": "Easy.</think>" + "So \\(2{,}468 \\div 2 = 1{,}244\\). It is so. It is.\n\n" * 3,
    "Loop": "Let me check that again. " * 200 + "</think>Rescued",
    "Stuck": "Hm.</think>Here it is. " + "And again. " * 600,
    "Table": f"{TABLE}</think>Whole",
    "Code": "Hm.</think>```python\nprint('before')\nprint(1 / 0)\n```",
    "Spin": "Hm.</think>```python\nprint('spinning')\nwhile True: pass\n```",
    "": "Hm.</think>Hello",
}
#: Makes the scripted engine give the page what its slots hold.
SPY = """
const spy = new BroadcastChannel("spy");
spy.onmessage = () => spy.postMessage([...slots.values()].map(slot => slot.text).join());"""
FED = """() => new Promise(resolve => {
    const spy = new BroadcastChannel("spy");
    spy.onmessage = ({ data }) => resolve(data);
    spy.postMessage("");
})"""


@pytest.fixture(scope="module")
def shared(borrow_context, models, tmp_path_factory):
    with borrow_context() as context:
        with Site(models, tmp_path_factory.mktemp("site")) as site:
            site.script(SCRIPTS)
            site.put("/engine.js", site.mounts["/engine.js"].read_text(encoding="utf-8") + SPY)
            reseal(site)
            chat = ChatPage(context.new_page(), site.page_url()).load()
            wait_until_available_offline(chat.page)
        # The site's server has gone. The browser stays online, so that only the sandbox can stop a request.
        context.new_cdp_session(chat.page).send("Network.clearBrowserCache")
        chat.page.reload()
        yield chat.ready()


@pytest.fixture
def chat(shared):
    shared.new_chat()
    yield shared
    assert not shared.errors


def workers(chat, name):
    return [worker for worker in chat.page.workers if name in worker.url]


def run(chat, code):
    """Runs `code` to its end, and gives the result's element."""
    [answer] = chat.show(f"```python\n{code}\n```")
    answer.get_by_role("button", name="Run").click()
    expect(answer.locator(".run:not(.starting, .running)")).to_be_visible()
    return answer.locator(".run")


def test_a_verdict_appears_and_goes_back_to_the_model(chat):
    chat.ask("Hello")
    assert not workers(chat, "checker.js")
    chat.ask("Solve the equation x^2 - 3x + 2 = 0")
    line = chat.reply.locator(".verdict summary")
    expect(line.locator(".katex annotation")).to_contain_text(r"\Rightarrow\; x = 1;\ x = 2")
    chat.reply.get_by_text("Answer contradicted by Python").click()
    expect(chat.reply.get_by_text("At x = 3, x^2 - 3*x + 2 is 2, not 0.")).to_be_visible()
    assert workers(chat, "checker.js")
    chat.reply.get_by_text("1 slip in the arithmetic").click()
    expect(chat.reply.get_by_role("listitem")).to_have_text("3 × 3 = 9 The thinking has 6")
    chat.reply.locator(".thinking summary").click()
    expect(chat.thought.locator(".slip")).to_have_text("6 9")
    assert chat.violations() == []

    chat.box.fill("A draft")
    chat.button("Tell the model").click()
    expect(chat.reply).to_contain_text("Answer confirmed by Python")
    expect(chat.articles.nth(4)).to_contain_text("is 2, not 0")
    expect(chat.box).to_have_value("A draft")


def test_a_verdict_is_given_in_chinese(chat):
    turns = ["If f(x) = 2x + 1, what is f(3)?", "\\boxed{8}", "Solve x^2 = 4", "\\boxed{2}"]
    chat.bring([{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)])
    details = chat.page.locator(".verdict .finding p")
    expect(details.first).to_have_text("Python finds that f(3) [f(x) = 2x + 1] is 7, not 8.")
    chat.button("Appearance and language").click()
    chat.page.get_by_label("简体中文").check()
    try:
        expect(details).to_have_text(
            [
                "Python 算得 f(3) [f(x) = 2x + 1] 的值为 7，而不是 8。",
                "Python 求得的解为 x = -2; x = 2。答案遗漏了 x = -2。",
            ]
        )
    finally:
        chat.page.get_by_label("English").check()
        chat.page.keyboard.press("Escape")


def test_marks_stand_on_their_numbers_in_prose_and_formulas(chat):
    kinds = [
        "🧮🧮 Note.\r\n\r\nSo 6 × 7 = **41**. Later, 41 stays.",
        "- \\(12 \\times 12 = 154\\)\n\n\\[\n\\frac{1}{2} + \\frac{1}{3} = \\frac{2}{5}\n\\]",
        "$1200 + 34 = \\boxed{1{,}244}$\n\nAnd so 2*3*4 = 25.",
        "```\n2 + 2 = 5\n```\n10 / 3 = 3.33, and \\(\\htmlClass{toast}{x}\\)",
    ]
    prose, formulas, mixed, spared = chat.show(*kinds)
    expect(prose).to_have_text("🧮🧮 Note.So 6 × 7 = 41 42. Later, 41 stays.")
    expect(prose.locator("strong del")).to_have_text("41")
    expect(formulas.locator(".slip-wrong")).to_have_count(2)
    # KaTeX puts a denominator first.
    expect(formulas.locator(".slip-right")).to_have_text(["144", "65"])
    expect(mixed.locator(".slip-right")).to_have_text(["1,234", "24"])
    expect(spared.locator(".slip-wrong, .toast")).to_have_count(0)
    assert chat.violations() == []


def test_a_check_that_runs_on_is_killed_and_the_model_is_not_held_up(chat):
    chat.bring(
        [{"role": "user", "content": "What is 2 + 3?"}, {"role": "assistant", "content": "\\boxed{5}"}]
    )
    expect(chat.reply).to_contain_text("Answer confirmed by Python")
    [checker] = workers(chat, "checker.js")
    checker.evaluate("() => { self.postMessage = () => { for (;;); }; }")
    with checker.expect_event("close", timeout=60_000):
        chat.bring(
            [{"role": "user", "content": "What is 2 + 4?"}, {"role": "assistant", "content": "\\boxed{6}"}]
        )
        expect(chat.reply).to_contain_text("Python is checking")
        chat.ask("Hello")
        expect(chat.answer).to_have_text("Hello")
    expect(chat.articles.nth(1)).to_contain_text("ended at its time limit")


def test_a_corrected_product_is_in_the_page_the_store_and_the_next_prompt(chat):
    right = "So 48271 × 69621 = 3360675291. Done."
    chat.configure({"Correct arithmetic": True})
    chat.ask("Multiply them")
    expect(chat.answer).to_have_text(right)
    chat.ask("Thanks")
    assert [each["content"] for each in chat.stored() if "48271" in each["content"]] == [right]
    fed = chat.page.evaluate(FED).encode("latin-1").decode()
    assert f"{right}<｜end▁of▁sentence｜><｜User｜>Thanks" in fed
    assert "3360675191" not in fed


def test_equal_corrections_are_typeset_and_said_once(chat):
    chat.configure({"Correct arithmetic": True})
    chat.ask("Halve them")
    note = chat.reply.locator(".note.corrected")
    expect(note).to_contain_text("3 times")
    expect(note.locator(".katex")).to_have_count(2)


def test_an_endless_loop_is_ended_and_a_times_table_is_not(chat):
    chat.ask("Loop")
    expect(chat.answer).to_have_text("Rescued")
    expect(chat.reply).to_contain_text("repeating itself")
    assert chat.thought.text_content().count("again") < 100
    chat.ask("Stuck")
    expect(chat.reply).to_contain_text("Continue steers the model away")
    expect(chat.answer).to_have_text("Here it is. And again")
    expect(chat.button("Continue")).to_be_visible()
    chat.ask("Table")
    expect(chat.answer).to_have_text("Whole")
    assert chat.thought.text_content().strip() == TABLE.strip()
    expect(chat.reply.locator(".note, .finding")).to_have_count(0)


def test_a_block_prints_text_with_sympy(chat):
    code = """import asyncio, email.policy, sympy, sympy.vector
async def main():
    await asyncio.sleep(0)
    print("<b>🧮</b>", sympy.factor(sympy.Symbol("x") ** 2 - 1))
if __name__ == "__main__":
    asyncio.run(main())"""
    result = run(chat, code)
    expect(result.locator("samp")).to_have_text("<b>🧮</b> (x - 1)*(x + 1)")
    expect(result.get_by_role("status")).to_have_text("Finished")
    chat.page.locator(".chat-row.current").get_by_role("button", name="Chat actions").click()
    with chat.page.expect_download() as download:
        chat.page.get_by_role("menuitem", name="Export as a Jupyter notebook").click()
    notebook = json.loads(download.value.path().read_bytes())
    assert "".join(notebook["cells"][-1]["source"]) == code


def test_nothing_runs_before_a_click_and_an_error_goes_back_to_the_model(chat):
    chat.ask("Code")
    expect(chat.page.locator("iframe, .run")).to_have_count(0)
    chat.button("Run").click()
    expect(chat.reply.locator(".run-error")).to_contain_text(
        'File "main.py", line 2, in <module> print(1 / 0)'
    )
    expect(chat.reply.locator(".run-output")).to_have_text("before")
    assert chat.violations() == []
    chat.button("Ask the model to fix it").click()
    expect(chat.articles.nth(2)).to_contain_text("ZeroDivisionError")
    expect(chat.answer).to_have_text("Hello")


def test_stop_and_the_time_limit_kill_an_endless_loop_and_the_model_stays(chat):
    page = chat.page
    [engine] = workers(chat, "engine.js")
    chat.ask("Spin")
    block = chat.articles.nth(1)

    def spin():
        with page.expect_worker() as started:
            chat.button("Run").click()
        expect(block.get_by_role("status")).to_have_text("Running…")
        expect(block.locator("samp")).to_have_text("spinning")
        return started.value

    with spin().expect_event("close"):
        chat.ask("Hello")
        chat.button("Stop the code").click()
    expect(block.get_by_role("status")).to_have_text("Stopped")

    # Thirty seconds pass in two.
    page.evaluate(
        "() => { const set = (window.set = setTimeout); setTimeout = (f, ms) => set(f, ms === 30e3 ? 2e3 : ms); }"
    )
    with spin().expect_event("close"):
        expect(block.get_by_role("status")).to_have_text("Stopped at the time limit of 30 seconds")
    page.evaluate("() => { setTimeout = set; }")
    chat.ask("Hello")
    expect(chat.answer).to_have_text("Hello")
    assert workers(chat, "engine.js") == [engine]


REACH = """
import asyncio, js
from pyodide.ffi import create_proxy

async def event_of(source):
    outcome = asyncio.Future()
    source.onmessage = source.onopen = create_proxy(lambda _: outcome.set_result(None))
    source.onerror = create_proxy(lambda _: outcome.set_exception(OSError()))
    await outcome

async def request():
    xhr = js.XMLHttpRequest.new()
    xhr.open("GET", URL + "/xhr", False)
    xhr.send()

async def now(action):
    action()

async def main():
    script = f"fetch('{URL}/nested').then(() => postMessage(1), reportError)"
    nested = js.URL.createObjectURL(js.Blob.new(js.Array.of(script)))
    for name, attempt in {
        "fetch": lambda: js.fetch(URL + "/fetch"),
        "xhr": request,
        "script": lambda: now(lambda: js.importScripts(URL + "/script.js")),
        "socket": lambda: event_of(js.WebSocket.new(URL.replace("http", "ws") + "/socket")),
        "events": lambda: event_of(js.EventSource.new(URL + "/events")),
        "font": lambda: js.FontFace.new("f", f"url({URL}/font)").load(),
        "nested": lambda: event_of(js.Worker.new(nested)),
        "chats": lambda: now(lambda: js.indexedDB.open("tabthink-chats")),
        "model": lambda: js.navigator.storage.getDirectory(),
        "caches": lambda: js.caches.keys(),
        "locks": lambda: js.navigator.locks.query(),
    }.items():
        try:
            await attempt()
            print(name, "reached")
        except Exception:
            print(name, "refused")
    js.BroadcastChannel.new("reach").postMessage(1)
    print(js.origin, (await js.fetch(nested)).status)

asyncio.run(main())
"""


def test_code_reaches_neither_the_network_nor_the_chats_nor_the_model(chat):
    class Open(StaticHandler):
        def do_GET(self):
            heard.append(self.path)
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()

    heard = []
    chat.page.evaluate(
        "() => { (window.reach = new BroadcastChannel('reach')).onmessage = () => (window.heard = 1); }"
    )
    with StaticServer({}, handler=Open) as server:
        output = run(chat, f"URL = {server.url!r}{REACH}").locator("samp").inner_text()
        *attempts, control = output.splitlines()
        assert [attempt.split()[1] for attempt in attempts] == ["refused"] * 11, output
        assert control == "null 200"
        assert chat.page.evaluate("url => fetch(url).then(({ ok }) => ok)", server.url + "/page")
    assert heard == ["/page"]
    assert chat.page.evaluate("window.heard") is None
    # Playwright counts the nested worker's failure as the page's.
    chat.errors.clear()


def test_a_broken_interpreter_is_told_of(chat):
    result = run(chat, "import os\nprint('last words')\nos.abort()")
    expect(result).to_contain_text("last words")
    expect(result.get_by_role("status")).to_contain_text("Python broke down")
    expect(chat.page.locator("iframe")).to_have_count(0)
    chat.errors.clear()
