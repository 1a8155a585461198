"""How often search finds the right page: `python build.py bench documents TOKENIZER FILE...`.

A file is in SQuAD's format, such as XQuAD's. Chromium prints it as a PDF, a paragraph to a page, and each question
then goes the way that a user's does. TOKENIZER is a tokenizer.json, which counts the budget.

`--keep DIR` writes 100 of a file's questions as the model gets them, for measuring its accuracy: NAME-with.jsonl has
the passages and NAME-without.jsonl has none. Each line is {"question", "right"}.
"""

import argparse
import asyncio
import html
import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from playwright.sync_api import sync_playwright
from tokenizers import Tokenizer

from tabthink.documents.briefing import Attached, Briefing
from tabthink.documents.index import Index
from tabthink.documents.readers import read_document
from tabthink.protocol.documents import ReplySources
from tabthink.reply.replier import Replier, Usage
from tabthink.reply.request import Control, Message
from tools.environment import chromium

#: Questions that `--keep` writes out, to be put to a model.
SAMPLE = 100
#: The least context that a computer gets.
CONTEXT = 8192


class _Measurer:
    """As much of a Replier as choosing passages needs."""

    def __init__(self, tokenizer: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()

    def measure(self, messages: Sequence[Message]) -> Usage:
        return Usage(sum(len(self._tokenizer.encode(each.content).ids) for each in messages), CONTEXT)


def paragraphs_of(file: Path) -> list[dict[str, Any]]:
    return [each for article in json.loads(file.read_bytes())["data"] for each in article["paragraphs"]]


def printed(texts: list[str]) -> bytes:
    """A PDF with a page for each text."""
    pages = (f'<p dir="auto" style="break-after: page">{html.escape(text)}</p>' for text in texts)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.set_content("".join(pages))
        return page.pdf()


async def _measure(
    name: str, pdf: bytes, paragraphs: list[dict[str, Any]], replier: Replier
) -> list[dict[str, str]]:
    """Prints the figures, and gives each question `with` its passages and `without`, and its `answer`."""
    index, (document, _) = Index(), read_document(name, pdf)
    if len(document.sections) != len(paragraphs):
        raise SystemExit(f"{name} has {len(document.sections)} pages for {len(paragraphs)} paragraphs.")
    questions = [(page, asked) for page, each in enumerate(paragraphs, 1) for asked in each["qas"]]
    dice, prompts, hits, later_hits, most = random.Random(0), [], 0, 0, 0

    async def ask(page: int, *texts: str) -> tuple[list[Message], bool]:
        briefing = Briefing(replier, index, ReplySources(), Control())
        sent = await briefing.messages([Message("user", text) for text in texts], [Attached(document, 0)])
        return sent, any(citation.page == page for citation in briefing.sources.passages)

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
    arguments = parser.parse_args()
    for file in arguments.files:
        paragraphs = paragraphs_of(file)
        name, pdf = f"{file.stem}.pdf", printed([each["context"] for each in paragraphs])
        prompts = asyncio.run(_measure(name, pdf, paragraphs, cast(Replier, _Measurer(arguments.tokenizer))))
        if arguments.keep:
            (arguments.keep / name).write_bytes(pdf)
            sample = random.Random(0).sample(prompts, min(SAMPLE, len(prompts)))
            for form in ("with", "without"):
                lines = [json.dumps({"question": each[form], "right": each["answer"]}) for each in sample]
                (arguments.keep / f"{file.stem}-{form}.jsonl").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
