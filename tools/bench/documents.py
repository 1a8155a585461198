"""How often search finds the right page: `python build.py bench documents TOKENIZER FILE...`.

A file is in SQuAD's format, such as XQuAD's. Chromium prints it as a PDF, a paragraph to a page, and each question
then goes the way that a user's does. TOKENIZER is a tokenizer.json, which counts the budget.

`--embeddings` searches by meaning too. `--questions FILE` asks other questions in their place: those of a translation
in the same format, or a JSON object of reworded ones by their ids. `--articles` makes a file of each article.

`--keep DIR` writes 100 of a file's questions as the model gets them, for measuring its accuracy: NAME-with.jsonl has
the passages and NAME-without.jsonl has none. Each line is {"question", "right"}.
"""

import argparse
import asyncio
import html
import json
import random
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from playwright.sync_api import sync_playwright
from tokenizers import Tokenizer

from tabthink.documents.briefing import Attached, Briefing
from tabthink.documents.readers import read_document
from tabthink.documents.search import Search
from tabthink.protocol.documents import Document, ReplySources
from tabthink.reply.replier import Replier, Usage
from tabthink.reply.request import Message
from tools.environment import chromium

#: Questions that `--keep` writes out, to be put to a model.
SAMPLE = 100
#: The least context that a computer gets.
CONTEXT = 8192


class _Measurer:
    """As much of a Replier as choosing passages needs."""

    def __init__(self, tokenizer: Path, speed: float) -> None:
        self._tokenizer, self._speed = Tokenizer.from_file(str(tokenizer)).compile(), speed

    def measure(self, messages: Sequence[Message]) -> Usage:
        tokens = sum(len(self._tokenizer.encode(each.content).ids) for each in messages)
        return Usage(tokens, CONTEXT, prefill_tps=self._speed)

    def generate(self, *_: object) -> None:
        raise NotImplementedError


def measurer(tokenizer: Path, speed: float = 0) -> Replier:
    return cast(Replier, _Measurer(tokenizer, speed))


def paragraphs_of(file: Path) -> list[dict[str, Any]]:
    return [each for article in json.loads(file.read_bytes())["data"] for each in article["paragraphs"]]


def printed(texts: list[str]) -> bytes:
    """A PDF with a page for each text."""
    pages = (f'<p dir="auto" style="break-after: page">{html.escape(text)}</p>' for text in texts)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.set_content("".join(pages))
        return page.pdf()


def _other_questions(file: Path) -> dict[str, str]:
    if "data" not in (given := json.loads(file.read_bytes())):
        return dict(given)
    return {asked["id"]: asked["question"] for each in paragraphs_of(file) for asked in each["qas"]}


def _articles(document: Document, file: Path) -> list[Document]:
    """With meaningless names. Each page keeps its number, by which it is known."""
    sections, articles = iter(document.sections), json.loads(file.read_bytes())["data"]
    return [
        Document(2, str(at), f"file{at}.pdf", [next(sections) for _ in article["paragraphs"]])
        for at, article in enumerate(articles)
    ]


async def _measure(file: Path, pdf: bytes, arguments: argparse.Namespace) -> list[dict[str, str]]:
    """Prints the figures, and gives each question `with` its passages and `without`, and its `answer`."""
    name, paragraphs = f"{file.stem}.pdf", paragraphs_of(file)
    replier, search = measurer(arguments.tokenizer, arguments.speed), Search(patience=None)
    if arguments.embeddings:
        from tabthink.native.embedding import open_embedder

        search.use(open_embedder())
    document = read_document(name, pdf)[0]
    if len(document.sections) != len(paragraphs):
        raise SystemExit(f"{name} has {len(document.sections)} pages for {len(paragraphs)} paragraphs.")
    attached = [
        Attached(each, 0) for each in (_articles(document, file) if arguments.articles else [document])
    ]
    questions = [(page, asked) for page, each in enumerate(paragraphs, 1) for asked in each["qas"]]
    if others := arguments.questions and _other_questions(arguments.questions):
        questions = [
            (page, it | {"question": others[it["id"]]}) for page, it in questions if it["id"] in others
        ]
    dice, prompts, hits, later_hits, most = random.Random(0), [], 0, 0, 0

    async def ask(page: int, *texts: str) -> tuple[list[Message], bool]:
        sources = ReplySources()
        # A question that is taken for a summary or a table would need a model, and counts as a miss.
        with suppress(NotImplementedError):
            sent = await Briefing(replier, search, sources).messages(
                [Message("user", it) for it in texts], attached
            )
            whole = [
                it
                for each in attached
                if each.document.name in sources.whole
                for it in each.document.sections
            ]
            return sent or [], page in [it.page for it in whole] + [it.page for it in sources.passages]
        return [Message("user", texts[-1])], False

    for page, asked in questions:
        question = asked["question"]
        sent, hit = await ask(page, question)
        hits += hit
        later_hits += (await ask(page, dice.choice(questions)[1]["question"], question))[1]
        added = (
            replier.measure(sent).prompt_tokens - replier.measure([Message("user", question)]).prompt_tokens
        )
        most = max(most, added)
        prompts.append({"with": sent[0].content, "without": question, "answer": asked["answers"][0]["text"]})
    print(
        f"{name}: the right page for {hits} of {len(prompts)} questions ({hits / len(prompts):.1%}), in at most "
        f"{most} tokens; after a question on another subject, {later_hits / len(prompts):.1%}."
    )
    return prompts


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench documents", description=__doc__)
    parser.add_argument("tokenizer", type=Path)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="write the PDFs and a sample of the prompts here",
    )
    parser.add_argument("--embeddings", action="store_true")
    parser.add_argument("--questions", type=Path, metavar="FILE")
    parser.add_argument("--articles", action="store_true")
    parser.add_argument(
        "--speed", type=float, default=0, help="the prompt tokens a second that set the budget"
    )
    arguments = parser.parse_args()
    for file in arguments.files:
        name, pdf = f"{file.stem}.pdf", printed([each["context"] for each in paragraphs_of(file)])
        prompts = asyncio.run(_measure(file, pdf, arguments))
        if arguments.keep:
            (arguments.keep / name).write_bytes(pdf)
            sample = random.Random(0).sample(prompts, min(SAMPLE, len(prompts)))
            for form in ("with", "without"):
                lines = [json.dumps({"question": each[form], "right": each["answer"]}) for each in sample]
                (arguments.keep / f"{file.stem}-{form}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
