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
        (GLASSES, "So he pays $64 for the 16 glasses.", "$64"),
        (GLASSES, "The cost is 40 + 24 = 64 dollars. Let me know if you have 2 more!", "64 dollars"),
        (GLASSES, "Therefore they cost **$64** (that is 8 pairs).\n\nI hope this helps.", "$64"),
        (GLASSES, "8 × 8 = 64\n#### 64", "64"),
        (
            GLASSES,
            "**Final Answer:**\n\nHe must pay **64 dollars** for 8 pairs of them in the shop.",
            "64 dollars",
        ),
        (GLASSES, "\\boxed{60}\nThe final answer is 64.", "64"),
        (GLASSES, "<think>The answer is 64", None),
        (GLASSES, "The answer is 64. That is for 8 pairs.", "64"),
        (GLASSES, "So he pays $64, since 8 pairs cost $8 each.", "$64"),
        (GLASSES, "So he spends $64 on buying 8 pairs.", "$64"),
        ("How long does it take?", "So it takes 2 hours and 30 minutes.", "2 hours and 30 minutes"),
        ("Why?", "The\xa0answer\xa0is\xa064.\r\n", "64"),
        (GLASSES, "I cannot tell.", None),
        ("How many cats are left?", "That leaves three cats.", "three"),
        ("小明有 5 个苹果，吃了 2 个，还剩多少？", "所以还剩3个苹果。", "3"),
        ("Solve x^2-5x+6=0", "So \\(x = \\boxed{2}\\) or \\(x = \\boxed{3}\\).", "2, 3"),
        ("Solve x^2-5x+6=0", "The solutions are x = 2 and x = 3.", "x = 2 and x = 3"),
        ("Find the derivative of x^3 + 2x", "So the derivative is $3x^2 + 2$.", "3x^2 + 2"),
        (PLANETS, "The correct answer is B) Jupiter.", "B"),
        (PLANETS, "Jupiter is the largest.", "B"),
        (PLANETS, "\\boxed{\\text{(B)}}", "B"),
        ("What is the capital of France?", "The capital of France is Paris.", "Paris"),
        ("What is the capital of France?", "Paris is the capital of France. It lies on the Seine.", "Paris"),
        ("Is 91 prime?", "No, it is 7 × 13.", "No"),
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
    verdicts = {"c": "confirmed", "x": "contradicted"}
    return tally(
        [Attempt(it and f"\\boxed{{{it.rstrip('cx')}}}", it and verdicts.get(it[-1])) for it in attempts]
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
        (["", ""], None, 0, False, True),
    ],
)
def test_the_tally(attempts, chosen, votes, tied, decided):
    result = count(*attempts)
    assert (result.chosen, result.votes, result.tied, result.decided) == (chosen, votes, tied, decided)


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
