"""The page, with `stage.js` to draw replies in it."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage


def staged(page, url):
    """A chat with one reply, and the typesetter loaded."""
    page.add_init_script(path=Path(__file__).with_name("stage.js"))
    chat = ChatPage(page, url)
    (answer,) = chat.show("\\(x\\)")
    expect(answer.locator(".katex")).to_be_visible()
    return chat
