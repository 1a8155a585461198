"""No word of a reply is lost, whatever happens to its view, its tab or its browser."""

import json
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting
from tests.support.killing import killer

THOUGHT, ANSWER = counting("t", 60), counting("a", 60)
#: The engine hangs inside the thought, so a test that must act in mid-reply cannot come too late.
MID_THOUGHT = {120: "hang"}
ENDLESS = counting("t", 700)
SCRIPTS = {"Count": f"{THOUGHT}</think>{ANSWER}", "Ramble": f"{ENDLESS}</think>Done", "": "Hm.</think>Hello"}


def last_reply(chat):
    return max(chat.stored(), key=lambda message: (message["created"], message["id"]))


def test_replies_outlive_the_view_and_run_together(page, site):
    site.script(SCRIPTS, delay_ms=20)
    chat = ChatPage(page, site.page_url()).load()
    chat.send("Ramble on")
    expect(chat.thought).to_contain_text("t5 ")

    chat.new_chat()
    chat.send("Ramble less")
    expect(chat.thought).to_contain_text("t1 ")
    expect(chat.links).to_have_text(["Ramble lessWriting", "Ramble onWriting"])
    chat.menu("Ramble less", "Cancel the reply")
    chat.new_chat()
    chat.ask("Beside it")
    expect(chat.links).to_have_text(["Beside it", "Ramble less", "Ramble onWriting"])

    for _ in range(3):
        chat.open("Beside it")
        chat.open("Ramble on")
        seen = chat.thought.text_content()
        expect(chat.thought).not_to_have_text(seen)
        assert ENDLESS.startswith(chat.thought.text_content())

    chat.button("Answer now").click()
    chat.finished()
    expect(chat.answer).to_have_text("Done")
    expect(chat.reply).to_contain_text("Thinking was ended early")
    chat.open("Beside it")
    expect(chat.answer).to_have_text("Hello")
    chat.open("Ramble less")
    expect(chat.reply).to_contain_text("Stopped")
    assert not chat.errors


def test_reload_in_mid_thought_and_continue(page, site):
    site.script(SCRIPTS, faults=MID_THOUGHT)
    chat = ChatPage(page, site.page_url()).load()
    chat.send("Count")
    chat.until(lambda: last_reply(chat)["stats"]["tokens"] >= 115)
    chat.box.fill("A draft")
    page.reload()

    expect(chat.reply).to_contain_text("Interrupted: the tab was closed")
    expect(chat.box).to_have_value("A draft")
    expect(chat.button("Regenerate")).to_be_visible()
    kept = chat.thought.text_content()
    assert THOUGHT.startswith(kept) and 50 < len(kept) < len(THOUGHT)
    chat.button("Continue").click()
    expect(chat.answer).to_have_text(ANSWER)
    chat.finished()
    reply = last_reply(chat)
    assert (reply["id"], reply["state"], reply["reasoning"], reply["content"]) == (2, "stop", THOUGHT, ANSWER)


def test_a_second_tab_follows_and_takes_over_when_the_first_closes(context, site):
    site.script(SCRIPTS, delay_ms=20)
    leader = ChatPage(context.new_page(), site.page_url()).load()
    follower = ChatPage(context.new_page(), site.page_url()).ready()
    follower.page.get_by_label("Search chats").fill("quokka")
    expect(follower.page.get_by_text("No chat matches")).to_be_visible()
    # The word is too far in for the title, so only a fresh reading of the text finds it.
    leader.send(f"Ramble on {'and on ' * 10}about a quokka")
    follower.open("Ramble on")

    expect(follower.page.get_by_text("Another tab is writing")).to_be_visible()
    expect(follower.button("Send")).to_be_disabled()
    expect(follower.button("Stop")).to_have_count(0)
    seen = follower.thought.text_content()
    expect(follower.thought).not_to_have_text(seen)
    follower.menu("Ramble on", "Delete")
    expect(follower.page.get_by_role("alert")).to_contain_text("Another tab is writing in this chat")

    follower.menu("Ramble on", "Rename")
    follower.page.keyboard.type("Renamed\n")
    expect(follower.page.get_by_role("navigation").get_by_role("textbox")).to_have_value("Renamed")

    leader.page.close()
    expect(follower.page.get_by_role("heading", level=1)).to_have_text("Renamed")
    expect(follower.page.get_by_role("alert")).to_have_count(0)
    expect(follower.reply).to_contain_text("Interrupted: the tab was closed")
    kept = follower.thought.text_content()
    follower.button("Continue").click()
    expect(follower.thought).to_contain_text(ENDLESS[: len(kept) + 30])


def test_a_killed_browser_loses_only_the_last_moment(browser_type, browser_type_launch_args, site, tmp_path):
    site.script(SCRIPTS, delay_ms=20)
    profile = tmp_path / "profile"
    options = {**browser_type_launch_args, "service_workers": "block"}
    context = browser_type.launch_persistent_context(profile, **options)
    chat = ChatPage(context.new_page(), site.page_url()).load()
    kill = killer(context, profile)
    chat.send("Ramble on")
    expect(chat.thought).to_contain_text("t40 ")
    url, seen = chat.page.url, chat.thought.text_content()
    kill()

    with browser_type.launch_persistent_context(profile, **options) as context:
        chat = ChatPage(context.new_page(), url)
        expect(chat.reply).to_contain_text("Interrupted: the tab was closed")
        kept = chat.thought.text_content()
    assert ENDLESS.startswith(kept)
    # A token is about a character here, so half a second is 25; a loaded machine may take as long again to write.
    print(f"Lost {len(seen) - len(kept)} characters.")
    assert len(seen) - len(kept) <= 50


def python_worker(page):
    return [worker for worker in page.workers if worker.url.endswith("/worker.js")][-1]


def test_a_failed_save_and_a_crashed_worker(page, site):
    site.script(SCRIPTS, faults={20: "hang"})
    chat = ChatPage(page, site.page_url()).load()
    python_worker(page).evaluate("""() => {
        self.put = IDBObjectStore.prototype.put;
        IDBObjectStore.prototype.put = () => { throw new DOMException("Full", "QuotaExceededError"); };
    }""")
    chat.ask("Hi")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Not saved.*storage is full"))
    assert chat.violations() == []
    with page.expect_download() as download:
        chat.button("Export “Hi”").click()
    assert json.loads(download.value.path().read_bytes())["chats"][0]["messages"][1]["content"] == "Hello"
    assert chat.stored() == []

    python_worker(page).evaluate("() => { IDBObjectStore.prototype.put = self.put; }")
    # Hiding the page saves at once, as the button does.
    expect(chat.button("Try saving again")).to_be_enabled()
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
        delete document.hidden;
    }""")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert [message["content"] for message in chat.stored()] == ["Hi", "Hello"]

    chat.send("Count")
    chat.until(lambda: last_reply(chat).get("reasoning"))
    python_worker(page).evaluate(
        "postMessage({status: 'error', code: 'worker_crashed', data: 'Python stopped.'})"
    )
    expect(chat.reply).to_contain_text("Interrupted")
    chat.button("Continue").click()
    expect(chat.answer).to_have_text(ANSWER)


def test_a_database_of_format_1_opens(page, site):
    stored = json.loads((Path(__file__).parents[1] / "fixtures/chats/stored-v1.json").read_bytes())
    page.goto(site.url + "/blank.html")
    page.evaluate(
        """stored => new Promise(resolve => {
            const request = indexedDB.open("tabthink-chats", 1);
            request.onupgradeneeded = () => {
                for (const [name, keyPath] of [["heads", "id"], ["messages", ["chat", "id"]], ["texts", "id"]]) {
                    const store = request.result.createObjectStore(name, { keyPath });
                    for (const value of stored[name]) store.put(value);
                }
            };
            request.onsuccess = () => resolve(request.result.close());
        })""",
        stored,
    )
    chat = ChatPage(page, site.page_url())
    page.get_by_label("Search chats").fill("HALF")
    expect(chat.links).to_have_text([re.compile("Six times seven.*And its half")])
    chat.open("Six times seven")
    expect(chat.articles).to_contain_text(["table.csv", "6 × 7 = 42.", "And its half?", "Half of 42 is 🧮"])
    expect(chat.articles.nth(1)).to_contain_text("the model wrote 41")
    expect(chat.reply).to_contain_text("Interrupted")
    assert chat.violations() == []
    chat.button("Previous version").click()
    expect(chat.reply).to_contain_text("The GPU was lost.")
    assert chat.violations() == []
