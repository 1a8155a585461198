"""Nothing typed is lost, and nothing is sent unasked, whatever is clicked in between."""

import pytest
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.site import Site

SCRIPTS = {"Ponder": f"{counting('t', 5000)}</think>Done", "": "Hm.</think>Hello"}


@pytest.fixture(scope="module")
def shared(borrow_context, models, tmp_path_factory):
    with (
        Site(models, tmp_path_factory.mktemp("site")).boot_from_snapshots() as site,
        borrow_context() as context,
    ):
        site.script(SCRIPTS, delay_ms=10)
        chat = ChatPage(context.new_page(), site.page_url()).load()
        expect(chat.box).to_be_focused()
        yield chat


@pytest.fixture
def chat(shared):
    shared.page.set_viewport_size({"width": 1280, "height": 720})
    shared.new_chat()
    shared.box.fill("")
    yield shared
    assert not shared.errors


def questions(chat):
    return {message["content"]: message for message in chat.stored() if message["role"] == "user"}


def test_each_deletion_can_be_undone_by_keyboard_too(chat):
    keys, names = chat.page.keyboard, ["Apple", "Banana", "Cherry"]
    for name in names:
        chat.new_chat()
        chat.ask(name)
    chat.menu("Apple", "Delete")
    chat.menu("Banana", "Delete")
    expect(chat.button("Undo")).to_have_count(2)
    chat.links.filter(has_text="Cherry").focus()
    for key in ("Tab", "Enter"):
        keys.press(key)
    expect(chat.page.get_by_role("menuitem").first).to_be_focused()
    for key in ("End", "Enter"):
        keys.press(key)
    expect(chat.button("Undo")).to_have_count(3)
    expect(chat.button("Undo").first).to_be_focused()
    keys.press("Enter")
    expect(chat.articles.first).to_contain_text("Cherry")
    chat.button("Undo").last.click()
    expect(chat.articles.first).to_contain_text("Apple")
    keys.press("Control+z")
    expect(chat.articles.first).to_contain_text("Banana")
    expect(chat.links).to_contain_text(names[::-1])


def test_a_queued_message_goes_under_the_reply_it_was_written_for(chat):
    chat.send("Ponder first")
    chat.button("Stop").click()
    chat.button("Regenerate").dblclick()
    expect(chat.reply).to_contain_text("2 / 2")
    chat.box.fill("For the second")
    chat.box.press("Enter")
    chat.button("Previous version").click()
    expect(chat.reply).to_contain_text("1 / 2")
    expect(chat.page.get_by_role("alert")).to_have_count(0)
    chat.new_chat()
    chat.menu("Ponder first", "Cancel the reply")
    chat.until(lambda: "For the second" in questions(chat))
    assert questions(chat)["For the second"]["parent"] == 3


def test_a_double_click_on_stop_sends_nothing(chat):
    chat.send("Ponder again")
    chat.box.fill("Half a thou")
    stop = chat.button("Stop").bounding_box()
    chat.page.mouse.click(stop["x"] + 9, stop["y"] + 9)
    chat.ready()
    chat.page.mouse.down(click_count=2)
    chat.page.mouse.up(click_count=2)
    chat.button("Regenerate").click()
    expect(chat.reply).to_contain_text("2 / 2")
    expect(chat.box).to_have_value("Half a thou")
    chat.button("Stop").click()


def test_a_new_chat_is_listed_though_a_search_was_in_the_box(chat):
    chat.page.get_by_label("Search chats").fill("nothing has this")
    chat.ask("Listed anyway")
    expect(chat.links.first).to_have_text("Listed anyway")


#: Notes what has the focus at the very moment that an editor goes.
WATCH_EDITOR = """(editor) => new MutationObserver((_, observer) => {
    if (editor.isConnected) return;
    window.focusAfterEditor = document.activeElement.id;
    observer.disconnect();
}).observe(document.body, { childList: true, subtree: true })"""


def test_keys_that_follow_a_saved_edit_always_have_a_box_to_go_to(chat):
    chat.ask("Before the edit")
    chat.button("Edit").click()
    editor = chat.page.get_by_label("Edited text")
    editor.fill("After the edit")
    editor.evaluate(WATCH_EDITOR)
    editor.press("Enter")
    expect(editor).to_have_count(0)
    chat.finished()
    assert chat.page.evaluate("focusAfterEditor") == "composer"


def test_settings_and_edits_outlive_a_reload(chat):
    page = chat.page
    chat.send("Ponder unseen")
    chat.button("Answer now").click()
    chat.finished()
    chat.button("Edit").click()
    page.get_by_label("Edited text").fill("Half an edit")
    chat.new_chat()
    chat.configure({"System prompt": "Be brief."})
    chat.open("Ponder unseen")
    expect(page.get_by_label("Edited text")).to_have_value("Half an edit")
    page.reload()
    expect(page.get_by_label("Edited text")).to_have_value("Half an edit")
    chat.new_chat()
    chat.ready().ask("With a prompt")
    systems = {head["title"]: head["settings"]["system"] for head in chat.stored("heads")}
    assert systems["With a prompt"] == "Be brief."
    chat.new_chat()
    chat.button("Chat settings").click()
    expect(page.get_by_label("System prompt")).to_have_value("")
    page.keyboard.press("Escape")


def test_two_tabs_keep_their_own_drafts_and_hear_of_a_deletion(chat):
    chat.box.fill("From the first")
    other = ChatPage(chat.page.context.new_page(), chat.page.url)
    expect(other.box).to_have_value("From the first")
    other.box.fill("From the second")
    chat.box.press("Enter")
    chat.finished()
    other.page.reload()
    expect(other.box).to_have_value("From the second")

    other.box.fill("")
    other.open("From the first")
    other.box.fill("Too late")
    chat.menu("From the first", "Delete")
    expect(other.page.get_by_text("deleted in another tab")).to_be_visible()
    expect(other.box).to_be_disabled()
    other.button("Start again with this draft").click()
    expect(other.box).to_be_enabled()
    expect(other.box).to_have_value("Too late")
    other.page.close()


def test_files_in_an_older_draft_open_and_ten_fit_a_phone_and_lost_ones_are_named(page, site):
    site.put("/worker.js", "")
    page.set_viewport_size({"width": 375, "height": 600})
    chat = ChatPage(page, site.url)
    held = [{"name": f"notes-{count}.txt", "text": "x" * 250_000} for count in range(10)]
    keep = "([key, files]) => localStorage.setItem(`tabthink.v1.files.${key}`, JSON.stringify(files))"
    page.evaluate(keep, ["a", held])
    page.evaluate(keep, ["b", [{"name": file["name"]} for file in held]])
    page.goto(f"{site.url}/#/chat/a")
    chat.button("7 more").click()
    expect(page.locator("span.chip")).to_have_count(10)
    chat.box.fill("A line\n" * 30)
    expect(chat.button("Send")).to_be_in_viewport(ratio=1)
    assert page.evaluate("JSON.parse(localStorage['tabthink.v1.files.a'])") == held
    page.goto(f"{site.url}/#/chat/b")
    expect(page.get_by_role("alert")).to_contain_text("no room to keep notes-0.txt, notes-1.txt")
