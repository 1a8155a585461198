"""What a chat's replies are given of its documents, and how the documents travel."""

import asyncio
import json

import nbformat
import pytest

from tabthink.documents.index import Index
from tabthink.documents.summary import AT_ONCE
from tabthink.protocol.documents import Document, Section
from tests.support.asking import KEEPER, Reader, asked, book
from tests.support.chat_tabs import Browser, in_no_time


@pytest.mark.parametrize("context", [4000, 0])
@in_no_time
async def test_a_question_and_its_follow_up_get_the_cited_passages_and_no_more(context):
    document = book()
    tab, chat, reader = await asked("Who was the lighthouse keeper?", document, reader=Reader(context))
    await tab.worker.settle()
    await tab.do("send", chat=chat, text="And then?")
    for reply, prompt in zip(tab.messages[1::2], reader.prompts, strict=True):
        passages = reply["sources"]["passages"]
        assert passages[0]["page"] == 42 and KEEPER in prompt[-1]
        assert prompt[-1].count("[book.pdf, page") == len(passages)
        for each in passages:
            assert document.sections[each["section"]].text[each["start"] : each["end"]].strip() in prompt[-1]
        assert len(prompt[-1].split()) <= 1510
    assert reader.prompts[1][0] == "Who was the lighthouse keeper?"
    assert KEEPER not in json.dumps(tab.browser.store.chats)


@in_no_time
async def test_a_file_that_fits_goes_in_whole_and_outlives_its_turn():
    note = Document(2, "n", "note.txt", [Section(KEEPER)])
    tab, chat, reader = await asked("Who?", note, book())
    await tab.worker.settle()
    for _ in range(3):
        await tab.do("send", chat=chat, text="word " * 1200)
    assert reader.prompts[0][0].startswith(f"note.txt:\n```\n{KEEPER}\n```")
    assert reader.prompts[-1][-1].startswith("note.txt:") and "note.txt" not in reader.prompts[-1][0]
    assert [reply["sources"]["whole"] for reply in tab.messages[1::2]] == [["note.txt"]] * 4


@pytest.mark.parametrize("python", [False, True])
@in_no_time
async def test_a_whole_file_stays_in_its_turn_unless_calls_may_push_that_out(python):
    tab, chat, reader = await asked("First", book(pages=1), settings={"python": python})
    await tab.worker.settle()
    await tab.do("send", chat=chat, text="Second")
    assert ["Chapter1" in text for text in reader.prompts[-1]] == [not python, False, python]


@in_no_time
async def test_a_long_table_gives_its_profile_and_the_rows_asked_about():
    rows = "id,city\n" + "".join(f"{count},Town {count % 7}\n" for count in range(5000))
    tab, _, reader = await asked(
        "Where is 4321?", Document(2, "t", "t.csv", [Section(rows, profile="Its profile")])
    )
    await tab.worker.settle()
    assert reader.prompts[0][0].startswith("t.csv:\nIts profile")
    assert "[t.csv]\nid,city\n" in reader.prompts[0][0] and "\n4321,Town 2\n" in reader.prompts[0][0]


@in_no_time
async def test_a_summary_reads_every_page_once_for_all_its_attempts():
    tab, _, reader = await asked("Summarise it", book(), settings={"options": {"attempts": 2}})
    await tab.worker.settle()
    *parts, one, other = [prompt[0] for prompt in reader.prompts]
    assert ["".join(parts).count(f"Chapter{page}.") for page in range(1, 101)] == [1] * 100
    assert one == other and one.count("Noted.") == len(parts) > AT_ONCE == reader.most
    shown = [event["steps"][-1]["message"].get("sources") for event in tab.all("chat_snapshot")]
    assert {0, AT_ONCE, len(parts)} <= {each["partsRead"] for each in shown if each}


@in_no_time
async def test_stop_ends_a_summary_and_continue_finishes_it():
    tab, chat, reader = await asked("Summarise it", book())
    await asyncio.sleep(0.5)
    await tab.do("stop", chat=chat)
    assert (tab.messages[-1]["state"], len(reader.prompts)) == ("interrupted", AT_ONCE)
    await tab.do("continue", chat=chat, message=2)
    assert (tab.messages[-1]["state"], tab.messages[-1]["content"]) == ("stop", "Noted.")


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("Die Hafenverwaltung wurde 1874 gegründet.", "Wer gründete die Verwaltung?"),
        ("Маяки строили из гранита.", "Из чего маяк?"),
        ("灯塔高三十米。", "灯塔有多高？"),
        ("ประภาคารสูงสามสิบเมตร", "ประภาคารสูงเท่าไร"),
        ("بُنيت المنارة من الحجر", "ما هي منارة"),
        ("प्रकाशस्तंभ तीस मीटर ऊँचा है।", "प्रकाशस्तंभ कहाँ"),
        ("Le café ouvre tôt.", 'cafe" OR NEAR(*'),
    ],
)
async def test_search_in_other_languages(text, question):
    document, index = book(pages=9), Index()
    document.sections[6].text = text
    await index.add(document)
    assert index.search([document], question)[0][0].body == text


@in_no_time
async def test_documents_travel_with_an_export_and_a_lost_one_is_named():
    tab, chat, _ = await asked("Hello", book())
    await tab.worker.settle()
    await tab.do("export", format="json", chat=chat)
    export = json.loads(tab.last("chat_file")["text"])
    for file, missing in ((export, []), (export | {"documents": [{"document": 1}]}, ["book.pdf"])):
        other = Browser().tab(Reader())
        await other.bring(json.dumps(file).encode())
        await other.do("open", chat=chat)
        await other.do("send", chat=chat, text="Who was the keeper?")
        assert other.messages[-1]["sources"]["missing"] == missing
        assert (KEEPER in other.worker.active.replier.prompts[0][-1]) is not bool(missing)
        assert ("skipped" in other.last("chat_imported")) is bool(missing)


@in_no_time
async def test_a_block_s_last_run_goes_into_the_notebook():
    tab = Browser().tab()
    answer = {"role": "assistant", "content": "```python\nprint(1)\n```"}
    await tab.bring(json.dumps([{"role": "user", "content": "Plot"}, answer]).encode())
    chat = tab.last("chat_imported")["chat"]
    figures = ["data:image/svg+xml;base64,PHN2Zy8+", "https://example.org/a.png"]
    for output in ("old\n", "1\n"):
        run = {
            "code": "print(1)",
            "state": "failed",
            "output": output,
            "error": "KeyError: 2",
            "figures": figures,
        }
        await tab.do("keep_run", chat=chat, message=2, run=run)
    await tab.do("export", format="notebook", chat=chat)
    nbformat.validate(json.loads(tab.last("chat_file")["text"]))
    printed, drawn, error = nbformat.reads(tab.last("chat_file")["text"], 4).cells[-1].outputs
    assert (printed.text, drawn.data, error.ename) == ("1\n", {"image/svg+xml": "<svg/>"}, "KeyError")
