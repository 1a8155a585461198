"""Keeps one engine busy: puts sequences into steps and chunks, and hands each token to its sequence."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from tabthink.engine.port import NOT_FINITE, PAGE, PICKED, Engine, Row, Scored, token_of
from tabthink.generate.cache import Cache, common_length
from tabthink.generate.pace import Pace
from tabthink.generate.policy import Chunk, InFlight, Runner, chunk_length, next_work
from tabthink.generate.sequence import Sequence
from tabthink.generate.slot import Slot
from tabthink.generate.speculation import Speculation

#: A sequence waits for another to read a shared prompt, if that saves at least this many tokens of prefill.
_WORTH_SHARING = 2


@dataclass(slots=True)
class Call:
    """A step, or a chunk of a prompt, that the engine is working on."""

    result: asyncio.Future[Any]
    #: The sequence of each row, with its version when the call was sent.
    owners: list[tuple[Sequence, int]]
    rows: list[Row] = field(default_factory=list)
    #: A chunk's tokens, and the position of its first.
    chunk: int = 0
    start: int = 0
    #: For a speculative step, when it was sent. Its rows after the first are the draft.
    speculative_since: float | None = None
    abandoned: bool = False

    @property
    def awaited_by(self) -> list[Sequence]:
        return [sequence for sequence, version in self.owners if sequence.version == version]


class Pipeline:
    def __init__(self, engine: Engine, pace: Pace, context: int) -> None:
        self.engine, self.cache = engine, Cache(engine)
        self.pace, self._context = pace, context
        self._speculation = Speculation(engine, pace)
        #: The sequences that have a slot, in order of arrival.
        self.running: dict[Sequence, Slot] = {}
        self.calls: deque[Call] = deque()
        #: Called whenever the engine has answered.
        self.on_answer: Callable[[], None] = lambda: None
        self._growth: tuple[int, asyncio.Future[bool]] | None = None
        #: The grammar masks that are being computed, by sequence.
        self._masks: dict[Sequence, asyncio.Future[None]] = {}
        #: The prefill chunk in flight. If a slot may have been forked from it since, it cannot be abandoned.
        self._chunk: Call | None = None
        self._chunk_is_shared = False
        #: Steps that go ahead of the next chunk, so that a long prompt does not freeze the other sequences.
        self._steps_owed = 0
        #: Where the next step starts among the sequences, when it cannot hold them all.
        self._turn = 0
        #: The queue emptied because all steps came back at once; keep the speed timer running.
        self._queue_emptied = False

    @property
    def busy(self) -> bool:
        return bool(self.calls or self._growth or self._masks)

    def admit(self, sequence: Sequence) -> bool:
        """Gives the sequence a slot, if there is room."""
        sequence.context = min(sequence.context, self._context)
        sequence.poll()
        if sequence.ended:
            return True
        if (slot := self.cache.open(sequence.tokens, sequence.prompt_tokens, sequence.anchor)) is None:
            return False
        sequence.slot = self.running[sequence] = slot
        self._chunk_is_shared = True
        if sequence.cached_tokens is None:
            sequence.cached_tokens = slot.length
        return True

    def awaits_shared_prefill(self, sequence: Sequence) -> bool:
        """Whether a running sequence is about to put more of this one's prompt into the cache."""
        unread = [other for other, slot in self.running.items() if slot.length < len(other.tokens) - 1]
        coming = max((self._shared_after_prefill(other, sequence) for other in unread), default=0)
        return coming > 0 and coming >= self.cache.match(sequence.tokens)[1] + _WORTH_SHARING

    def _shared_after_prefill(self, reader: Sequence, sequence: Sequence) -> int:
        """How much of its prompt `sequence` will find in the cache once `reader` has been read."""
        shared = min(common_length(reader.tokens, sequence.tokens), len(sequence.tokens) - 1)
        if not self.cache.has_states:
            return shared
        return reader.anchor if self.running[reader].length < reader.anchor <= shared else 0

    def release(self, sequence: Sequence) -> None:
        """Takes its slot from the sequence, and drops what is in flight for it."""
        slot, call = self.running.pop(sequence), self._chunk
        may_abandon = self.engine.abilities.abandons and not self._chunk_is_shared
        if may_abandon and call and call.owners[0][0] is sequence:
            self.engine.abandon()
            sequence.rewind(call.start)
            call.abandoned = True
        self.cache.release(slot)
        sequence.slot = None
        sequence.rewind()

    def send(self) -> None:
        """Gives the engine as much work as the pace allows."""
        for sequence in self.running:
            if sequence.guide and sequence.guide.is_behind and sequence not in self._masks:
                self._masks[sequence] = self._track(sequence.guide.look_ahead())
        while self._send_next():
            pass
        self._queue_emptied = False
        if not self._growth and (size := self.cache.next_size):
            self._growth = size, self._track(self.engine.grow(size))

    def receive(self) -> list[Sequence]:
        """Hands out the tokens that have come. Returns the sequences whose logits were not finite."""
        if self._growth and self._growth[1].done():
            (size, result), self._growth = self._growth, None
            self.cache.grown(size, result.result())
        for sequence in [sequence for sequence, mask in self._masks.items() if mask.done()]:
            if isinstance(error := self._masks.pop(sequence).exception(), Exception):
                sequence.end(error)
        broken = []
        self._queue_emptied = len(self.calls) > 1 and self.calls[-1].result.done()
        while self.calls and self.calls[0].result.done():
            call = self.calls.popleft()
            picks = call.result.result()
            if call is self._chunk:
                self._chunk = None
            if call.abandoned:
                self.pace.resumed(time.perf_counter())
            else:
                self.pace.finished(call.chunk, time.perf_counter(), len(call.rows))
            if call.speculative_since is not None:
                self._speculation.timed(len(call.rows), time.perf_counter() - call.speculative_since)
            broken += self._deliver(call, picks or [])
        return broken

    def close(self) -> None:
        self.on_answer = lambda: None
        for sequence in self.running:
            sequence.slot = None
            sequence.rewind()
        self.engine.close()

    @property
    def _speculating(self) -> Sequence | None:
        """The sequence that may use speculative decoding.

        Only one that runs alone does, since batching gains more. A recurrent state cannot undo a wrong draft.
        """
        only = next(iter(self.running)) if len(self.running) == 1 and not self.cache.has_states else None
        return only if only and only.guesses and only.runs_ahead else None

    def _deliver(self, call: Call, picks: list[int | Scored]) -> list[Sequence]:
        broken = []
        for index, pick in enumerate(picks):
            (sequence, version), position = call.owners[index], call.rows[index].position
            # Earlier rows only read tokens that were known.
            if sequence.version != version or position != len(sequence.tokens) - 1:
                continue
            sequence.poll()
            if sequence.version != version:
                continue
            guesses = call.rows[index + 1 :] if call.speculative_since is not None else []
            if pick == NOT_FINITE:
                # Its KV cache may hold NaN too.
                sequence.rewind(0)
                broken.append(sequence)
                continue
            if guesses and guesses[0].token != token_of(pick):
                # Drop the rejected draft from the cache before appending the right token.
                sequence.rewind(position + 1)
            sequence.append(pick)
            if sequence is self._speculating:
                self._speculation.follow(sequence.tokens)
        return broken

    def _send_next(self) -> bool:
        pace = self.pace
        # Where steps are slow, wait for pending masks, so that their sequences join the batch.
        if not pace.pipelined and (self.calls or self._masks):
            return False
        if self.calls and self.calls[-1].speculative_since is not None:
            return False
        guessing = self._speculating if self._speculation.waits or not pace.pipelined else None
        if guessing and self.running[guessing].length >= len(guessing.tokens) - 1 and not guessing.ended:
            return not self.calls and self._send_draft(guessing)
        sequences, has_chunk = [*self.running], self._chunk is not None
        in_flight = InFlight(len(self.calls) - has_chunk, has_chunk, self._steps_owed)
        for work in next_work([*map(self._runner, sequences)], in_flight, pace, self.engine.abilities.run):
            if isinstance(work, Chunk):
                sent = self._send_chunk(sequences[work.runner])
            else:
                sent = self._send_step([sequences[index] for index in work.runners])
            if sent:
                self._steps_owed = work.steps_owed
                return True
        return False

    def _runner(self, sequence: Sequence) -> Runner:
        unread, runs_ahead = len(sequence.tokens) - 1 - self.running[sequence].length, sequence.runs_ahead
        is_known = runs_ahead or (unread >= 0 and sequence not in self._masks)
        return Runner(unread, is_known and unread + sequence.room > 0, runs_ahead, sequence.count)

    def _send_chunk(self, sequence: Sequence) -> bool:
        """All of a prompt but its last token is read in chunks. That one is a row, which picks the next."""
        slot, abandons = self.running[sequence], self.engine.abilities.abandons
        most = self.pace.next_chunk(slot.length, alone=abandons and len(self.running) == 1)
        start, count = (
            slot.length,
            chunk_length(slot.until_anchor(len(sequence.tokens) - 1 - slot.length), most),
        )
        if not self.cache.reserve(slot, start + count):
            return False
        result = self.engine.prefill(slot.index, sequence.tokens[start : start + count], start)
        self._add(Call(self._track(result), [(sequence, sequence.version)], chunk=count, start=start))
        slot.advance(count)
        return True

    def _send_step(self, sequences: list[Sequence]) -> bool:
        abilities, rows, owners = self.engine.abilities, list[Row](), []
        if len(sequences) > abilities.rows:
            self._turn = (self._turn + abilities.rows) % len(sequences)
            sequences = sequences[self._turn :] + sequences[: self._turn]
        wanted, counts = 0, dict[Slot, int]()
        for waiting, sequence in zip(range(len(sequences) - 1, -1, -1), sequences, strict=True):
            slot, tokens = self.running[sequence], sequence.tokens
            known = max(1, len(tokens) - slot.length)
            wanted += known
            # Each sequence gets a row before any gets a second.
            count = slot.until_anchor(min(known, abilities.run, max(1, abilities.rows - len(rows) - waiting)))
            if len(rows) == abilities.rows or not self.cache.reserve(slot, slot.length + count):
                continue
            rows += self._rows(sequence, tokens[slot.length : slot.length + count] or [PICKED])
            owners += [(sequence, sequence.version)] * count
            counts[slot] = count
        if wanted > abilities.rows:
            self.engine.enable_batching()
        if len(self.running) == len(rows) == 1 and not (sequences[0].runs_ahead or self.cache.has_states):
            rows[0].continues = sequences[0].room > 1 and (rows[0].position + 1) % PAGE > 0
        if rows:
            self._add(Call(self._track(self.engine.step(rows)), owners, rows))
        for slot, count in counts.items():
            slot.advance(count)
        return bool(rows)

    def _send_draft(self, sequence: Sequence) -> bool:
        """Sends the sequence's last token and a draft of the next ones, to be verified in one step."""
        slot = self.running[sequence]
        tokens = [sequence.tokens[-1], *self._speculation.draft(sequence.tokens, sequence.room - 1)]
        if not self.cache.reserve(slot, slot.length + len(tokens)):
            return self._send_step([sequence])
        rows = self._rows(sequence, tokens)
        owners, now = [(sequence, sequence.version)] * len(rows), time.perf_counter()
        self._add(Call(self._track(self.engine.step(rows)), owners, rows, speculative_since=now))
        slot.advance(len(rows))
        return True

    def _rows(self, sequence: Sequence, fed: list[int]) -> list[Row]:
        """The rows that feed the tokens `fed` next in the sequence's slot."""
        slot, sampler = self.running[sequence], sequence.sampler
        rows = [
            Row(slot.index, at, token, sequence.draw(at + 1)) for at, token in enumerate(fed, slot.length)
        ]
        if sampler.penalises:
            lacking = sequence.tokens[slot.history_length : slot.length]
            for row in rows:
                lacking = [*lacking, row.token]
                row.draw.penalties = sampler.penalties(sequence.reply_start, lacking)
                if self.engine.abilities.keeps_history:
                    lacking, slot.history_length = [], row.position + 1
        return rows

    def _add(self, call: Call) -> None:
        if not self.calls and not self._queue_emptied:
            self.pace.resumed(time.perf_counter())
        self.calls.append(call)
        if call.chunk:
            self._chunk, self._chunk_is_shared = call, False

    def _track(self, work: Awaitable[Any]) -> asyncio.Future[Any]:
        future = asyncio.ensure_future(work)
        future.add_done_callback(self._answered)
        return future

    def _answered(self, future: asyncio.Future[Any]) -> None:
        # One failure fails every call in flight, and only the first is read.
        if not future.cancelled():
            future.exception()
            self.on_answer()
