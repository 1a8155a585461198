"""The setting that lets the model run Python, through the real grammar and the real sandbox."""

import re

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.tools import plain_calls

CODE = "sum(map(int, open('n.txt')))"
SPIN = "print('spinning')\nwhile True: pass"
SCRIPTS = {
    "is:\n42": "Good.</think>It is 42.",
    "was stopped": "Oh.</think>It was stopped.",
    "Add": f"Hm.</think>Adding 🧮.{plain_calls(('python', {'code': CODE}))}",
    "Spin": f"Hm.</think>{plain_calls(('python', {'code': SPIN}))}",
}


def test_a_call_runs_with_the_chat_s_files_is_kept_and_can_be_stopped(page, site):
    site.script(SCRIPTS)
    chat = ChatPage(page, site.page_url())
    page.get_by_label("Attach files").set_input_files(
        {"name": "n.txt", "mimeType": "text/plain", "buffer": b"40\n2\n"}
    )
    chat.button("Chat settings").click()
    expect(page.get_by_label("Let the model run Python")).not_to_be_checked()
    page.keyboard.press("Escape")
    chat.configure({"Let the model run Python": True})
    chat.load().ask("Add them")
    expect(chat.answer).to_contain_text("It is 42.")

    chat.send("Spin")
    expect(chat.reply).to_contain_text("Working with Python")
    expect(chat.reply.locator("samp")).to_have_text("spinning")
    page.get_by_role("button", name="Stop", exact=True).click()
    chat.button("Continue").click()
    expect(chat.answer).to_contain_text("It was stopped.")
    expect(page.locator("iframe")).to_have_count(0)

    page.reload()
    first = chat.articles.nth(1)
    expect(first.locator(".code")).to_contain_text("the model's call 1")
    expect(first.locator("code")).to_contain_text(CODE)
    expect(first.locator("samp")).to_have_text("42")
    expect(chat.reply.locator("samp")).to_have_text("spinning")
    expect(first.locator(".stats")).to_contain_text(re.compile(r"tiny-r1 .* first token in [\d.]+ s"))
    first.get_by_role("button", name="Run").click()
    expect(first.locator(".run")).to_contain_text(
        ["What the model was told42", "Your run, which the model has not seen42"]
    )
    assert "```output\n42\n```" in chat.export("Add them", "Export as Markdown")

    page.route("**/numpy*", lambda route: route.abort())
    (answer,) = chat.show(f"```python\nimport numpy\n```\n\n\\[{'x + ' * 90}x\\]")
    chat.button("Run").click()
    expect(answer.get_by_role("status")).to_contain_text("numpy could not be fetched")
    expect(chat.button("fix it")).to_have_count(0)
    expect(answer.locator(".formula")).to_have_attribute("data-more-right", "")
    assert chat.errors == []
