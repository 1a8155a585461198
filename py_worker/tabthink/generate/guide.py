"""Holds a sequence's answer to a Constraint, by saying which tokens may come next."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from tabthink.reply.constraint import Constraint, Translator
from tabthink.text.prompt import Prompter
from tabthink.text.tokenizer import Grammar, Matcher

#: The most tokens that one character takes.
_CHARACTER_TOKENS = 4


def only(*tokens: int) -> bytes:
    """The mask that allows these tokens."""
    return sum(1 << token for token in set(tokens)).to_bytes(max(tokens) // 8 + 1, "little")


@dataclass(slots=True)
class _Json:
    #: Its tokens that the matcher has not been given.
    unseen: list[int]
    matcher: Matcher | None = None
    #: What may follow. None while there are unseen tokens, and at the start.
    mask: bytes | None = None


class _Translated:
    """A call in another notation than JSON. Each token is picked freely, and only one that fails leads to a mask."""

    def __init__(self, translator: Translator, prompter: Prompter) -> None:
        self.translator, self._vocabulary, self._end_ids = translator, prompter.vocabulary, prompter.end_ids
        #: After a token that failed: those that may take its place.
        self.allowed: list[int] = []
        #: The tokens of a character that is not yet whole.
        self._begun: list[int] = []

    def read(self, token: int) -> str | None:
        """The JSON that the token adds, or None if it is to be picked again."""
        tokens, self._begun = [*self._begun, token], []
        text = self._vocabulary.decode(tokens) if tokens[1:] else self._vocabulary.spelling(token)
        text = "" if token in self._end_ids else text
        if text.endswith("\ufffd") and len(tokens) < _CHARACTER_TOKENS:
            self._begun = tokens
            # A character that was begun under a mask is finished under one.
            self.allowed = self.allowed and [*self._suggested()]
            return ""
        json = self.translator.read(text) if text else None
        # An engine that has just failed under a mask is left no choice.
        self.allowed = [] if json is not None else self.allowed[:1] or [*self._suggested()]
        return json

    def _suggested(self) -> Iterable[int]:
        at, texts = len(self._begun), map(self._vocabulary.encode, self.translator.suggestions())
        return (ids[at] for ids in texts if ids[:at] == self._begun and ids[at:])


class Guide:
    """Markers are not inserted but forced, a token a step, so that they are counted and streamed as any others."""

    def __init__(
        self, constraint: Constraint, prompter: Prompter, compile: Callable[[str], Awaitable[Grammar]]
    ) -> None:
        self._constraint, self._prompter, self._compile = constraint, prompter, compile
        self._encode = prompter.vocabulary.encode
        self._end = prompter.end_id
        #: Special tokens have no text, but those of the markers must.
        self._markers = {
            i: text
            for text, i in prompter.vocabulary.ids.items()
            if text in constraint.opening + constraint.closing
        }
        self._forced: deque[int] = deque()
        #: While JSON is being written, or is next.
        self._json: _Json | None = None
        self._translated: _Translated | None = None
        #: The JSON for the last token, if that was translated.
        self._translation: str | None = None
        self._state: Literal["undecided", "thinking", "answering"] = "thinking"
        #: The end of the free text so far, in which an opening may have begun. With no opening, its first character.
        self._tail = ""

    @property
    def restricts(self) -> bool:
        return bool(self._forced or self._json or (self._translated and self._translated.allowed))

    @property
    def is_behind(self) -> bool:
        """Then `mask` is not known until `look_ahead` is done."""
        return self.restricts and self.mask is None

    @property
    def mask(self) -> bytes | None:
        """None while any token may come next."""
        if self._forced:
            return only(self._forced[0])
        if self._translated and self._translated.allowed:
            return only(*self._translated.allowed)
        return self._json.mask if self._json else None

    async def look_ahead(self) -> None:
        if (json := self._json) is None:
            return
        json.matcher = json.matcher or (await self._compile(self._constraint.source))()
        json.mask, json.unseen = await json.matcher.advance(json.unseen), []
        if json is self._json and self._constraint.opening and json.mask[self._end // 8] >> self._end % 8 & 1:
            self._json = None
            self._forced += self._encode(self._constraint.closing) + (
                [] if self._constraint.repeats else [self._end]
            )

    def text(self, token: int) -> str | None:
        """What the reply gets for the token that was just taken, if that is not its usual text."""
        return self._markers.get(token) if self._translation is None else self._translation

    def start_thought(self) -> None:
        self._state = "thinking"

    def start_answer(self, written: str, *, may_think: bool = False, after_tag: bool = False) -> None:
        """Goes on from what the answer holds already. With `may_think`, the model can still open a thought."""
        constraint = self._constraint
        self._state, self._json = "undecided" if may_think else "answering", None
        self._forced = deque(self._encode(self._prompter.tags.after_close) if after_tag else ())
        _, opened, inside = (
            written.rpartition(constraint.opening) if constraint.opening else ("", "", written)
        )
        opened, self._translated = "" if constraint.translator else opened, None
        if may_think:
            return
        if not constraint.opening and not constraint.required and not written.lstrip().startswith("{"):
            self._tail = written.strip()[:1]
        elif not constraint.opening or (opened and not (constraint.closing and constraint.closing in inside)):
            self._json = _Json(self._prompter.vocabulary.encode_text(inside.lstrip()))
        elif constraint.required and not written:
            self._open(constraint.opening)

    def takes(self, token: int) -> bool:
        """Notes the token. False if it is to be picked again, under the mask that then holds."""
        self._translation = None
        if self._forced:
            self._forced.popleft()
        elif call := self._translated:
            self._translation = call.read(token)
            if call.translator.ended:
                self._translated = None
                self._forced += [] if self._constraint.repeats else [self._end]
            return self._translation is not None
        elif self._json:
            self._json.unseen, self._json.mask = [token], None
        elif self._state == "thinking":
            if token in self._prompter.end_ids:
                self._forced += self._encode(self._prompter.tags.before_close + self._prompter.tags.close)
                return False
        elif self._state == "undecided":
            if token == self._prompter.open_id:
                return True
            self.start_answer("")
            return not self.restricts and self.takes(token)
        else:
            return self._takes_free(token)
        return True

    def _takes_free(self, token: int) -> bool:
        opening = self._constraint.opening
        text = self._tail + (self._markers.get(token) or self._prompter.vocabulary.decode([token]))
        if not opening:
            self._tail = text.lstrip()[:1]
            if self._tail == "{":
                self._open("")
            return self._json is None
        if (start := text.find(opening)) < 0:
            self._tail = text[-len(opening) :]
            return True
        # A token that runs past the opening may hold what the schema does not allow.
        exact = start + len(opening) == len(text)
        self._open("" if exact else text[len(self._tail) : start + len(opening)])
        return exact

    def _open(self, rest_of_opening: str) -> None:
        self._forced += self._encode(rest_of_opening) + self._encode(self._constraint.gap)
        self._tail = ""
        if self._constraint.translator:
            self._translated = _Translated(self._constraint.translator(), self._prompter)
        else:
            self._json = _Json([])
