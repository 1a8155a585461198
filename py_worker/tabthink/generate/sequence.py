"""One reply in the making: its tokens, its phase, its text and its place in the cache."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Collection, Iterable
from dataclasses import replace
from typing import Protocol

from tabthink.generate.accumulator import Accumulator
from tabthink.generate.cache import Slot, common_length
from tabthink.generate.guide import Guide
from tabthink.generate.sampling import Sampler
from tabthink.model.detokenizer import Detokenizer
from tabthink.model.prompt import CLOSE, Prompt, Prompter
from tabthink.model.reply import Control, Corrected, Delta, Finished, Piece, Prefix, Steered
from tabthink.ports import Draw, Scored, token_of
from tabthink.protocol.generation import Phase, Reason, TokenLogprob


class Hook(Protocol):
    def watch(self, sequence: "Sequence", text: str, *, closing: bool) -> None:
        """May steer the sequence, through `close_thought`, `correct` or `end`.

        It is called at the start, after each token with its text, and when the user asks for the answer. With
        `closing`, the model has just ended the phase.
        """


class Sequence:
    """The scheduler calls `append` with each token. Whoever asked for the reply reads `pieces`."""

    def __init__(
        self,
        prompter: Prompter,
        prompt: Prompt,
        sampler: Sampler,
        *,
        context: int,
        limit: int | None = None,
        prefix: Prefix | None = None,
        control: Control | None = None,
        hooks: Iterable[Hook] = (),
        end_ids: Collection[int] = (),
        guide: Guide | None = None,
        guesses: bool = False,
    ) -> None:
        """It ends at one of `end_ids`, after `limit` new tokens, or when `context` is full."""
        self.sampler, self.context, self.control = sampler, context, control or Control()
        self._prompter, self._prompt, self._hooks, self._end_ids = prompter, prompt, list(hooks), end_ids
        self._limit, self.guide = limit or context, guide
        #: Whether it may guess ahead.
        self.guesses = guesses
        self.reply = Accumulator.after(prefix)
        thinks = self.reply.reasoning and prompter.open_id is not None
        self.phase: Phase = "answering" if self.reply.content else "thinking" if thinks else prompt.phase
        #: The prompt, and all that follows it.
        self.tokens = self._encoded()
        self._enter(self.phase, may_think=prompter.open_id is not None and not self.reply.parts)
        self.prompt_tokens = len(self.tokens)
        #: How many of those were in the cache already. None until the sequence first has a slot.
        self.cached_tokens: int | None = None
        #: Tokens that the model has written: in all, and in its thought, that of the prefix included.
        self.count, self.thought_count = 0, len(prompter.vocabulary.encode_text(self.reply.reasoning))
        self.slot: Slot | None = None
        #: Rises whenever the steps in flight stop being of use. Their tokens are then dropped.
        self.version = 0
        self.ended = False
        self.first_time, self.tps = 0.0, 0.0
        self._pieces: deque[Piece | Exception] = deque()
        self._readable = asyncio.Event()

    @property
    def room(self) -> int:
        """How many more tokens may be written."""
        return min(self._limit - self.count, self.context - len(self.tokens))

    @property
    def runs_ahead(self) -> bool:
        """Whether a step may be sent before the token of the last one is known."""
        return not (self.sampler.penalises or (self.guide and self.guide.restricts))

    @property
    def reply_tokens(self) -> list[int]:
        return self.tokens[len(self._prompt.ids) :]

    async def pieces(self, *, joined: bool = False) -> AsyncGenerator[Piece, None]:
        """Ends with one Finished, or raises. Pieces wait until they are read. Leaving early ends the sequence.

        With `joined`, the text that waits comes as one Delta.
        """
        try:
            while True:
                while not self._pieces:
                    self._readable.clear()
                    await self._readable.wait()
                if isinstance(piece := self._pieces.popleft(), Exception):
                    raise piece
                yield self._join(piece) if joined and isinstance(piece, Delta) else piece
                if isinstance(piece, Finished):
                    return
        finally:
            self.end("interrupted")

    async def finish(self) -> "Sequence":
        """Waits for the end, in place of reading `pieces`."""
        async for _ in self.pieces(joined=True):
            pass
        return self

    def begin(self) -> None:
        self._watch("")
        self.heed()

    def heed(self) -> None:
        """Acts on the flags of `control`, and on the limits."""
        if self.control.stop:
            self.end(self.control.stop)
        elif self.control.answer_now and self.phase == "thinking":
            self._watch("")
        if self.room <= 0:
            self.end("length")

    def draw(self, position: int) -> Draw:
        draw = self.sampler.draw(position)
        draw.mask = self.guide.mask if self.guide else None
        draw.adjustments = self.sampler.adjustments(self.tokens, len(self._prompt.ids))
        return draw

    def append(self, pick: int | Scored) -> None:
        token = token_of(pick)
        if not self.guide or self.guide.takes(token):
            self._logprobs += [] if isinstance(pick, int) else [self._prompter.vocabulary.logprob(pick)]
            self._append(token)
        if not self.runs_ahead and self.slot and self.slot.length >= len(self.tokens):
            self.rewind()

    def rewind(self) -> None:
        """Drops the steps in flight, and whatever the cache holds past the tokens."""
        self._rewrite(self.tokens)

    def _append(self, token: int) -> None:
        prompter, version, ends = self._prompter, self.version, token in self._end_ids
        self.tokens.append(token)
        if not ends:
            self._tally()
        if ends or (token == prompter.close_id and self.phase == "thinking"):
            self._say(self._detokenizer.rest(), closing=True)
            # Unless a hook has taken the end back.
            if self.version == version and ends:
                self.end("stop")
            elif self.version == version:
                self._enter("answering")
        elif token == prompter.open_id and not self.reply.parts and not self.control.answer_now:
            self._enter("thinking")
        elif token != prompter.close_id or self.reply.content:
            # Ahead of the answer's first word, a second closing tag still belongs to the thought.
            self._say((self.guide and self.guide.marker(token)) or self._detokenizer.push(token))
        self.heed()

    def close_thought(self, notice: Steered, *, forget: int = 0) -> None:
        """Lets the answer follow. The model is to `forget` so many of its last tokens; their text stays."""
        kept = self.tokens[: len(self.tokens) - forget]
        self._rewrite(kept + self._prompter.vocabulary.encode(f"\n{CLOSE}\n\n"))
        self._enter("answering")
        self.put(notice)

    def correct(self, correction: Corrected) -> None:
        """Replaces the end of the text, and goes on exactly as a new request with that prefix would."""
        self.put(correction)
        self.put(Delta(correction.right, self.phase, self.count, self.tps))
        self._rewrite(self._encoded())
        self._enter(self.phase)

    def end(self, reason: Reason) -> None:
        counts = self.prompt_tokens, self.cached_tokens or 0, self.count
        self.put(Finished(reason, *counts, self.tps, self._prompt.dropped_messages))

    def put(self, piece: Piece | Exception) -> None:
        """Keeps a piece for the reader. A Finished or an exception ends the sequence, and nothing follows it."""
        if self.ended:
            return
        if not isinstance(piece, Exception):
            self.reply.add(piece)
        if isinstance(piece, Finished | Exception):
            self.ended = True
            self.version += 1
            self._readable.set()
        self._pieces.append(piece)

    def wake_reader(self) -> None:
        if self._pieces:
            self._readable.set()

    def _join(self, first: Delta) -> Delta:
        deltas = [first]
        while self._pieces and isinstance(later := self._pieces[0], Delta) and later.phase == first.phase:
            deltas.append(later)
            self._pieces.popleft()
        logprobs = [each for delta in deltas for each in delta.logprobs]
        return replace(deltas[-1], text="".join(delta.text for delta in deltas), logprobs=logprobs)

    def _encoded(self) -> list[int]:
        prefix = Prefix(self.reply.reasoning, self.reply.content)
        return self._prompter.resume(self._prompt, prefix, self.phase, self.context)

    def _rewrite(self, tokens: list[int]) -> None:
        if self.slot is not None:
            # The last token is always fed, for the token after it.
            self.slot.length = min(self.slot.length, common_length(self.tokens, tokens), len(tokens) - 1)
        self.tokens[:] = tokens
        self.version += 1

    def _enter(self, phase: Phase, *, may_think: bool = False) -> None:
        self.phase = phase
        self._detokenizer = Detokenizer(self._prompter.vocabulary)
        self._spoken = bool(self.reply.text(phase))
        #: Of the tokens whose text has not been given yet.
        self._logprobs: list[TokenLogprob] = []
        if self.guide and phase == "thinking":
            self.guide.start_thought()
        elif self.guide:
            after_tag = self.tokens[-1] == self._prompter.close_id
            self.guide.start_answer(self.reply.content, may_think=may_think, after_tag=after_tag)

    def _tally(self) -> None:
        now = time.perf_counter()
        if self.count == 0:
            self.first_time = now
        elif now > self.first_time:
            self.tps = self.count / (now - self.first_time)
        self.count += 1
        self.thought_count += self.phase == "thinking"

    def _say(self, text: str, *, closing: bool = False) -> None:
        if not self._spoken:
            # These line breaks belong to the tag before them.
            text = text.lstrip("\n")
        if text:
            self._spoken = True
            self.put(Delta(text, self.phase, self.count, self.tps, self._logprobs))
        if text or not self._detokenizer.holds_back:
            self._logprobs = []
        self._watch(text, closing=closing)

    def _watch(self, text: str, *, closing: bool = False) -> None:
        try:
            for hook in self._hooks:
                if not self.ended:
                    hook.watch(self, text, closing=closing)
        except Exception as error:
            self.put(error)
