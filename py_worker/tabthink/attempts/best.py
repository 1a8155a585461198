"""The best of several attempts as one reply, for programs: the worker, the server and the Python API."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from dataclasses import replace

from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.generate.sampling import next_seed
from tabthink.protocol.generation import Consensus
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.merge import merged
from tabthink.reply.pieces import Finished, Piece
from tabthink.reply.replier import Replier
from tabthink.reply.request import Control, Prefix, Request


def nth_attempt(request: Request, index: int) -> Request:
    """The first is the reply that the request would get alone. The others are sampled, even if that is greedy."""
    options = replace(request.options, attempts=None, seed=next_seed(request.options.seed, index))
    if index and options.temperature == 0:
        options.temperature = None
    return replace(request, options=options, varied=index > 0)


def generate(
    replier: Replier, request: Request, control: Control, judge: Judge | None
) -> AsyncGenerator[Piece, None]:
    """As `replier.generate`, but honours the option `attempts`."""
    if (count := request.options.attempts or 1) == 1:
        return replier.generate(request, control)
    replies = [replier.generate(nth_attempt(request, index), control) for index in range(count)]
    return best_of(replies, request, judge, replier.generate, control)


async def best_of(
    replies: Sequence[AsyncIterator[Piece]],
    request: Request,
    judge: Judge | None,
    generate: Callable[[Request, Control], AsyncGenerator[Piece, None]],
    control: Control,
) -> AsyncGenerator[Piece, None]:
    """The pieces of the reply whose final answer most share. They come once the vote is decided.

    Replies that could no longer change it are left unfinished. A reply that fails has no vote; if no other
    finishes, its failure is raised. `generate` continues a reply that states no answer, under `control`.
    """
    from tabthink.attempts.poll import Poll

    poll, failures = Poll(request, len(replies), judge, generate), []
    pieces: list[list[Piece]] = [[] for _ in replies]
    texts = [Accumulator() for _ in replies]

    async def surviving(reply: AsyncIterator[Piece]) -> AsyncIterator[Piece]:
        try:
            async for piece in reply:
                yield piece
        except TabthinkError as error:
            failures.append(error)
            yield Finished("interrupted")

    async with aclosing(merged([*map(surviving, replies)])) as arrivals:
        async for index, piece in arrivals:
            texts[index].add(piece)
            pieces[index].append(piece)
            if isinstance(piece, Finished):
                if piece.reason == "stop":
                    await poll.note_whole(
                        index, Prefix(texts[index].reasoning, texts[index].content), control
                    )
                    await poll.judge()
                else:
                    poll.note_cut(index)
                if poll.tally.decided:
                    break

    tally, ends = poll.tally, {index: text.end for index, text in enumerate(texts) if text.end}
    whole = [index for index, end in ends.items() if end.reason == "stop"]
    if failures and not whole:
        raise failures[0]
    best = min(whole or ends) if poll.best is None else poll.best
    for piece in pieces[best][:-1]:
        yield piece
    answer = tally.leader.answer if tally.leader else None
    consensus = Consensus(answer, tally.votes, len(replies), tally.tied, tally.confirmed)
    yield replace(
        ends[best], consensus=consensus, spent_tokens=poll.tokens + sum(text.tokens for text in texts)
    )
