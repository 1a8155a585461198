"""What the engine should be given next. These functions only decide; the pipeline does the sending."""

from typing import NamedTuple

from tabthink.generate.pace import Pace

#: Steps in flight before a reply's first token; each token allows one more. With all at once, that token would wait
#: while the CPU prepares the later steps.
_FIRST_DEPTH = 4
#: Steps between two chunks. With these, a prompt that has just been read gets its first token ahead of the next chunk.
_FEWEST_OWED = 2


class Runner(NamedTuple):
    """A sequence that has a slot."""

    #: Its tokens that the engine has not been given, not counting the last one, which is always a row of a step.
    unread: int
    #: It has room for another token, and what that token's draw needs is known.
    can_step: bool
    runs_ahead: bool
    #: The tokens that it has got so far.
    written: int


class InFlight(NamedTuple):
    steps: int
    has_chunk: bool
    #: Steps that must go ahead of the next chunk, so that a long prompt does not freeze the other sequences.
    steps_owed: int


class Chunk(NamedTuple):
    #: An index into the runners.
    runner: int
    #: What `InFlight.steps_owed` becomes once this is sent.
    steps_owed: int


class Step(NamedTuple):
    runners: list[int]
    steps_owed: int


def next_work(runners: list[Runner], in_flight: InFlight, pace: Pace, run: int) -> list[Chunk | Step]:
    """What to try, best first. Any of it may find no free page. A step takes up to `run` rows of one sequence."""
    reading, stepping = list[int](), list[int]()
    for index, runner in enumerate(runners):
        if pace.is_worth_a_chunk(runner.unread, run):
            reading.append(index)
        elif runner.can_step:
            stepping.append(index)
    # A sequence that cannot run ahead gets a token only as often as the steps in flight come back.
    depth = pace.depth if all(runner.runs_ahead for runner in runners) else min(pace.depth, 2)
    depth = min(depth, _FIRST_DEPTH + min((runners[index].written for index in stepping), default=0))
    may_step = bool(stepping) and in_flight.steps < depth
    step: list[Chunk | Step] = [Step(stepping, max(0, in_flight.steps_owed - 1))] if may_step else []
    if not reading:
        return step
    # One chunk at a time is all that may stand in the way of other sequences. Only the steps that are owed to them may
    # stand in the way of the next chunk.
    if in_flight.has_chunk:
        return step if in_flight.steps_owed else []
    # The shortest prompt goes first.
    reading.sort(key=lambda index: runners[index].unread)
    chunks: list[Chunk | Step] = [
        Chunk(index, _steps_owed(runners[index].unread, pace, depth) if stepping else _FEWEST_OWED)
        for index in reading
    ]
    if not (stepping and in_flight.steps_owed):
        return chunks + step
    # Sequences that wait for a page must not hold up a prompt that has its pages.
    return step + chunks if may_step else []


def _steps_owed(unread: int, pace: Pace, depth: int) -> int:
    """All the steps that may be in flight, after a whole chunk; after a short prompt, their share of that."""
    return min(depth, max(_FEWEST_OWED, depth * unread // pace.chunk))


def chunk_length(unread: int, most: int) -> int:
    """How many of `unread` tokens to read now. No single token is left over, since a CPU adds up a pass of one token
    in another order, and the reply would then depend on where chunks happen to end."""
    return most - 1 if unread == most + 1 and most > 2 else min(unread, most)
