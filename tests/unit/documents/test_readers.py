"""What all formats share: decoding, refusals, limits, and `tabthink read`."""

import io
import subprocess
import sys
import zipfile
import zlib

import pypdfium2
import pytest

from tabthink.cli import main
from tabthink.documents.limits import MB
from tabthink.documents.readers import read_document
from tabthink.errors import TabthinkError
from tests.support.documents import FIXTURES, fixture, picture, repacked, saved, text
from tools.environment import ROOT


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "来週の水曜日に東京の事務所で予算について話し合います。"),
        ("cp949", "다음 주 월요일에 부산 사무실에서 회의를 엽니다."),
        ("big5", "我們下星期在高雄的辦公室開會討論預算。"),
        ("gbk", "我们下星期在上海的办公室开会讨论预算。"),
        ("cp1251", "Собрание состоится в понедельник утром."),
        ("cp1250", "Spotkanie odbędzie się w środę w Łodzi."),
        ("utf-16", "Le café ouvre à cinq heures."),
    ],
)
def test_text_in_its_own_encoding(encoding, words):
    assert text("a.txt", words.encode(encoding)) == words


def test_a_web_page_names_its_encoding():
    assert text("a.html", '<meta charset="koi8-r"><p>Да'.encode("koi8-r")) == "Да"


def test_read_prints_the_profile_and_then_the_text_and_counts_what_was_not_read(capsys):
    assert main(["read", str(FIXTURES / "book.xlsxwriter.xlsx")]) == 0
    out, err = capsys.readouterr()
    assert out.index("sum 34.25") < out.index("[sheet Formats]") < out.index('[not read: chart "Sold"]')
    assert "2 not read" in err
    assert main(["read", str(FIXTURES / "encrypted.pdf")]) == 1
    assert capsys.readouterr() == (
        "",
        "tabthink: encrypted.pdf is encrypted. Save a copy without a password.\n",
    )


def pages(count):
    document, file = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(count):
        document.new_page(10, 10)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "reason"),
    [
        ("locked.pdf", lambda: fixture("encrypted.pdf"), "encrypted"),
        ("locked.xlsx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("old.doc", lambda: b"\xd0\xcf\x11\xe0", "other_office"),
        ("cut.pdf", lambda: fixture("report.chromium.pdf")[:300], "broken"),
        ("cut.docx", lambda: fixture("report.docx")[:3000], "broken"),
        ("photo.txt", lambda: b"\xff\xd8\xff\xe0", "broken"),
        ("photo.heic", lambda: b"\0\0\0\x18ftypheic", "picture"),
        ("talk.wav", lambda: b"RIFF\0\0\0\0WAVEfmt ", "sound"),
        ("talk.mp3", lambda: b"ID3\x04\0", "sound"),
        ("film.mp4", lambda: b"\0\0\0\x18ftypisom", "video"),
        ("letter.rtf", lambda: b"{\\rtf1 Hello}", "other_office"),
        (
            "all.zip",
            lambda: repacked(fixture("report.docx"), lambda name, data: (f"x/{name}", data)),
            "archive",
        ),
        ("program", lambda: bytes(range(256)), "not_text"),
        ("cat.html", lambda: b"<img alt=cat>", "only_pictures"),
        ("quotes.csv", lambda: b"a,b\n" + b'"x,1\n' * 300, "quotes"),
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


def test_a_logs_colours_are_no_text():
    document, _ = read_document("test.log", b"\x1b[1;32mPASSED\x1b[0m test_a\x1b[K\n")
    assert document.sections[0].text.strip() == "PASSED test_a"


def huge(kind):
    """A small picture whose header says 16,000 by 16,000 pixels."""
    data = saved(picture([], (321, 321)), kind)
    order = "little" if kind == "webp" else "big"
    return data.replace((321).to_bytes(2, order), (16000).to_bytes(2, order), 2)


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
    for kind in ("png", "jpeg", "webp"):
        (tmp_path / f"a.{kind}").write_bytes(huge(kind))
    names = ("a.docx", "a.xlsx", "lying.docx", "a.pdf", "a.png", "a.jpeg", "a.webp")
    files = [tmp_path / name for name in names]
    said = subprocess.check_output([sys.executable, "-c", CAPPED, *files], cwd=ROOT / "py_worker", text=True)
    assert said.split() == ["unpacks", "unpacks", "broken", "unpacks", "pixels", "pixels", "pixels"]
