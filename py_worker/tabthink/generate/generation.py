"""The text of a sequence: its thought and its answer, the hooks that steer it, and the pieces for its reader."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Collection, Iterable
from dataclasses import replace
from os.path import commonprefix
from typing import Protocol

from tabthink.engine.port import Scored, token_of
from tabthink.generate.guide import Guide
from tabthink.generate.repeats import without_repeats
from tabthink.generate.sampling import Sampler
from tabthink.generate.sequence import Listener, Sequence
from tabthink.protocol.generation import Phase, Reason, TokenLogprob
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.pieces import Corrected, Delta, Finished, Piece, Steered, WasThought
from tabthink.reply.request import Control, Prefix
from tabthink.text.detokenizer import Detokenizer
from tabthink.text.prompt import Prompt, Prompter


class Hook(Protocol):
    def watch(self, generation: "Generation", text: str, *, closing: bool) -> None:
        """May steer the reply, through `close_thought`, `correct` or the sequence's `end`.

        It is called at the start, after each token with its text, and when the user asks for the answer. With
        `closing`, the model has just ended the phase.
        """


class Generation(Listener):
    """Give `sequence` to a scheduler, and read `pieces`. The options that are not about text are the sequence's."""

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
        retracts: bool = False,
        guesses: bool = False,
    ) -> None:
        self._prompter, self._prompt, self._hooks = prompter, prompt, list(hooks)
        self._retracts, self._closed_early = retracts and not guide, False
        self.reply = Accumulator.after(prefix)
        thinks = self.reply.reasoning and prompter.open_id is not None
        self.phase: Phase = "answering" if self.reply.content else "thinking" if thinks else prompt.phase
        self.sequence = Sequence(
            self._encoded(context),
            sampler,
            context=context,
            limit=limit,
            control=control,
            end_ids=end_ids,
            guide=guide,
            guesses=guesses,
        )
        self.sequence.listener, self.sequence.reply_start = self, len(prompt.ids)
        #: The tokens of the thought, those of the prefix included.
        self.thought_count = len(prompter.vocabulary.encode_text(self.reply.reasoning))
        self._pieces: deque[Piece | Exception] = deque()
        self._readable = asyncio.Event()
        self._enter(self.phase, may_think=prompter.open_id is not None and not self.reply.parts)
        self._watch("")

    @property
    def reply_tokens(self) -> list[int]:
        return self.sequence.tokens[self.sequence.reply_start :]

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
            self.sequence.end("interrupted")

    async def finish(self) -> "Generation":
        """Waits for the end, in place of reading `pieces`."""
        async for _ in self.pieces(joined=True):
            pass
        return self

    def on_token(self, pick: int | Scored, *, is_end: bool) -> None:
        prompter, sequence, token = self._prompter, self.sequence, token_of(pick)
        if not isinstance(pick, int):
            self._logprobs.append(prompter.vocabulary.logprob(pick))
        self.thought_count += self.phase == "thinking" and not is_end
        if is_end or (token == prompter.close_id and self.phase == "thinking"):
            version = sequence.version
            self._say(self._detokenizer.rest(), closing=True)
            # A hook may have rewound the sequence, and so taken the closing tag back.
            if sequence.version == version and not is_end:
                self._enter("answering")
        elif token == prompter.open_id and not self.reply.parts and not sequence.control.answer_now:
            self._enter("thinking")
            self._label = prompter.tags.after_open.strip()
        elif sequence.guide and (text := sequence.guide.text(token)) is not None:
            self._say(text)
        elif token == prompter.close_id and self._went_on_thinking:
            self._closed_early = False
            # The model went on from the start of a line, so its first word has no space before it.
            self.put(WasThought("\n" if self.reply.reasoning[-1:].strip() else ""))
            self._enter("answering")
        elif token != prompter.close_id or self.reply.content:
            # Ahead of the answer's first word, a second closing tag still belongs to the thought.
            self._say(self._detokenizer.push(token))

    def on_poll(self) -> None:
        if self.sequence.control.answer_now and self.phase == "thinking":
            self._watch("")

    def on_end(self, outcome: Reason | Exception) -> None:
        sequence = self.sequence
        if isinstance(outcome, Exception):
            self._pieces.append(outcome)
        else:
            counts = sequence.prompt_tokens, sequence.cached_tokens or 0, sequence.count
            self._add(Finished(outcome, *counts, sequence.tps, self._prompt.dropped_messages))
        self._readable.set()

    def flush(self) -> None:
        if self._pieces:
            self._readable.set()

    def close_thought(self, notice: Steered, *, forget: int = 0) -> None:
        """Lets the answer follow. The model is to `forget` so many of its last tokens; their text stays."""
        tokens, tags = self.sequence.tokens, self._prompter.tags
        closing = self._prompter.vocabulary.encode(tags.before_close + tags.close + tags.after_close)
        self.sequence.replace(tokens[: len(tokens) - forget] + closing)
        self._enter("answering")
        self._closed_early = True
        self.put(notice)

    def correct(self, correction: Corrected) -> None:
        """Replaces the end of the text, and goes on exactly as a new request with that prefix would."""
        self.put(correction)
        self.put(Delta(correction.right, self.phase, self.sequence.count, self.sequence.tps))
        self.sequence.replace(self._encoded(self.sequence.context))
        self._enter(self.phase)

    def put(self, piece: Piece) -> None:
        """Adds a piece to the reply, unless that has ended."""
        if not self.sequence.ended:
            self._add(piece)

    @property
    def _went_on_thinking(self) -> bool:
        """Whether a closing tag here ends a thought that the model carried on with after `close_thought`."""
        return (
            self._retracts
            and self._closed_early
            and self.reply.content.endswith(self._prompter.tags.before_close)
        )

    def _add(self, piece: Piece) -> None:
        self.reply.add(piece)
        self._pieces.append(piece)

    def _join(self, first: Delta) -> Delta:
        deltas = [first]
        while self._pieces and isinstance(later := self._pieces[0], Delta) and later.phase == first.phase:
            deltas.append(later)
            self._pieces.popleft()
        logprobs = [each for delta in deltas for each in delta.logprobs]
        return replace(deltas[-1], text="".join(delta.text for delta in deltas), logprobs=logprobs)

    def _encoded(self, context: int) -> list[int]:
        # The text of a thought keeps the loop that ended it, but the model must not read that again.
        thought = without_repeats(self.reply.reasoning) if self.phase == "answering" else self.reply.reasoning
        prefix = Prefix(thought, self.reply.content)
        return self._prompter.resume(self._prompt, prefix, self.phase, context)

    def _enter(self, phase: Phase, *, may_think: bool = False) -> None:
        self.phase = phase
        self._detokenizer = Detokenizer(self._prompter.vocabulary)
        self._spoken = bool(self.reply.text(phase))
        #: The rest of a word that belongs to the tag before it, as `thought` does in `<|channel>thought`.
        self._label = ""
        #: Of the tokens whose text has not been given yet.
        self._logprobs: list[TokenLogprob] = []
        guide = self.sequence.guide
        if guide and phase == "thinking":
            guide.start_thought()
        elif guide:
            after_tag = self.sequence.tokens[-1] == self._prompter.close_id
            guide.start_answer(self.reply.content, may_think=may_think, after_tag=after_tag)

    def _say(self, text: str, *, closing: bool = False) -> None:
        if not self._spoken:
            shared = len(commonprefix([text, self._label]))  # noqa: RUF071
            text, self._label = text[shared:], self._label[shared:]
            # These line breaks belong to the tag before them.
            text = text.lstrip("\n")
        if text:
            self._spoken = True
            self.put(Delta(text, self.phase, self.sequence.count, self.sequence.tps, self._logprobs))
        if text or not self._detokenizer.holds_back:
            self._logprobs = []
        self._watch(text, closing=closing)

    def _watch(self, text: str, *, closing: bool = False) -> None:
        try:
            for hook in self._hooks:
                if not self.sequence.ended:
                    hook.watch(self, text, closing=closing)
        except Exception as error:
            self.sequence.end(error)
