"""One request that has been read, and the writing of its answer."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple, Protocol

from tabthink.errors import TabthinkError
from tabthink.openai.parameters import Parameters
from tabthink.protocol.generation import TokenLogprob
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.pieces import Finished, Piece

#: Each piece, with the index of its choice. A failure raises TabthinkError.
Arrivals = AsyncIterator[tuple[int, Piece]]
Json = dict[str, Any]


class Frame(NamedTuple):
    """A server-sent event. `data` is one line."""

    data: str
    event: str | None = None


class Exchange(Protocol):
    parameters: Parameters

    def __init__(self, body: Json, models: Sequence[str]) -> None:
        """Raises TabthinkError for a body that none of `models` can honour."""

    async def whole(self, arrivals: Arrivals) -> Json: ...

    def frames(self, arrivals: Arrivals) -> AsyncIterator[Frame]:
        """The answer as a stream. A failure is one of its frames."""


def model_among(asked: str | None, models: Sequence[str]) -> str:
    """The one that has that id, or that part after its slash; the first, if none is asked for."""
    if not asked:
        return models[0]
    whole = [model for model in models if model.lower() == asked.lower()]
    short = [model for model in models if model.lower().rpartition("/")[2] == asked.lower()]
    if found := whole or short:
        return asked if asked in found else found[0]
    here = f"the only one here is {models[0]}" if len(models) == 1 else f"those here are {', '.join(models)}"
    raise TabthinkError("model_not_found", f"`model` is “{asked[:120]}”, and {here}.")


def model_card(model: str, context: int | None, created: int) -> Json:
    return {
        "id": model,
        "object": "model",
        "created": created,
        "owned_by": "tabthink",
        "max_model_len": context,
    }


def token_counts(replies: list[Accumulator]) -> tuple[Finished, int]:
    """The first reply's end, which tells of the prompt, and the tokens that were written for all."""
    end = replies[0].end or Finished("stop")
    return end, end.spent_tokens or sum(reply.tokens for reply in replies)


def consensus_of(end: Finished | None) -> Json:
    return {"consensus": asdict(end.consensus)} if end and end.consensus else {}


def logprob_of(token: TokenLogprob) -> Json:
    def entry(each: TokenLogprob) -> Json:
        # JSON has no infinity, and OpenAI writes this in its place.
        return {"token": each.text, "logprob": max(each.logprob, -9999.0), "bytes": each.bytes}

    return entry(token) | {"top_logprobs": [entry(each) for each in token.top]}
