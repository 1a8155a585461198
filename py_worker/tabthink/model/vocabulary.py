"""Text to token ids and back, with markers kept apart from text that only looks like one."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

from tabthink.ports import Tokenizer


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._added = {token.id: token for token in tokenizer.added}
        self.ids = {token.content: token.id for token in tokenizer.added}
        # Other added tokens, such as runs of spaces, are ordinary text.
        self._markers = [
            t.content for t in tokenizer.added if t.special or re.fullmatch(r"<.+>|\[.+]", t.content)
        ]
        self._openers = {marker[0] for marker in self._markers}
        longest_first = sorted(tokenizer.added, key=lambda token: -len(token.content))
        patterns = (r"\s*" * t.lstrip + re.escape(t.content) + r"\s*" * t.rstrip for t in longest_first)
        self._split = re.compile(f"({'|'.join(patterns) or '(?!)'})").split
        # Each turn of a chat is encoded again for every later prompt.
        self._encode = lru_cache(maxsize=512)(tokenizer.encode)

    def shield(self, text: str, guard: str) -> str:
        """Breaks up anything that could become a marker with `guard`, which `encode` takes out again."""
        for opener in self._openers:
            text = text.replace(opener, opener + guard)
        return text

    def encode(self, marked: str, guard: str = "") -> list[int]:
        """Markers become their own ids. No begin token is added."""
        ids: list[int] = []
        for index, part in enumerate(self._split(marked)):
            if index % 2:
                ids.append(self.ids[part if part in self.ids else part.strip()])
            elif part:
                # Half of a surrogate pair, which JavaScript strings may hold, is no character.
                ids += self._encode(part.replace(guard, "").encode(errors="replace").decode())
        return ids

    def encode_text(self, text: str) -> list[int]:
        guard = unused_character(text)
        return self.encode(self.shield(text, guard), guard)

    def decode(self, ids: Sequence[int]) -> str:
        """Markers have no text."""
        text = ""
        for added, run in groupby(ids, self._added.__contains__):
            if added:
                text += "".join(
                    content for i in run if (content := self._added[i].content) not in self._markers
                )
            else:
                text += self._tokenizer.decode(list(run))
        return text


def unused_character(text: str) -> str:
    used = set(text) if "\U000f0000" in text else ()
    return next(character for character in map(chr, range(0xF0000, 0x110000)) if character not in used)
