"""Folds a reply's pieces into the reply so far."""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.protocol.generation import Phase
from tabthink.reply.pieces import CallDelta, Corrected, Delta, Finished, Piece, Steered, WasThought
from tabthink.reply.request import Prefix, ToolCall

PartKind = Literal["thought", "text", "tool_call"]
_KINDS: dict[Phase, PartKind] = {"thinking": "thought", "answering": "text"}


@dataclass(slots=True)
class Part:
    kind: PartKind
    #: Of a tool call, its arguments.
    text: str
    #: Of a tool call.
    name: str = ""
    call_id: str = ""


@dataclass(slots=True)
class Accumulator:
    """A reply is a list of parts. `reasoning` and `content` are views of them."""

    parts: list[Part] = field(default_factory=list)
    #: The tool calls that are whole.
    calls: list[ToolCall] = field(default_factory=list)
    notices: list[Steered] = field(default_factory=list)
    corrections: list[Corrected] = field(default_factory=list)
    tokens: int = 0
    tps: float = 0.0
    end: Finished | None = None

    @classmethod
    def after(cls, prefix: Prefix | None) -> "Accumulator":
        """Starts from the text of a reply that was cut, if there is one."""
        begun = [Part("thought", prefix.reasoning), Part("text", prefix.answer)] if prefix else []
        return cls([part for part in begun if part.text])

    @property
    def reasoning(self) -> str:
        return self.text("thinking")

    @property
    def content(self) -> str:
        return self.text("answering")

    def text(self, phase: Phase) -> str:
        return "".join([part.text for part in self.parts if part.kind == _KINDS[phase]])

    def add(self, piece: Piece) -> None:
        match piece:
            case Delta():
                if not self.parts or self.parts[-1].kind != _KINDS[piece.phase]:
                    self.parts.append(Part(_KINDS[piece.phase], ""))
                self.parts[-1].text += piece.text
                self.tokens, self.tps = piece.tokens, piece.tps
            case CallDelta():
                if piece.first:
                    self.parts.append(Part("tool_call", "", piece.name, piece.id))
                self.parts[-1].text += piece.text
                if piece.last:
                    self.calls.append(ToolCall(piece.id, piece.name, self.parts[-1].text))
                self.tokens, self.tps = piece.tokens, piece.tps
            case Corrected():
                self.parts[-1].text = self.parts[-1].text.removesuffix(piece.removed)
                self.corrections.append(piece)
            case WasThought():
                self.parts[:] = [Part("thought", self.reasoning + piece.gap + self.content)]
            case Steered():
                self.notices.append(piece)
            case Finished():
                self.end, self.tokens, self.tps = piece, piece.tokens, piece.tps or self.tps
