"""Questions built from parts: givens, sets of numbers and operations on them."""

import re
from pathlib import Path

import pytest

from tabthink.check.answers import check_answer
from tabthink.check.question.grammar import RULES

LINES = Path(__file__).with_name("queries.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("line", [line for line in LINES if line and not line.startswith("#")])
def test_the_right_answer_is_confirmed_and_a_wrong_one_contradicted(line):
    question, *answers = line.split(" :: ")
    for answer, verdict in zip(answers, ("confirmed", "contradicted"), strict=True):
        found = check_answer(question, f"\\boxed{{{answer.removeprefix('?')}}}")
        assert found.verdict == ("unchecked" if answer.startswith("?") else verdict), found.detail


def test_every_part_of_the_grammar_is_defined():
    used = set(re.findall(r"<(\w+)>", str(RULES)))
    assert used - set(RULES) == {"expression", "relation", "letters", "ordinal"}
