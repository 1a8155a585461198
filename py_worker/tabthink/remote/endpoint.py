"""A server's address and key, its list of models, and its failures in words."""

import asyncio
import json
import re
from collections.abc import AsyncGenerator
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from tabthink.errors import TabthinkError
from tabthink.nesting import parse_json
from tabthink.remote.ports import Broken, Exchange, Fetch

#: Seconds for which the list of models may take.
LISTING_PATIENCE = 15.0
#: Seconds between looks at a reply's flags while the server is silent.
_GLANCE = 0.1
_NEARBY = re.compile(r"(localhost|[\d.]+|\[.*\])(:\d+)?(/|$)", re.IGNORECASE)


def base_url(text: str) -> str:
    """From a host, a base URL, or the address of one of its routes."""
    text = text.strip()
    if "://" not in text:
        text = ("http://" if _NEARBY.match(text) else "https://") + text
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query or re.search(r"\s", text):
        advice = "Write it as https://host/v1, with no password and no query."
        raise TabthinkError("bad_server", "That is not a server's address.", advice)
    path = re.sub(r"(/chat/completions|/models)?/*$", "", parts.path)
    return f"{parts.scheme}://{parts.netloc.lower()}{path or '/v1'}"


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
                "server_key", "The API key holds characters that cannot be sent.", "Paste it again."
            )

    async def models(self) -> dict[str, str]:
        """Each model's owner, by its id. Empty if the server keeps no list."""
        with closing(self._fetch(self.url + "/models", self._key, None)) as exchange:
            try:
                async with asyncio.timeout(LISTING_PATIENCE):
                    status, text = await exchange.status(), await exchange.text()
            except (Broken, TimeoutError):
                raise self._unreachable() from None
        if status not in (200, 404, 405):
            raise self.refusal(json_of(text), status)
        match json_of(text):
            case {"data": list(cards)}:
                named = [card for card in cards if isinstance(card, dict) and isinstance(card.get("id"), str)]
                return {card["id"]: str(card.get("owned_by")) for card in named}
        return {}

    async def complete(self, body: dict[str, object]) -> AsyncGenerator[list[str] | None, None]:
        """The frames of each read; and None during a silence, so that the caller may stop. Closing aborts it."""
        with closing(self._fetch(self.url + "/chat/completions", self._key, json.dumps(body))) as exchange:
            read = asyncio.ensure_future(self._open(exchange))
            try:
                while True:
                    while not (await asyncio.wait([read], timeout=_GLANCE))[0]:
                        yield None
                    if (frames := read.result()) is None:
                        return
                    read = asyncio.ensure_future(exchange.frames())
                    yield frames
            except Broken:
                return
            finally:
                # The abort makes it fail, and nobody is left to hear of that.
                asyncio.gather(read, return_exceptions=True)

    def refusal(self, body: object, status: int | None = None) -> TabthinkError:
        """For an error status, or an error in a stream."""
        words, code = "", None
        match body:
            case {"error": {"message": str(words)} as error}:
                code = error.get("code")
            case {"error": str(words)} | {"message": str(words)} | {"detail": str(words)}:
                pass
        if self._key:
            # This text is stored with the chat.
            words = words.replace(self._key, "…")
        said = f"It said: {words[:500]}" if words else ""
        if status == 401:
            return TabthinkError(
                "server_key", f"{self.host} needs {'another' if self._key else 'an'} API key."
            )
        if code == "context_length_exceeded":
            return TabthinkError("prompt_too_long", f"The chat is too long for {self.host}.", said)
        if status == 429:
            return TabthinkError("server_busy", f"{self.host} is busy, or a quota is used up.", said)
        what = f"answered with status {status}" if status else "failed while it wrote"
        return TabthinkError("server_failed", f"{self.host} {what}.", said)

    async def _open(self, exchange: Exchange) -> list[str] | None:
        try:
            if (status := await exchange.status()) != 200:
                raise self.refusal(json_of(await exchange.text()), status)
        except Broken:
            raise self._unreachable() from None
        return []

    def _unreachable(self) -> TabthinkError:
        return TabthinkError(
            "server_unreachable",
            f"{self.host} cannot be reached.",
            "Check that it runs, and that it allows this page's origin: `tabthink serve` takes --allow-origin.",
        )
