"""One request that has been read, and the writing of its answer."""

from collections.abc import AsyncIterator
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

    def __init__(self, body: Json, model: str) -> None:
        """Raises TabthinkError for a body that cannot be honoured by `model`."""

    async def whole(self, arrivals: Arrivals) -> Json: ...

    def frames(self, arrivals: Arrivals) -> AsyncIterator[Frame]:
        """The answer as a stream. A failure is one of its frames."""


def require_model(asked: str | None, model: str) -> None:
    if asked and asked.lower() not in (model.lower(), model.lower().rpartition("/")[2]):
        raise TabthinkError(
            "model_not_found", f"`model` is “{asked[:120]}”, and the only one here is {model}."
        )


def model_card(model: str, context: int, created: int) -> Json:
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
