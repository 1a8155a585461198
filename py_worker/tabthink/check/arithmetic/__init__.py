"""Finds wrong calculations in text, whole or as it streams. No SymPy.

A mark needs three things: a bare calculation, a result that no loose reading explains (both in `equality`), and a
writer who asserts it as their own (`voice`).
"""

import re
from dataclasses import dataclass, field

from tabthink.check.arithmetic.equality import Left, read_left, read_right
from tabthink.check.arithmetic.voice import Prompt, is_asserted, is_disowned, suspends_marks

#: How many characters before and after a sign decide on it.
_BEHIND = 320
_AHEAD = 200
#: An equals sign, or a word for one between two numbers.
_SIGN = re.compile(r"=|(?<=[0-9)])(?: is | equals | is equal to | ?等于 ?)(?=(?:\*\*)?\$?-?[0-9])")
_SENTENCE_END = re.compile(r"(?:[.!?]\s|[。\n])\s*\S")


@dataclass(frozen=True, slots=True)
class Slip:
    """A wrong equality. `text[start:end]` is `written`, counted in code points; `right` can replace it."""

    start: int
    end: int
    expression: str
    written: str
    right: str
    #: It is beyond doubt, so the text itself may be corrected.
    certain: bool = field(default=False, compare=False)


class SlipScanner:
    """Finds the slips of `find_slips` in a stream, however the stream is split.

    A slip that is beyond doubt and has four digits or more is reported when its sentence is over. Any other waits
    for a few more sentences, in which its writer may disown it. `question` holds the user's words: they may call
    for another arithmetic, or for examples of mistakes.
    """

    def __init__(self, question: str = "") -> None:
        self._prompt = Prompt(question)
        self._suspended = self._fenced = self._inline = False
        #: The end of the stream, where that starts in the stream, and how much of it has been searched for signs.
        self._text, self._offset, self._searched = "", 0, 0
        #: What has been searched since the last sign.
        self._passed: list[str] = []
        #: The calculations that wait for more text: where each one's sign ends, and the text before the sign.
        self._waiting: list[tuple[int, str, Left]] = []

    def feed(self, text: str) -> list[Slip]:
        """Takes the next piece of the stream, and returns the slips that it settles."""
        if self._suspended and not self._waiting:
            return []
        self._text += text
        self._search()
        slips = self._settle(final=False)
        if (done := self._searched - _BEHIND) > _BEHIND:
            self._text, self._offset, self._searched = self._text[done:], self._offset + done, _BEHIND
        return slips

    def finish(self) -> list[Slip]:
        """Ends the stream, and returns the slips that were waiting for more text."""
        return self._settle(final=True)

    def _search(self) -> None:
        text = self._text
        while not self._suspended and (sign := _SIGN.search(text, self._searched)):
            passed = "".join([*self._passed, text[self._searched : sign.start()]])
            self._passed, self._searched, self._suspended = [], sign.end(), suspends_marks(passed)
            for mark in re.findall(r"`+|~~~|\n", passed):
                self._fenced ^= len(mark) >= 3
                self._inline = mark in ("`", "``") and not self._inline
            before = text[max(0, sign.start() - _BEHIND) : sign.start()]
            skipped = self._fenced or self._inline or self._suspended
            if not skipped and (left := read_left(before, worded=sign[0] != "=")):
                self._waiting.append((self._offset + sign.end(), before, left))
        # A sign in words may have begun in the last few characters.
        if (end := len(text) - 20) > self._searched:
            self._passed.append(text[self._searched : end])
            self._searched = end

    def _settle(self, *, final: bool) -> list[Slip]:
        slips = []
        while self._waiting:
            start, before, left = self._waiting[0]
            after = self._text[start - self._offset : start - self._offset + _AHEAD]
            ends = [it.end() for it in _SENTENCE_END.finditer(after)]
            ends += [_AHEAD] * 4 if final or len(after) == _AHEAD else []
            wrong = read_right(left, after[: ends[0]]) if ends else None
            needed = 4 if wrong and not (wrong.certain and abs(left.value) >= 1000) else 1
            if len(ends) < needed:
                break
            del self._waiting[0]
            own = wrong and is_asserted(left, from_start=len(before) < _BEHIND)
            if wrong and own and not self._prompt.excuses(left, wrong.written):
                at, end = wrong.start, wrong.start + len(wrong.written)
                slip = Slip(start + at, start + end, left.text, wrong.written, wrong.right, wrong.certain)
                slips += [] if is_disowned(wrong, before, after[end : ends[needed - 1]]) else [slip]
        return slips


def find_slips(text: str, question: str = "") -> list[Slip]:
    """The calculations in `text` that are wrong under every reading, in order."""
    scanner = SlipScanner(question)
    return scanner.feed(text) + scanner.finish()
