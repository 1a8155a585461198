"""Documents as version 1 stored them, with its wrong sums."""

import base64

import pytest

from tabthink.documents.migration import read_again
from tabthink.documents.shelf import Shelf
from tabthink.documents.whole import whole_text
from tabthink.protocol.codec import decode
from tabthink.protocol.conversation import Attachment
from tabthink.protocol.documents import Document
from tests.support.documents import first_version


def stored(name):
    (each,) = [each for each in first_version()["documents"] if each["document"]["name"] == name]
    return decode(Document, each["document"]), {
        file: base64.b64decode(data) for file, data in each["files"].items()
    }


@pytest.mark.parametrize(
    ("name", "kept", "wrong", "right"),
    [
        ("costs.xlsx", True, "sum 10000", ["sum 5000"]),
        ("costs.xlsx", False, "sum 10000", ["sum 5000", "Attach the file again"]),
        ("shops.csv", True, "sum 840", ["sum 420", "Shops in March", "Sales is in $", "North Total"]),
        ("offer.html", True, "8060", ["[struck out: 80]60"]),
    ],
)
def test_it_is_read_again_under_its_id_and_keeps_what_old_replies_cite(name, kept, wrong, right):
    old, files = stored(name)
    new, _ = read_again(old, files if kept else {})
    assert wrong in whole_text(old) and wrong not in whole_text(new)
    assert [words for words in right if words not in whole_text(new)] == []
    assert (new.version, new.id, new.earlier) == (2, old.id, old.sections)


@pytest.mark.parametrize("succeeds", [True, False])
async def test_a_question_never_gets_the_old_sum(succeeds):
    document, files = stored("costs.xlsx")

    async def read(_):
        return document

    async def reread(_):
        nonlocal document
        document = read_again(document, files)[0] if succeeds else document

    (attached,), *_ = await Shelf(read, reread).take([(0, Attachment.of(document))])
    given = whole_text(attached.document)
    assert "Wages,4000" in given and "sum 10000" not in given
    assert ("sum 5000" in given) == succeeds
