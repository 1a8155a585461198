"""The setting that lets the model run Python, through the real grammar and the real sandbox."""

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.tools import plain_calls

CODE = "sum(map(int, open('n.txt')))"
SCRIPTS = {
    "is:\n42": "Good.</think>It is 42.",
    "was stopped": "Oh.</think>It was stopped.",
    "Add": f"Hm.</think>Adding 🧮.{plain_calls(('python', {'code': CODE}))}",
    "Spin": f"Hm.</think>{plain_calls(('python', {'code': 'while True: pass'}))}",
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
    chat.button("Stop the code").click()
    chat.finished()
    expect(chat.answer).to_contain_text("It was stopped.")
    expect(page.locator("iframe")).to_have_count(0)

    page.reload()
    first = chat.articles.nth(1)
    expect(first.locator(".code")).to_contain_text("the model's call 1")
    expect(first.locator("code")).to_contain_text(CODE)
    expect(first.locator("samp")).to_have_text("42")
    assert "```output\n42\n```" in chat.export("Add them", "Export as Markdown")
    assert chat.errors == []
