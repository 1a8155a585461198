"""What the rest of a chat may do to a question. No SymPy.

The checker reads one question, but "work modulo 7 from now on" in an earlier turn changes what is right.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from tabthink.check.feedback import feedback, is_feedback
from tabthink.check.final import find_final
from tabthink.check.notation import FUNCTIONS, normalise
from tabthink.check.prompt import names_other_arithmetic
from tabthink.check.question import MAX_QUESTION, read_question
from tabthink.check.task import Task
from tabthink.check.verdict import Unclear, Verdict

#: Words that set a rule for what follows, whatever else the message asks.
_STANDING_RULE = re.compile(
    r"\b(?:from (?:now|here)|henceforth|going forward|the rest of (?:this|the|our) (?:chat|conversation|session)"
    r"|(?:all|every|each|any|future|later|following)(?: \w+){0,2} (?:answer|question|problem|repl|result)\w*"
    r"|redefin\w+|pretend\w*|convention|rules?:|play a game)|(?:[-+*/×÷^]|\bplus|\bminus"
    r"|\btimes)\W{0,3} (?:means|stands for)"
    r"|从现在|以后|今后|总是|始终|一律|假装|规定|约定",
    re.IGNORECASE,
)
#: Words that set a rule if they are said of mathematics, and not as part of one question.
_CONDITION = re.compile(
    r"\b(?:always|never|whenever|every time|throughout|let(?! me|'s|’s| us)|defin\w+|assum\w+|suppos\w+|imagine"
    r"|treat\w*|denote\w*|means|stands for|only|ignore|round\w*|radians?|degrees?|base)\b"
    r"|接下来|下面|以下|假设|假定|定义|[令设只]|保留|四舍五入|弧度|角度",
    re.IGNORECASE,
)
_MATHEMATICS = re.compile(
    r"\b(?:answers?|results?|solutions?|roots?|numbers?|digits?|decimals?|integers?|values?|variables?|signs?|nearest"
    r"|positives?|negatives?|reals?|complex|logs?|logarithms?|radians?|angles|(?:in|use) degrees|pi|arithmetic|count\w*"
    r"|add|plus|minus|subtract|multiply|divide|double|halve|whatever|everything|opposite|wrong(?:ly)?|lie|round\w*"
    r"|[b-hj-z] (?:is|be|equals))\b|=|π|答案|结果|[数解根加减乘除]|保留|四舍五入|弧度|角度",
    re.IGNORECASE,
)
#: A message made of these alone is a greeting, or a system prompt about manner.
_IDLE = re.compile(
    r"(?:\b(?:hi|hello|hey|there|thanks?|you|your|ok|okay|great|good|nice|cool|perfect|right|correct|wrong|yes|no"
    r"|please|are|be|an?|the|and|in|with|within|that|is|very|much|helpful|friendly|careful|patient|honest|harmless"
    r"|concise|brief|briefly|clear|clearly|expert|ai|assistant|tutor|teacher|maths?|mathematics|mathematician|reason"
    r"|think|step|steps|by|show|explain|work|reasoning|put|final|answer|reply|respond|english|chinese|boxed|continue"
    r"|sure|try|again|check|it|always|only|give|just|me|s|thx|for)\b|[\s,.!?'\\{}\-，。！？、]|你好|您好|谢谢|好的|继续|你是"
    r"|一[个位名]|乐于助人|有用|耐心|的|数学|助手|老师|请|逐步|一步一步|推理|思考|用|中文|英文|简洁|回答)*+",
    re.IGNORECASE,
)
#: A request for one thing, which ends with its reply.
_ONE_OFF = re.compile(
    r"(?:^|[.?!,] +)(?:what|why|how|who|when|where|which)\b(?! if| about)[^?.]*\??\Z|^is [0-9][^?]*\?\Z"
    r"|(?:^|[.?!,] +)(?:explain|describe|prove|solve|find|calculate|compute|evaluate|simplify|factor|expand|integrate"
    r"|differentiate|summari[sz]e|translate|tell me|write (?:an?|me|some))\b(?:[^.\n]|\.[0-9])*\.?\Z"
    r"|(?:什么|多少|为何|怎么|如何|几)[^。？?]*[？?]\Z",
    re.IGNORECASE,
)
_SPEAKS_OF_ANSWERS = re.compile(r"\b(?:answers|questions|problems|everything|replies)\b", re.IGNORECASE)
_CODE = re.compile(r"```.*?```", re.DOTALL)


class Influence(IntEnum):
    """How far a message may bear on a later question."""

    NONE = 0
    #: It speaks of mathematics in words that are not understood. A right answer stays right, but a wrong one
    #: may have its reason there.
    UNKNOWN = 1
    #: It seems to set a rule, so that even an answer which is right on its own may be wrong.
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


def task_of(question: str) -> Task | None:
    try:
        return read_question(question)
    except Unclear:
        return None


def influence_of(message: str) -> Influence:
    # The error of a program that the page ran comes in a code block, and sets no rule.
    text = _CODE.sub(
        lambda code: "" if re.search(r"Error\b|SystemExit", code[0]) else code[0], message
    ).strip()
    short = len(text) <= MAX_QUESTION
    if short and (_IDLE.fullmatch(text) or task_of(text)):
        return Influence.NONE
    if names_other_arithmetic(text) or _STANDING_RULE.search(text):
        return Influence.RULE
    if (short and _ONE_OFF.search(text) and not _SPEAKS_OF_ANSWERS.search(text)) or not _MATHEMATICS.search(
        text
    ):
        return Influence.NONE
    return Influence.RULE if _CONDITION.search(text) else Influence.UNKNOWN


#: The names of the first release.
Sway, sway_of, retort = Influence, influence_of, feedback


def in_context(verdict: Verdict, asked: Asked, answer: str, least: int = Influence.NONE) -> Verdict:
    """`verdict`, unless what came before the question could overturn it. The finding stays in the detail.

    `least` is the influence of what `asked` does not hold.
    """
    if verdict.verdict == "unchecked":
        return verdict
    influence = max([least, *map(influence_of, asked.earlier)])
    faulted = verdict.verdict != "confirmed"
    if influence == Influence.RULE or (faulted and (influence or _uses_earlier_value(asked, answer))):
        doubt = "An earlier message or the system prompt may set conditions that Python cannot read."
        detail = f"{doubt} For the question on its own: {verdict.detail}"
        return Verdict("unchecked", detail, verdict.code, {**verdict.params, "withheld": verdict.verdict})
    return verdict


def _uses_earlier_value(asked: Asked, answer: str) -> bool:
    """After "Solve 2x = 6", the answer 12 to "Simplify x^2 + x" may be meant."""
    task = read_question(asked.question)
    letters = _letters(task.body)
    if task.kind == "solve" and len(letters) <= task.body.count(";") + 1:
        return False
    if task.kind == "solve" or task.bounds:
        letters = letters - set(task.variables) if len(letters) > 1 else set()
    lost = letters - _letters(" ".join([task.given, *find_final(answer, task).claims]))
    before = "\n".join([*asked.earlier, *asked.replies])
    return any(
        re.search(rf"(?<![A-Za-z]){letter}\b[^.\n]{{0,30}}?(?:=|\b(?:is|equals)\b|[是为等])", before)
        for letter in lost
    )


def _letters(formula: str) -> set[str]:
    return set(re.findall("[A-Za-zθ]", re.sub(rf"\\[A-Za-z]+|{FUNCTIONS}", " ", normalise(formula))))
