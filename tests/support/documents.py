"""Files for the readers' tests. tests/fixtures/documents/README.md says how each fixture was made."""

import io
import json
import zipfile

from PIL import Image, ImageDraw, ImageFont

from tabthink.documents.readers import read_document
from tools.environment import ROOT

FIXTURES = ROOT / "tests/fixtures/documents"
FIRST = "The ferry Marigold leaves the north quay at dawn, and the café opens at five."
SECOND = [
    "The lighthouse was first lit in 1874 by an efficient official.",
    "长江边的灯塔高三十米，大门朝西，渔民每月见一次。",
]
WORKSHEET = ["Homework for Tuesday", "A ball of 2 kg falls for 3 seconds.", "Find its speed at the end."]


def fixture(name):
    return (FIXTURES / name).read_bytes()


def sections(name, data=None):
    return read_document(name, fixture(name) if data is None else data)[0].sections


def text(name, data=None):
    return "\n".join(section.text for section in sections(name, data))


def first_version():
    """An export of three chats, each with a file that version 1 misread."""
    return json.loads((ROOT / "tests/fixtures/chats/documents-v1.json").read_bytes())


def repacked(data, change):
    """An Office file whose members have gone through `change(name, content) -> (name, content)`."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(*change(name, old.read(name)))
    return file.getvalue()


def picture(lines=WORKSHEET, size=(640, 200), mode="RGB", paper="ivory"):
    """`lines` are texts, one under another, or (x, y, text)."""
    sheet = Image.new(mode, size, paper)
    for at, line in enumerate(lines):
        x, y, words = (30, 25 + 50 * at, line) if isinstance(line, str) else line
        ImageDraw.Draw(sheet).text((x, y), words, "black", ImageFont.load_default(28))
    return sheet


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def photo(image):
    """As a phone saves it when it is held upright: on its side, with a note of that in its EXIF."""
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(image.rotate(90, expand=True), "JPEG", exif=exif)
