"""Work across several files in the page: the scope, the table from each file, the difference, and collections."""

import csv
import json

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage

SUPPLIERS = ["Maple", "Acme", "Birch", "Cobalt", "Delta", "=Ember"]
TABLE = "| Sum | Note |\n|---|---|\n| =1+1 | **a**, $x^2$ |"


def contract(name, cap=5):
    text = f"This agreement is with {name} Ltd.\n\nThe cap is {cap} pounds. Bicycles are insured."
    return {"name": f"{name}.txt", "mimeType": "text/plain", "buffer": text.encode()}


def downloaded(chat):
    with chat.page.expect_download() as download:
        chat.reply.get_by_role("button", name="Download as CSV").click()
    return list(csv.reader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))


def test_a_folder_is_asked_compared_kept_and_found(page, site):
    cell = json.dumps({"cap": {"quote": "The cap is 5 pounds.", "value": "5 pounds"}})
    site.script({"Document:": f"</think>{cell}", "": f"Hm.</think>{TABLE}"})
    chat, dialog = ChatPage(page, site.page_url()).load(), page.get_by_role("dialog")
    files = [contract(name, 9 if name == "Birch" else 5) for name in SUPPLIERS]
    page.get_by_label("Attach files").set_input_files(files)
    chat.ask("What is Maple's cap?")
    expect(chat.articles.first.locator(".chip")).to_have_text(
        ["=Ember.txt", "Acme.txt", "Birch.txt", "3 more"]
    )
    expect(chat.reply.locator(".reading")).to_contain_text("Read 1 of 6 files")
    assert downloaded(chat) == [["Sum", "Note"], ["'=1+1", "a, $x^2$"]]
    chat.button("with all 6").click()
    expect(chat.reply.locator(".reading")).to_contain_text("Read 6 of 6 files")
    chat.finished()

    chat.button("6 files").click()
    dialog.get_by_role("checkbox", name="Delta").uncheck()
    page.keyboard.press("Escape")
    chat.button("Ask each file").click()
    dialog.get_by_role("textbox").fill("cap")
    chat.button("Make the table").click()
    expect(chat.reply.locator("tbody button")).to_have_count(5)
    chat.finished()
    page.reload()
    assert [row[:2] for row in downloaded(chat)[3:]] == [
        ["Birch.txt", "5 pounds [unverified: the quotation is not in the file]"],
        ["Cobalt.txt", "5 pounds"],
        ["'=Ember.txt", "5 pounds"],
    ]
    chat.reply.locator("tbody button").first.click()
    expect(dialog.locator("mark")).to_have_text("The cap is 5 pounds")
    page.keyboard.press("Escape")

    chat.ready().button("Compare").click()
    dialog.get_by_label("New version").select_option(label="Birch.txt")
    chat.button("Show the changes").click()
    expect(chat.reply.locator("del, ins")).to_have_text(["Maple", "Birch", "5", "9"])
    chat.finished()
    assert chat.violations() == []

    page.get_by_role("searchbox").fill("bicycles")
    expect(chat.links).to_contain_text(["Bicycles are insured"])
    page.get_by_role("searchbox").fill("")
    chat.button("Add a folder").click()
    for name in ("Acme", "Birch"):
        dialog.get_by_role("checkbox", name=name).check()
    dialog.get_by_label("Name of a collection").fill("Pair")
    chat.button("Keep the ticked files").click()
    expect(chat.button(f"Download 480 MB from {site.url.removeprefix('http://')}")).to_be_visible()
    page.keyboard.press("Escape")
    chat.menu("What is", "Delete")
    chat.button("Add a folder").click()
    chat.button("Pair 2 files").click()
    expect(page.locator(".attached .chip")).to_have_text(["Acme.txt", "Birch.txt"])
    assert chat.errors == []


def test_a_refusal_stays_in_its_chat_and_run_has_both_files_of_one_name(page, site):
    code = "```python\nprint(open('a.txt').read(), open('a (2).txt').read())\n```"
    site.script({"": f"Hm.</think>{code}"})
    chat = ChatPage(page, site.page_url()).load()
    for text in (b"one", b"two"):
        page.get_by_label("Attach files").set_input_files({"name": "a.txt", "mimeType": "", "buffer": text})
        chat.ask("Show")
    chat.articles.nth(1).get_by_role("button", name="a.txt, whole").click()
    expect(page.get_by_role("dialog").locator(".page")).to_have_text("one")
    page.keyboard.press("Escape")
    chat.reply.get_by_role("button", name="Run").click()
    expect(chat.reply.locator("samp")).to_have_text("one two")

    # The reader of PDFs is not loaded yet, so its refusal waits for this route.
    held = []
    page.context.route("**/pypdfium2*", lambda route: held.append(route))
    page.get_by_label("Attach files").set_input_files(
        {"name": "b.pdf", "mimeType": "", "buffer": b"%PDF-1.4 cut"}
    )
    chat.until(lambda: held)
    chat.new_chat()
    with page.expect_response("**/pypdfium2*"):
        held[0].continue_()
    page.get_by_label("Attach files").set_input_files({"name": "c.txt", "mimeType": "", "buffer": b"later"})
    expect(chat.button("Remove c.txt")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    chat.open("Show")
    expect(page.get_by_role("alert")).to_contain_text("b.pdf is damaged")
