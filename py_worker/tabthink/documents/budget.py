"""Counting tokens, and choosing passages that fit."""

from collections.abc import Callable, Iterable

from tabthink.documents.passages import Passage
from tabthink.errors import TabthinkError
from tabthink.reply.replier import Replier
from tabthink.reply.request import Message

#: The passages have the usual tokens; more if the device reads more in a short wait, and fewer if the usual would
#: take longer than a long one. In seconds.
SHORT_WAIT, LONG_WAIT = 8, 60
FEWEST_TOKENS, USUAL_TOKENS, MOST_TOKENS = 1000, 1500, 4000
#: A longer text is taken not to fit, which spares counting it.
MOST_CHARACTERS_PER_TOKEN = 8
#: A server tells neither its context nor its tokens, so these are assumed.
SERVER_CONTEXT = 8192
SERVER_BYTES_PER_TOKEN = 3
#: Tokens, at most.
_BLANK_LINE = 2


def context_of(replier: Replier) -> int:
    return replier.measure([]).context or SERVER_CONTEXT


def passage_tokens(replier: Replier) -> int:
    """The budget for passages. They take no more than a quarter of a large context, which the chat needs too."""
    speed = replier.measure([]).prefill_tps
    wished = max(USUAL_TOKENS, speed * SHORT_WAIT)
    by_speed = int(max(FEWEST_TOKENS, min(wished, speed * LONG_WAIT))) if speed else USUAL_TOKENS
    return min(by_speed, max(USUAL_TOKENS, context_of(replier) // 4), MOST_TOKENS)


class Counter:
    """A text's tokens. One that the context cannot hold counts as the whole context."""

    def __init__(self, replier: Replier) -> None:
        self._replier = replier
        usage = replier.measure([Message("user", "")])
        self._context = usage.context
        #: The template's own tokens.
        self.frame = usage.prompt_tokens

    def __call__(self, text: str) -> int:
        if not (text and self._context):
            return -(-len(text.encode("utf-8", "replace")) // SERVER_BYTES_PER_TOKEN)
        if len(text) > MOST_CHARACTERS_PER_TOKEN * self._context:
            return self._context
        try:
            return self._replier.measure([Message("user", text)]).prompt_tokens - self.frame
        except TabthinkError as error:
            if error.code != "prompt_too_long":
                raise
            return self._context

    def cut(self, text: str, tokens: int) -> str:
        """A start of `text` that fits."""
        while text and (size := self(text)) > tokens:
            text = text[: int(len(text) * min(0.9, max(0, tokens) / size))]
        return text


def within(ranked: Iterable[Passage], tokens: int, count: Callable[[str], int]) -> list[Passage]:
    """The best that fit together, with their labels and the blank lines between them."""
    chosen, misses = [], 0
    for passage in ranked:
        if (size := count(passage.text) + _BLANK_LINE) <= tokens:
            chosen.append(passage)
            tokens -= size
        elif (misses := misses + 1) == 10:
            break
    return chosen
