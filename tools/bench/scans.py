"""How many characters text recognition gets wrong: `python build.py bench scans FILE...`.

A file is in SQuAD's format, such as XQuAD's. Chromium prints 40 pages of its paragraphs, in a serif and a sans-serif
font by turns. Each page is turned by up to 3 degrees, saved as a JPEG at 150 dpi, and read as `tabthink read` reads it.
"""

import argparse
import asyncio
import difflib
import html
import io
import random
import statistics
import time
from pathlib import Path

import pypdfium2
from PIL import Image
from playwright.sync_api import sync_playwright

from tabthink.documents.readers import read_document, recognise
from tabthink.native.recognition import NativeRecognition
from tools.bench.documents import paragraphs_of
from tools.environment import DIST, chromium

PAGE_BYTES = 2500
DPI = 150


def _printed(texts: list[str]) -> bytes:
    pages = (
        f'<p style="break-after: page; font: 11pt/1.4 {("serif", "sans-serif")[at % 2]}">{html.escape(text)}</p>'
        for at, text in enumerate(texts)
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.set_content("<style>@page { size: A4; margin: 2cm }</style>" + "".join(pages))
        return page.pdf(prefer_css_page_size=True)


def _wrong(truth: str, read: str) -> int:
    """Characters that were changed, lost or added. It is never less than the edit distance."""
    changes = difflib.SequenceMatcher(None, truth, read, autojunk=False).get_opcodes()
    return sum(max(end - start, last - first) for kind, start, end, first, last in changes if kind != "equal")


def _plain(text: str) -> str:
    """A line may break at any space, after a hyphen, and anywhere in Chinese."""
    words = " ".join(text.replace("-\n", "-").split())
    return words if 2 * sum(map(str.isascii, words)) > len(words) else words.replace(" ", "")


def _measure(file: Path, count: int, runtime: NativeRecognition) -> None:
    dice, paragraphs = random.Random(0), [each["context"] for each in paragraphs_of(file)]
    texts = [
        " ".join(dice.sample(paragraphs, 12)).encode()[:PAGE_BYTES].decode(errors="ignore")
        for _ in range(count)
    ]
    wrong, seconds = [], []
    for page, text in zip(pypdfium2.PdfDocument(_printed(texts)), texts, strict=True):
        scan, jpeg = page.render(DPI / 72).to_pil(), io.BytesIO()
        scan.rotate(dice.uniform(-3, 3), Image.Resampling.BICUBIC, fillcolor="white").save(jpeg, "JPEG")
        data, began = jpeg.getvalue(), time.monotonic()
        document = asyncio.run(recognise(read_document("scan.jpg", data)[0], data, runtime))[0]
        seconds.append(time.monotonic() - began)
        wrong.append((_wrong(_plain(text), _plain(document.sections[0].text)), len(_plain(text))))
    errors, characters = map(sum, zip(*wrong, strict=True))
    print(
        f"{file.name}: {errors / characters:.2%} of {characters} characters wrong; "
        f"worst page {max(each / length for each, length in wrong):.2%}; {statistics.median(seconds):.1f} s a page"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench scans", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--pages", type=int, default=40)
    options, runtime = parser.parse_args(), NativeRecognition(DIST)
    for file in options.files:
        _measure(file, options.pages, runtime)


if __name__ == "__main__":
    main()
