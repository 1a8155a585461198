"""PDFs as real programs write them."""

import ctypes
import io

import pypdfium2
import pytest

from tabthink.documents.readers import read_document
from tabthink.protocol.conversation import Attachment
from tests.support.documents import FIRST, SECOND, fixture, sections, text


@pytest.mark.parametrize("name", ["report.chromium.pdf", "report.libreoffice.pdf"])
def test_a_pdf_keeps_its_pages(name):
    one, two = sections(name)
    assert (one.page, one.text.splitlines()) == (
        1,
        ["Harbour report", FIRST, "| Boat | Crew |", "| Marigold | 12 |"],
    )
    assert (two.page, two.text.splitlines()) == (2, SECOND)


@pytest.mark.parametrize("maker", ["chromium", "latex"])
def test_two_columns_read_in_order_with_no_ligatures_or_split_words(maker):
    words = " ".join(section.text for section in sections(f"columns.{maker}.pdf")).split()
    sentence = "Sentence {} describes an efficient and characteristically uncomplicated harbour."
    assert words == " ".join(map(sentence.format, range(1, 61))).split()


@pytest.mark.parametrize(
    ("maker", "texts"),
    [
        ("chromium", ["किसान की बिटिया विद्यालय में किताब पढ़ती है", "คุณครูชื่อดีอยู่ที่นี่"]),
        ("libreoffice", ["Người thợ sửa chiếc thuyền nhỏ ở bến cảng", "ذهب الأولاد خلال الأسبوع"]),
    ],
)
def test_syllables_ligatures_and_letters_from_a_second_font_stay_in_their_words(maker, texts):
    assert [section.text for section in sections(f"scripts.{maker}.pdf")] == texts


def test_arabic_words_are_not_read_backwards():
    assert (
        sections("arabic.chromium.pdf")[0].text.split()
        == ["ذهب", "الولد", "إلى", "المدرسة", "خلال", "ثلاثة", "أيام"] * 12
    )


@pytest.mark.parametrize("maker", ["chromium", "libreoffice"])
def test_raised_and_struck_text_and_each_value_under_its_column(maker):
    read = text(f"statement.{maker}.pdf")
    for words in (
        "[struck out: 900]750",
        "45 m^2 with CO_2",
        "flat. [note 1]",
        "10^-4",
        "x^{n+1} on the 1st",
    ):
        assert words in " ".join(read.split())
    assert (
        "| Date | Details | Debit | Credit | Balance |\n"
        "| 3 Jan | Card payment to a shop with a very long name that wraps over lines and lines of text "
        "| 12.50 |  | 987.50 |\n"
        "| 4 Jan | Salary |  | 2,000.00 | 2,987.50 |\n"
        "| February |  |  |  |  |\n"
        "| 5 Feb | Transfer to savings account number two | 500.00 |  | 2,487.50 |\n"
        "|  |  |  |  | 2,487.50 |\nText after the table"
    ) in read
    assert "| Name | Role | City |\n| Ann Lee | Engineer | Oslo |\n| Bo |  | Rome |\nBetween.\n" in read
    assert "\n2. Second clause\n" in read
    assert maker != "chromium" or read.endswith("|\n[not read: drawing]\nAfter chart")


def test_a_paper_with_formulas_tables_in_its_columns_and_a_turned_page():
    one, two = sections("paper.latex.pdf")
    for words in (
        "10^6 cells",
        "$250 [note 1] per",
        "y_j terms and H_2O",
        r"E = \frac{1}{2}mv^2",
        "[note 1] Before",
    ):
        assert words in one.text
    assert "| Base model | 71.2 |  | 3 |\n| Large | 80.1 | 77.0 | 0 |\n| Tiny |  | 3 | 0 |" in one.text
    assert one.text.index("Closing words") < one.text.index("The right column")
    assert "| Town | Cars | Vans |\n| Aton | 3 | 0 |\n| Beton |  | 7 |" in two.text


def test_values_stand_beside_their_labels_however_they_were_drawn():
    fields, typed, by_column = (section.text.splitlines() for section in sections("form.reportlab.pdf"))
    assert fields == [
        "| Name | City |",
        "| Alex Ünal | Oslo |",
        "Country: Norway",
        "☒ Smoker ☐ Driver",
        "Plan: ☐ Basic ☒ Plus",
        "Remarks: Line one Line two",
        "[comment: Check this]",
        "The end of the form.",
    ]
    assert typed[:3] == [
        "I, Ann Lee, born on 1 May 1990, agree to the terms.",
        "Amount: 1,840",
        "Phone: 555 0100",
    ]
    assert by_column[2:7] == [
        "| Paper for the office printer, white | Ann | 12 |",
        "| Toner cartridge of the large kind |  |  |",
        "| Pens | Cy | 7 |",
        # A list beside prose is no table.
        "Skills",
        "Python",
    ]


def written(content, annotations=""):
    """A page with that content stream, in Helvetica. PDFium finds the objects without a table of them."""
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R 9 0 R]/Count 2>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots[{annotations}]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ).encode()


def test_digits_that_only_spacing_parts_typed_text_ink_and_a_page_that_is_missing():
    content = "BT/F 10 Tf 50 700 Td(Arrival:)Tj 0 -40 Td"
    content += "[(Town)-3000(Vans)-2000(Buses)]TJ 0 -14 Td(Aton)Tj 54 0 Td 37 Tc(30)Tj ET"
    notes = "<</Subtype/FreeText/Rect[100 695 200 712]/Contents(14 May)>><</Subtype/Ink/Rect[50 500 90 520]>>"
    one, two = sections("a.pdf", written(content, notes))
    assert one.text == "Arrival: 14 May\n| Town | Vans | Buses |\n| Aton | 3 | 0 |\n[not read: handwriting]"
    assert two.text == "[not read: damaged page]"


def with_a_scan(stamp, *others):
    """A page that is a picture with a scanner's stamp on it, and then the pages of other files."""
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    page, image = document.new_page(100, 100), pypdfium2.PdfImage.new(document)
    image.set_bitmap(pypdfium2.PdfBitmap.new_native(4, 4, pypdfium2.raw.FPDFBitmap_Gray))
    image.set_matrix(pypdfium2.PdfMatrix().scale(100, 100))
    page.insert_obj(image)
    text = pypdfium2.raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 4)
    pypdfium2.raw.FPDFText_SetText(text, (ctypes.c_ushort * (len(stamp) + 1))(*map(ord, stamp)))
    pypdfium2.raw.FPDFTextObj_SetTextRenderMode(text, pypdfium2.raw.FPDF_TEXTRENDERMODE_INVISIBLE)
    pypdfium2.raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 50)
    pypdfium2.raw.FPDFPage_InsertObject(page, text)
    page.gen_content()
    for other in others:
        document.import_pages(pypdfium2.PdfDocument(fixture(other)))
    document.save(file)
    return file.getvalue()


def test_a_scanned_page_is_marked_until_it_is_recognised_unless_it_has_its_text():
    document = read_document("a.pdf", with_a_scan("1", "report.chromium.pdf"))[0]
    assert (document.sections[0].text, document.sections[0].scanned) == ("[not read: scanned page]\n1", True)
    assert (Attachment.of(document).pages, Attachment.of(document).unread) == (3, 1)
    (recognised,) = sections("a.pdf", with_a_scan(SECOND[0]))
    assert (recognised.text, recognised.scanned) == (SECOND[0], None)
