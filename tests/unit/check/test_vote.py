"""Reading final answers, comparing them, and counting votes."""

from itertools import combinations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.check.vote import Attempt, final_answer, same_answer, tally

GLASSES = "Glasses cost $5, and every second one 60% of that. How much do 16 glasses cost?"
PLANETS = "Which is largest?\nA) Mars\nB) Jupiter\nC) Venus"


@pytest.mark.parametrize(
    ("question", "reply", "answer"),
    [
        (GLASSES, "It is 60.</think>First \\boxed{40}. In all:\n\\[\n\\boxed{\\$64}\n\\]", "\\$64"),
        (GLASSES, "8 × 8 = 64\n#### 64", "64"),
        (GLASSES, "**Final Answer:**\n\n**64 dollars**", "64 dollars"),
        (GLASSES, "\\boxed{60}\nThe final answer is 64.", "64"),
        (GLASSES, "<think>The answer is 64", None),
        (GLASSES, "The answer is 64. That is for 8 pairs.", "64"),
        (GLASSES, "$64.", "$64"),
        ("Why?", "The\xa0answer\xa0is\xa064.\r\n", "64"),
        ("Solve x^2-5x+6=0", "So \\(x = \\boxed{2}\\) or \\(x = \\boxed{3}\\).", "2, 3"),
        ("Solve it", "So x = \\boxed{2}, y = \\boxed{3}.", "x = 2, y = 3"),
        (PLANETS, "The correct answer is B) Jupiter.", "B"),
        (PLANETS, "Answer: Jupiter", "B"),
        (PLANETS, "\\boxed{\\text{(B)}}", "B"),
        ("What is the capital of France?", "Paris.", "Paris"),
        # Nothing is guessed from prose.
        (GLASSES, "So he pays $64 for the 16 glasses.", None),
        (GLASSES, "The answer is on page 37.", None),
        (GLASSES, "The answer is not obvious.", None),
        (GLASSES, "I cannot tell.", None),
        ("Which is larger, 9.9 or 9.11?", "9.9 is larger than 9.11", None),
        ("Write a poem about spring", "Buds open.\nBirds sing.\nIt is warm.\nI count 3 clouds.", None),
        ("Write a function that adds 2 + 2", "```python\nprint(4)\n```", None),
        ("Why is the sky blue?", "Light of 450 nm scatters most. So the sky is blue.", None),
    ],
)
def test_the_final_answer(question, reply, answer):
    assert final_answer(reply, question) == answer


#: The answers of a row are the same, and differ from those of every other row.
ROWS = [
    ["1/2", "0.5", r"\frac12", r"\dfrac{1}{2}", ".50", "50%", r"50\%", "x = 1/2"],
    ["$18", "18 dollars", r"\$18.00", r"18 \text{ dollars}", "18"],
    ["-18", "−18", "-$18"],
    ["2 hours", "120 minutes"],
    ["2 minutes"],
    ["2 hours and 30 minutes", "2.5 hours"],
    ["1,200,000", "1.2 million", r"1,\!200,\!000", r"1.2 \times 10^6"],
    ["3 1/2", r"3\frac{1}{2}", "7/2", "3.5 cups"],
    ["31/2"],
    ["20/3", "6.67"],
    ["6.7"],
    ["three", "3 cats", "3"],
    ["3x"],
    ["5 °C", "5°C", "5 degrees Celsius"],
    ["5 °F", r"5^\circ \text{F}"],
    ["7 km north"],
    ["7 km south"],
    ["2, 2, 3"],
    ["2, 3, 3", "3, 2, 3"],
    [r"3\sqrt{13}", r"\sqrt{117}", "10.82"],
    ["2(x+1)", "2x + 2"],
    ["x = 2 or x = -2", r"\pm 2", "-2, 2"],
    ["(1, 4)", r"\left(1,\ 4.0\right)"],
    ["(4, 1)", r"\begin{pmatrix} \frac82 \\ 1 \end{pmatrix}"],
    ["[1, 4)"],
    ["Paris", "paris.", r"\text{Paris}"],
    ["Pairs"],
    ["(B)", "B"],
    ["123456789012345678901"],
    ["123456789012345678902"],
]


def test_which_answers_are_the_same():
    assert [(a, b) for row in ROWS for a, b in product(row, row) if not same_answer(a, b)] == []
    pairs = (pair for rows in combinations(ROWS, 2) for pair in product(*rows))
    assert [pair for pair in pairs if same_answer(*pair)] == []


def count(*attempts):
    """A letter after a number is its verdict."""
    verdicts = {"c": "confirmed", "x": "contradicted", "i": "incomplete"}
    return tally(
        [Attempt(it and f"\\boxed{{{it.rstrip('cxi')}}}", it and verdicts.get(it[-1])) for it in attempts]
    )


@pytest.mark.parametrize(
    ("attempts", "chosen", "votes", "tied", "decided"),
    [
        (["1", "2", "2.0"], 1, 2, False, True),
        (["1", "2"], None, 1, True, True),
        (["1", "1", None], 0, 2, False, True),
        (["1", "1", "2", None], 0, 2, False, False),
        (["1x", "1", "2"], 2, 1, False, True),
        (["1", "1", "2", "2c", None, None], 3, 2, False, True),
        (["1x", "2x", None], None, 0, False, False),
        (["1i", "1i", "1i", "2", None], 3, 1, False, False),
        (["1i", "1i", None], 0, 2, False, False),
        (["", ""], None, 0, False, True),
    ],
)
def test_the_tally(attempts, chosen, votes, tied, decided):
    result = count(*attempts)
    assert (result.chosen, result.votes, result.tied, result.decided) == (chosen, votes, tied, decided)


@pytest.mark.parametrize(
    ("question", "replies", "votes"),
    [
        ("When did it end?", ["It ended in 1945.", "The war ended in 1945."], 2),
        ("When did it end?", ["It ended in 1945.", "The war never ended in 1945."], 0),
        ("What did it cost?", [f"It cost {n} pounds, according to page 37." for n in (9000, 12000)], 0),
        ("Put 2 and 1 in order", ["\\boxed{1, 2}", "\\boxed{2, 1}"], 1),
        ("Name the roots", ["\\boxed{1, 2}", "\\boxed{2, 1}"], 2),
    ],
)
def test_attempts_agree_only_on_what_they_say(question, replies, votes):
    assert tally([*map(Attempt, replies)], question).votes == votes


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.lists(st.sampled_from("123"), min_size=1, max_size=8), st.integers(0, 8))
def test_what_is_decided_stays_so(answers, finished):
    early = count(*answers[:finished], *[None] * len(answers[finished:]))
    assert not early.decided or early.answer == count(*answers).answer


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(
    st.lists(
        st.lists(st.sampled_from([*"019x.,^/-=(){}$%± \n", "\\frac", "\\boxed{", "answer is "])), max_size=3
    )
)
def test_any_text_can_be_counted(texts):
    assert tally([Attempt("".join(text)) for text in texts], "How many?").votes <= len(texts)
