"""Every reading of a task: its trees, with each bracketing of their formulas and each convention of notation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from tabthink.check.notation.bracketing import MAX_READINGS, cuts, likely_readings, remote_readings
from tabthink.check.notation.spelling import RELATION, WORD, letters_of
from tabthink.check.question.parser import Phrase
from tabthink.check.question.task import ASKS, Task
from tabthink.check.verdict import Unclear

#: In the formula of a phrase labelled "continued", stands for the value of the phrase's first part.
SO_FAR = "ξ"
BARE_LOG = r"log(?! ?_)"
#: Phrases that may end before a sign, as "half of 10 + 2" may.
_VERBS = {"plus", "subtracted", "times", "divided"}
ARITHMETIC = _VERBS | {"sum", "product", "difference", "gap", "quotient", "remainder", "mean", "gcd", "lcm"}
ARITHMETIC |= {"share", "half", "twice", "square", "cube", "square_root", "cube_root", "reciprocal"}
ARITHMETIC |= {"magnitude", "floor", "ceiling", "factorial", "logarithm"}
#: Phrases that take in all of a formula, though it has operators in words.
_WHOLE = {*ASKS, "text", "formula", "function", "side", "relation", "given", "listed"}
_CALCULUS = r"∫|lim|\bd ?/ ?d|\\frac\{d|'|differentiate|derivative|integra|导|积分|极限|原函数"
_TRIG = "sin|cos|tan|cot|sec|csc"
_ANGLE = (
    rf"((?<!arc)(?:{_TRIG}) ?(?:\^ ?\{{?[0-9]\}}? ?)?\(? ?-?)([0-9.]*[0-9])(?![\w°/*^]|\.[0-9]| ?[πa-z]\b)"
)
_TIMES = r"(?<=[0-9)}%!]) ?[xX] ?(?=\.?[0-9])|(?<=[0-9)}%!]) [xX] (?=[(\\π]|-[0-9]|sqrt)|(?<=\))[xX](?=\()"


@dataclass(frozen=True, slots=True)
class Reading:
    tree: Phrase
    #: What a bare "log" was taken for. It means the same in the answer.
    log: str = "log"
    #: The formulas are read as they stand. Another reading that turns out to be no formula is just dropped.
    usual: bool = True


def likely(task: Task) -> list[Reading]:
    """The readings that must all give the same verdict. The usual one comes first."""
    found: list[Reading] = []
    for tree in task.trees:
        for at, scoped in enumerate(_scopes(_with_times(tree, task), typeset=task.typeset)):
            for n, bracketed in enumerate(_each(scoped, partial(likely_readings, typeset=task.typeset))):
                found += _conventions(bracketed, task, remote=False, usual=not (at or n))
                if len(found) > MAX_READINGS:
                    raise Unclear("The question can be read in too many ways.", "ambiguous")
    return found


def remote(task: Task) -> Iterator[Reading]:
    """The readings under which a right answer is not to be faulted, though it is not confirmed either."""
    for tree in task.trees:
        usual = _mapped(_with_times(tree, task), lambda it: likely_readings(it, typeset=True)[0])
        yield from _conventions(usual, task, remote=True, usual=False)
        for formula in dict.fromkeys(phrase.text for phrase in usual.walk() if phrase.text):
            # The bounds of an integral of a sine may be in degrees.
            degrees = re.sub(r"(?<![0-9.])([1-9][0-9]{1,2})(?![0-9.°])", r"\1°", formula)
            for other in remote_readings(formula) + [degrees] * bool(re.search(_TRIG, task.text)):
                changed = _mapped(usual, partial(_swapped, formula, other))
                yield from _conventions(changed, task, remote=False, usual=False)


def _swapped(old: str, new: str, formula: str) -> str:
    return new if formula == old else formula


def _with_times(tree: Phrase, task: Task) -> Phrase:
    """Writes x as * where it can only be the sign for multiplication."""
    numeric = task.kind in ("ask", "rounded", "simplify")

    def signed(formula: str) -> str:
        formula = re.sub(r"(?<=[\w)}]) [xX] (?=\.?[0-9])", " * ", formula)
        with_signs = re.sub(_TIMES, " * ", formula)
        sure = numeric and not letters_of(with_signs) and not re.search(RELATION, task.text)
        return with_signs if sure else formula

    return _mapped(tree, signed)


def _conventions(tree: Phrase, task: Task, *, remote: bool, usual: bool) -> list[Reading]:
    """`tree` with each base that a bare log may have, and each unit that an angle may have.

    At school a bare log is to base 10, and sin 30 is in degrees. With calculus or e, and for a small angle, either
    convention is as likely as the other.
    """
    logs, units = ["log"], [""]
    if re.search(BARE_LOG, task.text):
        natural = re.search(rf"(?i){_CALCULUS}|(?<![a-z])e(?![a-z])", task.text) and "ln" not in task.text
        logs = ["log_{10}", "ln", "log_{2}"][: 3 if remote else 2 if natural else 1]
    if angles := [float(size) for _, size in re.findall(_ANGLE, task.text) if float(size)]:
        units = ["°"] if min(angles) >= 10 and not remote else ["°", ""]

    units = [""] if task.form.name == "radians" else units

    def under(log: str, unit: str) -> Reading:
        def rewritten(formula: str) -> str:
            return re.sub(BARE_LOG, log, re.sub(_ANGLE, rf"\1\2{unit}", formula))

        return Reading(_mapped(tree, rewritten), log, usual)

    return [under(log, unit) for log, unit in product(logs, units)]


def _scopes(tree: Phrase, *, typeset: bool) -> list[Phrase]:
    """`tree`, and each other tree in which a phrase ends before its last formula does.

    "The sum of 8 and 4 divided by 2" is also the sum of 8 and 4, continued by "divided by 2".
    """
    choices = product(*(_scopes(part, typeset=typeset) for part in tree.parts))
    found = [replace(tree, parts=parts) for parts in choices]
    last = _last_formula(tree)
    if last and WORD in last.text and tree.label not in ARITHMETIC | _WHOLE:
        raise Unclear("It is not clear how much the last words apply to.", "ambiguous")
    if last and tree.label in ARITHMETIC:
        # 3 + 4i is one number, and "multiply x + 1 by x + 2" names two polynomials.
        whole = typeset or "i" in letters_of(last.text) or (tree.label in _VERBS and letters_of(last.text))
        for head, rest in cuts(last.text, signs=not whole):
            found.append(Phrase("continued", (_ending(tree, head), Phrase("text", text=f"{SO_FAR} {rest}"))))
    return found[: MAX_READINGS + 1]


def _last_formula(tree: Phrase) -> Phrase | None:
    """The formula with which the words of `tree` end, if they end with one."""
    if tree.text:
        return tree
    return _last_formula(tree.parts[_last_part(tree)]) if tree.words[-1:] == (None,) else None


def _last_part(tree: Phrase) -> int:
    return max(at for at, part in enumerate(tree.parts) if part.label)


def _ending(tree: Phrase, formula: str) -> Phrase:
    """`tree` with `formula` in place of its last one."""
    if tree.text:
        return replace(tree, text=formula)
    at = _last_part(tree)
    return replace(tree, parts=(*tree.parts[:at], _ending(tree.parts[at], formula), *tree.parts[at + 1 :]))


def _each(tree: Phrase, readings: Callable[[str], list[str]]) -> Iterator[Phrase]:
    """`tree` with each choice among the readings of its formulas."""
    if tree.text:
        yield from (replace(tree, text=text) for text in readings(tree.text))
    else:
        for parts in product(*(_each(part, readings) for part in tree.parts)):
            yield replace(tree, parts=parts)


def _mapped(tree: Phrase, change: Callable[[str], str]) -> Phrase:
    return next(_each(tree, lambda formula: [change(formula)]))
