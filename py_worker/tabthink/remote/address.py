"""A server's address, as people type or paste it."""

import re
from urllib.parse import urlsplit

from tabthink.errors import TabthinkError
from tabthink.hosts import with_scheme

#: The services whose API is not at /v1.
_PATHS = {
    "openrouter.ai": "/api/v1",
    "api.groq.com": "/openai/v1",
    "api.fireworks.ai": "/inference/v1",
    "api.deepinfra.com": "/v1/openai",
    "dashscope.aliyuncs.com": "/compatible-mode/v1",
    "generativelanguage.googleapis.com": "/v1beta/openai",
}
OLLAMA_PORT, LM_STUDIO_PORT = 11434, 1234


def base_url(text: str) -> str:
    """From a host, a base URL, or the address of one of its routes."""
    text = with_scheme(text.strip())
    try:
        parts = urlsplit(text)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query or re.search(r"\s", text):
        advice = "Write it as https://host/v1, with no password and no query."
        raise TabthinkError("bad_server", "That is not a server's address.", advice)
    host = parts.netloc.lower()
    path = re.sub(r"(/chat/completions|/models)?/*$", "", parts.path)
    usual = _PATHS.get(host, "/v1")
    # Ollama's own API is under /api, and OpenAI's beside it.
    if f"{usual}/".startswith(f"{path}/") or (parts.port == OLLAMA_PORT and f"{path}/".startswith("/api/")):
        path = usual
    return f"{parts.scheme}://{host}{path}"
