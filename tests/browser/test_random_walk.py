"""A seeded walk through the page's actions loses no typed text, and sends none that was not sent.

Each word that is typed is new, so it can be looked for. Actions do not wait for the last one to take effect.
TABTHINK_SEED chooses another walk.
"""

import json
import os
import random
import re
from collections import Counter
from contextlib import suppress

from playwright.sync_api import TimeoutError as Absent
from playwright.sync_api import expect

from tests.support.chat_page import ChatPage, counting

SCRIPTS = {"Ponder": f"{counting('t', 400)}</think>Done", "": "Hm.</think>Hello"}
DECK = {
    "type": 12,
    "send": 10,
    "queue": 5,
    "stop": 6,
    "edit": 7,
    "switch": 12,
    "delete": 3,
    "undo": 3,
    "settle": 3,
    "reload": 1,
    "other_tab": 4,
}
#: So that no Undo runs out on a slow machine.
PATIENT_TOASTS = "{ const later = setTimeout; setTimeout = (f, ms, ...rest) => later(f, ms === 20000 ? 1e7 : ms, ...rest); }"


def words_in(text):
    return set(re.findall(r"\[w\d+\]", text))


def press(locator, **options):
    """Says whether the button was there: a reply that starts or ends may take it away."""
    with suppress(Absent):
        if locator.count():
            locator.first.click(timeout=3000, **options)
            return True
    return False


class Walk:
    def __init__(self, context, url, seed):
        self.context, self.url, self.random = context, url, random.Random(seed)
        self.tabs = [self.new_tab(url).load()]
        self.typed, self.sent = set(), Counter()

    def new_tab(self, url):
        page = self.context.new_page()
        page.add_init_script(PATIENT_TOASTS)
        return ChatPage(page, url)

    @property
    def tab(self):
        return self.tabs[0]

    def write(self, box, stem=""):
        """Adds a new word at the end of a box, and says whether the box was there to take it."""
        # One call finds and focuses it, since an editor that was just saved may close at any moment.
        if not box.evaluate_all("([box]) => (box?.focus(), document.activeElement === box)"):
            return False
        word = f"[w{len(self.typed)}]"
        self.tab.page.keyboard.press("Control+End")
        self.tab.page.keyboard.insert_text(f"{stem} {word}")
        self.typed.add(word)
        return True

    def enter(self):
        self.sent[self.tab.page.evaluate("document.activeElement.value")] += 1
        self.tab.page.keyboard.press("Enter")

    def type(self):
        self.write(self.tab.box)

    def send(self, stem=""):
        if self.write(self.tab.box, stem):
            self.enter()

    def queue(self):
        self.send(" Ponder")
        self.send()

    def stop(self):
        press(self.tab.button("Stop"), click_count=self.random.choice([1, 2]), delay=30)

    def edit(self):
        editor, saves = self.tab.page.get_by_label("Edited text"), self.random.random() < 0.5
        if not editor.count():
            press(self.tab.button("Edit"))
        if self.write(editor) and saves:
            self.enter()

    def switch(self):
        place, way = self.random.randrange(100), self.random.choice(["chat", "chat", "new", "version"])
        if way == "version":
            press(self.tab.button("Previous version"), force=True)
        elif way == "chat" and (count := self.tab.links.count()):
            press(self.tab.links.nth(place % count))
        else:
            self.tab.button("New chat").click()

    def delete(self):
        page, undos = self.tab.page, self.tab.button("Undo")
        count, place = undos.count(), self.random.randrange(100)
        if menus := self.tab.button("Chat actions").count():
            press(page.locator(".toast.failed").get_by_role("button", name="Dismiss"))
            self.tab.button("Chat actions").nth(place % menus).click()
            if press(page.get_by_role("menuitem", name="Delete")):
                # It is refused while the other tab writes in that chat.
                expect(undos.nth(count).or_(page.locator(".toast.failed")).first).to_be_visible()

    def undo(self):
        page = self.tab.page
        while (toasts := page.locator(".toast.deleted")).count():
            title = re.search("“(.*)”", toasts.first.text_content(), re.DOTALL)[1]
            toasts.first.get_by_role("button", name="Undo").click()
            # The toast goes a moment before the restored chat replaces the one in view, which has another draft.
            expect(page.locator(".chat-row.current .title")).to_have_text(title)
            expect(self.tab.articles.first).to_be_visible()

    def settle(self):
        expect(self.tab.page.get_by_role("button", name="Models:")).to_contain_text("tiny-r1")

    def reload(self):
        self.undo()
        before = self.tab.box.input_value()
        self.tab.page.reload()
        unsent = words_in(before) - words_in("".join(self.sent))
        assert unsent <= words_in(self.tab.box.input_value())

    def other_tab(self):
        self.undo()
        if len(self.tabs) == 1:
            self.tabs.append(self.new_tab(self.tab.page.url))
        self.tabs.reverse()
        self.tab.page.bring_to_front()


def test_a_random_walk_loses_nothing_and_sends_nothing_unasked(context, site):
    site.script(SCRIPTS, delay_ms=10)
    walk = Walk(context, site.page_url(), int(os.environ.get("TABTHINK_SEED", "1")))
    actions = list(Counter(DECK).elements())
    walk.random.shuffle(actions)
    for action in ["send", "stop", *actions, "undo"]:
        print(action, end=" ")
        getattr(walk, action)()

    assert [tab.errors for tab in walk.tabs] == [[], []]
    for tab in walk.tabs:
        tab.page.close()
    after = ChatPage(context.new_page(), site.url + "/blank.html")
    questions = [message["content"] for message in after.stored() if message["role"] == "user"]
    drafts = after.page.evaluate("JSON.stringify(localStorage)")
    print(f"\n{len(walk.typed)} words typed, {walk.sent.total()} presses of Enter, {len(questions)} messages")
    assert len(questions) >= 3
    assert walk.typed - words_in(json.dumps(questions) + drafts) == set()
    for text, times in Counter(questions).items():
        # A box loses its first words when an earlier message is taken, so Enter may have seen more than went.
        assert times <= sum(count for seen, count in walk.sent.items() if seen.endswith(text)), text
