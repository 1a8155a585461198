"""A server's address and key, and the requests that it is sent."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from tabthink.errors import TabthinkError
from tabthink.nesting import parse_json
from tabthink.remote import failures
from tabthink.remote.address import base_url
from tabthink.remote.ports import Broken, Exchange, Fetch

#: Seconds for which the list of models may take.
LISTING_PATIENCE = 15.0
#: Seconds between looks at a reply's flags while the server is silent.
GLANCE = 0.1


def json_of(text: str) -> Any:
    """None for what is not JSON."""
    try:
        return parse_json(text.encode())
    except ValueError:
        return None


class Endpoint:
    def __init__(self, fetch: Fetch, url: str, key: str | None) -> None:
        self.url = base_url(url)
        self.host = urlsplit(self.url).netloc
        self._fetch, self._key = fetch, (key or "").strip() or None
        if self._key and not re.fullmatch(r"[ -~]+", self._key):
            raise TabthinkError(
                "server_key",
                "The API key holds characters that cannot be sent.",
                "Paste it again.",
                params={"reason": "unsendable"},
            )

    async def models(self) -> dict[str, str]:
        """Each model's owner, by its id. Empty if the server keeps no list."""
        status, text = await self._ask("/models", None)
        if status not in (200, 404, 405):
            raise self.refusal(json_of(text), status)
        match json_of(text):
            case {"data": list(cards)}:
                named = [card for card in cards if isinstance(card, dict) and isinstance(card.get("id"), str)]
                return {card["id"]: str(card.get("owned_by")) for card in named}
            case None if status == 200 and text.lstrip().startswith("<"):
                raise failures.not_an_api(self.url)
        return {}

    async def require_completions(self, model: str) -> None:
        """For a server that lists no models. It is sent no messages, which the right route refuses as a bad request."""
        status, text = await self._ask("/chat/completions", json.dumps({"model": model, "messages": []}))
        answer = json_of(text)
        if status in (400, 422, 429, 500) or (isinstance(answer, dict) and "choices" in answer):
            return
        if status in (401, 403) or (status == 404 and answer and "model" in text.lower()):
            raise self.refusal(answer, status)
        if status != 200 or not text.lstrip().startswith("data:"):
            raise failures.not_an_api(self.url)

    async def _ask(self, route: str, body: str | None) -> tuple[int, str]:
        with closing(self._fetch(self.url + route, self._key, body)) as exchange:
            try:
                async with asyncio.timeout(LISTING_PATIENCE):
                    return await exchange.status(), await exchange.text()
            except Broken as error:
                raise failures.unreachable(self.url, error.obstacle) from None
            except TimeoutError:
                raise failures.unreachable(self.url) from None

    async def complete(self, body: dict[str, object]) -> AsyncGenerator[list[str] | None, None]:
        """The frames of each read; and None during a silence, so that the caller may stop. Closing aborts it."""
        with closing(self._fetch(self.url + "/chat/completions", self._key, json.dumps(body))) as exchange:
            read = asyncio.ensure_future(self._open(exchange))
            streamed = False
            try:
                while True:
                    while not (await asyncio.wait([read], timeout=GLANCE))[0]:
                        yield None
                    if (frames := read.result()) is None:
                        break
                    read = asyncio.ensure_future(exchange.frames())
                    streamed |= bool(frames)
                    yield frames
                if not streamed:
                    yield self._as_frames(await exchange.text())
            except Broken:
                return
            finally:
                # The abort makes it fail, and nobody is left to hear of that.
                asyncio.gather(read, return_exceptions=True)

    def refusal(self, body: object, status: int | None = None) -> TabthinkError:
        return failures.refusal(self.host, self._key, body, status)

    def _as_frames(self, body: str) -> list[str]:
        """For a server that does not stream, and sends the whole reply as plain JSON."""
        match json_of(body):
            case {"choices": [_, *_]} | {"error": dict() | str()}:
                return [body, "[DONE]"]
        # A stream that was cut before the end of its first frame.
        if re.match(r"\s*($|:|data|event|id:|retry:)", body):
            return []
        raise failures.not_an_api(self.url)

    async def _open(self, exchange: Exchange) -> list[str] | None:
        try:
            if (status := await exchange.status()) != 200:
                raise self.refusal(json_of(await exchange.text()), status)
        except Broken as error:
            raise failures.unreachable(self.url, error.obstacle) from None
        return []
