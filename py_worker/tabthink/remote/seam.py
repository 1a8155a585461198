"""Joins what another server writes to the text that it was asked to continue.

Such a server starts a new message, so it drops the space before its first word, and it may say some of the old text
again. It is asked to repeat the last words, which shows exactly where the two meet.
"""

import re

#: Characters at the end of the old text in which a repeat may start, unless it is of the whole text.
_REACH = 300
#: A shorter match may be chance, and nothing may be dropped by chance.
_LEAST = 8
_UNSPACED = "\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_BLOCK = re.compile(r"(?:#{1,6}|[-*]|\d+[.)]) |```|\|")


def last_words(text: str) -> str:
    """The end of `text`, from the start of a word where it has words."""
    tail = text.rstrip()[-40:]
    return tail if tail == text.rstrip() else re.sub(rf"^[^\s{_UNSPACED}]{{0,20}}\s+", "", tail)


class Seam:
    """Takes the new text piece by piece, and gives what to add to the old."""

    def __init__(self, old: str) -> None:
        self._old, self._held = old, ""
        whole = old.strip()
        tails = (whole[at:] for at in range(max(1, len(whole) - _REACH), len(whole) - _LEAST + 1))
        #: What the new text may start by repeating, longest first. Empty once the two are joined.
        self._repeats = [whole, *tails] if whole else []

    def push(self, text: str) -> str:
        if not self._repeats:
            return text
        self._held += text
        new = self._held.lstrip()
        undecided = len(new) < 4 or any(each.startswith(new) for each in self._repeats)
        return "" if undecided else self.end()

    def end(self) -> str:
        """Gives what was held back, when no more will come."""
        old, held, repeats = self._old, self._held, self._repeats
        self._held, self._repeats = "", []
        new = held.lstrip()
        repeated = next((each for each in repeats if new.startswith(each)), "")
        if len(repeated) >= _LEAST or (repeated and " " in repeated):
            rest = new[len(repeated) :]
            return rest.removeprefix(old[len(old.rstrip()) :])
        # It was stopped while it was still repeating.
        if len(new) >= _LEAST and any(each.startswith(new) for each in repeats):
            return ""
        return _gap(old, held) + held if held else ""


def _gap(old: str, new: str) -> str:
    if _BLOCK.match(new) and not old.endswith("\n"):
        return "\n"
    closes = re.match(rf"[\s.,;:!?%)\]}}’”{_UNSPACED}]", new)
    return "" if closes or re.search(rf"[\s(\[{{‘“{_UNSPACED}]\Z", old) else " "
