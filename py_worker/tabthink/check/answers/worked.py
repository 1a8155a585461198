"""Shows what Python worked out: the question as it was read, and its result."""

from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from tabthink.check.answers.rounding import asked_place, rounded
from tabthink.check.maths.calculus import Calculus
from tabthink.check.maths.compare import is_real
from tabthink.check.notation.spelling import split_outside
from tabthink.check.notation.typeset import as_typed, typeset
from tabthink.check.question.parser import Phrase
from tabthink.check.question.readings import ARITHMETIC, SO_FAR
from tabthink.check.question.task import ASKS, Task, ask_of
from tabthink.check.verdict import NOTES, Code, Outcome, Verdict

_MAX_TEX = 600
#: Phrases that have signs of their own. Any other is shown in its words, with brackets around its parts.
_SIGNS = {
    "plus": "{} + {}",
    "subtracted": "{1} - {0}",
    "divided": r"{} \div {}",
    "percentage": r"{1} \div {0}",
}
_SIGNS |= {"times": r"{} \times {}", "share": r"{} \times {}", "square": "{{{}}}^2", "cube": "{{{}}}^3"}
_SIGNS |= {"square_root": r"\sqrt{{{}}}", "cube_root": r"\sqrt[3]{{{}}}"}
_FUNCTIONS = {"largest": "max", "smallest": "min", "gcd": "gcd", "lcm": "lcm", "mean": "mean"}
_WORDLESS = ("formula", "function", "side", "relation", "written_sum", "written_product", "listed", "given")
_JOINED = {"sum": " + ", "product": r" \times "}


class Match(NamedTuple):
    """How one value of an answer matches a result."""

    outcome: Outcome
    note: str | None = None


@dataclass(frozen=True, slots=True)
class Finding:
    """What Python found, before the answer is looked at: in LaTeX, and in English without a full stop."""

    tex: str
    sentence: str
    code: Code
    params: dict[str, str]

    def verdict(self, outcome: Outcome, note: str | None = None, reason: str = "", **params: str) -> Verdict:
        denial = f", not {self.params['answer']}" if (outcome, self.code) == ("contradicted", "value") else ""
        detail = f"{self.sentence}{denial}. {reason or (NOTES[note] if note else '')}".strip()
        params = self.params | params | ({"note": note} if note else {})
        return Verdict(outcome, detail, self.code, params, self.tex if len(self.tex) <= _MAX_TEX else "")


class Shown:
    """One reading of `task`, in LaTeX: what it gives, and what it asks for."""

    def __init__(self, task: Task, tree: Phrase) -> None:
        calculus, ask = Calculus.of(tree), ask_of(tree)
        asked = [ask] if ask.label == "domain_of" else [*ask.parts[:1]]
        if ask.label == "solve":
            asked = [it.parts[0] for it in tree.walk() if it.label == "unknown"]
        self.task, self._premises = task, "" if calculus else r",\ ".join(_premises(tree))
        self.subject = calculus.subject() if calculus else "".join(map(_tex, asked))
        self.plain = as_typed(self.subject) + (f" [{as_typed(self._premises)}]" if self._premises else "")

    def then(self, statement: str) -> str:
        """`statement` as what follows from the premises."""
        return rf"{self._premises} \;\Rightarrow\; {statement}" if self._premises else statement

    def value(self, tex: str, plain: str, answer: str) -> Finding:
        """The finding that the subject has a value. `tex` starts with its = or ≈."""
        params = {"subject": self.plain, "value": plain, "answer": answer}
        sentence = f"Python finds that {self.plain} is {plain}"
        return Finding(self.then(f"{self.subject} {tex}"), sentence, "value", params)

    def members(self, tex: str) -> str:
        """The statement that these are the solutions, or the members of the set that is asked for."""
        return self.then(tex if self.task.kind == "solve" else rf"{self.subject}:\ {tex}")


def latex(value: Expr) -> str:
    value = value.evalf(8) if value.has(sp.Float) else value
    return str(sp.latex(value, ln_notation=True, inv_trig_style="full", mat_delim="(", full_prec=False))


def in_form(value: Expr, unit: str, task: Task) -> str:
    """`value` in LaTeX after its = or ≈, in the form that `task` asks for."""
    name, sign, exact = task.form.name, {"%": r"\%", "°": r"^\circ", "": ""}[unit], latex(value)
    if not is_real(value) or (value.is_Integer and not task.form.rounded):
        return f"= {exact}{sign}"
    if place := asked_place(value, task):
        return ("= " if (value / place).is_Integer else r"\approx ") + rounded(value, place) + sign
    decimal = name in ("decimal", "percent") or (not name and "." in task.text)
    if decimal and (value * 10**12).is_Integer:
        return f"= {rounded(value, sp.Rational(1, 10**12)).rstrip('0')}{sign}"
    if value.is_Rational and abs(value) > 1 and name in ("mixed", "percent"):
        exact = f"{int(value)}{latex(abs(value - int(value)))}"
    if value.is_Rational and (name != "decimal" and (name or "." not in task.text)):
        return f"= {exact}{sign}"
    short = len(exact) < 60 and not value.has(sp.Float)
    return f"= {exact}{sign} " * short + rf"\approx {latex(sp.re(value.evalf(8)))}{sign}"


def _premises(tree: Phrase) -> list[str]:
    if tree.label in ("given", "solve"):
        return [text for part in tree.parts for text in _premises(part)]
    silent = tree.label in ("", "unknown", *ASKS) or (tree.label == "domain" and not tree.parts[0].label)
    return [] if silent else [_tex(tree)]


def _tex(phrase: Phrase) -> str:
    label, parts = phrase.label, [part for part in phrase.parts if part.label]
    if label == "text":
        return typeset(phrase.text)
    if label in _WORDLESS:
        return r",\ ".join(map(_tex, parts))
    if label == "continued":
        return _tex(parts[1]).replace(SO_FAR, rf"\left({_tex(parts[0])}\right)")
    if label in _SIGNS:
        return _SIGNS[label].format(*map(_tex if label.endswith("root") else _operand, parts))
    if label in _FUNCTIONS and parts[0].label == "listed":
        return rf"\operatorname{{{_FUNCTIONS[label]}}}\left({_tex(parts[0])}\right)"
    if label in _JOINED and parts[0].label == "listed" and "," not in phrase.formulas:
        return _JOINED[label].join(map(_operand, parts[0].parts))
    # A value gets brackets. An adjective or a clause reads on without them.
    slots = (_operand(it) if it.label in (*ARITHMETIC, "continued", "formula") else _tex(it) for it in parts)
    words = (rf"\text{{{it}}}" if it else next(slots) for it in phrase.words)
    return r"\ ".join(words).replace(r"}\ \text{", " ")


def _operand(phrase: Phrase) -> str:
    """In brackets, unless it is one term."""
    alone = phrase.label in ("formula", "text") and len(split_outside(f"0{phrase.formulas}", r"[-+*÷^]")) == 1
    return _tex(phrase) if alone and not phrase.formulas[-1].isalpha() else rf"\left({_tex(phrase)}\right)"
