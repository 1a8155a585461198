"""How answers are drawn: whole, and as they grow."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.site import Site

#: An answer's formulas, its code, and its text with each formula as ƒ.
READ = """prose => {
    const copy = prose.cloneNode(true);
    const texts = selector => [...copy.querySelectorAll(selector)].map(each => each.textContent.trim());
    const [formulas, code] = [texts("annotation"), texts("code")];
    for (const each of copy.querySelectorAll(".katex")) each.replaceWith("ƒ");
    for (const each of copy.querySelectorAll(".code")) each.remove();
    return [formulas, code, copy.textContent];
}"""

WATCH = """() => {
    window.frames_ = [];
    new MutationObserver(() => {
        const prose = [...document.querySelectorAll("article")].at(-1)?.querySelector(":scope > .prose");
        if (!prose) return;
        window.first ??= prose.firstChild;
        const text = [...prose.querySelectorAll("p")].map(each => (READ)(each)[2]).join(" ");
        frames_.push({ text, height: prose.offsetHeight, same: first === prose.firstChild });
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
}""".replace("READ", READ)


@pytest.fixture(scope="module")
def served(models, tmp_path_factory):
    with Site(models, tmp_path_factory.mktemp("site")).boot_from_snapshots() as site:
        paragraphs = "\n\n".join(counting(f"p{number}w", 6) for number in range(90))
        growing = "Let \\(a_1+b_1\\) be $x^2$:\n\\[\n\\frac{1}{2}\n\\]\n"
        growing += "- so\n- on\n\n```python\nprint(1)\n```\n\nThus \\boxed{7}."
        site.script({"Grow": f"</think>{growing}", "Long": f"</think>{paragraphs}"}, delay_ms=20)
        yield site


@pytest.fixture(scope="module")
def chat(borrow_context, served):
    with borrow_context() as context:
        chat = ChatPage(context.new_page(), served.page_url()).load()
        yield chat
        assert not chat.errors


def test_nothing_runs_and_nothing_is_fetched(chat, served):
    bait = f"{served.url}/bait"
    requests = []
    chat.page.on("request", lambda request: requests.append(request.url))
    (answer,) = chat.show(
        f'<img src="{bait}" onerror="window.ran=1"> <script>window.ran=1</script>\n\n![]({bait})\n\n'
        f"[a](javascript:window.ran=1) [b](JaVa&#115;cript:window.ran=1) <javascript:window.ran=1>\n\n"
        f"\\(\\href{{javascript:window.ran=1}}{{c}} \\includegraphics{{{bait}}}\\)\n\n"
        f'```html\n<img src="{bait}" onerror="window.ran=1">\n```'
    )
    expect(answer.locator(".hljs-tag")).to_have_count(1)
    expect(answer).to_contain_text("<script>window.ran=1</script>")
    expect(answer.locator("img, script")).to_have_count(0)
    assert all(link.get_attribute("href").startswith(bait) for link in answer.locator("a").all())
    assert not [url for url in requests if "bait" in url]
    assert chat.page.evaluate("window.ran") is None


def test_endless_nesting_loses_no_word(chat):
    nested = [f"{mark * depth}kept" for mark in ("> ", "- ") for depth in (300, 1200, 6000)]
    for answer in chat.show(*nested, f"{'*' * 4000}kept{'*' * 4000}"):
        expect(answer).to_contain_text("kept")


def test_code_is_coloured_and_copied_and_wide_things_scroll(chat):
    code = 'def f():\n\treturn "<a> & $b$"'
    wide = " + ".join(f"x_{{{n}}}" for n in range(60))
    (answer,) = chat.show(
        f"### Title\n\n```python\n{code}\n```\n\n\\[{wide}\\]\n\nSo \\boxed{{{wide}}}\n\n| | b |\n|-|-|\n|1|2|"
    )
    expect(answer.locator(".hljs-keyword")).to_have_text(["def", "return"])
    answer.get_by_role("button", name="Copy").click()
    expect(answer.get_by_role("button", name="Copied")).to_be_visible()
    assert chat.page.evaluate("navigator.clipboard.readText()") == code
    expect(answer.locator(".formula[tabindex]")).to_have_count(2)
    assert answer.evaluate("prose => prose.scrollWidth <= prose.clientWidth")
    assert chat.violations() == []


def test_an_open_formula_or_fence_neither_flashes_nor_jumps(chat):
    chat.new_chat()
    chat.page.evaluate(WATCH)
    chat.ask("Grow")
    frames = chat.page.evaluate("frames_")
    assert len({frame["text"] for frame in frames}) > 5
    assert not [frame["text"] for frame in frames if set(frame["text"]) & set("\\$`{-")]
    heights = [frame["height"] for frame in frames]
    assert heights == sorted(heights)
    assert all(frame["same"] for frame in frames)
    expect(chat.answer.locator(".hljs-built_in")).to_have_text("print")
    grown = chat.answer.inner_html()
    chat.new_chat()
    chat.open("Grow")
    expect(chat.answer.locator(".hljs-built_in")).to_have_text("print")
    assert chat.answer.inner_html() == grown
    assert chat.answer.evaluate(READ)[:2] == [["a_1+b_1", "x^2", "\\frac{1}{2}", "\\boxed{7}"], ["print(1)"]]


def test_scroll_and_selection_stay_while_a_long_chat_streams(chat):
    page, scroller = chat.page, chat.page.get_by_role("region", name="Conversation")
    distance = "element => element.scrollHeight - element.scrollTop - element.clientHeight"

    def grows():
        count = chat.answer.locator("p").count()
        expect(chat.answer.locator("p").nth(count + 1)).to_be_attached()

    chat.show(*(f"{counting('word', 190)} \\(x^{n}\\)" for n in range(28)))
    chat.send("Long")
    grows()
    assert scroller.evaluate(distance) <= 120

    # A selection in the very paragraph that is growing.
    selected = chat.answer.evaluate("""prose => {
        const text = prose.querySelector("p:last-of-type span").firstChild;
        getSelection().setBaseAndExtent(text, 0, text, text.length);
        return String(getSelection());
    }""")
    scroller.hover()
    page.mouse.wheel(0, -600)
    expect(chat.button("Jump to the latest")).to_be_visible()
    grows()
    top = scroller.evaluate("element => element.scrollTop")
    grows()
    assert selected and page.evaluate("String(getSelection())") == selected
    chat.box.click()
    chat.box.press_sequentially("typed meanwhile")
    expect(chat.box).to_have_value("typed meanwhile")
    assert scroller.evaluate("element => element.scrollTop") == top

    chat.button("Jump to the latest").click()
    grows()
    assert scroller.evaluate(distance) <= 120
    chat.button("Stop").click()
    chat.finished()
