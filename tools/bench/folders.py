"""Whether a question that names one file gets that file's page, and no other file: `python build.py bench folders`.

It prints folders of files that read alike with Chromium, and asks of each file. `--contracts DIR` adds a folder of
services agreements that are named SUPPLIER-services.pdf. The folders and their questions are model-written.
"""

import argparse
import asyncio
import html
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import sync_playwright

from tabthink.documents.briefing import Attached, Briefing
from tabthink.documents.readers import read_document
from tabthink.documents.search import Search
from tabthink.protocol.documents import Document, ReadingChoice, ReplySources
from tabthink.reply.request import Message
from tools.bench.documents import measurer
from tools.environment import chromium


@dataclass(slots=True)
class Asked:
    question: str
    file: str
    #: A pattern for the text that answers it.
    answer: str


#: Each file's paragraphs by its name, and the questions.
Folder = tuple[dict[str, list[str]], list[Asked]]

_TENANTS = "Alvarez Brown Chen Dubois Eze Fischer García Hall Ito Jensen Khan Long Müller Novak O'Brien Park"
_STREETS = ("Mill Lane", "Orchard Road", "Station Street", "Quay Walk")
_LEASE_TOPICS = (
    "access alterations bins cleaning cycles decoration drains fire guests heating keys lifts meters noise"
)


def _filled(facts: list[str], filler: list[str], dice: random.Random) -> list[str]:
    return dice.sample([*facts, *filler], len(facts) + len(filler))


def leases(dice: random.Random) -> Folder:
    """Scans with meaningless names. Only the first page tells the tenant and the flat, and each names a neighbour."""
    files, asked, tenants = {}, [], _TENANTS.split()
    for at, tenant in enumerate(tenants):
        name, flat, street = f"scan_{dice.randrange(10**6):06}.pdf", at // 4 + 1, _STREETS[at % 4]
        filler = [
            f"As to {topic}, the Tenant shall follow the house rules, and shall tell the Landlord of any fault within "
            f"a reasonable time. The Landlord may give notice of new rules on {topic}, at no cost in rent. "
            * 4
            for topic in _LEASE_TOPICS.split()
        ]
        facts = [
            f"The monthly rent is {dice.randrange(700, 1900)} euros, payable in advance.",
            f"A deposit of {dice.randrange(1000, 4000)} euros is held by the Landlord.",
            f"Pets are {dice.choice(['not allowed', 'allowed with written consent'])}.",
            f"The tenancy expires on {dice.randrange(1, 29)} June 2028.",
        ]
        opening = f"Residential lease between Northgate Homes and {tenant}, for Flat {flat}, {street}."
        spare = f"A spare key is left with the neighbour, {tenants[at - 1]}."
        files[name] = [opening, *filler[:5], *_filled([*facts, spare], filler[5:], dice)]
        asked += [
            Asked(f"How much rent does {tenant} pay?", name, "monthly rent"),
            Asked(f"what's the deposit in {tenant.lower()}'s lease", name, "A deposit"),
            Asked(f"Are pets allowed in flat {flat}, {street}?", name, "Pets are"),
            Asked(f"When does the {tenant} tenancy expire?", name, "expires"),
        ]
    return files, asked


def inspections(dice: random.Random) -> Folder:
    """A report for each site and year, in subfolders. A question must name both."""
    files, asked = {}, []
    for site in ("Leeds", "Port Talbot", "Porto", "Bath", "Reading", "New York"):
        for year in (2023, 2024, 2025):
            name = f"{year}/Inspection_{site.replace(' ', '')}.pdf"
            filler = [
                f"Zone {zone} was inspected as planned. The readings were within limits, the alarms worked, and no "
                f"action is needed before the next visit. Staff in zone {zone} know the safety procedure. "
                * 4
                for zone in range(1, 16)
            ]
            facts = [
                f"The boiler pressure was {dice.randrange(11, 29) / 10} bar.",
                f"There were {dice.randrange(2, 9)} accidents, against {dice.randrange(2, 9)} in {year - 1}.",
                f"Repairs are estimated to cost {dice.randrange(5, 90)},000 pounds.",
            ]
            files[name] = [f"Safety inspection, {site}, {year}", *_filled(facts, filler, dice)]
            asked += [
                Asked(f"What was the boiler pressure at {site} in {year}?", name, "boiler"),
                Asked(f"How many accidents does the {year} {site} report list?", name, "accidents"),
                Asked(f"{site} {year}: estimated cost of repair?", name, "Repairs"),
            ]
    return files, asked


def chinese_contracts(dice: random.Random) -> Folder:
    files, asked = {}, []
    for at, party in enumerate(
        ("青松", "远航", "红枫", "金桥", "蓝海", "星河", "瑞丰", "长青", "华泰", "东山")
    ):
        name = f"合同{at + 1:02}.pdf"
        filler = [
            f"关于{topic}，双方应本着诚实信用的原则履行本合同，乙方应及时向甲方通报有关{topic}的情况，并按要求提供资料。"
            * 6
            for topic in (
                "保密",
                "保险",
                "审计",
                "转让",
                "分包",
                "通知",
                "人员",
                "记录",
                "变更",
                "宣传",
                "验收",
                "培训",
            )
        ]
        facts = [
            f"年度服务费为{dice.randrange(10, 99)}万元。",
            f"违约金为合同金额的{dice.randrange(5, 30)}%。",
        ]
        files[name] = [
            f"服务合同。甲方：明德律师事务所。乙方：{party}科技有限公司。",
            *_filled(facts, filler, dice),
        ]
        asked += [
            Asked(f"{party}的服务费是多少？", name, "年度服务费"),
            Asked(f"和{party}公司签的合同里，违约金怎么算？", name, "违约金"),
        ]
    return files, asked


def _printed(files: dict[str, list[str]]) -> list[Document]:
    with sync_playwright() as playwright:
        page, documents = playwright.chromium.launch(executable_path=chromium()).new_page(), []
        for name, paragraphs in files.items():
            page.set_content(
                "".join(f'<p style="font-size: 24px">{html.escape(each)}</p>' for each in paragraphs)
            )
            documents.append(read_document(name, page.pdf())[0])
        return documents


def _contract_questions(documents: list[Document]) -> Iterator[Asked]:
    for name, supplier in ((each.name, each.name.partition("-")[0]) for each in documents):
        yield Asked(f"What is the liability cap in the {supplier} contract?", name, "aggregate liability")
        yield Asked(f"how much notice to terminate {supplier.lower()}?", name, "may terminate")
        yield Asked(f"What are {supplier}'s annual charges?", name, "per annum")
        yield Asked(f"Which law governs the agreement with {supplier} Ltd?", name, "governed by")
        yield Asked(f"On what date was {name} made?", name, "is made on")


async def _measure(title: str, documents: list[Document], asked: list[Asked], tokenizer: Path) -> None:
    """Search is chosen as the way, since a file that fits would otherwise go in whole."""
    replier, search, by_name = measurer(tokenizer), Search(), {each.name: each for each in documents}
    right = strays = 0
    for each in asked:
        sources = ReplySources()
        briefing = Briefing(replier, search, sources, choice=ReadingChoice("search"))
        await briefing.messages([Message("user", each.question)], [Attached(it, 0) for it in documents])
        pattern = re.compile(r"\s*".join(each.answer.replace(" ", "")))
        pages = {it.page for it in by_name[each.file].sections if pattern.search(it.text)}
        found = any(it.name == each.file and it.page in pages for it in sources.passages)
        stray = any(it.name != each.file for it in sources.passages)
        right, strays = right + (found and not stray), strays + stray
        if stray or not found:
            print(f"  {'another file' if stray else 'not the page'}: {each.question}")
    print(
        f"{title}, {len(documents)} files: {right} of {len(asked)} right; {strays} with another file's passage"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench folders", description=__doc__)
    parser.add_argument("tokenizer", type=Path)
    parser.add_argument("--contracts", type=Path, metavar="DIR")
    arguments = parser.parse_args()
    if arguments.contracts:
        paths = sorted(arguments.contracts.iterdir())
        documents = [read_document(path.name, path.read_bytes())[0] for path in paths]
        asked = [*_contract_questions(documents)]
        asyncio.run(_measure("contracts", documents, asked, arguments.tokenizer))
        renamed = {each.name: f"scan{at}.pdf" for at, each in enumerate(documents)}
        documents = [Document(2, each.id, renamed[each.name], each.sections) for each in documents]
        asked = [
            Asked(it.question, renamed[it.file], it.answer) for it in asked if it.file not in it.question
        ]
        asyncio.run(_measure("contracts under meaningless names", documents, asked, arguments.tokenizer))
    for make in (leases, inspections, chinese_contracts):
        files, asked = make(random.Random(0))
        documents = _printed(files)
        asyncio.run(_measure(make.__name__, documents, asked, arguments.tokenizer))


if __name__ == "__main__":
    main()
