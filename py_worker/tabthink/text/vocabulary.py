"""Text to token ids and back, with markers kept apart from text that only looks like one."""

import re
from collections.abc import Sequence
from itertools import groupby

from tabthink.engine.port import Scored
from tabthink.protocol.generation import TokenLogprob
from tabthink.reply.pieces import CLOSE, OPEN
from tabthink.text.tokenizer import Tokenizer

#: Characters of text whose tokens are remembered. That is several full contexts.
_REMEMBERED = 500_000


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self.open_grammars = tokenizer, tokenizer.open_grammars
        self._added = {token.id: token for token in tokenizer.added}
        self.ids = {token.content: token.id for token in tokenizer.added}
        # Other added tokens, such as runs of spaces, are ordinary text.
        markers = [t.content for t in tokenizer.added if t.special or re.fullmatch(r"<.+>|\[.+]", t.content)]
        self._openers = {marker[0] for marker in markers}
        longest_first = sorted(tokenizer.added, key=lambda token: -len(token.content))
        patterns = (r"\s*" * t.lstrip + re.escape(t.content) + r"\s*" * t.rstrip for t in longest_first)
        self._split = re.compile(f"({'|'.join(patterns) or '(?!)'})").split
        # Each turn of a chat is encoded again for every later prompt.
        self._known: dict[str, list[int]] = {}
        self._known_size = 0
        #: Some decoders drop the space at the start of a text. With others, a token's text is the same anywhere.
        self.strips_start = tokenizer.decode(tokenizer.encode("a b")[-1:]) != " b"
        self._silent = {t.id for t in tokenizer.added if t.special and t.content not in (OPEN, CLOSE)}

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

    def encode_prompt(self, marked: str, guard: str) -> list[int]:
        """As `encode`, for a text that stands at the very start."""
        spaced = self._tokenizer.spaces_first and self._split(marked, 1)[0][:1] not in ("", " ")
        return self.encode(" " * spaced + marked, guard)

    def encode_text(self, text: str) -> list[int]:
        guard = unused_character(text)
        return self.encode(self.shield(text, guard), guard)

    def decode(self, ids: Sequence[int]) -> str:
        """Special tokens have no text. Other markers, such as the thought's tags, are spelled out."""
        if len(ids) == 1 and ids[0] not in self._added:
            return self._tokenizer.decode(ids)
        text = ""
        for added, run in groupby(ids, self._added.__contains__):
            if added:
                text += "".join(self._added[token].content for token in run if token not in self._silent)
            else:
                text += self._tokenizer.decode(list(run))
        return text

    def spelling(self, token: int) -> str:
        """As `decode`, but a special token is spelled out too."""
        return self._added[token].content if token in self._added else self.decode([token])

    def logprob(self, scored: Scored) -> TokenLogprob:
        texts = [*map(self.spelling, scored.tokens)]
        picked, *top = (
            TokenLogprob(text, None if "\ufffd" in text else [*text.encode()], logprob)
            for text, logprob in zip(texts, scored.logprobs, strict=True)
        )
        picked.top = top
        return picked

    def _encode(self, text: str) -> list[int]:
        """Forgets the text that was used longest ago, once too much is remembered."""
        if (ids := self._known.pop(text, None)) is None:
            ids = self._tokenizer.encode(text)
            self._known_size += len(text)
        self._known[text] = ids
        while self._known_size > _REMEMBERED:
            del self._known[oldest := next(iter(self._known))]
            self._known_size -= len(oldest)
        return ids


def unused_character(text: str) -> str:
    """A rare ideograph. It must be printable, or a template that writes Python's `repr` would spell it as an escape."""
    used = set(text) if "\U00030000" in text else ()
    return next(character for character in map(chr, range(0x30000, 0x110000)) if character not in used)
