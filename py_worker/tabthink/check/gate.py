"""Decides, without SymPy or the parser, whether loading them could lead to a verdict."""

import re

from tabthink.check.question import read_question, task_of
from tabthink.check.reply.final import find_final
from tabthink.check.verdict import Unclear, Verdict

_CALCULATION = (
    r"(?:[-+*/×÷^]|\\times|\\div|\\cdot) ?[0-9a-z(][^=\n]{0,60}= ?\W{0,3}[0-9\\]|\b[a-z] ?= ?-?[0-9]"
)
_ASKS_NUMBER = r"(?is)^\D*[0-9].*(?:\bhow (?:many|much|old|long|far)\b|\bwhat\b|多少|几)|[0-9] ?[=+×÷^]"


def refusal(question: str, answer: str) -> Verdict | None:
    """The unchecked verdict that `check_answer` would give, if the words alone settle it."""
    try:
        find_final(answer, read_question(question))
    except Unclear as unclear:
        return unclear.verdict
    return None


def is_maths(question: str, reply: str) -> bool:
    """Whether a reader could take `reply` for a maths answer, and so should be told whether it was checked."""
    prose = re.sub(r"(?s)```.*?(?:```|$)|`[^`\n]*`", "", reply)
    numeric = re.search(_ASKS_NUMBER, question[:2000]) and re.search("[0-9]", prose)
    return bool("\\boxed" in reply or numeric or re.search(_CALCULATION, prose) or task_of(question))
