"""Ask each file."""

import asyncio
import json
import re

import pytest

from tabthink.documents.extraction import AT_ONCE
from tabthink.documents.quotations import find_quotation, supports
from tabthink.documents.spreadsheet import csv_row
from tabthink.protocol.documents import Document, Section, TableCell, TableRow
from tabthink.reply.pieces import Delta, Finished
from tests.support.asking import SUPPLIERS, Reader, asked, contract
from tests.support.chat_tabs import in_no_time

#: For each field, the sentence that the model looks for in what it is given, and the value in it.
SOUGHT = {
    "supplier": r"This Agreement is made .*? and (\w+ Ltd)",
    "liability cap": r"The Supplier's aggregate .*? (GBP [\d,]+)",
    "notice period": r"Either party may .*? (\d+ days)' written notice",
    # No word of this field is in the files.
    "price": r"The Customer shall pay (GBP [\d,]+)",
    "bonus": r"(A bonus)",
}
QUESTION = "For each contract, list the " + ", ".join(SOUGHT)


class Clerk(Reader):
    """Answers from what it is given, as a good model does; or for some fields, with `lies`."""

    def __init__(self, context=4000, lies=()):
        super().__init__(context)
        self.lies, self.constraints = dict(lies), []

    async def generate(self, request, control):
        self.constraints.append(request.constraint)
        await anext(super().generate(request, control))
        prompt, cells = request.messages[0].content, {}
        for field in re.findall(r"^- (.*)", prompt, re.MULTILINE):
            found = re.search(SOUGHT[field], prompt) or ("", "not found")
            cells[field] = self.lies.get(field, {"quote": found[0], "value": found[1]})
        yield Delta(json.dumps(cells), "answering", 1, 1.0)
        yield Finished("stop")


def rows_of(tab):
    return tab.messages[-1]["sources"]["table"]["rows"]


@pytest.mark.parametrize("context", [4000, 0])
@in_no_time
async def test_each_file_is_asked_by_itself_and_each_value_has_its_page(context):
    files = [contract(supplier, f"{supplier}{copy}.pdf") for copy in "ab" for supplier in SUPPLIERS]
    tab, _, clerk = await asked(QUESTION, *files, reader=Clerk(context), effort="harder")
    await tab.worker.settle()
    assert [len(re.findall("made between", prompt)) for (prompt,) in clerk.prompts] == [1] * len(
        clerk.prompts
    )
    assert (clerk.most, all(clerk.constraints)) == ((AT_ONCE, True) if context else (4, False))
    for row, supplier in zip(rows_of(tab), SUPPLIERS * 2, strict=True):
        assert [(it["state"], it["value"], it.get("citation", {}).get("page")) for it in row["cells"]] == [
            ("found", f"{supplier} Ltd", 1),
            ("found", f"GBP {sum(supplier.encode())},000", 4),
            ("found", "30 days", 3),
            ("found", "GBP 21,000", 2),
            ("absent", "", None),
        ]
    reply = tab.messages[-1]
    assert (reply["state"], tab.shown["steps"][-1]["versions"]) == ("stop", [2])
    assert "| Acmea.pdf | Acme Ltd (page 1) | GBP 374,000 (page 4) |" in reply["content"]


@in_no_time
async def test_what_python_cannot_verify_is_marked():
    lies = {
        "supplier": {"quote": "Birch Ltd is the Supplier.", "value": "Birch Ltd"},
        "liability cap": {"quote": "The Customer shall pay GBP 21,000", "value": "GBP 1,000"},
        "notice period": {"quote": "", "value": "30 days"},
        "price": "broken",
    }
    tab, *_ = await asked(QUESTION, contract("Maple"), contract("Delta"), reader=Clerk(1500, lies))
    await tab.worker.settle()
    states = [cell["state"] for cell in rows_of(tab)[0]["cells"]]
    assert states == ["unquoted", "unsupported", "unquoted", "failed", "unseen"]
    assert tab.messages[-1]["content"].count("unverified") == 6


@in_no_time
async def test_a_table_goes_on_after_a_reload_without_asking_a_file_twice():
    files = [contract("Maple", f"{number}.pdf") for number in range(20)]
    tab, chat, _ = await asked("For each file, the supplier", *files, reader=Clerk())
    await asyncio.sleep(1.8)
    tab.die()
    other = tab.browser.tab(clerk := Clerk())
    await other.do("open", chat=chat)
    assert (other.messages[-1]["state"], sum("cells" in row for row in rows_of(other))) == ("cut", AT_ONCE)
    await other.do("continue", chat=chat, message=2)
    assert all("cells" in row for row in rows_of(other)) and len(clerk.prompts) == 20 - AT_ONCE


@pytest.mark.parametrize(
    ("quotation", "page"),
    [
        ("may terminate on 130 days’ NOTICE", 1),
        ("Either party ... notice. The fee is $1,250.50", 1),
        ("[a.pdf, page 2] a year, less -5%", 2),
        ("违约金为三成", 2),
        ("30 days' notice", None),
        ("The fee is $1,250", None),
        ("The fee is €1,250.50", None),
        ("Either party may not terminate", None),
        ("...", None),
    ],
)
def test_a_quotation_is_found_whatever_its_layout_and_only_if_it_is_there(quotation, page):
    texts = [
        "Either party may termi-\nnate on 130 days' notice. The fee",
        "is $1,250.50 a year, less -5%. 违约金\n为三成。",
    ]
    found = find_quotation(
        quotation, Document(2, "a", "a.pdf", [Section(text, at + 1) for at, text in enumerate(texts)])
    )
    assert (found and found.page) == page


@pytest.mark.parametrize(
    ("value", "holds"), [("£50000", True), ("English law", True), ("5,000", False), ("Scotland", False)]
)
def test_a_value_must_be_in_its_quotation(value, holds):
    assert supports("Under the laws of England, the cap is GBP 50,000.", value, free=False) is holds


def test_text_stays_text_in_a_spreadsheet():
    cells = [TableCell("found", value) for value in ("=1+1", " @SUM(A1)", "-5.5", "-2+3", "+44 20")]
    assert csv_row(TableRow("", "=a.pdf", cells))[:6] == [
        "'=a.pdf",
        "'=1+1",
        "' @SUM(A1)",
        "-5.5",
        "'-2+3",
        "'+44 20",
    ]
