"""The ports of the tokenizer and of the grammar library."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(slots=True)
class AddedToken:
    id: int
    content: str
    special: bool = False
    lstrip: bool = False
    rstrip: bool = False


class Matcher(Protocol):
    """Follows one text through a grammar."""

    async def advance(self, tokens: Sequence[int]) -> bytes:
        """Takes in tokens, and gives the mask of those that may follow. The end token may, once the text is whole."""


#: A compiled schema: it starts a matcher.
Grammar = Callable[[], Matcher]


class Grammars(Protocol):
    """A grammar library, set up for one vocabulary. A failure is a TabthinkError: `bad_schema`."""

    async def compile(self, schema: str) -> Grammar: ...


class Tokenizer(Protocol):
    """A tokenizer with its added tokens set aside, so that no text can turn into one by accident."""

    added: list[AddedToken]
    #: A prompt that starts with text takes a space before it, as Metaspace's scheme "first" says. `encode` adds none,
    #: since it is given the texts between markers one by one.
    spaces_first: bool

    def encode(self, text: str) -> list[int]: ...

    def decode(self, ids: Sequence[int]) -> str:
        """Ids that have no text give none; a broken character gives U+FFFD."""

    async def open_grammars(self, end_id: int) -> Grammars: ...
