"""The chunks of a streamed chat completion."""

from dataclasses import dataclass, field

from tabthink.protocol.codec import decode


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
