"""The page in daily use, with axe on every screen."""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.replies import FRANCE
from tests.support.site import Site

SAMPLES = Path(__file__).parents[1] / "fixtures/chats"
SCRIPTS = {
    "Multiply": "Easy.</think>So 48271 × 69621 = 3360675191. Done.",
    "Ponder": f"{counting('t', 700)}</think>Done",
    "Speak": f"Quietly.</think>{counting('w', 30)}",
    "": "Hm.</think>Hello",
}


@pytest.fixture(scope="module")
def shared(borrow_context, models, tmp_path_factory):
    with (
        Site(models, tmp_path_factory.mktemp("site")).boot_from_snapshots() as site,
        borrow_context() as context,
    ):
        site.script(SCRIPTS, delay_ms=10)
        yield ChatPage(context.new_page(), site.page_url()).load()


@pytest.fixture
def chat(shared):
    shared.page.set_viewport_size({"width": 1280, "height": 720})
    shared.new_chat()
    shared.box.fill("")
    yield shared
    assert not shared.errors


def test_the_page_takes_typing_before_python_starts(page, site):
    site.put("/worker.js", "")
    chat = ChatPage(page, site.page_url())
    expect(page.get_by_text("Starting Python").first).to_be_visible()
    page.keyboard.type("Early")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Python checks equations and arithmetic.")).to_be_visible()
    expect(page.get_by_text("This will be sent once a model is ready.")).to_be_visible()
    assert chat.violations() == []
    page.reload()
    expect(chat.box).to_have_value("Early")


def test_an_example_then_branches(chat):
    assert chat.violations() == []
    chat.button("An equation").click()
    chat.finished()
    expect(chat.reply).to_contain_text(
        re.compile(r"Thought for .* s.*\d+ tokens · [\d.]+ tokens/s · \d+ cached")
    )
    expect(chat.page.get_by_role("meter", name="Context used")).to_be_visible()
    chat.button("Regenerate").click()
    expect(chat.reply).to_contain_text("2 / 2")
    chat.ask("Second")

    chat.articles.first.get_by_role("button", name="Edit").click()
    chat.page.get_by_label("Edited text").fill("Rewritten")
    assert chat.violations() == []
    chat.button("Save").click()
    expect(chat.articles).to_have_text([re.compile("Rewritten2 / 2"), re.compile("Hello")])
    chat.button("Previous version").click()
    expect(chat.articles).to_contain_text(["Solve the equation", "2 / 2", "Second", "Hello"])


def test_enter_shift_enter_and_an_input_method(chat):
    chat.box.fill("你好")
    chat.box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    chat.box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    chat.box.press("Shift+Enter")
    chat.box.press_sequentially("<b></think>")
    chat.box.press("Enter")
    chat.finished()
    expect(chat.articles).to_have_count(2)
    assert chat.articles.first.locator("p").text_content() == "你好\n<b></think>"


def test_keyboard_only_and_one_announcement(chat):
    page, keys = chat.page, chat.page.keyboard

    def tab_to(name, key="Tab"):
        for _ in range(60):
            keys.press(key)
            if page.locator(":focus").and_(chat.button(name)).count():
                return
        raise AssertionError(f"{name} cannot be reached.")

    page.evaluate("""() => {
        window.spoken = [];
        new MutationObserver(records => {
            const targets = records.map(({ target }) => (target.closest ? target : target.parentElement));
            for (const live of new Set(targets.map(each => each?.closest("[aria-live], [role=status], [role=alert]"))))
                if (live?.textContent) spoken.push(live.textContent);
        }).observe(document.body, { subtree: true, childList: true, characterData: true });
    }""")
    keys.type("Speak up")
    keys.press("Enter")
    chat.finished()
    assert page.evaluate("spoken") == [counting("w", 30)]

    tab_to("Regenerate", "Shift+Tab")
    keys.press("Enter")
    expect(chat.reply).to_contain_text("2 / 2")
    chat.finished()
    keys.press("Control+k")
    keys.type("speak UP")
    expect(chat.links).to_have_count(1)
    tab_to("Chat actions")
    keys.press("Enter")
    expect(page.get_by_role("menuitem", name="Rename")).to_be_focused()
    assert chat.violations() == []
    keys.press("Enter")
    expect(page.get_by_label("Title")).to_be_focused()
    keys.type("Renamed")
    keys.press("Enter")
    expect(chat.links).to_have_text([re.compile("Renamed.*Speak up")])
    expect(chat.links).to_be_focused()
    page.get_by_label("Search chats").clear()
    keys.press("Control+Shift+O")
    expect(chat.articles).to_have_count(0)
    expect(chat.box).to_be_focused()


def test_stop_then_send_at_once(chat):
    chat.send("Ponder this")
    expect(chat.thought).to_contain_text("t3 ")
    assert chat.violations() == []
    chat.box.fill("Never mind")
    chat.box.press("Escape")
    chat.box.press("Enter")
    expect(chat.articles).to_contain_text(["Ponder this", "Stopped.", "Never mind", "Hello"])


def test_settings_length_budget_and_correction(chat):
    chat.button("Chat settings").click()
    assert chat.violations() == []
    chat.page.keyboard.press("Escape")
    chat.configure({"Length": "20", "Temperature": "0"})
    chat.ask("Ponder briefly")
    expect(chat.reply).to_contain_text("Cut short at the length limit")
    chat.configure({"Length": "", "Thinking budget": "30", "Correct arithmetic": True})
    chat.button("Continue").click()
    expect(chat.answer).to_have_text("Done")
    expect(chat.reply).to_contain_text("Thinking was ended at its budget")
    chat.finished()

    chat.ask("Multiply them")
    expect(chat.answer).to_have_text("So 48271 × 69621 = 3360675291. Done.")
    expect(chat.reply).to_contain_text("the model wrote 3360675191")
    (exported,) = json.loads(chat.export("Ponder briefly"))["chats"]
    assert exported["messages"][-1]["content"] == "So 48271 × 69621 = 3360675291. Done."
    assert exported["settings"]["options"] == {
        "temperature": 0,
        "thinking_budget": 30,
        "correct_arithmetic": True,
    }


def test_defaults_and_presets_travel_with_the_chats(chat):
    page, temperature = chat.page, chat.page.get_by_label("Temperature")
    chat.configure(
        {"System prompt": "Be terse.", "Temperature": "1.2", "preset named": "Terse", "new chats": True}
    )
    for title in ("One default", "Another default"):
        chat.ask(title)
        chat.new_chat()
    chat.button("Export all").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="JSON").click()
    exported = download.value.path().read_bytes()
    terse = {"system": "Be terse.", "options": {"temperature": 1.2}}
    assert [each["settings"] for each in json.loads(exported)["chats"][-2:]] == [terse] * 2
    assert "Terse" not in chat.export("One default")

    # A preset of the same name is changed here, and the file's then comes back beside it.
    chat.button("Settings: appearance").click()
    chat.button("Default settings").click()
    assert chat.violations() == []
    chat.button("Reset to 0.6").click()
    expect(temperature).to_have_value("")
    expect(temperature).to_have_attribute("placeholder", re.compile(r"0\.6 \(model"))
    page.get_by_label("System prompt").fill("")
    page.get_by_label("preset named").fill("Terse")
    chat.button("Save").click()
    page.keyboard.press("Escape")
    for news in ("Added 1 preset. New chats now start", r"already here\.$"):
        chat.bring(exported)
        expect(page.locator(".toast.imported p")).to_have_text(re.compile(news))
    chat.new_chat()
    chat.button("Chat settings").click()
    expect(temperature).to_have_value("1.2")
    expect(page.get_by_role("combobox").locator(":checked")).to_have_text("Terse (2)")
    page.get_by_role("combobox").select_option("Terse")
    expect(temperature).to_have_value("")
    chat.button("Remove preset").click()
    chat.button("Cancel").click()
    chat.button("Chat settings").click()
    page.get_by_label("System prompt").fill("Typed, and then Escape")
    page.keyboard.press("Escape")
    chat.button("Chat settings").click()
    expect(page.get_by_label("System prompt")).to_have_value("Typed, and then Escape")
    page.get_by_role("combobox").select_option("Terse")
    for name in ("Remove preset", "Undo", "Remove preset"):
        page.get_by_role("dialog").get_by_role("button", name=name).click()
    expect(page.get_by_role("option", name="Terse")).to_have_text(["Terse (2)"])
    page.get_by_label("new chats").check()
    chat.button("Save").click()


def test_old_turns_are_left_out_and_a_paste_is_explained(chat):
    chat.show(*(counting(f"a{n}w", 150) for n in range(6)))
    expect(chat.page.get_by_text("no longer sees what is above")).to_be_visible()
    chat.ask("More")
    expect(chat.reply).to_contain_text(re.compile(r"\d+ earlier messages left out"))
    paste = counting("paste", 2000)
    chat.box.fill(paste)
    chat.box.press("Enter")
    expect(chat.page.get_by_role("alert")).to_contain_text("context")
    expect(chat.box).to_have_value(paste)
    expect(chat.articles).to_have_count(14)
    assert chat.violations() == []


def test_drafts_links_delete_undo_and_a_round_trip(chat):
    page = chat.page
    chat.ask("Keep me")
    chat.box.fill("Unsent")
    link = page.url
    chat.new_chat()
    expect(chat.box).to_have_value("")
    page.go_back()
    expect(chat.box).to_have_value("Unsent")

    exported = chat.export("Keep me")
    assert "## Assistant" in chat.export("Keep me", "Export as Markdown")
    chat.menu("Keep me", "Delete")
    expect(chat.links.filter(has_text="Keep me")).to_have_count(0)
    assert "Keep me" not in json.dumps([chat.stored(store) for store in ("heads", "messages", "texts")])
    assert chat.violations() == []
    chat.button("Undo").click()
    expect(chat.articles).to_contain_text(["Keep me", "Hello"])
    expect(chat.box).to_have_value("Unsent")

    chat.menu("Keep me", "Delete")
    expect(chat.articles).to_have_count(0)
    page.goto(link)
    expect(page.get_by_text("not stored in this browser")).to_be_visible()
    chat.bring(exported.encode())
    expect(chat.articles).to_have_count(2)
    assert chat.export("Keep me") == exported


def test_a_zip_is_imported_and_bad_files_change_nothing(chat):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writer:
        writer.write(SAMPLES / "chatgpt.json", "conversations.json")
    chat.bring(archive.getvalue(), "export.zip")
    expect(chat.articles).to_contain_text(["What is 6 × 7?", "It is 41."])
    # Python's checks arrive in their own time.
    before = [{**message, "check": None} for message in chat.stored()]
    for data, cause in [
        (b"PK", "ZIP is damaged"),
        (b"{oops", "line 1"),
        (b"[" * 200_000, "nested too deeply"),
    ]:
        chat.bring(data)
        expect(chat.page.get_by_role("alert")).to_contain_text(cause)
    assert chat.violations() == []
    chat.button("Dismiss").click()
    assert [{**message, "check": None} for message in chat.stored()] == before


def test_a_phone_in_chinese(chat):
    page = chat.page
    chat.ask("On a phone")
    page.set_viewport_size({"width": 360, "height": 700})
    chat.button("Show the sidebar").click()
    assert chat.violations() == []
    chat.button("Appearance and language").click()
    page.get_by_label("简体中文").check()
    expect(page.locator("html")).to_have_attribute("lang", "zh-Hans")
    assert chat.violations() == []
    page.get_by_role("dialog").get_by_role("button", name="关闭").click()
    chat.links.first.click()
    expect(chat.button("重新生成")).to_be_visible()
    expect(chat.button("发送")).to_be_in_viewport(ratio=1)
    expect(chat.button("对话设置")).to_be_in_viewport(ratio=1)
    assert chat.violations() == []

    page.set_viewport_size({"width": 320, "height": 600})
    page.get_by_role("textbox", name="消息").fill(counting("paste", 4000))
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r"^这条消息超出了模型 [\d,]+ 个词元"))
    expect(page.get_by_text("context")).to_be_hidden()
    page.get_by_role("textbox", name="消息").fill("")
    page.get_by_label("导入对话").set_input_files(SAMPLES / "tabthink-v1.json")
    toast = page.locator(".toast.imported")
    expect(toast).to_be_in_viewport(ratio=1)
    assert toast.evaluate(
        "toast => [toast, ...toast.querySelectorAll('p')].every(it => it.scrollWidth <= it.clientWidth)"
    )

    chat.button("显示侧边栏").click()
    chat.button("外观与语言").click()
    page.get_by_label("English").check()
    page.keyboard.press("Escape")


def test_a_real_model_answers_and_a_follow_up_uses_the_cache(page, site):
    chat = ChatPage(page, site.page_url("local/smollm2-135m")).load()
    chat.configure({"Temperature": "0", "Length": "12"})
    chat.ask(FRANCE)
    expect(chat.answer).to_contain_text("Paris")
    expect(chat.thought).to_have_count(0)
    chat.ask("And of Italy?")
    expect(chat.answer).to_contain_text("Rome")
    first, second = (message["stats"] for message in chat.stored() if message["role"] == "assistant")
    assert second["cachedTokens"] >= first["promptTokens"]
    expect(chat.reply).to_contain_text(f"{second['cachedTokens']} cached")
