"""Chats with documents, over a model that only notes what it is given."""

import asyncio
import base64

from tabthink.documents.travel import Packed
from tabthink.errors import TabthinkError
from tabthink.protocol.documents import Document, Section
from tabthink.reply.pieces import Delta, Finished
from tabthink.reply.replier import Usage
from tests.support.chat_tabs import Browser

FILLER = "Boats come and go with the tide, as they always have. " * 10
KEEPER = "The lighthouse keeper was Ingrid, who retired in 1931."


class Reader:
    """A Replier with a token to a word, which drops old turns as a model does. `context` 0 is a server."""

    name = "reader"

    def __init__(self, context=4000):
        self.context, self.prompts, self.running, self.most = context, [], 0, 0

    def measure(self, messages):
        sizes = [len(message.content.split()) for message in messages]
        if not self.context:
            return Usage(0, 0)
        if sizes and sizes[-1] > self.context:
            raise TabthinkError("prompt_too_long", "Too long.")
        dropped = next(at for at in range(len(sizes) + 1) if sum(sizes[at:]) <= self.context * 3 // 4)
        return Usage(sum(sizes[min(dropped, len(sizes) - 1) :]), self.context, dropped)

    async def generate(self, request, control):
        self.prompts.append([message.content for message in request.messages])
        self.running += 1
        self.most = max(self.most, self.running)
        await asyncio.sleep(1)
        self.running -= 1
        yield Delta("Noted.", "answering", 1, 1.0)
        yield Finished(control.stop or "stop")


def book(name="book.pdf", pages=100):
    texts = [f"Chapter{page}. {KEEPER if page == 42 else ''} {FILLER}" for page in range(1, pages + 1)]
    return Document(2, name, name, [Section(text, page) for page, text in enumerate(texts, 1)])


async def asked(text, *documents, reader=None, **data):
    tab = Browser().tab(reader or Reader())
    stored = [Packed(each, {each.name: base64.b64encode(b"bytes").decode()}).stored for each in documents]
    for each in stored:
        await tab.browser.documents.add(*each)
    chat = await tab.start(text, attachments=[attachment for attachment, *_ in stored], **data)
    return tab, chat, tab.worker.active.replier


SUPPLIERS = ["Acme", "Birch", "Cobalt", "Delta", "Harbor", "Maple"]


def contract(supplier, name=None):
    """Six pages that read like any other supplier's. The cap is on page 4, and is the supplier's own."""
    filler = (
        "Each party shall act in good faith, and keep the other informed of all matters that arise. " * 12
    )
    clauses = [
        f"This Agreement is made between Hale LLP (the Customer) and {supplier} Ltd (the Supplier).",
        "The Customer shall pay GBP 21,000 per annum, into a safe harbor account.",
        "Either party may terminate this Agreement on 30 days'\nwritten notice.",
        f"The Supplier's aggregate liability shall not exceed GBP {sum(supplier.encode())},000.",
        "Birch Ltd may act as a subcontractor." * (supplier == "Acme"),
        "This Agreement is governed by the laws of England.",
    ]
    name = name or f"{supplier}-services.pdf"
    sections = [Section(f"{clause} {filler}", page) for page, clause in enumerate(clauses, 1)]
    return Document(2, f"{supplier} {name}", name, sections)
