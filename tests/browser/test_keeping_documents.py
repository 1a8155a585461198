"""Whatever happens, every document that a chat or a draft holds is stored whole, and no other is.

After a few chosen steps comes a seeded walk. TABTHINK_SEED chooses another, and TABTHINK_ROUNDS a longer one.
"""

import base64
import json
import os
import random

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.killing import killer

DECK = [
    *(
        "attach",
        "attach",
        "reuse",
        "reuse",
        "detach",
        "send",
        "send",
        "send",
        "switch",
        "switch",
        "delete",
        "delete",
    ),
    *("delete", "undo", "export", "bring", "other_tab", "full_quota", "kill"),
]
#: The text of each stored document, as its record and as its file for Run; and what chats and drafts name.
STATE = """async () => {
    const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
    const all = async (name, store) => {
        const database = await done(indexedDB.open(name));
        return done(database.transaction(store).objectStore(store).getAll()).finally(() => database.close());
    };
    const stored = {};
    for (const { attachment, json, files } of await all("tabthink-documents", "documents")) {
        const texts = Promise.all([json, files[0][1]].map(blob => blob.text())).catch(() => []);
        stored[attachment.name] = await texts;
    }
    const drafts = Object.keys(localStorage).filter(key => /\\.(files|draft)\\./.test(key));
    const files = drafts.flatMap(key => (key.includes(".files.") ? JSON.parse(localStorage[key]) : []));
    const messages = await all("tabthink-chats", "messages");
    const named = [...messages.flatMap(each => each.attachments ?? []), ...files].filter(each => each.document);
    const chats = ["", ...messages.map(each => each.chat)];
    const strays = drafts.filter(key => !chats.includes(key.split(".")[3].split("~")[0]));
    return { stored, named: [...new Set(named.map(each => each.name))].sort(), strays };
}"""
PRESS = """(buttons, place) => {
    const button = buttons[place % buttons.length];
    button?.click();
    return button?.dataset.link;
}"""
FULL = """full => {
    self.realPut ??= IDBObjectStore.prototype.put;
    const refuse = () => { throw new DOMException("Full", "QuotaExceededError"); };
    IDBObjectStore.prototype.put = full ? refuse : realPut;
}"""


def text_of(name):
    return f"This is all that {name} says."


class Walk:
    def __init__(self, launch, profile, url, seed):
        self.launch, self.profile, self.url, self.random = launch, profile, url, random.Random(seed)
        self.exports, self.count = [], 0
        self.context = launch()
        self.tabs = [ChatPage(self.context.new_page(), url).load()]

    @property
    def tab(self):
        return self.tabs[0]

    def state(self):
        return self.tab.page.evaluate(STATE)

    def settled(self):
        """Waits until exactly the named documents are stored, and gives their names."""
        states = [None]

        def is_settled():
            states[0] = self.state()
            return sorted(states[0]["stored"]) == states[0]["named"] and not states[0]["strays"]

        try:
            self.tab.until(is_settled)
        finally:
            print(states[0])
        for name, (record, file) in states[0]["stored"].items():
            assert (json.loads(record)["sections"][0]["text"], file) == (text_of(name), text_of(name))
        return states[0]["named"]

    def pick(self, locator):
        """Presses one of `locator`, and says whether there was any."""
        place, count = self.random.randrange(100), locator.count()
        if count:
            locator.nth(place % count).dispatch_event("click")
        return bool(count)

    def writable(self):
        expect(
            self.tab.articles.or_(self.tab.page.locator(".welcome, .notice.warning")).first
        ).to_be_visible()
        if self.tab.box.is_disabled():
            self.tab.new_chat()

    def attach(self, name=None):
        self.writable()
        name = name or f"{self.random.choice('abcdef')}.txt"
        file = {"name": name, "mimeType": "text/plain", "buffer": text_of(name).encode()}
        self.tab.page.get_by_label("Attach files").set_input_files(file)
        expect(
            self.tab.button(f"Remove {name}")
            .or_(self.tab.page.locator(".attached > .chip[aria-expanded]"))
            .first
        ).to_be_visible()
        expect(self.tab.button("Cancel reading")).to_have_count(0)

    def library(self):
        self.writable()
        self.tab.button("stored file").click()
        dialog = self.tab.page.get_by_role("dialog")
        expect(dialog.get_by_text("again")).to_be_visible()
        return dialog

    def reuse(self):
        dialog = self.library()
        if self.pick(dialog.get_by_role("checkbox")):
            dialog.locator(".primary").click()
        else:
            self.tab.page.keyboard.press("Escape")
        expect(dialog).to_have_count(0)

    def detach(self):
        self.pick(self.tab.page.locator(".composer .chip button"))

    def send(self):
        self.writable()
        self.count += 1
        self.tab.ready().ask(f"Chat {self.count}")
        expect(self.tab.page.locator(".chat-row.current")).to_be_visible()

    def switch(self):
        if self.random.random() < 0.5 or not self.pick(self.tab.links):
            self.tab.new_chat()

    def delete(self):
        if self.pick(self.tab.button("Chat actions")):
            link = self.tab.page.locator(".chat-row:has([role=menu]) a").get_attribute("href")
            self.tab.page.get_by_role("menuitem", name="Delete").click()
            expect(self.tab.page.locator(f'a[href="{link}"]')).to_have_count(0)
            # Titles repeat after an import, so the new toast's button is marked with the chat that it brings back.
            undo = self.tab.button("Undo").and_(self.tab.page.locator(":not([data-link])"))
            expect(undo).to_be_visible()
            undo.evaluate("(button, link) => { button.dataset.link = link; }", link)

    def undo(self):
        # One call finds the button and presses it, since its toast may time out at any moment.
        link = self.tab.button("Undo").evaluate_all(PRESS, self.random.randrange(100))
        if link:
            expect(self.tab.page.locator(f'.current a[href="{link}"]')).to_be_visible()
        return bool(link)

    def export(self):
        if not self.tab.links.count():
            return
        self.tab.button("Export all").click()
        with self.tab.page.expect_download() as download:
            self.tab.page.get_by_role("menuitem", name="JSON").click()
        export = json.loads(download.value.path().read_bytes())
        messages = [message for chat in export["chats"] for message in chat["messages"]]
        named = {file["name"] for message in messages for file in message.get("attachments", [])}
        files = {name: data for each in export.get("documents", []) for name, data in each["files"].items()}
        assert files == {name: base64.b64encode(text_of(name).encode()).decode() for name in named}
        self.exports.append(export)

    def bring(self):
        if self.exports:
            self.tab.bring(self.random.choice(self.exports))
            expect(self.tab.page.locator(".toast.imported, .toast.failed")).to_be_visible()
            self.tab.page.locator(".toast.imported, .toast.failed").get_by_role("button").last.click()

    def other_tab(self):
        if len(self.tabs) == 1:
            self.tabs.append(ChatPage(self.context.new_page(), self.tab.page.url).ready())
        self.tabs.reverse()
        self.tab.page.bring_to_front()

    def full_quota(self, action=None):
        (worker,) = [each for each in self.tab.page.workers if each.url.endswith("/worker.js")]
        worker.evaluate(FULL, True)
        (action or self.random.choice([self.undo, self.send, self.bring]))()
        self.export()
        worker.evaluate(FULL, False)
        self.pick(self.tab.button("Try saving again"))
        expect(self.tab.page.get_by_text("Not saved")).to_have_count(0)

    def kill(self):
        assert [tab.errors for tab in self.tabs] == [[]] * len(self.tabs)
        killer(self.context, self.profile)()
        self.context = self.launch()
        self.tabs = [ChatPage(self.context.new_page(), self.url).ready()]


def test_every_held_document_is_whole_and_no_other_is_left(
    browser_type, browser_type_launch_args, site, tmp_path
):
    site.script({"": "Hm.</think>Hello"})
    profile, options = tmp_path / "profile", {**browser_type_launch_args, "service_workers": "block"}
    seed = int(os.environ.get("TABTHINK_SEED", "1"))
    walk = Walk(
        lambda: browser_type.launch_persistent_context(profile, **options), profile, site.page_url(), seed
    )

    def undo_with_a_notice():
        assert walk.undo()
        expect(walk.tab.page.get_by_role("alert")).to_contain_text("Not saved")

    try:
        walk.attach("sent.txt")
        walk.send()
        walk.attach("drafted.txt")
        walk.other_tab()
        walk.tab.box.fill("A draft in the second tab")
        walk.tab.new_chat()
        dialog = walk.library()
        walk.other_tab()
        walk.delete()
        assert walk.settled() == []
        dialog.get_by_role("checkbox", name="sent.txt").check()
        dialog.get_by_role("button", name="Add 1 file").click()
        expect(dialog.get_by_role("alert")).to_contain_text("sent.txt is not stored")
        dialog.get_by_role("button", name="Close").click()
        walk.full_quota(undo_with_a_notice)
        assert walk.settled() == ["drafted.txt", "sent.txt"]
        assert "A draft in the second tab" in walk.tab.page.evaluate("JSON.stringify(localStorage)")

        for action in walk.random.sample(
            deck := DECK * int(os.environ.get("TABTHINK_ROUNDS", "1")), len(deck)
        ):
            print(action, end=" ")
            getattr(walk, action)()
        # A draft that is older than a kill finds out about its files when it is opened.
        for tab in walk.tabs[1:]:
            tab.page.close()
        for link in walk.tab.links.all():
            link.click()
        walk.tab.new_chat()
        walk.tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        walk.settled()
        walk.export()
        assert walk.tab.errors == []
    finally:
        walk.context.close()
