"""What went wrong with a server, in words."""

from urllib.parse import urlsplit

from tabthink.errors import Params, TabthinkError, network_off
from tabthink.hosts import is_nearby
from tabthink.remote.address import LM_STUDIO_PORT, OLLAMA_PORT

_ALLOWING = {
    "ollama": "for Ollama, put the origin in OLLAMA_ORIGINS and restart it",
    "lm_studio": "for LM Studio, turn on CORS in its server settings",
    "tabthink": "`tabthink serve` takes --allow-origin",
}


def unreachable(url: str, obstacle: str = "") -> TabthinkError:
    """A browser does not say whether the server is down or has refused the page. See `Broken` for `obstacle`."""
    parts = urlsplit(url)
    if obstacle == "NetworkOff":
        return network_off(parts.netloc)
    # Other browsers let a secure page reach plain HTTP on this computer, and Chrome on the local network too.
    if obstacle == "MixedContentInWebKit" or (obstacle == "MixedContent" and not is_nearby(parts.netloc)):
        return TabthinkError(
            "server_unreachable",
            f"{'Safari' if obstacle == 'MixedContentInWebKit' else 'The browser'} does not let a page on HTTPS, "
            f"as this one is, reach {parts.netloc} over plain HTTP.",
            "Run `tabthink serve` and open its own page, at http://127.0.0.1:8000/, which can reach any server. "
            "Or give the server an HTTPS address.",
            params={"reason": "mixed_content", "host": parts.netloc},
        )
    program = {OLLAMA_PORT: "ollama", LM_STUDIO_PORT: "lm_studio"}.get(parts.port or 0)
    how = _ALLOWING[program] if program else "; ".join(_ALLOWING.values())
    advice = (
        f"Check that it runs, and that it allows this page's origin: {how}. For a server on your own computer or "
        "network, the browser must allow this site local network access, in its site settings."
    )
    params: Params = {"host": parts.netloc, "reason": program or "any"}
    return TabthinkError("server_unreachable", f"{parts.netloc} cannot be reached.", advice, params=params)


def refusal(host: str, key: str | None, body: object, status: int | None = None) -> TabthinkError:
    """For an error status, or an error in a stream."""
    words, code = "", None
    match body:
        case {"error": {"message": str(words)} as error}:
            code = error.get("code")
        case {"error": str(words)} | {"message": str(words)} | {"detail": str(words)}:
            pass
    # This text is stored with the chat.
    words = (words.replace(key, "…") if key else words)[:500]
    said = f"It said: {words}" if words else ""
    if status == 401:
        message = f"{host} needs {'another' if key else 'an'} API key."
        return TabthinkError(
            "server_key", message, params={"reason": "wrong" if key else "missing", "host": host}
        )
    if code == "context_length_exceeded":
        message = f"The chat is too long for {host}."
        return TabthinkError("prompt_too_long", message, said, params={"reason": "server", "host": host})
    if status == 429:
        return TabthinkError("server_busy", f"{host} is busy, or a quota is used up.", said)
    if status is None:
        params: Params = {"reason": "midway", "host": host, "said": words}
        return TabthinkError("server_failed", f"{host} failed while it wrote.", said, params=params)
    params = {"reason": "status", "host": host, "status": status, "said": words}
    return TabthinkError("server_failed", f"{host} answered with status {status}.", said, params=params)


def not_an_api(url: str) -> TabthinkError:
    return TabthinkError(
        "server_failed",
        f"{url} answered, but not as OpenAI's API does.",
        "Check the address, which often ends in /v1.",
        params={"reason": "not_an_api", "url": url},
    )


def ended_early(host: str, reason: str) -> TabthinkError | None:
    """The error for a `finish_reason` which means that the reply is not whole."""
    if reason == "content_filter":
        message = f"The content filter of {host} ended this reply, so it is not whole."
        return TabthinkError("server_filtered", message)
    if reason in ("error", "abort", "insufficient_system_resource", "tool_calls", "function_call"):
        message = f"{host} ended this reply early, and gave `{reason}` as the reason."
        return TabthinkError(
            "server_failed", message, params={"reason": "early", "host": host, "said": reason}
        )
    return None
