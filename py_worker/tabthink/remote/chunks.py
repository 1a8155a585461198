"""The chunks of a streamed chat completion, as text in two phases."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tabthink.model.prompt import CLOSE, OPEN
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import Phase


class _Wire:
    snake_case = True


@dataclass(slots=True)
class ChunkDelta(_Wire):
    content: str = ""
    #: Servers differ in which of the two they send.
    reasoning_content: str = ""
    reasoning: str = ""
    #: What OpenAI's models say in place of an answer.
    refusal: str = ""


@dataclass(slots=True)
class ChunkChoice(_Wire):
    delta: ChunkDelta = field(default_factory=ChunkDelta)
    #: In place of `delta`, from a server that does not stream.
    message: ChunkDelta | None = None
    finish_reason: str = ""


@dataclass(slots=True)
class PromptDetails(_Wire):
    cached_tokens: int = 0


@dataclass(slots=True)
class ChunkUsage(_Wire):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: PromptDetails = field(default_factory=PromptDetails)
    dropped_messages: int = 0


@dataclass(slots=True)
class Chunk(_Wire):
    choices: list[ChunkChoice] = field(default_factory=list)
    usage: ChunkUsage | None = None

    @classmethod
    def of(cls, value: object) -> "Chunk":
        return decode(cls, value, "The server's chunk", code="server_failed")


class Untagger:
    """Parts a reply that opens with `<think>`, as some servers leave it, into its phases."""

    def __init__(self) -> None:
        #: None until it is clear how the reply opens.
        self._phase: Phase | None = None
        self._held = ""
        self._after_tag = False

    def push(self, text: str) -> Iterator[tuple[Phase, str]]:
        self._held += text
        if self._phase is None:
            start = self._held.lstrip()
            if start.startswith(OPEN):
                self._phase, self._held, self._after_tag = "thinking", start.removeprefix(OPEN), True
            elif OPEN.startswith(start):
                return
            else:
                self._phase = "answering"
        if self._phase == "thinking":
            thought, closed, rest = self._held.partition(CLOSE)
            if not closed:
                doubtful = next(n for n in range(len(CLOSE), -1, -1) if thought.endswith(CLOSE[:n]))
                yield from self._release(len(thought) - doubtful)
                return
            yield from self._release(len(thought))
            self._phase, self._held, self._after_tag = "answering", rest, True
        yield from self.rest()

    def rest(self) -> Iterator[tuple[Phase, str]]:
        """What was held back as the possible start of a tag."""
        return self._release(len(self._held))

    def _release(self, length: int) -> Iterator[tuple[Phase, str]]:
        text, self._held = self._held[:length], self._held[length:]
        if text := text.lstrip("\n") if self._after_tag else text:
            self._after_tag = False
            yield self._phase or "answering", text
