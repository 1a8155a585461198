"""Thinking that a server leaves in a reply's text, between tags."""

import re
from collections.abc import Iterator

from tabthink.protocol.generation import Phase
from tabthink.reply.pieces import CLOSE, OPEN, WasThought

Part = tuple[Phase, str] | WasThought


class Untagger:
    """Parts a reply's text into its phases.

    The text may open with `<think>`. Where the server's template wrote that tag, as R1's does, only `</think>` comes:
    what was passed on as the answer until then turns out to have been the thought.
    """

    def __init__(self, *, in_thought: bool = False, mentioned: bool = False) -> None:
        """`in_thought`: the thought is known to be open. `mentioned`: the tag may be what the reply is about."""
        #: A `</think>` that was never opened may still come.
        self.may_close = True
        #: Whether the reply's thought had no opening tag, once that is known.
        self.unopened: bool | None = None
        #: The text is being taken for a thought, though no tag has said so yet.
        self._assuming = False
        self._in_thought, self._mentioned = in_thought, mentioned
        #: None until it is clear how the reply opens.
        self._phase: Phase | None = None
        self._held = ""
        self._said: list[str] = []
        self._after_tag = False

    def push(self, text: str) -> Iterator[Part]:
        self._held += text
        if self._phase is None:
            start = self._held.lstrip()
            if start.startswith(OPEN):
                self._phase, self._held, self._after_tag = "thinking", start.removeprefix(OPEN), True
            elif OPEN.startswith(start):
                return
            else:
                self._assuming = self._in_thought and self.may_close
                self._phase = "thinking" if self._assuming else "answering"
        while self._phase == "thinking" or self.may_close:
            before, closed, _ = self._held.partition(CLOSE)
            if not closed:
                doubtful = next(n for n in range(len(CLOSE), -1, -1) if before.endswith(CLOSE[:n]))
                yield from self._release(len(before) - doubtful)
                return
            yield from self._release(len(before))
            if self._phase == "answering":
                if self._is_quoted():
                    yield from self._release(len(CLOSE))
                    continue
                self.unopened = True
                yield WasThought()
            self._phase, self.may_close, self._assuming = "answering", False, False
            self._held, self._after_tag = self._held.removeprefix(CLOSE), True
        yield from self.rest()

    def rest(self) -> Iterator[Part]:
        """What was held back as the possible start of a tag."""
        return self._release(len(self._held))

    def end(self) -> Iterator[Part]:
        """For a reply that is whole. If what was taken for a thought never closed, it was the answer."""
        if self._assuming:
            self.unopened = False
            yield "answering", "".join(self._said)

    def _is_quoted(self) -> bool:
        """Whether a `</think>` here is in code, or is being talked about."""
        answer = "".join(self._said)
        line = answer.rpartition("\n")[2]
        in_code = len(re.findall(r"^ *(?:```|~~~)", answer, re.MULTILINE)) % 2 or line.count("`") % 2
        return bool(in_code or OPEN in answer or (self._mentioned and line))

    def _release(self, length: int) -> Iterator[Part]:
        text, self._held = self._held[:length], self._held[length:]
        if text := text.lstrip("\n") if self._after_tag else text:
            self._after_tag = False
            if self.may_close:
                self._said.append(text)
            yield self._phase or "answering", text
