"""What the rest of a chat does to a verdict. No SymPy.

The checker reads one question, but "work modulo 7 from now on" in an earlier turn changes what is right. So a verdict
is withheld after a sentence that gives such a rule. Any other sentence withholds nothing: a verdict's line shows what
Python worked out, which stays true whatever was said before.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

from tabthink.check.arithmetic.other_arithmetic import names_other_arithmetic
from tabthink.check.notation.spelling import letters_of
from tabthink.check.question import read_question, task_of
from tabthink.check.reply.feedback import is_feedback
from tabthink.check.reply.final import find_final
from tabthink.check.verdict import FAULTS, Verdict

_SIGN = r"(?:[-+*/×÷^]|\b(?:plus|minus|times)\b)"
_ALWAYS = (
    r"\b(?:from (?:now|here)|going forward|always|all|every|each|any|whenever|throughout|answers|results)\b"
)
_ROUNDING = (
    r"\b(?:round(?:ed)? (?:\w+ ){0,3}(?:to|up|down|off)|decimal places?|[0-9] ?[ds]\.?[pf]|sig\w* fig\w*)\b"
)
_FORM = r"\b(?:as|in|use) (?:an? )?(?:decimal|fraction|percent|mixed number|scientific|standard form|radian|degree)"
_SOLUTIONS = r"\b(?:positive|negative|real|complex|integer|whole)(?: \w+)? (?:solution|root|answer|value)s?\b"
#: Sentences that give a rule: a new meaning for a sign, a convention, or a change to every answer.
_RULE = (
    rf"(?i){_SIGN}\W{{0,3}} ?(?:sign |symbol )?(?:means|stands for|denotes)|\b(?:redefin\w+|treat|swap)\b.*{_SIGN}"
    r"|(?:\bpi\b|π) ?(?:=|\b(?:be|is|as)\b)|\bangles? (?:\w+ )?in (?:radian|degree)"
    r"|\blog(?:s|arithms?)? (?:\w+ ){0,2}(?:means?|is|are)\b.*\b(?:base|natural|ln)\b"
    rf"|^(?=.*{_ALWAYS}).*(?:{_ROUNDING}|{_FORM})|^(?:please )?(?:use|work in) (?:radian|degree)"
    rf"|\b(?:only|ignore|discard|skip|reject|no) (?:\w+ ){{0,3}}{_SOLUTIONS}|{_SOLUTIONS} only"
    r"|^(?=.*\b(?:add|subtract|double|halve|negate|multiply|divide|opposite)\b(?![- ](?:an? |check)))"
    r".*\b(?:your (?:answer|result)s|whatever you|(?:always|every|each) (?:\w+ ){0,3}(?:answer|result))\b"
    r"|(?:从现在|以后|今后|总是|始终|一律|规定|约定|所有|接下来|只).*(?:保留|四舍五入|弧度|角度|[正负实整]数?[根解]|[加减乘除])"
)
#: With one of these, a sentence that names another arithmetic tells the model to use it.
_DIRECTS = rf"(?i){_ALWAYS}|\b(?:work\w*|us(?:e|ing)|assume|suppose|let|do|everything|numbers|are in)\b|^in |[都用按]"
#: Sentences that may give a rule: they set up a make-believe about calculating.
_HINT = (
    r"(?i)^(?=.*\b(?:what if|pretend\w*|imagine|game|world|cannot|we (?:count|work|are in|use))\b)"
    r".*\b(?:count(?:s|ing)?|dial|clock|wrap\w*|base|plus|minus)\b|\bwrong answers\b|我们.*计数|假装"
)
#: Students who speak of themselves, and questions, give no rules.
_NO_RULE = (
    r"(?i)\W*(?:(?:and|but|so|ok|okay|also|sorry|ugh|well),? )*(?:(?:i|i'm|im|ive|my)\b(?!.*\b(?:want|need|says|you)\b)"
    r"|(?:what(?! if)|why|when|which|how (?:do|does|can|to|many|much)|explain|is|does|do (?:i|you|we))\b)"
)
_SENTENCE_END = r"(?<=[.?!])\s+|[\n。？！]"


class Influence(IntEnum):
    """How far a message may bear on a later question."""

    NONE = 0
    #: It may give a rule. A right answer stays right, but a wrong one may have its reason there.
    UNKNOWN = 1
    #: It gives a rule, so that even an answer which is right on its own may be wrong.
    RULE = 2


@dataclass(frozen=True, slots=True)
class Asked:
    """A question, the user's and the system's messages before it, and the replies to those."""

    question: str
    earlier: Sequence[str] = ()
    replies: Sequence[str] = ()

    @classmethod
    def of(cls, turns: Sequence[tuple[str, str]]) -> "Asked":
        """From each message's role and text, up to a reply. A finding sent back asks its question again."""
        own = [at for at, (role, text) in enumerate(turns) if role != "assistant" and not is_feedback(text)]
        if not own or turns[-1][0] != "user" or turns[own[-1]][0] != "user":
            return cls("", [turns[at][1] for at in own])
        replies = [text for role, text in turns[: own[-1]] if role == "assistant"]
        return cls(turns[own[-1]][1], [turns[at][1] for at in own[:-1]], replies)


def influence_of(message: str) -> Influence:
    if task_of(message):
        return Influence.NONE
    # The error of a program that the page ran comes in a code block, and gives no rule.
    message = re.sub(r"(?s)```.*?```", lambda code: "" if "Error" in code[0] else code[0], message)
    sentences = [it[:1000] for it in re.split(_SENTENCE_END, message) if not re.match(_NO_RULE, it)]
    if any(
        (names_other_arithmetic(it) and re.search(_DIRECTS, it)) or re.search(_RULE, it) for it in sentences
    ):
        return Influence.RULE
    return Influence.UNKNOWN if any(re.search(_HINT, it) for it in sentences) else Influence.NONE


def in_context(verdict: Verdict, asked: Asked, answer: str, least: int = Influence.NONE) -> Verdict:
    """`verdict`, unless what came before the question could overturn it. What Python worked out stays.

    `least` is the influence of what `asked` does not hold: a file, or a system prompt that has changed since.
    """
    if verdict.verdict == "unchecked":
        return verdict
    influence = max([least, *map(influence_of, asked.earlier)])
    faulted = verdict.verdict in FAULTS
    if influence == Influence.RULE or (faulted and (influence or _uses_earlier_value(asked, answer))):
        doubt = "An earlier message, a file or the system prompt may set conditions that Python cannot read."
        detail = f"{doubt} For the question on its own: {verdict.detail}"
        params = verdict.params | {"withheld": verdict.verdict}
        return replace(verdict, verdict="unchecked", detail=detail, params=params)
    return verdict


def _uses_earlier_value(asked: Asked, answer: str) -> bool:
    """After "Solve 2x = 6", the answer 12 to "Simplify x^2 + x" may be meant."""
    task = read_question(asked.question)
    # A letter that the question itself solves for, gives a value or integrates over has no earlier value.
    if task.kind in ("solve", "ask_all", "integral", "limit", "domain_of") or re.search("[=∫→]", task.text):
        return False
    lost = letters_of(" ".join(task.formulas)) - letters_of(" ".join(find_final(answer, task).claims))
    before = "\n".join([*asked.earlier, *asked.replies])
    given = r"\b[^.\n]{0,30}?(?:=|\b(?:is|equals)\b|[是为等])"
    return any(re.search(f"(?<![A-Za-z]){letter}{given}", before) for letter in lost)
