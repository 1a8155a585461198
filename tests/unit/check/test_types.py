"""An answer is compared only as the type that its question asks for, under every bracketing of the question."""

import itertools
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.check.answers import check_answer
from tabthink.check.vote import Attempt, tally

RIGHT, WRONG, SHORT, NONE = "confirmed", "contradicted", "incomplete", "unchecked"
seeded = settings(derandomize=True, max_examples=12, deadline=None, database=None)
small = st.integers(2, 12)


def check(question, boxed):
    return check_answer(question, rf"The answer is \boxed{{{boxed}}}")


def verdict(question, boxed):
    return check(question, boxed).verdict


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        # A percent sign belongs to the whole fraction before it.
        ("Write 1/3 as a percent", r"33\frac{1}{3}\%", RIGHT),
        ("what is 12 1/2% of 80", "10", RIGHT),
        ("write 3/4% as a decimal", "0.0075", RIGHT),
        # One of the options.
        ("Which is bigger, 1/3 or 0.33?", "0.33", WRONG),
        ("Which is bigger, pi or 3.14?", "3.14", WRONG),
        ("smallest of 2/3, 0.67, 0.7", "0.67", WRONG),
        ("smallest of 2/3, 0.67, 0.7", "2/3", RIGHT),
        ("what is the value of the tens digit in 345", "40", NONE),
        ("what is the value of the tens digit in 345", "4", NONE),
        # Bracketings.
        ("8.4 x 10^6 ÷ 2.1 x 10^3", r"4 \times 10^3", NONE),
        ("8.4 x 10^6 ÷ 2.1 x 10^3", r"4 \times 10^9", NONE),
        ("8.4 x 10^6 ÷ 2.1 x 10^3", r"4 \times 10^2", WRONG),
        ("the product of 6 and 7 minus 2", "40", NONE),
        ("the product of 6 and 7 minus 2", "41", WRONG),
        ("divide 20 by 4 plus 1", "6", NONE),
        ("the sum of 8 and 4 divided by 2", "6", NONE),
        ("half of 10 + 2", "7", NONE),
        ("10 minus 3 minus 2", "5", RIGHT),
        ("what is 3√27", "3", NONE),
        ("convert 11111111 to hexadecimal", "FF", NONE),
        ("1000(1+0.06/4)^4*2", "1126.49", NONE),
        ("the sum of 10 and 6/2", "8", NONE),
        ("integrate x from 1 to 2 plus 1", "2.5", NONE),
        # Questions that only look like ones that are checked.
        ("round 45.67% to 1 decimal place", "0.5", NONE),
        ("which is bigger 1/2 or 2/4", "1/2", NONE),
        ("proper factors of 12", "2, 3, 4, 6", NONE),
        ("gradient of y=x^2 at x=3", "6", NONE),
        ("5th term of the sequence 1, 2, 4", "11", NONE),
        ("add 10% to 60", "66", NONE),
        ("round 44+44 to the nearest ten", "80", NONE),
        ("convert 45° to a fraction", "1/8", NONE),
        ("prime numbers up to 13", "2, 3, 5, 7, 11", NONE),
        ("smallest 1 digit number", "0", NONE),
        ("which is bigger 1.500 or 900", "1.500", NONE),
        ("domain of 1/(x^2-4)", r"x \ne 2 \text{ or } x \ne -2", NONE),
        ("simplify -6/-8", r"\frac{-3}{-4}", NONE),
        ("sin(10) in radians", "0.174", NONE),
        ("simplify (1-cos^2 x)/sin x", r"\sin x", RIGHT),
        ("simplify e^x*e^x", "(e^x)^2", NONE),
        # Order, labels and repeats.
        ("coefficients of 2x^2+3x+5", "a=5, b=3, c=2", WRONG),
        ("coefficients of 2x^2+5", "a=2, b=0, c=5", RIGHT),
        ("vertex of y=x^2-4x+3", "-1, 2", WRONG),
        ("vertex of y=x^2-4x+3", "2, -1", RIGHT),
        ("prime factors of 18", "2, 2, 3", WRONG),
        ("prime factors of 18", "2, 3, 3", RIGHT),
        ("prime factors of 18", "2, 3", NONE),
        ("solve x^2 - 5x + 6 = 0", "2, 2, 3", NONE),
        ("what are the square roots of 81", "9", SHORT),
        ("what are the square roots of 81", r"\pm 9", RIGHT),
        # Forms.
        ("write 11/4 as a mixed number", "11/4", SHORT),
        ("write 11/4 as a mixed number", r"2\frac{3}{4}", RIGHT),
        ("Convert 3 1/2 to an improper fraction", "3½", SHORT),
        ("simplify sqrt(50)", "7.07", NONE),
        ("15% of 80", r"1200\%", NONE),
        ("round 2.996 to 2dp", "3", NONE),
        ("round 3.14159 to 2dp", "3.14", RIGHT),
        ("find the determinant of [[1,2],[3,4]]", "-2", RIGHT),
        ("find the determinant of [[1,2],[3,4]]", "2", WRONG),
    ],
)
def test_the_verdict(question, answer, expected):
    assert verdict(question, answer) == expected


@pytest.mark.parametrize(
    ("question", "answer", "worked"),
    [
        ("Write 1/3 as a percent", r"33\%", r"\frac{1}{3} = 33\frac{1}{3}\%"),
        ("the product of 6 and 7 minus 2", "1", r"6 \times \left(7 - 2\right) = 30"),
        ("solve x/2 + 3 = 7", "9", r"\frac{x}{2} + 3 = 7 \;\Rightarrow\; x = 8"),
        ("what is sin 30", "0.5", r"\operatorname{sin}\left(30^\circ \right) = \frac{1}{2}"),
        ("factors of 6", "1, 6", r"\text{factors of}\ 6:\ 1,\ 2,\ 3,\ 6"),
        ("What is the airspeed of a swallow?", "11", ""),
    ],
)
def test_a_verdict_shows_the_question_as_it_was_read_with_its_result(question, answer, worked):
    assert check(question, answer).worked == worked


@seeded
@given(small, small, small)
def test_the_question_repeated_is_not_confirmed_where_a_form_was_asked_for(a, b, c):
    improper = Fraction(a * b + 1, b)
    for asked, formula in [
        ("write {} as a mixed number", improper),
        ("write {} as an improper fraction", f"{a} 1/{b}"),
        ("write {} as a decimal", improper),
        ("write {} as a decimal", f"{a}%"),
        ("write {} as a percentage", improper),
        ("write {} as a fraction", f"0.{a}5"),
        ("round {} to 1 decimal place", f"{a}.{b}7"),
        ("simplify {}", f"{a * c}/{b * c}"),
        ("simplify {}", f"sqrt({a * a * b})"),
        ("simplify {}", f"{a}x + {b}x"),
        ("simplify {}", f"x^{a} * x^{b}"),
        ("expand {}", f"(x + {a})(x + {b})"),
        ("factor {}", f"x^2 + {a + b}x + {a * b}"),
        ("prime factorization of {}", a * b),
        ("what is {}", f"{a} * {b} + {c}"),
    ]:
        assert verdict(asked.format(formula), formula) != RIGHT, (asked, formula)


@seeded
@given(st.fractions(0, 9, max_denominator=13).filter(lambda it: (it * 10**6).denominator > 1), st.randoms())
def test_of_listed_options_only_one_is_confirmed(value, random):
    options = [str(value), f"{float(value):.2f}", f"{float(value):.4f}"]
    random.shuffle(options)
    for word, pick in (("largest", max), ("smallest", min)):
        confirmed = [it for it in options if verdict(f"{word} of {', '.join(options)}", it) == RIGHT]
        assert set(map(Fraction, confirmed)) == {pick(map(Fraction, options))}


@seeded
@given(st.lists(small, min_size=3, max_size=3, unique=True))
def test_an_ordered_answer_permuted_is_not_confirmed(numbers):
    a, b, c = numbers
    for question, shape, right in [
        (f"vertex of y = (x - {a})^2 + {b}", "{}, {}", (a, b)),
        (f"midpoint of (0, 0) and ({2 * a}, {2 * b})", "({}, {})", (a, b)),
        (f"solve x + y = {a + b}, x - y = {a - b}", "({}, {})", (a, b)),
        (f"solve x + y = {a + b}, x - y = {a - b}", "x = {}, y = {}", (a, b)),
        (f"coefficients of {a}x^2 + {b}x + {c}", "a = {}, b = {}, c = {}", (a, b, c)),
    ]:
        for order in itertools.permutations(right):
            assert (verdict(question, shape.format(*order)) == RIGHT) == (order == right), (question, order)


@settings(seeded, max_examples=200)
@given(
    st.lists(st.sampled_from(["13.75", "13.754", "13.750", "55/4", "110/8", "5"]), min_size=1), st.randoms()
)
def test_the_chosen_attempt_is_never_faulted_while_another_stands(answers, random):
    verdicts = {"13.75": RIGHT, "13.750": RIGHT, "55/4": NONE, "110/8": SHORT, "13.754": WRONG, "5": WRONG}
    attempts = [Attempt(None)] * len(answers)
    for index in random.sample(range(len(answers)), len(answers)):
        attempts[index] = Attempt(rf"\boxed{{{answers[index]}}}", verdicts[answers[index]])
        if (result := tally(attempts)).decided:
            break
    if {RIGHT, NONE} & {verdicts[it] for it in answers}:
        assert verdicts[answers[result.chosen]] in (RIGHT, NONE)
