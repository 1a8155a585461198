"""Token ids to text, a whole character at a time."""

from tabthink.text.vocabulary import Vocabulary

_BROKEN = "\ufffd"


class Detokenizer:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        # Where the start of a text is special, the last piece stays in view.
        self._before: list[int] = []
        self._pending: list[int] = []
        self._sent = 0

    def push(self, token: int) -> str:
        """The text that this token completes, which may be none."""
        self._pending.append(token)
        text = self._vocabulary.decode(self._before + self._pending)
        whole = text.rstrip(_BROKEN)
        new, self._sent = whole[self._sent :], max(self._sent, len(whole))
        if new and whole == text:
            self._before, self._pending = self._pending if self._vocabulary.strips_start else [], []
            self._sent = len(self._vocabulary.decode(self._before))
        return new

    @property
    def holds_back(self) -> bool:
        return bool(self._pending)

    def rest(self) -> str:
        """What was held back as the possible start of a character."""
        return self._vocabulary.decode(self._before + self._pending)[self._sent :]
