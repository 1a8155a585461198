"""A picture, whose text is recognised later. Here only its header is read."""

import io

import imagesize

from tabthink.documents.limits import check_pixels
from tabthink.documents.marks import unread
from tabthink.protocol.documents import Section


def read_picture(data: bytes) -> list[Section]:
    check_pixels(*size_of(data))
    return [Section(unread("picture"), scanned=True)]


def size_of(data: bytes) -> tuple[int, int]:
    width, height = imagesize.get(io.BytesIO(data))
    if min(width, height) < 1:
        raise ValueError("The picture's header gives no size.")
    return width, height
