"""How an import is refused."""

from tabthink.errors import Params, TabthinkError

KNOWN_FORMATS = (
    "Tabthink reads its own JSON, OpenAI messages, and the exports of ChatGPT, Claude, DeepSeek, llama.cpp and "
    "Open WebUI."
)
IN_PARTS = "Import it in parts."


def refusal(reason: str, message: str, advice: str = "", **values: str | float) -> TabthinkError:
    """`reason` and `values` let the page word it in another language."""
    params: Params = {"reason": reason, **values}
    return TabthinkError("bad_import", message, advice, params=params)
