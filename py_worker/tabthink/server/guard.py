"""Who may call. A server on loopback is within reach of every page that its user has open."""

import hmac
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from tabthink.errors import TabthinkError
from tabthink.server.wire import error_response

_LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1"})
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}
ANY = "*"


@dataclass(slots=True, frozen=True)
class Access:
    hosts: frozenset[str] = _LOOPBACK
    origins: frozenset[str] = frozenset()
    key: str | None = None

    @classmethod
    def of(cls, hosts: Sequence[str], origins: Sequence[str], key: str | None) -> "Access":
        """Takes names and addresses as people paste them."""
        return cls(_LOOPBACK | set(map(_allowed_host, hosts)), frozenset(map(_allowed_origin, origins)), key)

    async def require_caller(self, request: Request) -> None:
        """The checks that only the API has: a browser could not send a key for the page's own files."""
        headers = request.headers
        # A foreign page's image or link sends no Origin, and could still set the model to work.
        if "origin" not in headers and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            raise TabthinkError("foreign_origin", "Another site's page may not call this API.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        given = key.strip().encode("latin-1") if scheme.lower() == "bearer" else b""
        if self.key and not hmac.compare_digest(given, self.key.encode()):
            advice = "Send it as `Authorization: Bearer KEY`."
            raise TabthinkError("invalid_api_key", "The API key is missing or wrong.", advice)


class Guard:
    """Refuses a foreign Host, which is how DNS rebinding shows, and a foreign Origin."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope)
        await (error_response(refusal) if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> TabthinkError | None:
        headers, access = Headers(scope=scope), self._access
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not {_host_name(host), ANY} & {*access.hosts, scope["server"][0]}:
            message = f"This server does not answer to the name “{host[:120]}”."
            return TabthinkError("foreign_host", message, "Allow it with --allow-host.")
        if origin is not None and not {origin, ANY} & {*access.origins, f"http://{host}", f"https://{host}"}:
            message = f"Pages from “{origin[:120]}” may not call this server."
            return TabthinkError("foreign_origin", message, "Allow them with --allow-origin.")
        return None


def _host_name(host: str) -> str | None:
    try:
        parts = urlsplit("//" + host)
    except ValueError:
        return None
    return parts.hostname if parts.netloc == host and "@" not in host else None


def _allowed_host(text: str) -> str:
    host = text.strip().rpartition("://")[2].partition("/")[0]
    if name := _host_name(f"[{host}]" if host.count(":") > 1 and "[" not in host else host):
        return name
    raise TabthinkError("bad_option", f"“{text}” is not a host name.")


def _allowed_origin(text: str) -> str:
    scheme, found, rest = text.strip().lower().partition("://")
    host = rest.partition("/")[0]
    if text != ANY and not (found and _host_name(host)):
        raise TabthinkError("bad_option", f"“{text}” is not an origin.", "Write it as https://example.org.")
    return ANY if text == ANY else f"{scheme}://{host.removesuffix(_DEFAULT_PORTS.get(scheme, ''))}"
