"""Files as real programs and people save them. tests/fixtures/documents/README.md says how each was made."""

import ctypes
import io
import subprocess
import sys
import zipfile
import zlib

import pypdfium2
import pytest

from tabthink.documents.limits import MB
from tabthink.documents.readers import read_document
from tabthink.errors import TabthinkError
from tabthink.protocol.conversation import Attachment
from tools.environment import ROOT

FIXTURES = ROOT / "tests/fixtures/documents"
SALES = (FIXTURES / "sales.csv").read_text(encoding="utf-8")
FIRST = "The ferry Marigold leaves the north quay at dawn, and the café opens at five."
SECOND = [
    "The lighthouse was first lit in 1874 by an efficient official.",
    "长江边的灯塔高三十米，大门朝西，渔民每月见一次。",
]


def fixture(name):
    return (FIXTURES / name).read_bytes()


def sections(name, data=None):
    return read_document(name, fixture(name) if data is None else data)[0].sections


def clean(text, encoding="utf-8"):
    return read_document("a.csv", text.encode(encoding))[1]["a.csv"].decode()


@pytest.mark.parametrize("name", ["report.chromium.pdf", "report.libreoffice.pdf"])
def test_a_pdf_keeps_its_pages(name):
    one, two = sections(name)
    assert (one.page, one.text.splitlines()) == (1, ["Harbour report", FIRST, "Boat Crew", "Marigold 12"])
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


@pytest.mark.parametrize("name", ["report.docx", "report.html"])
def test_markup_gives_its_text_and_not_its_scripts(name):
    (section,) = sections(name)
    assert section.text.split("\n\n")[-5:] == [
        "Harbour report",
        FIRST,
        "| Boat | Crew\n| Marigold | 12",
        *SECOND,
    ]
    assert "script" not in section.text


def test_html_keeps_apart_what_the_page_shows_apart():
    html = b"<ul><li>10<sup>3</sup><li><p>a&amp;b</p></ul><pre>x\n  y</pre>one<br>t<i>w</i>o <b>three</b>"
    assert sections("a.html", html)[0].text == "- 10^3\n\n- a&b\n\nx\n  y\n\none\ntwo three"


@pytest.mark.parametrize("name", ["sales.csv", "sales.xlsx"])
def test_a_table_s_profile(name):
    document, files = read_document(name, fixture(name))
    assert document.sections[0].profile.splitlines()[:5] == [
        "A table of 4 rows and 4 columns.",
        "- Fruit: text; 3 distinct, most often Apple (2)",
        "- Sold: integer; 3 to 1200; mean 305; median 8.5; sum 1220",
        "- Price: number; 1.5 to 1234.5; mean 412.75; median 2.25; sum 1238.25; 1 missing",
        "- Day: date; 2026-01-13 to 2026-02-02",
    ]
    (file,) = [file for file in files if repr(file) in document.sections[0].profile]
    assert files[file].decode() == SALES


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_csv_as_excel_saves_it_reads_as_the_clean_one(encoding):
    saved = (
        "Sales, first quarter;;;\r\n;;;\r\nFruit;Sold;Price;Day\r\nApple;1.200;1,5 €;13.01.2026\r\n;;;\r\n"
        "Crème;3;2,25 €;14.01.2026\r\nPear;7;1.234,5 €;01.02.2026\r\nApple;10;n/a;02.02.2026\r\nTotal;1.220;;\r\n"
    )
    assert clean(saved, encoding) == SALES


@pytest.mark.parametrize(
    ("saved", "read"),
    [
        ("姓名,分数\n张三,90\n", "姓名,分数\n张三,90\n"),
        ("sep=;\na;b\n1,5;2\n", "a,b\n1.5,2\n"),
        ('a\tb\n"x\ny"\t(1,000.50)\n', 'a,b\n"x\ny",-1000.50\n'),
        ("a,b\nkg,cm\n1,2\n3,4\n", "a kg,b cm\n1,2\n3,4\n"),
        ("a,b\n,$\nx,2\ny,4\n", "a,b $\nx,2\ny,4\n"),
        ("a,b\nx,unknown\ny,2\nz,4\n", "a,b\nx,unknown\ny,2\nz,4\n"),
        ('a,b\n1.200,"1,5"\n', "a,b\n1200,1.5\n"),
        ("```csv\na,b\nx,2\n```\n", "a,b\nx,2\n"),
        ("d,n\n13 Jan 2026,１２\n", "d,n\n2026-01-13,12\n"),
        ("zip,n\n01234,1\n", "zip,n\n01234,1\n"),
        ("1,2\n3,4\n", "column 1,column 2\n1,2\n3,4\n"),
        (",n\nx,1\ny,2\nz,3\n", "column 1,n\nx,1\ny,2\nz,3\n"),
        ("a;b;c\n1.5;2.25;x\n", "a,b,c\n1.5,2.25,x\n"),
        ("note\nyes, please\nno\nmaybe\nlater\n", 'note\n"yes, please"\nno\nmaybe\nlater\n'),
        ("d,n\n01/13/2026,1\n02/01/2026,2\n", "d,n\n2026-01-13,1\n2026-02-01,2\n"),
    ],
)
def test_other_spellings(saved, read):
    assert clean(saved, "gbk") == read


def test_what_reads_two_ways_is_said_to():
    profile = sections("a.csv", b"n;day\n1.234;01/02/2026\n")[0].profile
    assert "ambiguous: 1.234 was read as 1234" in profile
    assert "ambiguous: day or month first in 01/02/2026" in profile
    assert "mostly numbers, but not 'about 4'" in sections("a.csv", b"n\n1\n2\nabout 4\n")[0].profile


def with_a_scan(stamp, *others):
    """A page that is a picture with a scanner's stamp on it, and then the pages of other files."""
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    page, image = document.new_page(100, 100), pypdfium2.PdfImage.new(document)
    image.set_bitmap(pypdfium2.PdfBitmap.new_native(4, 4, pypdfium2.raw.FPDFBitmap_Gray))
    image.set_matrix(pypdfium2.PdfMatrix().scale(100, 100))
    page.insert_obj(image)
    text = pypdfium2.raw.FPDFPageObj_NewTextObj(document, b"Helvetica", 4)
    pypdfium2.raw.FPDFText_SetText(text, (ctypes.c_ushort * (len(stamp) + 1))(*map(ord, stamp)))
    pypdfium2.raw.FPDFPage_InsertObject(page, text)
    page.gen_content()
    for other in others:
        document.import_pages(pypdfium2.PdfDocument(fixture(other)))
    document.save(file)
    return file.getvalue()


def test_scanned_pages_among_others_are_counted_and_recognised_text_is_read():
    attachment = Attachment.of(read_document("a.pdf", with_a_scan("1", "report.chromium.pdf"))[0])
    assert (attachment.pages, attachment.scanned) == (3, 1)
    (recognised,) = sections("a.pdf", with_a_scan(SECOND[0]))
    assert (recognised.text, recognised.scanned) == (SECOND[0], None)


def pages(count):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(count):
        document.new_page(10, 10)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("scan.pdf", lambda: fixture("scan.pdf"), "scanned"),
        ("stamped.pdf", lambda: with_a_scan("Scanned by a phone"), "scanned"),
        ("locked.pdf", lambda: fixture("encrypted.pdf"), "encrypted"),
        ("locked.xlsx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0", "old_office"),
        ("cut.pdf", lambda: fixture("report.chromium.pdf")[:300], "broken"),
        ("cut.docx", lambda: fixture("report.docx")[:3000], "broken"),
        ("photo.txt", lambda: b"\xff\xd8\xff\xe0", "picture"),
        ("slides.pptx", lambda: fixture("report.docx"), "not_text"),
        ("empty.csv", lambda: b",,\n", "no_text"),
        ("long.pdf", lambda: pages(1001), "pages"),
        ("long.txt", lambda: b"word " * 1_200_001, "characters"),
        ("wide.csv", lambda: b"a," * 3000, "columns"),
        ("huge.txt", lambda: bytes(50 * MB + 1), "oversized"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(name, make, reason):
    with pytest.raises(TabthinkError) as raised:
        read_document(name, make())
    assert raised.value.params["reason"] == reason
    assert str(raised.value).startswith(f"{name} ")


CAPPED = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))
sys.modules["numpy"] = None
from tabthink.documents.readers import read_document
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        read_document(path.name, path.read_bytes())
    except Exception as error:
        print(error.params["reason"])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The cap is Linux's.")
def test_what_unpacks_to_far_too_much_is_refused_in_less_memory_than_that(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(210 * MB))
    honest = (tmp_path / "a.docx").read_bytes()
    (tmp_path / "a.xlsx").write_bytes(honest)
    (tmp_path / "lying.docx").write_bytes(
        honest.replace((210 * MB).to_bytes(4, "little"), (9).to_bytes(4, "little"))
    )
    stream = b"9 0 obj<</Filter/FlateDecode>>stream\n" + zlib.compress(bytes(210 * MB), 1)
    (tmp_path / "a.pdf").write_bytes(fixture("report.chromium.pdf") + stream)
    files = [tmp_path / name for name in ("a.docx", "a.xlsx", "lying.docx", "a.pdf")]
    said = subprocess.check_output([sys.executable, "-c", CAPPED, *files], cwd=ROOT / "py_worker", text=True)
    assert said.split() == ["unpacks", "unpacks", "broken", "unpacks"]
