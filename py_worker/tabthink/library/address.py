"""A model's name and its hub, as people type or paste them."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urljoin, urlsplit

from tabthink.errors import TabthinkError
from tabthink.formats import format_of
from tabthink.hosts import is_nearby, with_scheme
from tabthink.library.catalog import DEFAULT_HUB, DEFAULT_MODEL
from tabthink.library.manifest import FOLDER

_PART = r"\w[\w.-]{0,95}"
_NAME = re.compile(
    rf"(?:(?:https?://)?(?:www\.)?(?:huggingface|hf)\.co/)?(?P<model>{_PART}(?:/{_PART})?)"
    rf"(?::(?P<tag>{_PART})|/(?:tree|blob|resolve)/main(?:/(?P<path>[^?#]*))?|/)?(?:\?(?P<query>[^#]*))?(?:#.*)?"
)
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?(/|$)", re.IGNORECASE)


@dataclass(slots=True, frozen=True)
class Address:
    #: As `owner/name`.
    model: str
    #: A GGUF file of it, by its type or by its path.
    type: str | None = None
    file: str | None = None


def address_of(text: str | None) -> Address:
    """From `owner/name`, `owner/name:Q4_K_M`, or the address of the model's page or of one of its GGUF files."""
    if not (text := (text or "").strip()):
        return Address(DEFAULT_MODEL)
    if not (match := _NAME.fullmatch(text)):
        raise TabthinkError(
            "bad_model_name",
            f"“{text[:120]}” is not a model's name.",
            "Write it as owner/name.",
            params={"reason": "typed", "name": text[:120]},
        )
    shown = dict(parse_qsl(match["query"] or "")).get("show_file_info")
    tag, path = match["tag"], match["tag"] or shown or unquote(match["path"] or "")
    if format_of(path) == "gguf":
        return Address(match["model"], file=file_path(path))
    # Ollama calls the default `latest`.
    return Address(match["model"], tag.upper() if tag and tag != "latest" else None)


def file_path(text: str) -> str:
    """A path that stays inside its repository."""
    if "\\" in text or len(text) > 500 or {"", ".", ".."} & {*text.split("/")}:
        raise TabthinkError(
            "bad_option",
            f"`file` must be a path in the repository, not “{text[:120]}”.",
            params={"reason": "field", "field": "file"},
        )
    return text


def hub_url(text: str | None, site: str) -> str:
    """An absolute URL with no slash at its end. One that starts with no host starts at `site`."""
    if (text := (text or "").strip()) in ("", FOLDER):
        return text or DEFAULT_HUB
    if _HOST.match(text) or (is_nearby(text) and not text.startswith(".")):
        text = with_scheme(text)
    try:
        parts = urlsplit(urljoin(site, text))
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query or parts.fragment:
        raise TabthinkError(
            "bad_hub",
            "The hub is not a base URL.",
            "Write it as https://host/path, with no password and no query.",
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


def host_of(hub: str) -> str:
    return urlsplit(hub).netloc or "the folder"
