"""One list of tokens that is being extended, and its place in the KV cache. It knows nothing of text."""

import time
from collections.abc import Collection

from tabthink.engine.port import Draw, Scored, token_of
from tabthink.generate.cache import common_length
from tabthink.generate.guide import Guide
from tabthink.generate.sampling import Sampler
from tabthink.generate.slot import Slot
from tabthink.protocol.generation import Reason
from tabthink.reply.request import Control

#: The most tokens with which a template opens a reply.
_REPLY_OPENING = 12


class Listener:
    """Receives a sequence's events. This base class ignores them; Generation turns them into text."""

    def on_token(self, pick: int | Scored, *, is_end: bool) -> None:
        """The token has been appended. An end token ends the sequence, unless this rewinds it."""

    def on_poll(self) -> None:
        """Called between steps, so that the listener can act on flags of its own."""

    def on_end(self, outcome: Reason | Exception) -> None:
        """Called once."""

    def flush(self) -> None:
        """Passes on the tokens that have come since the last call."""


class Sequence:
    """It ends at one of `end_ids`, after `limit` new tokens, or when `context` is full."""

    def __init__(
        self,
        tokens: list[int],
        sampler: Sampler,
        *,
        context: int,
        limit: int | None = None,
        control: Control | None = None,
        end_ids: Collection[int] = (),
        guide: Guide | None = None,
        guesses: bool = False,
    ) -> None:
        #: The prompt, and all that follows it.
        self.tokens = tokens
        self.sampler, self.context, self.control = sampler, context, control or Control()
        self._limit, self._end_ids, self.guide = limit or context, end_ids, guide
        #: Whether speculative decoding is allowed.
        self.guesses = guesses
        self.listener = Listener()
        self.prompt_tokens = len(tokens)
        #: Where the reply starts. A reply that is being continued starts before `prompt_tokens`.
        self.reply_start = len(tokens)
        #: How many of the prompt's tokens were in the cache already. None until the sequence first has a slot.
        self.cached_tokens: int | None = None
        #: How many tokens the model has written, those that were later taken back included.
        self.count = 0
        self.slot: Slot | None = None
        #: Rises at each rewind. The results of steps that were sent under an earlier version are dropped.
        self.version = 0
        self.ended = False
        #: When the first token came, and the tokens a second since then.
        self.first_time, self.tps = 0.0, 0.0

    @property
    def room(self) -> int:
        """How many more tokens may be written."""
        return min(self._limit - self.count, self.context - len(self.tokens))

    @property
    def anchor(self) -> int:
        """Where the prompt's last turn ends: after its end token, or else a little ahead of the reply."""
        near = range(self.reply_start - 1, max(0, self.reply_start - _REPLY_OPENING), -1)
        return next((at for at in near if self.tokens[at - 1] in self._end_ids), max(0, near.stop))

    @property
    def runs_ahead(self) -> bool:
        """Whether a step may be sent before the token of the last one is known."""
        return not (self.guide and self.guide.restricts)

    def draw(self, position: int) -> Draw:
        draw = self.sampler.draw(position)
        draw.mask = self.guide.mask if self.guide else None
        draw.adjustments = self.sampler.adjustments()
        return draw

    def append(self, pick: int | Scored) -> None:
        token = token_of(pick)
        if not self.guide or self.guide.takes(token):
            version, is_end = self.version, token in self._end_ids
            self.tokens.append(token)
            if not is_end:
                self._count_token()
            self.listener.on_token(pick, is_end=is_end)
            if is_end and self.version == version:
                self.end("stop")
            self.poll()
        # Steps that were sent ahead were drawn without the mask that now applies.
        if not self.runs_ahead and self.slot and self.slot.length >= len(self.tokens):
            self.rewind(len(self.tokens) - 1)

    def poll(self) -> None:
        """Ends the sequence if it was told to stop, or has reached a limit."""
        if self.control.stop:
            self.end(self.control.stop)
        else:
            self.listener.on_poll()
        if self.room <= 0:
            self.end("length")

    def rewind(self, length: int | None = None) -> None:
        """Drops the steps in flight, and what the cache holds past `length` positions. The tokens stay."""
        if self.slot and length is not None:
            self.slot.truncate(length)
        self.version += 1

    def replace(self, tokens: list[int]) -> None:
        """Goes on from other tokens, keeping the cache of the start that they share with the old ones."""
        # The last token is always fed again, since its logits pick the next one.
        self.rewind(min(common_length(self.tokens, tokens), len(tokens) - 1))
        self.tokens[:] = tokens

    def end(self, outcome: Reason | Exception) -> None:
        """Only the first call counts."""
        if not self.ended:
            self.ended = True
            self.rewind()
            self.listener.on_end(outcome)

    def _count_token(self) -> None:
        now = time.perf_counter()
        if self.count == 0:
            self.first_time = now
        elif now > self.first_time:
            self.tps = self.count / (now - self.first_time)
        self.count += 1
