"""Reads a question into a task. Every word must be accounted for. No SymPy."""

import re
from dataclasses import replace

from tabthink.check import phrases
from tabthink.check.notation import (
    RELATION,
    is_math,
    normalise,
    skeleton,
    split_outside,
)
from tabthink.check.query.bases import cut_base
from tabthink.check.query.parser import parse_query
from tabthink.check.task import NOT_UNDERSTOOD, Task, admit, count, cut_conditions
from tabthink.check.templates import TEMPLATES
from tabthink.check.verdict import Unclear

MAX_QUESTION = 600
_OPERATIONS = {"sum": "+", "add": "+", "subtract": "-", "product": "*", "multiply": "*", "divide": "/"}
_BOUND = r"(\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}|\([^()]*\)|-?(?:[0-9]+(?:\.[0-9]+)?|[a-zπ∞]))"
_NAMED = r"(?:y|[fghpFP] ?\( ?([a-zθ]) ?\)) ?= ?"
_LEIBNIZ = (
    r"(?:d(?:\^\{?(\d)\}?)? ?[yf]? ?/ ?d([a-zθ])(?:\^\{?\1\}?)?"
    r"|\\frac\{d(?:\^\{?(\d)\}?)? ?[yf]?\}\{d([a-zθ])(?:\^\{?\3\}?)?\})"
)


def read_question(question: str) -> Task:
    """The task that `question` sets. Raises Unclear unless all of it is understood."""
    if len(question) > MAX_QUESTION:
        raise Unclear(
            f"The question is longer than the {MAX_QUESTION} characters that Python checks.", "too_large"
        )
    try:
        return _by_template(question)
    except Unclear:
        if query := read_query(question):
            return query
        raise


def read_query(question: str) -> Task | None:
    """`question` as the grammar of `query` reads it, if it does."""
    text, conditions = cut_conditions(question, phrases.FORMATS)
    text, base = cut_base(re.sub(r"(?<!\w)\( *[,.]? *\)", " ", text))
    # A vector that is given no entries would be taken for a number.
    vectors = set(re.findall(r"\\(?:mathbf|bold|vec) ?\{? ?([A-Za-z])", question))
    if any(re.search(pattern, text) for pattern, _ in phrases.AMBIGUITIES) or not all(
        re.search(rf"\b{name} ?= ?(?:\\matrix|\()", text) for name in vectors
    ):
        return None
    # The grammar has its own words for some of what `spell_operators` makes a sign of.
    trees = parse_query(_without_exclamations(text)) or parse_query(
        _without_exclamations(spell_operators(text))
    )
    labels = {phrase.label for tree in trees for phrase in tree.walk()}
    bare = labels == {"ask", "formula", "text"} and not base and not re.search(r"[-+*/^!_(|\\⌊⌈Σ]", text)
    if not trees or bare:
        return None
    grouped = bool(re.search(r"[0-9],[0-9]{3}", normalise(question))) and ("listed" in labels or "," in text)
    form = "percent" if "percentage" in labels else conditions.form
    return admit(
        replace(conditions, kind="query", body=text, trees=trees, base=base, form=form, grouped=grouped)
    )


def _by_template(question: str) -> Task:
    text, conditions = cut_conditions(question, phrases.FORMATS + phrases.CONDITIONS)
    for pattern, reason in phrases.AMBIGUITIES:
        if re.search(pattern, text):
            raise Unclear(reason, "ambiguous")
    text = spell_operators(text)
    text = re.sub(r"\( *[,.]? *\)|= *[?_]*[\s,.]*$", " ", _without_exclamations(text))
    words, formulas = skeleton(text)
    words = re.sub(r"\b(?:the|this|these|following|an|below(?= *[:.]))\b|[.,:;?]", " ", words.lower())
    words = re.sub(" (?=[\u4e00-\u9fff])", "", " ".join(words.split()))
    for kind, template in TEMPLATES:
        if match := re.fullmatch(template, words):
            parts = {name.rstrip("_"): formulas.get(it, it) for name, it in match.groupdict().items() if it}
            if task := _task(kind, parts, conditions):
                every, chinese = (re.search(it, words) for it in (r"\ball\b|所有|全部", "[\u4e00-\u9fff]"))
                return admit(replace(task, every=bool(every), chinese=bool(chinese)))
    raise Unclear(NOT_UNDERSTOOD, "not_understood")


def spell_operators(text: str) -> str:
    """Normalised `text` with "times", "squared" and their like as signs."""
    for pattern, sign in phrases.OPERATOR_WORDS:
        text = re.sub(pattern, sign, text, flags=re.IGNORECASE)
    return text


def _without_exclamations(text: str) -> str:
    """Drops a ! only where it cannot be a factorial: after a word, or spaced off at the end of a sentence."""
    text = re.sub(
        r"([A-Za-z]+|[?\u4e00-\u9fff])!+", lambda it: it[0] if is_math(it[1]) else f"{it[1]} ", text
    )
    return re.sub(r"(?:^| )!+(?=\s*(?:$|[A-Za-z]{2}))", " ", text)


def _task(kind: str, parts: dict[str, str], conditions: Task) -> Task | None:
    """None if the formulas do not fit the template that the words matched."""
    given = "; ".join(parts[name] for name in ("given", "given2") if name in parts)
    task = replace(conditions, kind=kind, body=parts["body"], given=given)
    if "operation" in parts:
        return replace(task, body=f"({task.body}) {_OPERATIONS[parts['operation']]} ({parts['operand']})")
    if kind in ("value", "simplify", "solve"):
        notations = {"∫": "integral", "lim": "limit", _LEIBNIZ: "derivative"}
        kind = next((name for sign, name in notations.items() if re.match(sign, task.body)), kind)
        if kind == "value" and re.search(RELATION, task.body):
            kind = "solve"
        elif kind == "solve" and not re.search(RELATION, task.body) and len(parts) == 1:
            kind = "value"
    task = replace(task, kind=kind)
    match kind:
        case "solve" | "roots":
            return _equations(task, parts)
        case "domain":
            # A square is at least 0 wherever it is defined.
            formula = re.sub(f"^{_NAMED}", "", task.body)
            return (
                None
                if re.search(RELATION, formula)
                else replace(task, kind="solve", body=f"({formula})^2 ≥ 0")
            )
        case "derivative":
            return _derivative(task, parts)
        case "integral":
            return _integral(task, parts)
        case "limit":
            return _limit(task, parts)
    # With numbers alone around it, an x is a multiplication sign.
    signs = re.sub(r"(?<=[0-9)}%])(?: ?[xX] ?(?=[0-9])| [xX] (?=[(.]|-[0-9]))", " * ", task.body)
    if kind == "value" and not given and not re.search("[A-Za-z]", re.sub(r"sqrt|\\frac", "", signs)):
        task = replace(task, body=signs)
    is_bare = re.fullmatch(r"-?[0-9A-Za-z.]+", task.body) and kind == "value"
    return None if is_bare and (task == Task(kind, task.body) or (task.body.isalpha() and given)) else task


def _about(task: Task, *variables: str | None) -> Task:
    named = tuple(variable for variable in variables if variable)
    if named and task.variables and named != task.variables:
        raise Unclear(NOT_UNDERSTOOD, "not_understood")
    return replace(task, variables=named or task.variables)


def _equations(task: Task, parts: dict[str, str]) -> Task | None:
    body = task.body
    if task.kind == "roots":
        body = re.sub(f"^{_NAMED}(?=.*[a-z])", "", body)
        body += "" if "=" in body else " = 0"
    unknowns = re.findall("[^, ]+", f"{parts.get('unknown', '')} {parts.get('unknown2', '')}")
    if not re.search(RELATION, body) or not all(re.fullmatch("[A-Za-zθ]", name) for name in unknowns):
        return None
    relations = [body, parts.get("more"), parts.get("most"), task.given]
    if "interval" in parts:
        relations.append("∈" + parts["interval"])
    return _about(replace(task, kind="solve", body="; ".join(filter(None, relations)), given=""), *unknowns)


def _derivative(task: Task, parts: dict[str, str]) -> Task | None:
    order, body = count(parts.get("order")) or 1, task.body
    if named := re.match(_NAMED, body):
        task, body = _about(task, named[1]), body[named.end() :]
    mark = parts.get("mark", "")
    if leibniz := re.fullmatch(_LEIBNIZ, mark) if mark else re.match(_LEIBNIZ, body):
        task, order = _about(task, leibniz[2] or leibniz[4]), int(leibniz[1] or leibniz[3] or order)
        if not mark:
            body = body[leibniz.end() :].strip()
            if re.search("[yf](?!r)", leibniz[0]):
                return None
            task = replace(task, unbracketed=len(split_outside(body, "[-+]")) > 1)
    elif primes := named and re.fullmatch(rf"{named[0][0]}('+) ?(?:\((.+)\))?", mark):
        order = len(primes[1])
        if primes[2] and primes[2] != (named[1] or "x"):
            task = replace(task, given=f"{named[1] or 'x'} = {primes[2]}")
    elif mark:
        return None
    if "y" in body and "partial" not in parts and re.search("[xt]", body) and task.variables != ("y",):
        raise Unclear("It is not clear whether y depends on the variable.", "ambiguous")
    return replace(task, body=body, order=order)


def _integral(task: Task, parts: dict[str, str]) -> Task | None:
    body, bounds = task.body, [parts[name] for name in ("lower", "upper") if name in parts]
    if "interval" in parts:
        bounds = split_outside(parts["interval"][1:-1], ",")
    if sign := re.match(rf"∫ ?(?:_ ?{_BOUND} ?\^ ?{_BOUND})?", body):
        body, bounds = body[sign.end() :], bounds + [bound for bound in sign.groups() if bound]
    if named := re.match(_NAMED, body):
        task, body = _about(task, named[1]), body[named.end() :]
    body = re.sub(
        r"^ ?\\frac\{d([a-z])\}(.*)|^ ?d([a-z]) ?(/.*)",
        lambda m: rf"\frac{{1}}{m[2]} d{m[1]}" if m[1] else f"1{m[4]} d{m[3]}",
        body,
    )
    if differential := re.search(r"[ *,]*d([a-zθ])$", body):
        task, body = _about(task, differential[1]), body[: differential.start()]
    bounds = [re.sub("^[a-z] ?=", "", bound) for bound in bounds]
    if len(bounds) not in (0, 2) or task.given or "d" in body:
        return None
    return replace(task, body=body.strip() or "1", bounds=tuple(bounds))


def _limit(task: Task, parts: dict[str, str]) -> Task | None:
    body, approach = task.body.removeprefix("lim").strip(), parts.get("approach")
    if approach is None:
        under = re.match(rf"_? ?{_BOUND}(?<=[)}}])|([a-z] ?→ ?\S+) ", body)
        if not under:
            return None
        body, approach = body[under.end() :], under[2] or under[1][1:-1]
    target = re.fullmatch(r" ?(?:([a-zθ]) ?→ ?|(?=[-+]?∞))(.+?)(?:\^? ?\{?([-+])\}?)? ?", approach)
    if not target or task.given:
        return None
    side = target[3] or {"left": "-", "below": "-", "right": "+", "above": "+"}.get(parts.get("side", ""), "")
    body = re.sub(f"^{_NAMED}", "", body.strip())
    return replace(_about(task, target[1]), body=body, bounds=(target[2],), side=side)
