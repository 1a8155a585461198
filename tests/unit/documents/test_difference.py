"""Compare."""

import io
import random
import textwrap
import zipfile

import pytest
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from tabthink.cli import main
from tabthink.documents.difference import compare
from tabthink.documents.readers import read_document
from tabthink.protocol.documents import Document, Section
from tests.support.asking import Reader, asked, book, contract
from tests.support.chat_tabs import in_no_time
from tests.support.documents import FIXTURES, fixture

WORDS = "the party shall keep all records of each well-known supplier and give notice within 30 days or pay 1,250.50"
BOILERPLATE = "Nothing in this clause shall prejudice any other right or remedy."


def as_pdf(paragraphs, dice):
    """With page numbers, and lines and pages of a random length."""
    width, height = dice.randrange(45, 95), dice.randrange(14, 40)
    lines = [line for each in paragraphs for line in textwrap.wrap(each, width)]
    pages = [lines[at : at + height] for at in range(0, len(lines), height)]
    with rc_context({"pdf.use14corefonts": True}), PdfPages(file := io.BytesIO()) as pdf:
        for number, page in enumerate(pages, 1):
            figure = Figure((8.5, 11))
            figure.text(0.1, 0.9, "\n".join(page), va="top", size=9, weight="medium")
            figure.text(0.45, 0.04, f"Page {number} of {len(pages)}", size=9, weight="medium")
            pdf.savefig(figure)
    return read_document("a.pdf", file.getvalue())[0]


def as_docx(paragraphs, _):
    """Pandoc's file, with these paragraphs as its body."""
    body = "".join(f"<w:p><w:r><w:t>{each}</w:t></w:r></w:p>" for each in paragraphs)
    with (
        zipfile.ZipFile(FIXTURES / "worksheet.pandoc.docx") as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            head, found, _ = (data := old.read(name)).partition(b"<w:body>")
            new.writestr(name, head + found + f"{body}</w:body></w:document>".encode() if found else data)
    return read_document("a.docx", file.getvalue())[0]


def marked(excerpt):
    return " ".join(excerpt.parts[1::2]).replace("well- ", "well-").split()


@pytest.mark.parametrize("seed", range(12))
async def test_random_edits_are_found_and_nothing_else(seed):
    dice = random.Random(seed)

    def sentence():
        return " ".join(dice.choices(WORDS.split(), k=dice.randrange(6, 20))).capitalize() + "."

    old = [[sentence(), *[BOILERPLATE] * dice.randrange(1, 4), sentence(), BOILERPLATE] for _ in range(24)]
    new, expected = [list(each) for each in old], []
    for number in sorted(dice.sample(range(0, 24, 2), dice.randrange(6))):
        at = dice.randrange(len(new[number]))
        words, fresh = new[number][at].split(), f"novel{chr(97 + number)}"
        place = dice.randrange(1, len(words) - 1)
        match dice.choice(["replace", "insert", "delete", "add a sentence", "drop a sentence"]):
            case "replace":
                expected.append(([words[place]], [fresh]))
                words[place] = fresh
            case "insert":
                expected.append(([], [fresh]))
                words.insert(place, fresh)
            case "delete":
                expected.append(([words.pop(place)], []))
            case "add a sentence":
                expected.append(([], ["Also", fresh, "applies."]))
                words += expected[-1][1]
            case _:
                expected.append((words, []))
                words = []
        new[number][at] = " ".join(words)
    forms = [(as_pdf, as_pdf), (as_pdf, as_docx), (as_docx, as_pdf), (as_docx, as_docx)][seed % 4]
    documents = [
        form([" ".join(each) for each in text], dice) for form, text in zip(forms, (old, new), strict=True)
    ]
    changes = (await compare(*documents)).changes
    assert [(marked(each.old), marked(each.new)) for each in changes] == expected
    for change in changes:
        for excerpt, document in zip((change.old, change.new), documents, strict=True):
            section = document.sections[excerpt.citation.section]
            assert excerpt.citation.page == section.page
            assert (
                "".join(marked(excerpt)[:1])[:4]
                in section.text[excerpt.citation.start : excerpt.citation.end]
            )


@pytest.mark.parametrize(
    "names",
    [
        ("report.docx", "report.chromium.pdf"),
        ("report.libreoffice.pdf", "report.docx"),
        ("columns.latex.pdf", "columns.chromium.pdf"),
    ],
)
async def test_one_text_from_two_programs_is_the_same(names):
    assert (await compare(*(read_document(name, fixture(name))[0] for name in names))).changes == []


@pytest.mark.parametrize(
    ("old", "new", "changes"),
    [
        (["Pay -5 now."], ["Pay 5 now."], [(["-"], [])]),
        (["Pay 1,000 now."], ["Pay 1.000 now."], [(["1,000"], ["1.000"])]),
        (["Ask any one."], ["Ask anyone."], [(["any", "one"], ["anyone"])]),
        (["An agree-", "ment holds."], ["An agreement holds."], []),
        (["违约金为\n三成。"], ["违约金为五成。"], [(["三"], ["五"])]),
        (
            ["Draft\nOne.\n1", "Draft\nTwo.\n2"],
            ["Final\nOne.\n1", "Final\nTwo.\n2"],
            [(["Draft"], ["Final"])],
        ),
        (["A.\nTotal: 50", "B.\nTotal: 70"], ["A.\nTotal: 50", "B.\nTotal: 75"], [(["70"], ["75"])]),
    ],
)
async def test_what_counts_as_a_change(old, new, changes):
    pair = (
        Document(2, "", "a", [Section(text, at + 1) for at, text in enumerate(each)]) for each in (old, new)
    )
    assert [(marked(each.old), marked(each.new)) for each in (await compare(*pair)).changes] == changes


def versions():
    old, new = contract("Acme", "Acme-v1.pdf"), contract("Acme", "Acme-v2.pdf")
    for at, (was, now) in enumerate([("21,000", "26,000"), ("30 days", "15 days"), ("374,000", "10,000")], 1):
        new.sections[at].text = new.sections[at].text.replace(was, now)
    return old, new


@in_no_time
async def test_what_changed_gives_the_model_every_change():
    tab, _, reader = await asked("What changed?", *versions(), reader=Reader(1200))
    await tab.worker.settle()
    changes = tab.messages[-1]["sources"]["difference"]["changes"]
    assert [
        (it["old"]["parts"][1], it["new"]["parts"][1], it["new"]["citation"]["page"]) for it in changes
    ] == [
        ("21,000", "26,000", 2),
        ("30", "15", 3),
        ("374,000", "10,000", 4),
    ]
    assert all(
        "".join(it[side]["parts"]) in reader.prompts[0][0] for it in changes for side in ("old", "new")
    )


@in_no_time
async def test_files_that_are_no_versions_of_one_another_are_read_whole_instead():
    tab, *_ = await asked("Compare these two files", contract("Acme"), book(pages=9), reader=Reader(1200))
    await tab.worker.settle()
    assert tab.messages[-1]["sources"]["summarised"] == ["Acme-services.pdf", "book.pdf"]


def test_the_command(tmp_path, capsys):
    for name, text in (("a.txt", "It holds. Pay 5\nnow."), ("b.txt", "It\nholds. Pay 6 now.")):
        (tmp_path / name).write_text(text)
    assert main(["compare", str(tmp_path / "a.txt"), str(tmp_path / "b.txt")]) == 0
    assert capsys.readouterr() == ("- a.txt: Pay [-5-] now.\n+ b.txt: Pay {+6+} now.\n", "1 change.\n")
