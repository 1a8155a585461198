"""The chat page, as a person uses it."""

import json
import re
import time

from playwright.sync_api import expect

from tools.environment import MODULES

#: Reads the database from the page, apart from the product's own code.
STORED = """async name => {
    const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open("tabthink-chats"));
    const values = await done(database.transaction(name).objectStore(name).getAll());
    database.close();
    return values;
}"""


def counting(stem, count):
    """A text in which a gap or a repeat cannot hide."""
    return " ".join(f"{stem}{number}" for number in range(count))


def until(page, condition, seen=None):
    """Waits a minute at most, while the page's events are delivered. A failure shows `seen`."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, seen
        page.wait_for_timeout(50)


class ChatPage:
    def __init__(self, page, url):
        self.page = page
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error))
        self.box = page.get_by_role("textbox", name="Message")
        self.articles = page.get_by_role("article")
        self.reply = self.articles.last
        self.answer = self.reply.locator("> .prose")
        self.thought = self.reply.locator(".thought")
        self.links = page.get_by_role("navigation").get_by_role("link")
        page.goto(url)

    def button(self, name):
        """By a part of its name, so that a name which two buttons share fails."""
        return self.page.get_by_role("button", name=name)

    def load(self):
        self.button("Load model").click()
        return self.ready()

    def ready(self):
        expect(self.button("Send")).to_be_enabled(timeout=120_000)
        return self

    def send(self, text):
        count = self.articles.count()
        self.box.fill(text)
        self.box.press("Enter")
        expect(self.articles).to_have_count(count + 2)
        expect(self.box).to_have_value("")

    def ask(self, text):
        self.send(text)
        self.finished()

    def finished(self):
        expect(self.button("Regenerate")).to_be_enabled()

    def until(self, condition):
        until(self.page, condition)

    def new_chat(self):
        self.button("New chat").click()
        expect(self.articles).to_have_count(0)

    def open(self, title):
        self.links.filter(has_text=title).click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(re.compile(re.escape(title)))

    def menu(self, title, item):
        row = self.page.get_by_role("listitem").filter(has=self.page.get_by_role("link", name=title))
        row.get_by_role("button", name="Chat actions").click()
        self.page.get_by_role("menuitem", name=item).click()

    def export(self, title, item="Export as JSON"):
        with self.page.expect_download() as download:
            self.menu(title, item)
        return download.value.path().read_text(encoding="utf-8")

    def bring(self, content, name="chats.json"):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": data}
        self.page.get_by_label("Import chats").set_input_files(file)

    def show(self, *answers):
        """Opens a chat that has these answers, and gives their elements."""
        before = self.page.url
        pairs = [({"role": "user", "content": "Show"}, {"role": "assistant", "content": a}) for a in answers]
        self.bring([message for pair in pairs for message in pair])
        expect(self.page).not_to_have_url(before)
        expect(self.articles).to_have_count(2 * len(answers))
        return self.page.locator("article > .prose").all()

    def configure(self, fields):
        self.button("Chat settings").click()
        for label, value in fields.items():
            field = self.page.get_by_label(label)
            field.set_checked(value) if isinstance(value, bool) else field.fill(value)
        self.button("Save").click()

    def stored(self, store="messages"):
        return self.page.evaluate(STORED, store)

    def violations(self):
        """What axe finds on the screen as it is, in the light scheme and in the dark."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate((MODULES / "axe-core/axe.min.js").read_text(encoding="utf-8") + ";0")
        found = []
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            for violation in self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]:
                found += [(scheme, violation["id"], node["html"][:200]) for node in violation["nodes"]]
        return found
