import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path
from typing import get_args

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import tabthink
from tabthink.check.answers import check_answer
from tabthink.check.gate import refusal
from tabthink.check.verdict import NOTES, Code

QUADRATIC = "Solve the equation x^2 - 3x + 2 = 0"
seeded = settings(derandomize=True, max_examples=15, deadline=None, database=None)
small = st.integers(-12, 12)
nonzero = small.filter(bool)


def verdict(question, boxed):
    return check_answer(question, rf"So the answer is \(\boxed{{{boxed}}}\).").verdict


def polynomial(*coefficients):
    """Highest power first. Written without SymPy, so that the known answers do not come from it."""
    degree = len(coefficients) - 1
    return (
        "".join(f"{c:+}x^{{{degree - n}}}" for n, c in enumerate(coefficients[:-1])) + f"{coefficients[-1]:+}"
    )


@pytest.mark.parametrize(
    ("question", "reply", "shown"),
    [
        (QUADRATIC, r"\boxed{1, 3}", "At x = 3, x^2 - 3*x + 2 is 2, not 0."),
        (QUADRATIC, r"\boxed{1}", "leaves out x = 2"),
        ("What is 48271 × 69621?", r"\boxed{3360675191}", "is 3360675291, not 3360675191"),
        ("What is 1/3 as a decimal?", r"\boxed{0.333}", "as rounded"),
        ("What is log 100?", r"\boxed{2}", "log_10"),
        ("Solve x^2 >= 4", r"\boxed{x \ge 2}", "(-∞, -2] ∪ [2, ∞)"),
        ("Compute 9^9^9^9", r"\boxed{1}", "too large"),
        ("What is 1+1?", r"\boxed{9^{9^{9^9}}}", "too large"),
        ("Compute ((99!)!)!", r"\boxed{1}", "too large"),
        ("Expand (x+1)^100000", r"\boxed{1}", "too large"),
        ("Evaluate x^x when x = 10^99", r"\boxed{1}", "too large"),
        ("Compute " + "(" * 200 + "1" + ")" * 200, r"\boxed{1}", "nested too deeply"),
        pytest.param("1+" * 10**6 + "1", r"\boxed{1}", "longer than", id="long question"),
        pytest.param("1+1", r"\boxed{" * 10**6, "longer than", id="long reply"),
    ],
)
def test_the_detail_shows_the_check(question, reply, shown):
    assert shown in check_answer(question, reply).detail


def test_every_code_and_note_is_worded_in_chinese():
    source = (Path(__file__).parents[3] / "web/shell/checks/details.ts").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^  (\w+): ", source)) == {*get_args(Code), *NOTES}


def test_text_is_never_run(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    assert verdict(f"Compute {code}", "1") == verdict("Compute 1 + 1", code) == "unchecked"
    assert not list(tmp_path.iterdir())


def test_the_gate():
    assert refusal(QUADRATIC, r"\boxed{1}") is None
    assert refusal(QUADRATIC, "I am not sure.").code == "no_answer"
    assert (
        refusal("Lily is three times older than her son. How old is she?", r"\boxed{45}").code
        == "not_understood"
    )


def test_the_gate_the_vote_and_the_arithmetic_load_neither_sympy_nor_the_parser():
    code = (
        "import sys, tabthink.check.arithmetic, tabthink.check.vote, tabthink.check.gate as gate;"
        "print(gate.refusal('1+1', '2'), {'sympy', 'mpmath', 'lark'} & set(sys.modules))"
    )
    root = Path(tabthink.__file__).parents[1]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root, text=True) == "None set()\n"


@seeded
@given(st.integers(2, 10**8), st.integers(2, 10**8), nonzero)
def test_products(a, b, error):
    assert verdict(f"What is {a:,} × {b}?", f"{a * b:,}") == "confirmed"
    expected = {"contradicted", "unchecked"} if (a * b + error) % 1000 == 0 else {"contradicted"}
    assert verdict(f"What is {a:,} × {b}?", a * b + error) in expected


@seeded
@given(nonzero, st.lists(small, min_size=3, max_size=3, unique=True).map(sorted))
def test_quadratics(a, numbers):
    p, q, other = numbers
    body = polynomial(a, -a * (p + q), a * p * q)
    assert verdict(f"Solve {body} = 0", f"{q}, {p}") == "confirmed"
    assert verdict(f"Solve {body} = 0", p) == "incomplete"
    assert verdict(f"解方程 {body} = 0", f"{p}, {other}") == "contradicted"
    inside = f"Solve {body} {'<' if a > 0 else '>'} 0"
    assert verdict(inside, f"{p} < x < {q}") == "confirmed"
    assert verdict(inside, f"({p}, {other})") == verdict(inside, f"[{p}, {q})") == "contradicted"
    assert verdict(f"Factor {body}", f"{a}(x{-p:+})(x{-q:+})") == "confirmed"
    assert verdict(f"Factor {body}", f"{a}(x{-p:+})(x{-other:+})") == "contradicted"
    tidy = str(sp.Poly([a, -a * (p + q), a * p * q], sp.Symbol("x")).as_expr()).replace("**", "^")
    assert verdict(f"Expand {a}(x{-p:+})(x{-q:+})", tidy) in (
        {"confirmed"} if p * q else {"confirmed", "unchecked"}
    )
    assert verdict(f"Expand {a}(x{-p:+})(x{-other:+})", body) == "contradicted"


@seeded
@given(small, small, st.integers(1, 9), st.integers(1, 9), nonzero)
def test_systems(x, y, a, b, error):
    question = f"Solve {a}x + y = {a * x + y} and x - {b}y = {x - b * y}"
    assert verdict(question, f"x = {x}, y = {y}") == "confirmed"
    assert verdict(question, f"({x}, {y + error})") == "contradicted"


@seeded
@given(nonzero, small, small, st.integers(1, 5), nonzero)
def test_calculus(a, b, c, n, error):
    function, slope = polynomial(a, b, c, 0), polynomial(3 * a, 2 * b, c)
    wrong_slope = polynomial(3 * a, 2 * b + error, c)
    for question, right, wrong in [
        (f"Differentiate {function}", slope, wrong_slope),
        (f"Integrate {slope}", f"{function} + C", f"{function}{error:+}x + C"),
        (rf"\int_0^{n} ({slope}) dx", area := a * n**3 + b * n**2 + c * n, area + error),
        (rf"\lim_{{x \to 0}} \frac{{\sin({a}x)}}{{{n}x}}", Fraction(a, n), Fraction(a, n) + error),
    ]:
        assert (verdict(question, right), verdict(question, wrong)) == ("confirmed", "contradicted"), question
