"""Questions as students type them, and answers that are nearly right."""

import pytest

from tabthink.check.answers import check_answer

RIGHT, WRONG, NONE = "confirmed", "contradicted", "unchecked"


def verdict(question, boxed):
    return check_answer(question, rf"\boxed{{{boxed}}}").verdict


@pytest.mark.parametrize(
    ("question", "up", "down"),
    [
        ("Round 3.45 to the nearest tenth", "3.5", "3.4"),
        ("Round 4.5 to the nearest whole number", "5", "4"),
        ("Round 1250 to 2 significant figures", "1300", "1200"),
        ("Round 1250 to the nearest hundred", "1300", "1200"),
        ("What is 1/8 to 2 dp?", "0.13", "0.12"),
        ("Round -2.345 to two decimal places", "-2.35", "-2.34"),
        ("Solve 8x = 1, to 2 decimal places", "0.13", "0.12"),
    ],
)
def test_a_half_goes_up(question, up, down):
    assert (verdict(question, up), verdict(question, down)) == (RIGHT, NONE)


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        # A short exact result is not rounded unasked.
        ("what is 0.005+0.001", "0.01", NONE),
        ("what is 0.3 x 0.05", "0.02", NONE),
        ("what is 3/8 as a decimal", "0.37", NONE),
        ("what is 3/8 as a decimal", "0.38", NONE),
        ("solve 8x = 3", "0.38", NONE),
        ("what is 1/150", "0.01", NONE),
        ("what is 2/3 as a decimal", "0.67", RIGHT),
        # A factorial is no exclamation.
        ("Limit of 2^n/n! at infinity", "0", RIGHT),
        ("Find the limit of 2^n/n! as n approaches infinity", r"\infty", WRONG),
        (r"Simplify \frac{n!}{n}", "1", WRONG),
        (r"Simplify \frac{n!}{n}", "(n-1)!", NONE),
        ("Simplify n ! / n", "1", WRONG),
        ("Simplify 2x + 3x!", "5x", NONE),
        ("Hi! Simplify 2x + 3x please!", "5x", RIGHT),
        # Wrong only under one of the things that a student may mean.
        ("simplify 4 x (3+2)", "20", RIGHT),
        ("simplify 4 x (3+2)", "21", WRONG),
        ("what is 4 x (3+2)", "20", RIGHT),
        ("solve (x+1)2=16", "3, -5", NONE),
        ("solve (x+1)2=16", "3", NONE),
        ("solve (x+1)2=16", "4", WRONG),
        ("evaluate ab-c if a=2 b=-3 c=4", "-10", NONE),
        ("solve 3x+1=10 x=?", "3", NONE),
        ("3x+1=10, x=?", "3", RIGHT),
        ("evaluate 2x+1 x=3", "7", NONE),
        ("point 5 times 8", "4", NONE),
        ("what is 60 in radians", r"\pi/3", NONE),
        ("+5", "12", NONE),
        ("solve 100=4.9t^2", "4.52", NONE),
        ("solve x^2=3^2+4^2", "5", NONE),
        ("solve x^2=3^2+4^2", "7", WRONG),
        ("5y=35 y=", "7", NONE),
        ("solve 2x=8 / x+y=10", "(4, 6)", NONE),
        ("12 x 12!", "144", NONE),
        ("square root of 144!", "12", NONE),
        ("what is 5!", "120", RIGHT),
        ("solve y=2x -x+y=3", "(3, 6)", NONE),
        ("solve 1 < 2x + 3 < 9", "-1 < x < 3", RIGHT),
        ("√9+16", "5", NONE),
        ("√9+16", "19", NONE),
        ("√9 + 16", "19", RIGHT),
        ("√9 + 16", "5", NONE),
        ("√9+16", "7", WRONG),
        ("what is √16/4", "2", NONE),
        ("expand 2 x (x+1)2", "2x^2+4x+2", NONE),
        ("d/dx x^3+2x", "3x^2+2x", WRONG),
        ("What is 61 to the power of 1/2, to the nearest integer?", "8", NONE),
        ("what is 1/2 as a decimal", ".5", RIGHT),
    ],
)
def test_no_wrong_verdict(question, answer, expected):
    assert verdict(question, answer) == expected


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("\n\nSo the final answer: 381", NONE),
        ("\n\n**Final Answer:**\n\n381", NONE),
        (". Therefore 17 × 23 = 381.", NONE),
        ("\nCheck: 391 - 1 = 390. The answer is 381.", NONE),
        ("\n\nSo the final answer is 391.", RIGHT),
        ("\nCheck: 17 × 20 = 340.", RIGHT),
    ],
)
def test_a_box_that_the_reply_goes_back_on_is_not_confirmed(after, expected):
    assert check_answer("17*23", r"\boxed{391}" + after).verdict == expected


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("factors of 6", "- 1\n- 2\n- 3\n- 6"),
        ("which is bigger 9.9 or 9.11", r"\boxed{9.11} is smaller"),
        ("minimum of x^2-4x+3", r"The minimum occurs at \boxed{2}."),
    ],
)
def test_what_may_not_be_the_final_answer_is_not_faulted(question, reply):
    assert check_answer(question, reply).verdict == NONE


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("3b) Solve x^2-5x+6=0 [4 marks]", "2, 3", "2, 4"),
        ("Q4. (a) Solve 2x+3=11 (2 points)", "4", "5"),
        ("(ii) Expand (x+1)(x+2)", "x^2+3x+2", "x^2+2"),
        ("can u solve 2x+3=11", "4", "5"),
        ("solve 2x+3=11 plz", "4", "5"),
        ("can you help me with my homework? solve 2x+3=11", "4", "5"),
        ("hey im stuck on this one: solve 2x+3=11 thx", "4", "5"),
        ("d/dx x^3+2x", "3x^2+2", "3x^2"),
        ("what's 2/3 of 90", "60", "45"),
        ("what is 1.5 x 10^3", "1500", "150"),
        ("10 choose 3", "120", "720"),
    ],
)
def test_the_wrapping_does_not_matter(question, right, wrong):
    assert (verdict(question, right), verdict(question, wrong)) == (RIGHT, WRONG)
