"""Finds wrong numeric equalities in text, whole or as it streams. Imports no SymPy."""

import re
from dataclasses import dataclass

from tabthink.check.equality import Left, Wrong, read_left, read_right, reduces
from tabthink.check.numeric import plain_digits
from tabthink.check.prompt import Prompt, equation_targets, names_other_arithmetic

_BEHIND = 320
_AHEAD = 160
_EXCUSE_REACH = 80

# An equals sign, or a word for one between two numbers. A match of a word takes in the first digit after it.
_SIGN = re.compile(r"=|(?<=[0-9)])(?: is | equals | is equal to | ?等于 ?)(?:\*\*)?\$?-?[0-9]")
_SIGN_AT_END = re.compile(r"(?:=|(?P<word> is | equals | is equal to | ?等于 ?)(?P<lead>(?:\*\*)?\$?-?))\Z")
_SIGN_REACH = 20
# The first point at which the number and whatever qualifies it are both known.
_SETTLED = re.compile(
    r"\n\s*\S|[.,;]\s|[=\u3000-\u9fff，；]|(?<![\\A-Za-z])[A-Za-z]+[^A-Za-z]|[0-9] *[-+×÷^%?]"
)
_EXCUSE_END = re.compile(r"=|[.。!]\s[^=]*?[.。!]\s")
_EXCUSE = re.compile(
    r"\b(?:false|untrue|not|no|nope|never|cannot|contradict\w*|impossible|absurd|nonsense|wrong|incorrect"
    r"|invalid|fails?|inconsistent|extraneous|reject\w*|remainder|carry\w*|borrow\w*)"
    r"\b|n't|≠|\\neq?\b|不|矛盾|错|无解|舍",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Slip:
    """A wrong equality. `text[start:end]` is `written`, counted in code points; `right` can replace it."""

    start: int
    end: int
    expression: str
    written: str
    right: str


class SlipScanner:
    """Finds the slips of `find_slips` in a stream, however the stream is split.

    A near miss of four digits or more is reported as soon as the text shows that the number is over. Any
    other waits for at most a sentence more, which may be "..., a contradiction". `question` holds the user's
    words: they may call for another arithmetic, and an equality that they state is not the model's slip.
    """

    def __init__(self, question: str = "") -> None:
        self._prompt = Prompt(question)
        self._off = False
        self._fenced = False
        self._inline = False
        self._tail = ""  # the end of the stream, in which a sign may have begun
        self._before = ""  # the text up to and including the last equals sign, cut to _BEHIND
        self._offset = 0  # where that sign ends in the stream
        self._since: list[str] = []
        self._left: Left | None = None

    def feed(self, text: str) -> list[Slip]:
        """Takes the next piece of the stream, and returns the slips that it settles."""
        if self._off:
            return []
        seen, at = self._tail + text, len(self._tail)
        self._tail = seen[-_SIGN_REACH:]
        slips = []
        for sign in _SIGN.finditer(seen):
            if sign.end() > len(seen) - len(text):
                end = sign.end() - (sign[0] != "=")
                self._since.append(seen[at:end])
                at = end
                slips += self._judge(final=True)
                self._pass_sign()
        self._since.append(seen[at:])
        return slips + self._judge(final=False)

    def finish(self) -> list[Slip]:
        """Ends the stream, and returns the slip that was waiting for more text, if any."""
        return self._judge(final=True)

    def _pass_sign(self) -> None:
        passed = "".join(self._since)
        before = (self._before + passed)[-_BEHIND:]
        sign = _SIGN_AT_END.search(before, max(0, len(before) - _SIGN_REACH))
        assert sign
        lead = sign["lead"] or ""  # what stands between a word and its digit belongs to the right side
        self._since = [lead]
        self._offset += len(passed) - len(lead)
        self._before = before.removesuffix(lead)
        # Once a text speaks of another arithmetic, none of its later equalities can be judged.
        self._off = self._off or names_other_arithmetic(passed)
        for mark in re.findall(r"`+|~~~|\n", passed):
            if len(mark) >= 3:
                self._fenced = not self._fenced
            self._inline = mark in ("`", "``") and not self._inline
        skipped = self._off or self._fenced or self._inline
        self._left = None if skipped else read_left(before[: sign.start()], worded=bool(sign["word"]))

    def _judge(self, *, final: bool) -> list[Slip]:
        left = self._left
        if left is None:
            return []
        after = "".join(self._since)[:_AHEAD]
        settled = _SETTLED.search(after)
        full = len(after) == _AHEAD
        if not (settled or final or full):
            return []
        wrong = (
            None if full and not settled else read_right(left, after[: settled.end() if settled else None])
        )
        if wrong and not wrong.plain:
            sequel = _sequel(wrong, after, final=final or full)
            if sequel is None:
                return []
            if _EXCUSE.search(sequel) or names_other_arithmetic(sequel) or reduces(left, sequel):
                wrong = None
        self._left = None
        if wrong is None or self._is_given(left, wrong):
            return []
        start = self._offset + wrong.start
        return [Slip(start, start + len(wrong.written), left.text, wrong.written, wrong.right)]

    def _is_given(self, left: Left, wrong: Wrong) -> bool:
        """Whether the right side was not computed: it is quoted, or a candidate is tested against it."""
        prompt = self._prompt
        if prompt.changes_arithmetic or prompt.states(left.text, wrong.written):
            return True
        return plain_digits(wrong.written) in prompt.targets | equation_targets(self._before)


def _sequel(wrong: Wrong, after: str, *, final: bool) -> str | None:
    """The text in which the writer might disown the equality; None while more of it may come."""
    sequel = after[wrong.start + len(wrong.written) :][:_EXCUSE_REACH]
    if end := _EXCUSE_END.search(sequel):
        return sequel[: end.end()]
    return sequel if final or len(sequel) == _EXCUSE_REACH else None


def find_slips(text: str, question: str = "") -> list[Slip]:
    """The numeric equalities in `text` that are wrong under every reading, in order."""
    scanner = SlipScanner(question)
    return scanner.feed(text) + scanner.finish()
