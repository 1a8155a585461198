"""Text recognition with the real models, which the build puts into the site."""

import pypdfium2
import pytest
from PIL import Image, ImageFilter

from tabthink.cli import main
from tabthink.documents.readers import read_document, recognise
from tabthink.errors import TabthinkError
from tabthink.native.recognition import NativeRecognition
from tabthink.protocol.conversation import Attachment
from tests.support.documents import SECOND, WORKSHEET, fixture, photo, picture, saved
from tools.wheels import PUBLIC


@pytest.fixture(scope="module")
def runtime():
    return NativeRecognition(PUBLIC)


async def recognised(name, data, runtime):
    return await recognise(read_document(name, data)[0], data, runtime)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("photo.jpg", lambda: photo(picture().rotate(3, Image.BICUBIC, fillcolor="gray"))),
        ("clear.png", lambda: saved(picture(mode="RGBA", paper=(0, 0, 0, 0)), "PNG")),
        ("upside down.webp", lambda: saved(picture().rotate(180), "WEBP")),
        ("on its side.pdf", lambda: saved(picture().rotate(90, expand=True), "PDF")),
    ],
)
async def test_a_picture_or_a_scan_is_read_whichever_way_up(name, make, runtime):
    document, files = await recognised(name, make(), runtime)
    assert document.sections[0].text.splitlines() == WORKSHEET
    assert files[f"{name}.txt"].decode().splitlines() == WORKSHEET
    assert (Attachment.of(document).recognised, Attachment.of(document).unread) == (True, None)


async def test_chinese(runtime):
    page = pypdfium2.PdfDocument(fixture("report.chromium.pdf"))[1].render(2).to_pil().crop((0, 0, 900, 200))
    document, _ = await recognised("a.jpg", saved(page, "JPEG"), runtime)
    assert document.sections[0].text.splitlines() == SECOND


async def test_columns_of_prose_stay_apart_and_a_table_keeps_its_columns(runtime):
    left = [
        "The first column starts here",
        "and it goes on down the page",
        "until it comes to its last line.",
    ]
    right = ["Then the second column takes", "over from it and runs as far", "as the table that lies below."]
    cells = [
        (30, 0, "Town"),
        (300, 0, "Cars"),
        (600, 0, "Vans"),
        (30, 1, "Aton"),
        (600, 1, "35"),
        (30, 2, "Beton"),
        (300, 2, "12"),
    ]
    lines = [
        (x, 20 + 40 * at, line) for x, column in ((30, left), (520, right)) for at, line in enumerate(column)
    ]
    lines += [(30, 170, "A line that runs across both of the columns and stands over the table")]
    lines += [(x, 240 + 45 * row, words) for x, row, words in cells]
    document, _ = await recognised("a.png", saved(picture(lines, (1000, 400)), "PNG"), runtime)
    read = document.sections[0].text.splitlines()
    assert read[:6] == left + right
    assert read[7:] == ["| Town | Cars | Vans |", "| Aton |  | 35 |", "| Beton | 12 |  |"]


async def test_a_smudged_word_is_doubtful_and_a_blank_picture_is_refused(runtime):
    sheet, smudge = picture(["The parcel for Mr Qzvkowj arrived on Monday"], (700, 90)), (262, 20, 365, 65)
    sheet.paste(sheet.crop(smudge).filter(ImageFilter.GaussianBlur(3)), smudge)
    (section,) = (await recognised("a.png", saved(sheet, "PNG"), runtime))[0].sections
    (start, _), (_, end) = section.doubtful[0], section.doubtful[-1]
    assert section.text[:start].startswith("The parcel for") and section.text[end:] == " arrived on Monday"
    with pytest.raises(TabthinkError, match="holds no text that could be read"):
        await recognised("blank.png", saved(picture([]), "PNG"), runtime)


def test_the_terminal_reads_a_photo_and_says_how_far_to_trust_it(tmp_path, capsys):
    (tmp_path / "a.jpg").write_bytes(photo(picture()))
    assert main(["read", str(tmp_path / "a.jpg")]) == 0
    out, err = capsys.readouterr()
    assert "\n".join(WORKSHEET) in out
    assert "weak on formulas and handwriting" in err
