"""Tabthink's own export, read a chat or a document at a time, so that the file may be of any size."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from tabthink.chat.conversation import Conversation
from tabthink.chat.exports import OPENING
from tabthink.chat.imports.errors import refusal
from tabthink.chat.imports.file import MB
from tabthink.chat.imports.formats import characters_in, presets_of, read_own, title_of
from tabthink.chat.imports.values import DECODER, SPACE, check_shape, cut_off
from tabthink.chat.records import VERSION
from tabthink.errors import TabthinkError
from tabthink.protocol.chats import ChatSkipped
from tabthink.protocol.conversation import ChatFailure, Presets

#: No smaller file can be past the limits on a file that is read whole.
_LARGE = 8 * MB
#: Characters of one chat or one document.
ITEM_LIMIT = 480_000_000
#: Characters that are read at a time, at the least; and those of the chats in one write.
_STEP, _BATCH = 4 * MB, 32 * MB


def is_large_export(file: BinaryIO) -> bool:
    if file.seek(0, io.SEEK_END) <= _LARGE:
        return False
    file.seek(0)
    return file.read(2) == b'{"' and file.read(len(OPENING) - 2) == OPENING[2:].encode()


class LargeExport:
    """As a ChatReader, but it reads the file twice instead of keeping the chats."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.skipped: list[ChatSkipped] = []
        self.presets: Presets | None = None

    def scan(self) -> Iterator[object]:
        """The chats that can be read, and then the documents as they stand in the file."""
        text = _Text(self._file)
        yield from _chats(text, self.skipped)
        while text.take(",}") == ",":
            key, _ = text.value(), text.take(":")
            if key == "documents":
                text.take("[")
                yield from text.items()
            elif key == "presets":
                self.presets = presets_of(text.value(), self.skipped)
            else:
                text.value()
        if text.peek():
            raise _damaged()

    def batches(self) -> Iterator[list[Conversation]]:
        batch, size = list[Conversation](), 0
        for conversation in _chats(_Text(self._file), []):
            batch.append(conversation)
            if (size := size + characters_in(conversation) + 200 * len(conversation.messages)) > _BATCH:
                yield batch
                batch, size = [], 0
        yield batch


def _chats(text: "_Text", skipped: list[ChatSkipped]) -> Iterator[Conversation]:
    for place, given in enumerate(text.items(), 1):
        try:
            yield read_own(given, VERSION)
        except TabthinkError as error:
            skipped.append(ChatSkipped(title_of(given) or f"#{place}", ChatFailure.of(error)))


def _damaged() -> TabthinkError:
    return refusal("damaged", "The export is damaged or cut off.", "Export or download it again.")


class _Text:
    """A window on the file's text, which starts inside the list of chats."""

    def __init__(self, file: BinaryIO) -> None:
        file.seek(len(OPENING))
        self._file, self._decoder = file, codecs.getincrementaldecoder("utf-8")()
        self._text, self._at = "", 0

    def peek(self) -> str:
        """The next character that is not a space; "" at the end."""
        while True:
            self._at = found.end() if (found := SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, signs: str) -> str:
        if not (sign := self.peek()):
            raise cut_off()
        if sign not in signs:
            raise _damaged()
        self._at += 1
        return sign

    def value(self) -> object:
        self.peek()
        while True:
            try:
                value, self._at = DECODER.raw_decode(self._text, self._at)
            except ValueError:
                if not self._read_more():
                    raise _damaged() from None
            else:
                return value

    def items(self) -> Iterator[object]:
        """Those of the list whose opening bracket has been read."""
        sign = self.take("]") if self.peek() == "]" else ","
        while sign == ",":
            yield self.value()
            sign = self.take(",]")

    def _read_more(self) -> bool:
        """Doubles what is unread of the window. False at the end of the file."""
        rest = self._text[self._at :]
        if len(rest) >= ITEM_LIMIT:
            raise _damaged()
        if not (data := self._file.read(max(_STEP, min(len(rest), ITEM_LIMIT - len(rest))))):
            return False
        try:
            self._text, self._at = rest + self._decoder.decode(data), 0
        except UnicodeDecodeError:
            raise _damaged() from None
        check_shape(self._text)
        return True
