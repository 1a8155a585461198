"""Other things that loose notation may have meant. An answer that is right for one is not contradicted."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tabthink.check.final import Final
from tabthink.check.notation import FUNCTIONS, RELATION, split_outside
from tabthink.check.query.parser import parse_query
from tabthink.check.task import Task

_DEGREES = (r"(?<![0-9.])(1[5-9]|[2-9][0-9]|[1-9][0-9]{2})(?![0-9.°])", r"\1°")
_BRACKETS = [
    (r"\^([0-9]+/[0-9]+)", r"^{\1}"),  # x^3/2
    (r"\^([0-9]+[a-z])", r"^{\1}"),  # x^2x
    (r"\^(-?[a-z][-+][0-9]+)", r"^{\1}"),  # 2^x+1
    (r"\^([a-z])\^([0-9])", r"^{\1*\2}"),  # e^x^2
    (r"(sin|cos|tan) ?(\([^()]*\) ?\^(?:[0-9]+|\{[0-9]+\}))", r"\1(\2)"),  # sin(x+1)^2
    (r"(sin|cos|tan|ln|log) ?([a-zθ])(\^(?:[0-9]+|\{[0-9]+\}))", r"(\1(\2))\3"),  # ln x^2
    (rf"({FUNCTIONS}) ?([0-9]*[a-z] ?[-+] ?[0-9]+)(?![\w^])", r"\1(\2)"),  # sqrt x+2
    (r"/([a-z][-+][0-9]+)(?![\w^])", r"/(\1)"),  # 1/x+1
]
_OF_QUESTION = [
    (r"(?<=[0-9)}]) ?[xX] ?(?=[0-9(\\]|sqrt)", " * "),  # 4 x (3+2)
    (r"(?<=[0-9)}]) [xX] (?=-?[0-9(a-z])", " * "),  # 4 x -3, 3 x y
    (r"(?<=\))([2-9])(?![0-9.])", r"^{\1}"),  # (x+1)2, pasted from (x+1)²
    (r"(?<=sin|cos|tan) ?([23]) ?(?=[a-zθ(])", r"^{\1} "),  # sin2x
    (r"(sqrt|cbrt|ln|log) ?(?![ ({_^])([^=<>≤≥;,()]+)", r"\1(\2)"),  # √9+16
    (r"(sqrt|cbrt|ln|log) ?([\w.^]+ ?[-+*/] ?[\w.^]+)", r"\1(\2)"),  # √9+16 - 1
    (r"/([0-9.]+\*[0-9.]+)", r"/(\1)"),  # -8/2*2
    (r"(^|; )- ", r"\1"),  # bullets
    (r"(^|[;,] )\([0-9]+\)| [(\[][0-9]+[)\]](?=[,;]|$)", r"\1"),  # the numbers of exercises and equations
    (r"lg|log(?! ?_)", "log_{2}"),
    (r"(?<![0-9.])([1-9][0-9]{0,2})\.([0-9]{3})(?![0-9])", r"\1\2"),  # 1.000 for a thousand
]
_DECIMAL_COMMA = (r"(?<=[0-9]),(?=[0-9])", ".")


def other_readings(task: Task, final: Final) -> Iterator[tuple[Task, Final]]:
    """Each other reading of the question or of the answer, changed in one way or two."""
    angles = [_DEGREES] if re.search("sin|cos|tan|cot|sec|csc", task.body) else []
    bodies = [re.sub(*rule, task.body) for rule in _BRACKETS + _OF_QUESTION + angles]
    if re.search(r"(?<![A-Za-z\\])[a-z](?![A-Za-z])", task.body):
        bodies.append("".join(map(_one_fraction, re.split(f"({RELATION}|[,;])", task.body))))
    bodies += [re.sub(*rule, body) for body in set(bodies) - {task.body} for rule in _OF_QUESTION]
    # d/dx x^3 + 2x may leave its later terms alone.
    if task.kind == "derivative" and task.unbracketed:
        first = split_outside(task.body, "(?<=.)[-+]")[0]
        rest = task.body.removeprefix(first)
        yield (
            replace(task, body=first),
            replace(final, claims=tuple(f"({it}) - (0 {rest})" for it in final.claims)),
        )
    for body in dict.fromkeys(bodies):
        if body != task.body:
            yield replace(task, body=body, trees=parse_query(body) if task.trees else ()), final
    for rule in [*_BRACKETS, _DECIMAL_COMMA, *angles]:
        claims = tuple(re.sub(*rule, claim) for claim in final.claims)
        if claims != final.claims:
            yield task, replace(final, claims=claims)
    if angles and task.bounds:
        yield replace(task, bounds=tuple(re.sub(*_DEGREES, bound) for bound in task.bounds)), final
    # A pair may list the unknowns as the question brings them up.
    letters = tuple(dict.fromkeys(re.findall("[a-z]", re.sub(rf"\\[a-z]+|{FUNCTIONS}", "", task.body))))
    if task.kind == "solve" and not task.variables and list(letters) != sorted(letters):
        yield replace(task, variables=letters), final
    # In Chinese textbooks ∞ has no sign.
    if task.kind == "limit" and task.chinese:
        yield task, replace(final, claims=tuple(re.sub("(?<![-+])∞", "-∞", claim) for claim in final.claims))


def _one_fraction(side: str) -> str:
    """x^2-1/x-1 as (x^2-1)/(x-1)."""
    parts = split_outside(side, "[/÷]")
    return f"({parts[0]})/({parts[1]})" if len(parts) == 2 else side
