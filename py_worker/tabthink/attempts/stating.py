"""Has an attempt state its own final answer, by continuing it for a few tokens. The reply itself stays as it is."""

import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import replace

from tabthink.check.notation.spelling import NUMERAL, plain_digits
from tabthink.check.question import task_of
from tabthink.check.vote import final_answer
from tabthink.check.vote.sameness import NUMBER_WORDS
from tabthink.protocol.generation import Options
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.pieces import Piece
from tabthink.reply.request import Control, Prefix, Request

Generate = Callable[[Request, Control], AsyncGenerator[Piece, None]]

_OPENING = "\n\nFinal answer: $\\boxed{"
#: The continuation is given up at this many characters.
_MAX_LENGTH = 100
#: Another server cannot continue a text, and may think before it answers.
_MAX_TOKENS = 512
_ASKS = re.compile(
    r"[?？]|(?:^|[.,:\n] *)(?:what|who|which|when|where|how (?:many|much|long|old|far)|is|are|does|did|name|find"
    r"|solve|calculate|compute|determine|evaluate|simplify|work out|convert|count)\b|多少|什么|[几谁哪求]|计算",
    re.IGNORECASE,
)
_WANTS_PROSE = re.compile(
    r"^\W*(?:(?:please|can you|could you) )*(?:write|compose|draft|rewrite|explain|describe|summari[sz]e|translate|why"
    r"|tell me (?:an?|about)|how (?:do|does|can|to|are|should))\b|^请?(?:写|解释|介绍|翻译|总结|为什么)",
    re.IGNORECASE,
)


def wants_short_answer(question: str) -> bool:
    """False for a request such as a poem or an explanation, which has nothing to vote on."""
    return bool(task_of(question) or (_ASKS.search(question) and not _WANTS_PROSE.search(question)))


def with_statement(text: str, stated: str | None) -> str:
    """The text by which an attempt is counted and judged."""
    return text if stated is None else f"{text.rstrip()}{_OPENING}{stated}}}$"


async def state_answer(
    generate: Generate, request: Request, reply: Prefix, control: Control
) -> tuple[str | None, int]:
    """The answer with which the model completes "Final answer:" after `reply`, and the tokens that this took."""
    options = Options(temperature=0, max_new_tokens=_MAX_TOKENS)
    prefix = Prefix(reply.reasoning, reply.answer.rstrip() + _OPENING)
    written, stated = Accumulator(), None
    async with aclosing(
        generate(replace(request, options=options, prefix=prefix, varied=False), control)
    ) as pieces:
        async for piece in pieces:
            written.add(piece)
            text = written.content
            stated = final_answer(text if "\\boxed" in text else f"\\boxed{{{text}") if "}" in text else None
            if stated or len(text) > _MAX_LENGTH:
                break
    if not stated and written.end and written.end.reason == "stop":
        stated = final_answer(f"Answer: {written.content}")
    return (stated if stated and _is_from(stated, reply.answer) else None), written.tokens


def _is_from(stated: str, reply: str) -> bool:
    """Whether the statement takes its numbers, or else its words, from the reply. Otherwise it is a new answer."""
    reply = reply.casefold()
    if numbers := _numbers(stated):
        return numbers <= _numbers(reply) | {float(NUMBER_WORDS[it]) for it in NUMBER_WORDS if it in reply}
    words = re.findall(r"[^\W\d]+", re.sub(r"\\[a-z]+", " ", stated).casefold())
    return all(word in reply or word in ("yes", "no", "true", "false") for word in words)


def _numbers(text: str) -> set[float]:
    return {float(plain_digits(number)) for number in re.findall(NUMERAL, text)}
