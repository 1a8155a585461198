"""A model's name and its hub, as people type or paste them."""

import re
from urllib.parse import urljoin, urlsplit

from tabthink.errors import TabthinkError
from tabthink.hosts import is_nearby, with_scheme
from tabthink.library.catalog import DEFAULT_HUB, DEFAULT_MODEL
from tabthink.library.manifest import FOLDER

_PART = r"\w[\w.-]{0,95}"
_NAME = re.compile(
    rf"(?:(?:https?://)?(?:huggingface|hf)\.co/)?({_PART}(?:/{_PART})?)(?:/(?:tree|blob)/main\b.*|/)?(?:[?#].*)?"
)
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?(/|$)", re.IGNORECASE)


def model_name(text: str | None) -> str:
    """`owner/name`, from that or from the address of the model's page."""
    if not (text := (text or "").strip()):
        return DEFAULT_MODEL
    if match := _NAME.fullmatch(text):
        return match[1]
    raise TabthinkError(
        "bad_model_name",
        f"“{text[:120]}” is not a model's name.",
        "Write it as owner/name.",
        params={"reason": "typed", "name": text[:120]},
    )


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
