"""Search by meaning, over a model that knows two subjects."""

import asyncio
import struct

from tabthink.documents.search import PATIENCE, Search
from tests.support.asking import SUPPLIERS, Reader, asked, contract
from tests.support.chat_tabs import in_no_time


class Embedder:
    def __init__(self, seconds=0):
        self.texts, self.seconds, self.kept = [], seconds, {}

    async def embed(self, texts):
        await asyncio.sleep(self.seconds)
        self.texts += texts
        leaves = ["terminate" in text or "get out" in text for text in texts]
        return b"".join(struct.pack("<2f", each, not each) for each in leaves), []

    async def vectors(self, document):
        return self.kept.get(document)

    async def keep_vectors(self, document, vectors):
        self.kept[document] = vectors


@in_no_time
async def test_a_sentence_is_read_once_for_all_files_and_visits():
    embedder, files = Embedder(), [*map(contract, SUPPLIERS)]
    for _ in range(2):
        search = Search()
        search.use(embedder, embedder)
        found = await search.find(files, "Can we get out?")
        assert ([each.page for each in found.passages], found.loose) == ([3] * len(files), True)
    assert sum("terminate" in text for text in embedder.texts) == 1


@in_no_time
async def test_a_question_that_keywords_answer_does_not_wait_long_for_vectors():
    search = Search()
    search.use(Embedder(2 * PATIENCE))
    found = await search.find([contract("Maple")], "The liability?")
    assert (found.passages[0].page, found.by_meaning) == (4, False)


@in_no_time
async def test_a_chat_uses_the_model_once_it_is_there():
    tab, chat, _ = await asked("Can we get out?", contract("Maple"), reader=Reader(1200))
    await tab.worker.settle()
    assert tab.messages[-1]["sources"]["passages"] == []
    tab.browser.documents.embedder = lambda: asyncio.sleep(0, Embedder())
    await tab.do("regenerate", chat=chat, message=2)
    assert [each["page"] for each in tab.messages[-1]["sources"]["passages"]] == [3]
