"""What a question asks, and the conditions that it sets on the answer. No SymPy."""

import re
from dataclasses import dataclass

from tabthink.check import phrases
from tabthink.check.notation import (
    join_thousands,
    normalise,
    spaced_products,
)
from tabthink.check.query.parser import Phrase
from tabthink.check.verdict import Unclear

NOT_UNDERSTOOD = "The question is not one that Python understands in full, so the answer was not checked."
_FORMS = {"小数": "decimal", "分数": "fraction", "百分数": "percent"}


@dataclass(frozen=True, slots=True)
class Task:
    """What is asked, with its formulas still as normalised text. An empty field was not stated."""

    kind: str  # value, simplify, factor, expand, solve, derivative, integral, limit or query
    body: str
    variables: tuple[str, ...] = ()
    given: str = ""  # values to substitute: "x = 2; y = 3"
    domain: frozenset[str] = frozenset()
    every: bool = False  # "all solutions"
    chinese: bool = False
    places: int | None = None
    figures: int | None = None
    form: str = ""  # decimal, fraction or percent
    lowest: bool = False
    order: int = 1
    unbracketed: bool = False  # d/dx stands before a sum with no brackets round it
    bounds: tuple[str, ...] = ()  # of an integral, or the one point of a limit
    side: str = ""  # "+" or "-"
    trees: tuple[Phrase, ...] = ()  # the readings of a query, whose body is the whole question
    grouped: bool = False  # 100,200 was read as one number, and may be two
    base: int | None = None  # that the answer to a query is to be in


def cut_conditions(question: str, conditions: list[str]) -> tuple[str, Task]:
    """The normalised `question` without its courtesies and `conditions`, and a task that has those conditions."""
    text = join_thousands(normalise(spaced_products(question)))
    text = re.sub(phrases.REPEATED_REQUEST, r"\1", text, flags=re.IGNORECASE | re.DOTALL)
    for pattern in phrases.COURTESIES:
        text = re.sub(pattern, " ", text, flags=re.IGNORECASE).strip()
    found: dict[str, str] = {}
    for pattern in conditions:
        if match := re.search(pattern, text, re.IGNORECASE):
            text = f"{text[: match.start()]} {text[match.end() :]}"
            for name, value in match.groupdict().items():
                if value and found.setdefault(name.rstrip("_"), value) != value:
                    raise Unclear(NOT_UNDERSTOOD, "not_understood")
    domain = re.findall(
        "non-?negative|real|complex|positive|negative|integer|非负|[实复正负整]",
        found.get("domain", "").lower(),
    )
    form = found.get("form", "").lower()
    return text.strip(), Task(
        "",
        "",
        variables=tuple(re.findall(r"\b\w\b", found.get("variables", ""))),
        domain=frozenset(phrases.DOMAINS.get(word, word) for word in domain),
        places=phrases.NEAREST.get(found.get("nearest", "").lower(), count(found.get("places"))),
        figures=count(found.get("figures")),
        form=_FORMS.get(form, form),
        lowest="lowest" in found,
    )


def count(word: str | None) -> int | None:
    """A count in digits or in words."""
    return None if word is None else int(word) if word.isdigit() else phrases.COUNTS[word.lower()]


def admit(task: Task) -> Task:
    """Refuses conditions that the check of this kind of task would ignore."""
    rounded = task.places is not None or task.figures is not None
    numeric = task.kind in ("value", "simplify", "limit", "query") or task.bounds or task.given
    if (
        (task.domain and task.kind != "solve")
        or (task.form and not numeric)
        or (
            task.form == "decimal"
            and not re.search(r"[./÷%^_]|frac|sqrt|[π]|\b(?:of|ln|log|sin|cos|tan|e)\b", task.body)
        )  # from another base
        or (rounded and not (numeric or task.kind == "solve"))
        or (task.variables and task.kind in ("value", "simplify", "factor", "expand"))
        or (task.figures is not None and (task.places is not None or task.figures == 0))
    ):
        raise Unclear("The question has a condition that Python does not check.", "not_understood")
    return task
