"""OpenAI's `POST /v1/embeddings`."""

import base64
import struct
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal

from tabthink.embedding.model import NAME, TOKEN_LIMIT, WIDTH, Embedder
from tabthink.errors import TabthinkError
from tabthink.openai.exchange import Json, model_among
from tabthink.openai.fields import LABELS, Fields, unsupported

#: Texts in one request, as with OpenAI; and in one call of the model, between which a request can be called off.
INPUT_LIMIT, _BATCH = 2048, 32


async def embeddings(
    body: Json, chat_models: Sequence[str], opened: Callable[[], Awaitable[Embedder]]
) -> Json:
    """`opened` is called only for a good request, as it may download the model.

    A client that has one setting for its model may name a chat model. The answer names the model that was used.
    """
    fields = Fields(body)
    model_among(fields.take("model", str), [NAME, *chat_models])
    given = fields.require("input", str | list[Any])
    texts = [given] if isinstance(given, str) else given
    encoding = fields.take("encoding_format", Literal["float", "base64"], "float")
    if fields.take("dimensions", int, WIDTH) != WIDTH:
        raise unsupported("dimensions", f"The vectors have {WIDTH}.")
    fields.refuse_rest(*LABELS)
    if not all(isinstance(text, str) for text in texts):
        raise TabthinkError(
            "bad_message", "`input` must be text or a list of texts.", "Token ids are not taken."
        )
    if not 1 <= len(texts) <= INPUT_LIMIT or not all(texts):
        raise TabthinkError(
            "bad_message", f"`input` must have from 1 to {INPUT_LIMIT:,} texts, and no empty one."
        )

    embedder, data, tokens = await opened(), list[Json](), 0
    for first in range(0, len(texts), _BATCH):
        vectors, counts = await embedder.embed(texts[first : first + _BATCH])
        for place, count in enumerate(counts):
            raw = vectors[4 * WIDTH * place : 4 * WIDTH * (place + 1)]
            vector = (
                base64.b64encode(raw).decode() if encoding == "base64" else struct.unpack(f"<{WIDTH}f", raw)
            )
            item = {"object": "embedding", "index": first + place, "embedding": vector}
            data.append(item | {"truncated": True} if count > TOKEN_LIMIT else item)
            tokens += min(count, TOKEN_LIMIT)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "data": data, "model": NAME, "usage": usage}
