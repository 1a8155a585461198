"""Writes a formula as LaTeX in the way that it was parsed, so that a misreading is plain to see."""

import re

from tabthink.check.notation.spelling import RELATION, normalise, split_outside
from tabthink.check.notation.syntax import Node, branches, parse, tokens, unwrapped
from tabthink.check.verdict import Unclear

_SIGNS = {"*": r"\times ", "÷": r"\div ", "%": r"\%", "°": r"^\circ ", "…": r"\dots ", "π": r"\pi "}
_SIGNS |= {"⦃": r"\{", "⦄": r"\}", "\\mod": r"\bmod ", "\\repeat": r"\frac"}
_SHAPES = {"group": r"\left({}\right)", "tuple": r"\left({}\right)", "bars": r"\left|{}\right|"}
_SHAPES |= {"floor": r"\left\lfloor {}\right\rfloor ", "ceiling": r"\left\lceil {}\right\rceil "}
_COMMANDS = {"\\root": r"\sqrt[{}]{{{}}}", "\\binom": r"\binom{{{}}}{{{}}}"}


def typeset(text: str) -> str:
    """LaTeX for a normalised formula, a relation, or a list of them."""
    if len(items := split_outside(text, "[,;]")) > 1:
        return r",\ ".join(map(typeset, items))
    if len(sides := re.split(f"({RELATION}|≡)", text)) > 1:
        return " ".join(side if at % 2 else typeset(side.strip()) for at, side in enumerate(sides))
    try:
        return _tex(parse(text))
    except Unclear:
        return _sign_by_sign(text)


def as_typed(tex: str) -> str:
    """The LaTeX of `typeset` as people type it."""
    text = normalise(tex.replace(r"\Rightarrow", "⇒"))
    for _ in range(4):
        text = re.sub(r"\\binom\{([^{}]*)\}\{([^{}]*)\}", r"C(\1, \2)", text)
        text = re.sub(r"\\root\{([^{}]*)\}\{([^{}]*)\}", r"(\2)^(1/\1)", text)
        text = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r" (\1)/(\2)", text)
        text = re.sub(r"(?<!frac|inom|root)(?<!\})\{([^{}]*)\}", r"(\1)", text)
    text = re.sub(r"(?<=[/^_])\((\w|[0-9.]+)\)|(?<![\w)])\((\w+)\)(?=/)", r"\1\2", " ".join(text.split()))
    text = re.sub(r"(?<=[a-z]{2}) (?=[_^])|(?<=sqrt) |(?<=[(\\]) | (?=[),])|\\", "", text)
    return re.sub(r"(?<=[\w)])(?<![a-z]{2}) (?=\(|[a-zπ]\b)", "", text).replace("*", "×")


def _sign_by_sign(text: str) -> str:
    """For notation that is expanded before it is parsed, such as sums with dots and numerals in other bases."""
    text = re.sub(r"\bsqrt ?(?:\(([^()]*)\)|([0-9.]+|[a-z])|(?=\{))", r"\\sqrt{\1\2}", text)
    text = re.sub(r"\\root\{([^{}]*)\}", r"\\sqrt[\1]", text.replace(r"\sqrt{}", r"\sqrt"))
    text = re.sub(r"(?<=[_^])(?:\(([^()]*)\)|(-?[0-9]+))", r"{\1\2}", text)
    text = re.sub(r"\\(matrix|lcm)", r"\\operatorname{\1}", text)
    return re.sub(r"\\mod|\\repeat|.", lambda it: _SIGNS.get(it[0], it[0]), text)


def _tex(node: Node) -> str:
    parts, marks = branches(node), [_SIGNS.get(it, it) for it in tokens(node)]
    match node.data:
        case "number" | "letter":
            return marks[0]
        case "sum" | "term":
            return _operations(parts, marks)
        case "raised":
            base = _SHAPES["group"] if parts[0].data in ("command", "marked") else "{}"
            return f"{base.format(_tex(parts[0]))}^{{{_bare(parts[1])}}}"
        case "marked":
            return _tex(parts[0]) + marks[0]
        case "applied":
            return _applied(parts[0], parts[1:])
        case "command":
            return _COMMANDS.get(marks[0], r"\frac{{{}}}{{{}}}").format(*map(_bare, parts))
        case "call":
            return _call(marks[0][1:], parts[0])
        case kind if kind in _SHAPES:
            return _SHAPES[kind].format(", ".join(map(_tex, parts)))
    return "".join(marks) + " ".join(map(_tex, parts))


def _bare(node: Node) -> str:
    """Without the outer brackets, which a fraction bar, a root or an exponent makes needless."""
    node = unwrapped(node)
    return _bare(branches(node)[0]) if node.data == "group" else _tex(node)


def _operations(operands: list[Node], operators: list[str]) -> str:
    written = [_tex(operands[0])]
    for at, operator in enumerate(operators):
        if operator == "/":
            written[-1] = rf"\frac{{{_bare(operands[at])}}}{{{_bare(operands[at + 1])}}}"
        else:
            written += [operator.strip(), _tex(operands[at + 1])]
    return " ".join(written)


def _applied(head: Node, items: list[Node]) -> str:
    name, power = tokens(head)[0], ""
    if items[0].data == "raised" and branches(items[0])[0].data == "group":
        *items, exponent = branches(items[0])
        power = f"^{{{_bare(exponent)}}}"
    argument = _bare(items[0]) if len(items) == 1 else " ".join(map(_tex, items))
    if name in ("sqrt", "cbrt"):
        return rf"\sqrt{'[3]' * (name == 'cbrt')}{{{argument}}}{power}"
    scripts = "".join(f"{'^' if it.data == 'height' else '_'}{{{_bare(it)}}}" for it in branches(head))
    return rf"\operatorname{{{name}}}{scripts}\left({argument}\right){power}"


def _call(name: str, argument: Node) -> str:
    if name != "matrix":
        return rf"\operatorname{{{name}}}{_tex(argument)}"
    rows = (" & ".join(map(_tex, branches(unwrapped(row)))) for row in branches(argument))
    return r"\begin{pmatrix}" + r" \\ ".join(rows) + r"\end{pmatrix}"
