"""The exact value of an expression made of numerals alone, without SymPy."""

import ast
import math
import operator
import re
from dataclasses import dataclass
from fractions import Fraction

NUMERAL = r"(?:[1-9][0-9]{0,2}(?:(?:,|\{,\}|\\,|,\\!)[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?"
_MAX_BITS = 600
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_SPELLINGS = [
    (re.compile(pattern), python)
    for pattern, python in [
        (r"\\left|\\right|\\?\$", ""),
        (r"\\times|\\cdot|[×·⋅]|(?<=[0-9)] )x(?= [0-9(])", "*"),
        (r"\\div|÷", "/"),
        (r"[−–]", "-"),
        (r"\\[dt]?frac\{([^{}]+)\}\{([^{}]+)\}", r"((\1)/(\2))"),
        (r"\^\{([^{}]+)\}", r"^(\1)"),
    ]
]
# People disagree on 6/2(1+2), 1/2 / 1/4, 2^1/2, 2^3^2 and -3^2, and 2\frac{1}{2} is not a product.
_AMBIGUOUS = re.compile(
    r"/ *(?:[-0-9.^]+|\([^()]*\)) *[/(]|\^[-0-9.]+[/^]|(?:^|\() *-[0-9.]+\^|[0-9] *\(\(|[0-9] +\(|\) +[0-9]"
    r"|\*\*|!!|\. |\.$"
)


@dataclass(frozen=True, slots=True)
class Value:
    """`slack` is how far `exact` moves if long decimals such as 3.14 stand for rounded numbers."""

    exact: Fraction
    slack: Fraction


def plain_digits(numeral: str) -> str:
    """`numeral` without its thousands separators."""
    return re.sub(r"[^0-9.]", "", numeral)


def evaluate(expression: str) -> Value | None:
    """The value of plain or LaTeX arithmetic; None if it is anything else, ambiguous or huge."""
    text = re.sub(NUMERAL, lambda match: plain_digits(match[0]), expression)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda match: "^" + match[0].translate(_SUPERSCRIPTS), text)
    for pattern, python in _SPELLINGS:
        text = pattern.sub(python, text)
    text = text.strip()
    if _AMBIGUOUS.search(text) or not re.fullmatch(r"[-+*/^()!0-9. ]+", text):
        return None
    text = re.sub(r"(?<=[0-9)])\(", "*(", text).replace("^", "**")
    text = re.sub(r"([0-9.]+)!", r"factorial(\1)", text)
    try:
        return _value(ast.parse(text, mode="eval").body, text)
    except (SyntaxError, ValueError, ZeroDivisionError):
        return None


def _value(node: ast.expr, source: str) -> Value:
    match node:
        case ast.Constant():
            digits = source[node.col_offset : node.end_col_offset]
            places = len(digits.partition(".")[2])
            rounded = places >= 2 and len(digits.replace(".", "").lstrip("0")) >= 3
            return Value(Fraction(digits), Fraction(1, 2 * 10**places) if rounded else Fraction(0))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = _value(operand, source)
            return Value(-inner.exact, inner.slack)
        case ast.Call(func=ast.Name(), args=[ast.Constant(value=int(n))]) if n <= 100:
            return Value(Fraction(math.factorial(n)), Fraction(0))
        case ast.BinOp(left=left, op=op, right=right):
            a, b = _value(left, source), _value(right, source)
            exact = _apply(op, a.exact, b.exact)
            if not (a.slack or b.slack):
                return Value(exact, Fraction(0))
            corners = (
                _apply(op, a.exact + da, b.exact + db)
                for da in {a.slack, -a.slack}
                for db in {b.slack, -b.slack}
            )
            return Value(exact, max(abs(corner - exact) for corner in corners))
    raise ValueError("not arithmetic")


def _apply(op: ast.operator, a: Fraction, b: Fraction) -> Fraction:
    if isinstance(op, ast.Pow):
        bits = max(a.numerator.bit_length(), a.denominator.bit_length())
        if b.denominator != 1 or bits * abs(b) > _MAX_BITS or a == b == 0:
            raise ValueError("not a small rational power")
        return a ** int(b)
    if type(op) not in _OPERATORS:
        raise ValueError("not arithmetic")
    result: Fraction = _OPERATORS[type(op)](a, b)
    if max(result.numerator.bit_length(), result.denominator.bit_length()) > 2 * _MAX_BITS:
        raise ValueError("too large")
    return result
