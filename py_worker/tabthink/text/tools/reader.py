"""Takes tool calls out of an answer as it streams. The Constraint has made sure that they are well formed."""

import json
import uuid
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace

from tabthink.protocol.generation import TokenLogprob
from tabthink.reply.pieces import CallDelta, Corrected, Delta, Finished, Piece
from tabthink.reply.request import Tools
from tabthink.text.tools.dialect import Dialect


async def with_calls(
    pieces: AsyncGenerator[Piece, None], tools: Tools, dialect: Dialect
) -> AsyncGenerator[Piece, None]:
    """The same reply, with CallDeltas in place of the text of its calls."""
    answer = _Answer(dialect)
    last = Delta("", "answering", 0, 0)
    #: Those of the text that is held back.
    logprobs: list[TokenLogprob] = []
    async with aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, Delta) and piece.phase == "answering":
                last, found = piece, list(answer.read(piece.text))
                logprobs += piece.logprobs
            else:
                found = list(answer.release()) if isinstance(piece, Corrected | Finished) else []
            for each in found:
                if isinstance(each, CallDelta) and each.name != tools.answer:
                    yield replace(each, tokens=last.tokens, tps=last.tps)
                elif text := each if isinstance(each, str) else each.text:
                    yield replace(last, text=text, logprobs=logprobs)
                logprobs = []
            if piece is not last:
                yield piece


class _Answer:
    """Tells an answer's words from its calls. White space around a call belongs to neither."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        #: Text that may yet turn out to lead to a call, or to close one.
        self._held = ""
        self._calls: _Calls | None = None
        self._count = 0
        self._spoken = self._after_call = False
        self._closing = ""

    def read(self, text: str) -> Iterator[str | CallDelta]:
        self._held += text
        while self._held:
            if self._calls:
                yield from self._read_calls(self._calls)
            elif self._closing:
                rest = self._held.lstrip()
                if len(rest) < len(self._closing):
                    return
                self._held, self._closing = rest.removeprefix(self._closing), ""
            else:
                words, opened = self._take_words()
                if words:
                    self._spoken, self._after_call = True, False
                    yield words
                if not opened:
                    return
                self._calls = _Calls(self._dialect, self._count)

    def release(self) -> Iterator[str]:
        """What was held back, now that no call can follow it."""
        if self._held and not (self._closing or (self._after_call and self._held.isspace())):
            held, self._held = self._held, ""
            yield held

    def _read_calls(self, calls: "_Calls") -> Iterator[CallDelta]:
        deltas, self._held = calls.read(self._held)
        yield from deltas
        if calls.ended:
            self._calls, self._count = None, calls.count
            self._closing, self._after_call = self._dialect.closing.strip(), True

    def _take_words(self) -> tuple[str, bool]:
        """The held text that is surely no call, and whether a call follows it."""
        text, opening = self._held, self._dialect.opening
        if not opening:
            if not self._spoken and text.lstrip().startswith("{"):
                return "", True
            end = len(text)
        elif (end := text.find(opening)) >= 0:
            self._held = text[end + len(opening) :]
            return text[:end].rstrip(), True
        else:
            near = range(max(0, len(text) - len(opening)), len(text) + 1)
            end = next(at for at in near if opening.startswith(text[at:]))
        words = text[:end].rstrip()
        self._held = text[len(words) :]
        return words, False


class _Calls:
    """Reads the JSON between two markers: one call, or a list of them."""

    def __init__(self, dialect: Dialect, count: int) -> None:
        self._arguments_key, self._call_depth = dialect.arguments_key, 2 if dialect.listed else 1
        #: The calls of the reply that are whole.
        self.count = count
        self.ended = False
        self._depth = 0
        self._in_string = self._escaped = False
        #: The call's key whose value is being read; the key or name so far; the arguments not yet given out.
        self._key, self._word, self._arguments = "", "", ""
        #: Set once the name is known.
        self._call: CallDelta | None = None

    def read(self, text: str) -> tuple[list[CallDelta], str]:
        """What `text` adds to the calls, and what is left of it after their end."""
        deltas: list[CallDelta] = []
        for at, character in enumerate(text):
            between_members = self._depth == self._call_depth and not self._in_string
            if between_members and character in ":,}":
                deltas += self._punctuation(character)
            elif self._depth >= self._call_depth and not (between_members and character.isspace()):
                if self._key == self._arguments_key:
                    self._arguments += character
                else:
                    self._word += character
            self._nest(character)
            if self._depth == 0 and character in "}]":
                self.ended = True
                return deltas, text[at + 1 :]
        if self._call and self._arguments:
            deltas.append(replace(self._call, text=self._arguments))
            self._arguments = ""
        return deltas, ""

    def _punctuation(self, character: str) -> Iterator[CallDelta]:
        word, self._word = self._word, ""
        if self._key == "name":
            self._call = CallDelta(self.count, f"call_{uuid.uuid4().hex[:24]}", json.loads(word))
            yield replace(self._call, first=True)
        self._key = json.loads(word) if character == ":" else ""
        if character == "}" and self._call:
            yield replace(self._call, text=self._arguments, last=True)
            self._call, self._arguments = None, ""
            self.count += 1

    def _nest(self, character: str) -> None:
        if self._escaped:
            self._escaped = False
        elif self._in_string:
            self._escaped, self._in_string = character == "\\", character != '"'
        else:
            self._in_string = character == '"'
            self._depth += (character in "{[") - (character in "}]")
