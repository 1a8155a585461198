"""The routes under `/v1` that take a POST."""

from tabthink.openai.completions import Completion
from tabthink.openai.exchange import Exchange
from tabthink.openai.responses import Response

EXCHANGES: dict[str, type[Exchange]] = {"/chat/completions": Completion, "/responses": Response}
