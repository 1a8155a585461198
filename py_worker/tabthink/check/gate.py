"""Decides, without SymPy or the parser, whether loading them could lead to a verdict."""

import re

from tabthink.check.question import read_question, task_of
from tabthink.check.reply.final import find_final
from tabthink.check.verdict import Unclear, Verdict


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
    calculates = re.search(
        r"[0-9a-z)}] ?(?:[-+*/×÷^]|\\times|\\div|\\cdot)[^=\n]{1,60}= ?\W{0,3}[0-9\\]|\b[a-z] ?= ?-?[0-9]",
        prose,
    )
    counts = re.search(
        r"(?is)[0-9].*\b(?:how (?:many|much|old|long|far)|what)\b|[0-9].*(?:多少|几)|[0-9] ?[=+×÷^]",
        question[:2000],
    )
    return bool(
        "\\boxed" in reply or calculates or (counts and re.search("[0-9]", prose)) or task_of(question)
    )
