"""Decides, without SymPy or the parser, whether loading them could lead to a verdict."""

from tabthink.check.final import find_final
from tabthink.check.question import read_question
from tabthink.check.verdict import Unclear, Verdict


def refusal(question: str, answer: str) -> Verdict | None:
    """The unchecked verdict that `check_answer` would give, if the words alone settle it."""
    try:
        find_final(answer, read_question(question))
    except Unclear as unclear:
        return unclear.verdict
    return None


def worth_checking(question: str, answer: str) -> bool:
    """False only if `check_answer` would say unchecked."""
    return refusal(question, answer) is None
