"""Stop strings, which may span any number of pieces."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from dataclasses import replace

from tabthink.reply.pieces import CallDelta, Delta, Finished, Piece
from tabthink.reply.request import Control


async def until_stop(
    pieces: AsyncIterator[Piece], stops: Sequence[str], control: Control
) -> AsyncGenerator[Piece, None]:
    """Ends the answer before the first stop string to be completed. Reasoning and calls are not searched."""
    held: Delta | None = None
    stopped_at: int | None = None
    async for piece in pieces:
        if isinstance(piece, Finished):
            if stopped_at is not None:
                piece = replace(piece, reason="stop", tokens=stopped_at)
            elif held and held.text:
                yield held
            yield piece
        elif stopped_at is not None:
            continue
        elif isinstance(piece, Delta) and piece.phase == "answering":
            text = (held.text if held else "") + piece.text
            if found := [(at + len(stop), at) for stop in stops if (at := text.find(stop)) >= 0]:
                control.stop, stopped_at, cut = "stop", piece.tokens, min(found)[1]
            else:
                cut = next(at for at in range(len(text) + 1) if _may_open(text[at:], stops))
            if held and held.logprobs:
                piece = replace(piece, logprobs=held.logprobs + piece.logprobs)
            held = replace(piece, text=text[cut:], logprobs=[] if cut else piece.logprobs)
            if cut:
                yield replace(piece, text=text[:cut])
        else:
            if isinstance(piece, CallDelta) and held and held.text:
                yield held
                held = None
            yield piece


def _may_open(text: str, stops: Sequence[str]) -> bool:
    return not text or any(stop.startswith(text) for stop in stops)
