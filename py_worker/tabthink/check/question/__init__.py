"""Reads a question into a task. Every word must have a place in the grammar. No SymPy."""

import re
from dataclasses import replace

from tabthink.check.notation import spelling
from tabthink.check.notation.spelling import is_math, join_thousands, letters_of, normalise
from tabthink.check.question import wording
from tabthink.check.question.bases import cut_base
from tabthink.check.question.parser import Phrase, parse_question
from tabthink.check.question.task import Form, Task
from tabthink.check.verdict import Unclear

MAX_QUESTION = 600
_SUMS = ("plus", "subtracted", "sum", "difference", "gap")
#: Statements with no mark between them. "a=2 b=3" is not a = 2b = 3, and "2x+1 x=3" is not 2x + 1x = 3.
_RUN_TOGETHER = (
    r"=[^,;]*=|[=<>≤≥≠][^=<>≤≥≠,;]*[^-+*/÷^=<>≤≥≠,; ] +[-+]?[\w(|\\][^=<>≤≥≠,;]*[=<>≤≥≠]"
    rf"|^(?=.*[=<>≤≥]).*(?:[0-9]|(?<!\([0-9])\)|(?<![a-z])[a-z]) +(?!{spelling.FUNCTIONS}|x [0-9(]|e\^)[a-z]"
)
_NOT_UNDERSTOOD = "The question is not one that Python understands in full, so the answer was not checked."


def read_question(question: str) -> Task:
    """The task that `question` sets. Raises Unclear unless all of it is understood."""
    if len(question) > MAX_QUESTION:
        raise Unclear(f"The question is longer than {MAX_QUESTION} characters.", "too_large")
    written = normalise(spelling.spaced_products(question))
    text, form, trees = _read(join_thousands(written))
    # 100,200 is one number or two. Where there is a list, it may be two.
    has_list = "," in text or any(it.has("listed") for it in trees)
    if has_list and re.search(r"[0-9],[1-9][0-9]{2}(?![0-9])", written):
        listed = _read(re.sub(r"(?<=[0-9]),(?=[1-9])", ", ", written))[2]
        trees = listed if re.search("[0-9],[0-9]", text) else trees + listed
    # "Prime factors" is one term, and not just those factors that are prime: it may count a prime twice.
    trees = tuple(it for it in trees if it.has("prime_factors")) or trees
    if not trees:
        raise Unclear(_NOT_UNDERSTOOD, "not_understood")
    if trees[0].has("percentage"):
        form = replace(form, name=form.name or "percent")
    task = Task(text, trees, form, typeset=bool(re.search(spelling.TYPESET, question)))
    _refuse_doubtful(task, question)
    return task


def task_of(question: str) -> Task | None:
    try:
        return read_question(question)
    except Unclear:
        return None


def spell_operators(text: str) -> str:
    """Normalised `text` with "times", "squared" and their like as signs. Each of these follows a WORD."""
    # "The remainder when 7 is divided by 2" is a phrase of the grammar.
    divides = not re.search("(?i)remainder|residue|quotient", text)
    for pattern, sign in wording.SIGNS + wording.DIVISION * divides:
        text = re.sub(pattern, sign, text, flags=re.IGNORECASE)
    return text


def _read(text: str) -> tuple[str, Form, tuple[Phrase, ...]]:
    text = re.sub(wording.REPEATED_REQUEST, r"\1", text, flags=re.IGNORECASE | re.DOTALL)
    for pattern in wording.COURTESIES:
        text = re.sub(pattern, " ", text, flags=re.IGNORECASE).strip()
    text, form = _cut_form(text)
    text, base = cut_base(re.sub(r"(?<!\w)\( *[,.]? *\)", " ", text))
    for pattern, reason in wording.AMBIGUITIES:
        if re.search(pattern, text):
            raise Unclear(reason, "ambiguous")
    text = re.sub(r"= *[?_]*[\s,.]*$", "", _without_exclamations(spell_operators(text))).strip()
    return text, replace(form, base=base), parse_question(text)


def _cut_form(text: str) -> tuple[str, Form]:
    """`text` without the words that say how to write the answer, and what those say."""
    found: dict[str, str] = {}
    for pattern in wording.FORMS:
        if match := re.search(pattern, text, re.IGNORECASE):
            text = f"{text[: match.start()]} {text[match.end() :]}"
            for name, value in match.groupdict().items():
                if value and found.setdefault(name, value.lower()) != value.lower():
                    raise Unclear(_NOT_UNDERSTOOD, "not_understood")
    places, figures = (_count(found.get(name)) for name in ("places", "figures"))
    name, places = found.get("name", ""), wording.NEAREST.get(found.get("nearest", ""), places)
    name = wording.FORM_NAMES.get(name, name)
    return text.strip(), Form(name, places, figures, "simplest" in found, "exact" in found)


def _count(word: str | None) -> int | None:
    return None if word is None else int(word) if word.isdigit() else wording.COUNTS[word]


def _without_exclamations(text: str) -> str:
    """Drops a ! only where it cannot be a factorial: after a word, or spaced off at the end of a sentence."""
    text = re.sub(
        r"([A-Za-z]+|[?\u4e00-\u9fff])!+", lambda it: it[0] if is_math(it[1]) else f"{it[1]} ", text
    )
    return re.sub(r"(?:^| )!+(?=\s*(?:$|[A-Za-z]{2}))", " ", text)


def _refuse_doubtful(task: Task, question: str) -> None:
    """Raises Unclear if the words fit the grammar, and still set no task that Python can be sure of."""
    form, formulas = task.form, " ".join(task.formulas)
    alone = {phrase.label for phrase in task.trees[0].walk()} == {"ask", "formula", "text"}
    letters = letters_of(formulas)
    vectors = re.findall(r"\\(?:mathbf|bold|vec) ?\{? ?([A-Za-z])", question)
    number = re.fullmatch(r"[-+]?[0-9A-Za-z.]+%?", formulas) and not re.search("[0-9][xX][0-9]", formulas)
    doubts = [
        alone and number and form == Form(),  # "What is 42?" asks for no calculation.
        alone and form.name == "decimal" and re.fullmatch("[-+*0-9A-F ]+", formulas),  # 1010 may be binary.
        # Rounding or converting 45.67% may or may not keep its unit, and "add 10% to 60" may take 10% of 60.
        re.fullmatch("[^a-z]*[%°]", formulas) and form.rounded and not form.name,
        re.fullmatch("[^a-z]*°", formulas) and form.name != "radians" and form != Form(),
        alone
        and form.name == "radians"
        and not re.search("°|sin|cos|tan", formulas),  # 60 may be in degrees.
        any("%" in it.formulas for it in task.trees[0].walk() if it.label in _SUMS),
        # "Round 44 + 44" may round each number first.
        task.kind == "rounded"
        and (not form.rounded or re.search("[0-9] ?[-+*x] ?[0-9]+(?! ?\\^|[0-9])", formulas)),
        not task.typeset and any(re.search(_RUN_TOGETHER, it) for it in task.formulas),
        re.search(r"[=<>][^,;]*= *[?_]*\W*$", question)
        and re.search("[=<>≤≥]", "".join(task.formulas[-1:])),  # x=4 2x=?
        form.figures == 0 or (form.figures and form.places is not None),
        not task.typeset and len(set(map(str.lower, letters))) < len(letters),  # A phone types X for x.
        # A vector that is given no entries would be taken for a number.
        any(not re.search(rf"\b{name} ?= ?(?:\\matrix|\()", task.text) for name in vectors),
    ]
    if any(doubts):
        raise Unclear(_NOT_UNDERSTOOD, "not_understood")
