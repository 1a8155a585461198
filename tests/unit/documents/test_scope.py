"""Which files and pages a question gets, and in which way."""

import asyncio
import time

import pytest

from tabthink.documents.budget import passage_tokens
from tabthink.documents.naming import named_in
from tabthink.documents.ways import fields_of, way_of
from tabthink.protocol.documents import Document, Section
from tabthink.reply.replier import Usage
from tests.support.asking import KEEPER, SUPPLIERS, Reader, asked, book, contract
from tests.support.chat_tabs import clock, in_no_time

CONTRACTS = [*map(contract, SUPPLIERS)]
SCANS = [contract(supplier, f"scan{at}.pdf") for at, supplier in enumerate(SUPPLIERS)]


async def sources_for(question, *documents, context=1200, **data):
    tab, *_ = await asked(question, *documents, reader=Reader(context), **data)
    await tab.worker.settle()
    return tab.messages[-1]["sources"]


def places(sources):
    return {(each["name"], each["page"]) for each in sources["passages"]}


@pytest.mark.parametrize(
    ("folder", "supplier"),
    [
        (CONTRACTS, "Harbor"),
        *((each, name) for each in (CONTRACTS, SCANS) for name in ("Maple", "maple", "Birch")),
    ],
)
@in_no_time
async def test_a_named_file_gets_its_page_and_no_other_file_does(folder, supplier):
    sources = await sources_for(f"What is the liability cap in the {supplier} contract?", *folder)
    name = folder[SUPPLIERS.index(supplier.title())].name
    assert (name, 4) in places(sources) and {each for each, _ in places(sources)} == {name}
    assert (len(sources["scope"]), sources["files"], sources["way"]) == (1, 6, "search")


@pytest.mark.parametrize(
    ("question", "names", "named"),
    [
        ("Using only lease-2026.pdf, who repairs it?", "lease-2024.pdf|lease-2026.pdf", [1]),
        ("Summarize second.pdf", "first.pdf|second.pdf", [1]),
        ("What does old lease.pdf say?", "lease.pdf|old lease.pdf", [1]),
        ("Compare b.pdf with a.pdf", "a.pdf|b.pdf|c.pdf", [1, 0]),
        ("The rent in the 2026 lease?", "lease-2024.pdf|lease-2026.pdf", [1]),
        ("Total of invoice 7?", "invoice-007.pdf|invoice-017.pdf|invoice-070.pdf", [0]),
        ("What does clause 7 say?", "invoice-007.pdf|invoice-017.pdf", None),
        ("Acme v2's fee", "Acme-v1.pdf|Acme-v2.pdf|Birch.pdf", [1]),
        ("Is Müller's fee above Birch's?", "Muller.pdf|BirchTerms.pdf|Iris.pdf", [0, 1]),
        ("The fee in the Maple contract", "Maple.pdf|Birch contract.pdf|Iris.pdf", [0]),
        ("All but one, except Maple", "Maple.pdf|Birch.pdf|Iris.pdf", [1, 2]),
        ("What is the budget?", "budget.xlsx|minutes.pdf", None),
        ("What is in the budget?", "budget.xlsx|minutes.pdf", [0]),
        ("红枫的违约金是多少？", "红枫合同.pdf|青松合同.pdf", [0]),
    ],
)
async def test_names_of_files(question, names, named):
    documents = [
        Document(2, name, name, [Section("We spoke of the budget today.")]) for name in names.split("|")
    ]
    found = await named_in(question, documents)
    assert (found and [documents.index(each) for each in found.documents]) == named


@pytest.mark.parametrize(
    ("question", "pages"),
    [
        ("What is on page 12?", {12}),
        ("Summarize page 12", {12}),
        ("Explain pp. 3-4 and 9", {3, 4, 9}),
        ("第12页说了什么？", {12}),
        ("What does the last page say?", {100}),
        ("What is on page 101?", set()),
    ],
)
@in_no_time
async def test_named_pages_are_given_and_no_others(question, pages):
    sources = await sources_for(question, book())
    assert ({page for _, page in places(sources)}, sources.get("unmatched", False)) == (pages, not pages)


@pytest.mark.parametrize(
    ("way", "questions"),
    [
        (
            "all",
            ["", "Summarize this", "Give me a detailed summary", "What is this document about?", "总结一下"],
        ),
        (
            "search",
            ["Give me a quick overview: what is the budget?", "Is my resume good?", "谁总结了这一理论？"],
        ),
        ("search", ["What is summary judgment?", "What was the protest about?", "What must each party do?"]),
        ("compare", ["What changed?", "Compare these two files", "这两份有什么区别？"]),
        ("each", ["For each contract, the fee", "List the fee in all the files", "Which contracts renew?"]),
    ],
)
def test_the_way_that_a_question_asks_for(way, questions):
    assert [way_of(question, CONTRACTS[:2]) for question in questions] == [way] * len(questions)


@pytest.mark.parametrize(
    ("question", "fields"),
    [
        ("For each contract, give me the supplier, the fee and the cap.", ["supplier", "fee", "cap"]),
        ("From each file: fee, notice period", ["fee", "notice period"]),
        ("Ask each file:\n- Terms and conditions\n- Fee, net", ["Terms and conditions", "Fee, net"]),
        ("Which supplier has the highest cap?", ["cap"]),
        ("Who signed each contract?", ["Who signed this file?"]),
        ("列出每份合同的金额、期限和违约金", ["金额", "期限", "违约金"]),
    ],
)
def test_the_fields_of_a_question(question, fields):
    assert fields_of(question, CONTRACTS) == fields


@pytest.mark.parametrize("question", ["How do I get out of the deal early?", "Wie hoch ist die Kaution?"])
@in_no_time
async def test_where_nothing_matches_that_is_said_and_no_page_is_given(question):
    tab, _, reader = await asked(question, contract("Maple"), reader=Reader(1200))
    await tab.worker.settle()
    assert (tab.messages[-1]["sources"]["unmatched"], tab.messages[-1]["sources"]["passages"]) == (True, [])
    assert reader.prompts[0][0].startswith("A search of the attached files found nothing")


@in_no_time
async def test_a_follow_up_keeps_its_file_until_it_looks_beyond_it():
    tab, chat, _ = await asked("What is Maple's liability?", *CONTRACTS, reader=Reader(1200))
    await tab.worker.settle()
    for text in ("And the notice?", "And Delta?", "Is there a subcontractor?", "What do the others pay?"):
        await tab.do("send", chat=chat, text=text)
    scopes = [[each["name"][0] for each in reply["sources"]["scope"]] for reply in tab.messages[1::2]]
    assert ["".join(each) for each in scopes] == ["M", "M", "D", "ABCDHM", "ABCDHM"]
    assert ("Delta-services.pdf", 3) in places(tab.messages[5]["sources"])


@in_no_time
async def test_unticked_files_are_left_out_and_asking_again_reads_in_another_way():
    without = {"without": [each.id for each in CONTRACTS[2:]]}
    tab, chat, _ = await asked("What is the liability?", *CONTRACTS, reader=Reader(1200), reading=without)
    await tab.worker.settle()
    assert {name[0] for name, _ in places(tab.messages[-1]["sources"])} == {"A", "B"}
    await tab.do("regenerate", chat=chat, message=2, reading={"way": "all", "files": [CONTRACTS[5].id]})
    await tab.do("regenerate", chat=chat, message=3)
    assert (tab.messages[-1]["id"], tab.messages[-1]["sources"]["summarised"]) == (4, ["Maple-services.pdf"])


@in_no_time
async def test_two_files_of_one_name_are_each_themselves():
    one, other = (Document(2, key, "a.csv", [Section("x\n1", profile="its rows as 'a.csv'")]) for key in "12")
    tab, _, reader = await asked("Sum", one, other)
    await tab.worker.settle()
    assert tab.messages[-1]["sources"]["scope"] == [
        {"document": "1", "name": "a.csv"},
        {"document": "2", "name": "a (2).csv"},
    ]
    assert "a (2).csv:\nits rows as 'a (2).csv'" in reader.prompts[0][0]


@pytest.mark.parametrize(
    ("speed", "context", "tokens"),
    [(0, 8192, 1500), (10, 8192, 1000), (100, 8192, 1500), (900, 8192, 2048), (900, 65536, 4000)],
)
def test_the_budget_follows_the_context_and_the_speed(speed, context, tokens):
    reader = Reader()
    reader.measure = lambda _: Usage(0, context, prefill_tps=speed)
    assert passage_tokens(reader) == tokens


class Silent(Reader):
    async def generate(self, request, control):
        self.running += 1
        try:
            yield await asyncio.Event().wait()
        finally:
            self.running -= 1


@pytest.mark.parametrize("question", ["Summarise them", "For each file, the fee"])
@in_no_time
async def test_stop_does_not_wait_for_a_model_that_is_silent(question):
    tab, chat, reader = await asked(question, *CONTRACTS, reader=Silent())
    await asyncio.sleep(5)
    began, running = clock(), reader.running
    await tab.do("stop", chat=chat)
    assert (tab.messages[-1]["state"], running > 1, reader.running) == ("interrupted", True, 0)
    assert clock() - began < 0.1


@pytest.mark.parametrize("way", ["search", "all", "each", "compare"])
@in_no_time
async def test_long_work_on_files_lets_timers_run_and_so_hears_stop(monkeypatch, way):
    """This clock, like a browser's worker, runs no timer while a task goes on with `sleep(0)`."""
    monkeypatch.setattr("tabthink.documents.tasks._TURN", -1)
    monkeypatch.setattr("tabthink.documents.tasks._turn_ends", 0)
    books = [book("old.pdf", 300), book("new.pdf", 299)]
    tab, chat, reader = await asked("Who was the keeper?", *books, reading={"way": way})
    await asyncio.sleep(0.02)
    await tab.do("stop", chat=chat)
    assert (tab.messages[-1]["state"], reader.prompts) == ("interrupted", [])


async def test_stop_ends_indexing_and_the_next_question_goes_on_with_it(monkeypatch):
    from tabthink.documents import index

    indexed = []
    monkeypatch.setattr(
        index,
        "terms_of",
        lambda text, real=index.terms_of: (indexed.append(text), time.sleep(0.002), real(text))[2],
    )
    tab, chat, _ = await asked("Who was the keeper?", book(pages=300))
    while not indexed:
        await asyncio.sleep(0)
    await tab.do("stop", chat=chat)
    assert tab.messages[-1]["state"] == "interrupted" and len(indexed) < 300
    await tab.do("continue", chat=chat, message=2)
    assert tab.messages[-1]["sources"]["passages"][0]["page"] == 42
    assert sum(KEEPER in text for text in indexed) == 1


@in_no_time
async def test_a_file_that_is_not_there_gets_no_other_file_s_pages():
    sources = await sources_for("What is the liability in the Walnut contract?", *CONTRACTS)
    assert (sources["unmatched"], sources["passages"]) == (True, [])


@in_no_time
async def test_what_changed_finds_the_two_versions_in_a_folder():
    sources = await sources_for("What changed?", *CONTRACTS, contract("Acme", "Acme-services v2.docx"))
    assert [each["name"] for each in sources["scope"]] == ["Acme-services.pdf", "Acme-services v2.docx"]
