"""Documents and data in the page: attaching, citations, Run's files and figures, and what is stored."""

import base64
import hashlib
import io
import json
import zipfile

from playwright.sync_api import expect

from tests.support.chat_page import ChatPage
from tests.support.documents import FIXTURES, WORKSHEET, first_version, photo, picture, saved, sections
from tests.support.offline import reseal, wait_until_available_offline
from tools.environment import DIST
from tools.static import StaticHandler, StaticServer

CODE = """```python
import numpy as np
from sympy import plot, sin, symbols
print(np.genfromtxt("sales.csv", delimiter=",", skip_header=1, usecols=1).sum(), open("long.pdf", "rb").read(4))
plot(sin(symbols("x")))
```"""
HYPHENS = " far-sighted" * 40
STORED = """async () => {
    const done = request => new Promise(resolve => (request.onsuccess = () => resolve(request.result)));
    const database = await done(indexedDB.open("tabthink-documents"));
    const values = await done(database.transaction("documents").objectStore("documents").getAll());
    database.close();
    return values.map(each => each.attachment.name).sort();
}"""
TEXTS = STORED.replace(
    "values.map(each => each.attachment.name).sort()",
    """Object.fromEntries(await Promise.all(values.map(async ({ attachment, json }) =>
        [attachment.name, JSON.parse(await json.text()).sections.map(section => section.text)])))""",
)
PASTE = """bytes => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.jpg"));
    document.activeElement.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""
CACHED = "async () => (await (await caches.open((await caches.keys())[0])).keys()).map(each => each.url)"


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def long_pdf(page):
    texts = [
        f"The keeper was Ingrid 🧮.{HYPHENS}" if at == 17 else "Boats come and go. " * 30
        for at in range(1, 41)
    ]
    page.set_content("".join(f'<p style="break-after: page">{text}</p>' for text in texts))
    return file("long.pdf", page.pdf())


def test_offline_a_pdf_is_cited_and_a_csv_computed_and_all_is_kept_until_its_last_chat_goes(page, site):
    pdf = long_pdf(page)
    site.script({"Ingrid": f"Hm.\n</think>\n\nShe did.\n\n{CODE}", "": "Hm.\n</think>\n\nHello"})
    reseal(site)
    chat = ChatPage(page, site.page_url()).load()
    wait_until_available_offline(page)
    assert not [url for url in page.evaluate(CACHED) if "/later/" in url]
    chat.ask("Hi")
    chat.until(lambda: any("/later/" in url for url in page.evaluate(CACHED)))
    wait_until_available_offline(page)
    site.mounts.clear()
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    # From the second visit on, the page is isolated, and Run's frame must still load.
    page.reload()
    assert chat.ready().page.evaluate("crossOriginIsolated")

    chat.new_chat()
    csv = file("sales.csv", "Sales;\r\nFruit;Sold\r\nCrème;1,5\r\nPear;2\r\n".encode("cp1252"))
    page.get_by_label("Attach files").set_input_files([pdf, csv])
    # It waits for the files.
    chat.ask("Who was the keeper?")
    chat.articles.first.get_by_role("button", name="sales.csv").click()
    expect(page.get_by_role("dialog")).to_contain_text("Sold: number; 1.5 to 2; mean 1.75")
    page.keyboard.press("Escape")
    chat.button("Run").click()
    expect(chat.reply.get_by_role("status")).to_have_text("Finished")
    chat.until(lambda: any("runs" in message for message in chat.stored()))

    page.reload()
    expect(chat.reply.locator("samp")).to_have_text("3.5 b'%PDF'")
    expect(chat.reply.get_by_role("img", name="Figure 1")).to_have_js_property("naturalWidth", 640)
    chat.button("long.pdf, page 17").click()
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text("The keeper was Ingrid")
    expect(page.get_by_role("dialog").locator("mark")).to_contain_text(HYPHENS)
    assert chat.violations() == []
    chat.button("Later text").click()
    expect(page.get_by_role("dialog")).to_contain_text("Page 18 of 40")
    page.keyboard.press("Escape")
    export = json.loads(chat.export("Who was"))

    chat.ready().new_chat()
    chat.button("Add a folder or a stored file").click()
    page.get_by_role("checkbox", name="long.pdf").check()
    chat.button("Add 1 file").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    chat.ask("Again, the keeper")
    expect(chat.button("long.pdf, page 17")).to_be_visible()
    chat.menu("Who was", "Delete")
    chat.until(lambda: page.evaluate(STORED) == ["long.pdf"])
    chat.button("Undo").click()
    chat.until(lambda: page.evaluate(STORED) == ["long.pdf", "sales.csv"])
    for title in ("Who was", "Again"):
        chat.menu(title, "Delete")
    chat.until(lambda: page.evaluate(STORED) == [])
    chat.bring(export)
    expect(chat.button("long.pdf, page 17")).to_be_visible()
    assert json.loads(chat.export("Who was")) == export
    assert pdf["buffer"] in [
        base64.b64decode(each["files"].get("long.pdf", "")) for each in export["documents"]
    ]
    assert chat.errors == []


def test_each_format_in_a_folder_is_read_or_refused_by_name_and_reading_can_be_cancelled(page, site):
    site.put("/worker.js", "")
    site.mounts["/runtime/on-demand/"] = FIXTURES
    chat = ChatPage(page, site.url)
    with page.expect_file_chooser() as chooser:
        chat.button("Attach").click()
    with page.expect_worker(lambda worker: "reader" in worker.url) as started:
        chooser.value.set_files(FIXTURES / "report.docx")
    with started.value.expect_event("close"):
        chat.button("Cancel reading").click()
    expect(page.locator(".chip")).to_have_count(0)

    chat.button("Add a folder").click()
    page.get_by_label("Folder of documents").set_input_files(FIXTURES)
    problems = page.get_by_role("alert")
    expect(problems).to_contain_text("encrypted.pdf is encrypted")
    expect(problems).to_contain_text("scan.pdf needs text recognition, which could not be loaded")
    read = sorted({path.name for path in FIXTURES.iterdir()} - {"encrypted.pdf", "scan.pdf"})
    assert page.evaluate(TEXTS) == {name: [section.text for section in sections(name)] for name in read}
    assert chat.violations() == []
    chat.button(f"{len(read) - 3} more").click()
    chat.button("book.xlsxwriter.xlsx 2 not read").click()
    expect(page.get_by_role("dialog")).to_contain_text("Zip | 02134")
    page.reload()
    chat.button(f"{len(read) - 3} more").click()
    chat.button("Remove sales.xlsx").click()
    expect(page.locator("span.chip")).to_have_count(len(read) - 1)
    chat.until(lambda: "sales.xlsx" not in page.evaluate(STORED))
    assert chat.errors == []


def test_a_reader_that_breaks_while_it_starts_is_started_once_more(page, site):
    site.put("/worker.js", "")
    site.put("/fault/start", "")
    trap = 'if ((await fetch("/fault/start")).ok) throw new WebAssembly.RuntimeError("Out of bounds");'
    loader = next(path for path in site.mounts if path.endswith("/pyodide.mjs"))
    site.put(loader, trap + site.mounts[loader].read_text("utf-8"))
    chat = ChatPage(page, site.url)
    page.get_by_label("Attach files").set_input_files(file("a.txt", b"Read all the same"))
    expect(chat.button("Remove a.txt")).to_be_visible()
    assert ("/fault/start" in site.mounts, page.evaluate(TEXTS)) == (False, {"a.txt": ["Read all the same"]})


def test_a_photo_is_recognised_and_corrected_also_offline_and_old_documents_are_read_again(page, site):
    answers = {"Friday": "Corrected", "sum 5000": "Right sum", "struck out": "Right price", "": "Hello"}
    site.script({asked: f"Hm.\n</think>\n\n{answer}" for asked, answer in answers.items()})
    reseal(site)
    chat = ChatPage(page, site.page_url()).load()
    wait_until_available_offline(page)
    assert not [url for url in page.evaluate(CACHED) if "/on-demand/" in url or "/Viewer" in url]
    chat.box.fill("Solve it")
    page.evaluate(PASTE, list(photo(picture())))
    # The message does not go before its text has been seen.
    chat.box.press("Enter")
    recognised = page.get_by_role("textbox", name="Recognised text")
    expect(recognised).to_have_value("\n".join(WORKSHEET), timeout=120_000)
    expect(page.get_by_role("img", name="The original")).to_have_js_property("naturalWidth", 640)
    expect(page.get_by_text("weak on formulas and handwriting")).to_be_visible()
    expect(chat.articles).to_have_count(0)
    assert chat.violations() == []
    recognised.fill("Homework for Friday")
    chat.ask("Solve it")
    expect(chat.answer).to_have_text("Corrected")

    wait_until_available_offline(page)
    site.mounts.clear()
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.reload()
    page.get_by_label("Attach files").set_input_files(file("scan.pdf", saved(picture(WORKSHEET[:1]), "PDF")))
    expect(recognised).to_have_value(WORKSHEET[0], timeout=120_000)
    expect(page.get_by_role("img", name="The original")).to_be_visible()

    chat.ready().bring(first_version())
    chat.open("Costs")
    expect(chat.answer).to_have_text("It is 10000.")
    chat.button("Regenerate").click()
    expect(chat.answer).to_have_text("Right sum")
    chat.open("What is the price")
    chat.ask("The price again?")
    expect(chat.answer).to_have_text("Right price")
    for reply, cited in ((1, "is 8060 euros"), (3, "is [struck out: 80]60 euros")):
        chat.articles.nth(reply).get_by_role("button", name="offer.html").first.click()
        expect(page.get_by_role("dialog").locator("mark")).to_contain_text(cited)
        page.keyboard.press("Escape")
    assert chat.errors == []


def test_a_package_comes_from_a_mirror_on_a_click_and_only_with_its_hash(page, site, tmp_path):
    class Mirror(StaticHandler):
        def end_headers(self):
            heard.append(self.command)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Cache-Control", "no-store")
            super().end_headers()

    heard, wheel = [], io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("pandas/__init__.py", "__version__ = 'a stand-in'\n" + "#" * 200_000)
    digest = base64.b64encode(hashlib.sha256(wheel.getvalue()).digest()).decode()
    (listed,) = (DIST / "runtime/later").glob("packages-*.json")
    assert all("numpy" in json.dumps(wheels) for wheels in json.loads(listed.read_bytes()).values())
    site.put(f"/runtime/later/{listed.name}", json.dumps({"pandas": [{"file": "p.whl", "sha256": digest}]}))
    reseal(site)
    (tmp_path / "p.whl").write_bytes(wheel.getvalue().replace(b"stand-in", b"imposter"))
    with StaticServer({"/": tmp_path}, handler=Mirror) as mirror:
        chat = ChatPage(page, f"{site.url}/?packages={mirror.url}")
        chat.show("```python\nimport pandas\nprint(pandas.__version__)\n```")
        chat.button("Run").click()
        host = mirror.url.removeprefix("http://")
        expect(look := chat.button(f"Look for pandas at {host}")).to_be_visible()
        assert heard == []
        look.click()
        chat.button(f"Download pandas (0.2 MB) from {host}").click()
        expect(chat.reply.get_by_role("alert")).to_contain_text("did not send the genuine pandas")
        (tmp_path / "p.whl").write_bytes(wheel.getvalue())
        chat.button("Download pandas").click()
        expect(chat.reply.locator("samp")).to_have_text("a stand-in")
        # The run that follows a download takes the wheel from the cache.
        assert heard == ["HEAD", "GET", "GET"]
