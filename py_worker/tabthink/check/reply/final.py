"""Finds the answer that a verdict is about: boxed, or a last sentence that is nothing but the answer."""

import re
from dataclasses import dataclass

from tabthink.check.notation.spelling import (
    FUNCTIONS,
    SLOT,
    WORD,
    join_thousands,
    normalise,
    same_text,
    skeleton,
)
from tabthink.check.question import spell_operators
from tabthink.check.question.task import Task
from tabthink.check.reply.boxes import MAX_ANSWER, split_at_boxes
from tabthink.check.verdict import Unclear

MAX_REPLY = 100_000
_CONTEXT = 200
_NO_ANSWER = "The reply has no final answer that Python can read."
_JOINT = r"(?:[\s,;.]|\b(?:and|or)\b|[或和与及]者?)"
_LABEL = r"(?<![\w^/*+-])(?<![-+*/] )([A-Za-zθ](?:_\{?[0-9]\}?)?) ?([=≈<>≤≥])\s*$"
_TOUCHES_BEFORE = re.compile(r"(?:[+*/^±<>≤≥≠{(0-9]|\S ?-|-(?! )|\b[Nn]ot|n't|不是|不等于) ?$")
_TOUCHES_AFTER = re.compile(
    rf" ?(?:[-+*/^<>≤≥0-9π万亿千百倍]|\\frac|(?:{FUNCTIONS}|[b-z](?! ?[_=])|[mbt]r?illion|thousand|hundred"
    r"|dozen|per ?cent|is (?:not|wrong))\b)|\("
)
_GOES_ON = r"[0-9]|\b(?:also|other|negative)\b|^ ?(?:is|are) (?!.*(?:answer|solution))"
_RETRACTED = re.compile(r"\b(?:wait|actually|wrong|incorrect|mistake|correction|instead)\b|不对|错", re.I)
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_CHECKING = re.compile(r"(?i)\b(?:check|verif|substitut|plug|because|since|note|proof|indeed)|[检验]|代入")
_ANSWERING = re.compile(r"(?i)\b(?:answer|result)\W*(?:is\W*)?[0-9]|答案")
#: What a sentence may call an answer, if the question has the word or sign before the colon.
_NOUNS = r"""[=<>≤≥]|root|zero: solutions?(?: set)?|roots?|zeros; simpl: simplified (?:form|expression|fraction);
factor: factored form|factori[sz]ation; expand: expanded form|expansion; ∫|integra|antideriv: integral|antiderivative;
lim: limit; d[yf]?\}?[/{]d|'|differentiate|derivative: derivative; [+]|sum: sum; -|difference: difference;
[*(x]|product: product; [/÷]|frac|quotient: quotient; .: answer|result|value"""
_THEREFORE = r"(?i)^(?:[#>\s]|- |(?:so|thus|therefore|hence|finally)\b|所以|因此|综上|故|[,:])*"


@dataclass(frozen=True, slots=True)
class Final:
    """Normalised answers. Unless `firm`, they may be working, so they can confirm but not contradict."""

    claims: tuple[str, ...]
    firm: bool
    values_beside: bool = False  # the sentence of the box names values outside it


def find_final(reply: str, task: Task) -> Final:
    """Raises Unclear if the reply states no final answer."""
    if len(reply) > MAX_REPLY:
        raise Unclear(f"The reply is longer than {MAX_REPLY:,} characters.", "too_large")
    reply = reply.rpartition("</think>")[2]
    final = _boxed(reply, task) if "\\boxed" in reply else _stated(reply, task)
    if not all(final.claims):
        raise Unclear(_NO_ANSWER, "no_answer")
    if sum(map(len, final.claims)) > MAX_ANSWER or len(final.claims) > 12:
        raise Unclear("The final answer is too long for Python to check.", "too_large")
    return final


def _nouns(task: Task) -> str:
    entries = (entry.strip().split(": ", 1) for entry in _NOUNS.split(";"))
    return "|".join(nouns for sign, nouns in entries if re.search(sign, task.text, re.IGNORECASE))


def _is_asked(formula: str, task: Task) -> bool:
    return any(same_text(join_thousands(formula), it.replace(WORD, "")) for it in task.formulas)


def _boxed(reply: str, task: Task) -> Final:
    boxes, gaps = split_at_boxes(reply)
    if not boxes or _RETRACTED.search(gaps[-1]):
        raise Unclear(_NO_ANSWER, "no_answer")
    run: set[str] = set()
    claims, firm, beside = [], True, False
    for index, box in enumerate(boxes):
        box = _claim(re.sub(r"\\q?quad", ";", box) if task.lists else box)
        # The marks keep the spaces at the edges, which tell a touching formula from the next line.
        before = normalise(gaps[index][-_CONTEXT:] + "¦")[:-1]
        after = normalise("¦" + gaps[index + 1][:_CONTEXT])[1:]
        if label := re.search(_LABEL, before):
            before = before[: label.start()]
            box = box if re.search("[=<>≤≥]", box) else f"{label[1]} {label[2]} {box}"
        if tail := re.match(r" ?(?:\+ ?C\b|[%°])", after):
            box, after = box + tail[0], after[tail.end() :]
        if _TOUCHES_BEFORE.search(before) or _TOUCHES_AFTER.match(after):
            raise Unclear("The box does not hold the whole of the final answer.", "no_answer")
        if re.search(rf"[0-9}}] ?(?:,? ?(?:and|or)|[或和]){_JOINT}*$|\b(?:at|than) *$", before) or (
            index == len(boxes) - 1 and re.search(_GOES_ON, after)
        ):
            firm = False
        # "The remainder is" brings in something else than what was asked for.
        named = re.search(r"(?i)\bthe (?:[a-z]+ ){1,2}(?:is|are)[\s:]*$", before)
        asked = named and named[0].split()[-2] in task.text
        if named and not asked and not re.search(f"(?i){_nouns(task)}|form|expression|set", named[0]):
            firm = False
        if not re.fullmatch(f"{_JOINT}*", before):
            run = set()
            sentence = re.split(r"\n|\.\s", before.rstrip())[-1]
            formulas = ["".join(it.split()) for it in skeleton(sentence)[1].values()]
            beside = any(re.search("[0-9]", it) and it not in "".join(task.text.split()) for it in formulas)
        run.add(box)
        claims.append(box)
    if _answers_again(gaps[-1], " ".join([*claims, task.text])):
        raise Unclear("After its box, the reply gives another answer.", "no_answer")
    # Boxes apart from the closing run of them may hold steps on the way.
    return Final(tuple(dict.fromkeys(claims)), firm and run == set(claims), beside and task.lists)


def _answers_again(after: str, known: str) -> bool:
    """Whether the text after the last box concludes with a number that is neither boxed nor in the question."""
    numbers, checking = set(re.findall(_NUMBER, join_thousands(known))), False
    text = re.sub(r"\s*\n\s*", "\n", join_thousands(normalise(after)))
    for sentence in re.split(r"\.\s|\n(?<![:=]\n)", text):
        checking = (checking or bool(_CHECKING.search(sentence))) and not _ANSWERING.search(sentence)
        last = re.findall(_NUMBER, sentence)[-1:]
        approximate = re.search(r"≈|approx|about|decimal|约", sentence)
        if last and last[0] not in numbers and not checking and not approximate:
            return True
    return False


def _claim(text: str) -> str:
    return re.sub(r"(\.[0-9]+)(?:\.\.\.| ?…)", r"\1", normalise(text)).rstrip(".; \n").lstrip("; \n")


def _stated(reply: str, task: Task) -> Final:
    text = _claim(reply[-MAX_ANSWER:])
    text = re.sub(r"(?i)\s*(?:let me know|i hope|hope this|feel free)[^\n0-9]*$", "", text).rstrip(". ")
    text = re.sub(r"(?i)the product of ([0-9,.]+) and ([0-9,.]+) is", r"\1 * \2 is", text)
    if listed := re.search(r"\bare:? *((?:\n[\s-]*[a-z]\S{0,4} ?=[^\n]*)+)$", text):
        text = f"{text[: listed.start(1)]} " + re.sub(r"\n[\s-]*", ", ", listed[1])[2:]
    text = re.sub(r"(:|\bis|\bare|[是为]|Answer)\s*\n\s*", r"\1 ", text)
    sentences = [part for part in re.split(r"\n|\.(?:\s|$)", text) if part.strip()]
    if not sentences or (len(sentences) == 1 and len(reply) > MAX_ANSWER):
        raise Unclear(_NO_ANSWER, "no_answer")
    sentence = spell_operators(re.sub(_THEREFORE, "", sentences[-1])).strip()
    if sentence.count(WORD) > 1:
        raise Unclear(_NO_ANSWER, "no_answer")
    sentence = sentence.replace(WORD, "")
    words, formulas = skeleton(sentence)
    lead = re.match(
        rf"(?i)(?:(?:the )?(?:final )?(?:{_nouns(task)})"
        rf"(?: (?:of|to) (?:the )?(?:equation|inequality|system|expression)? ?(?P<of>{SLOT})?"
        rf"(?: with respect to {SLOT})?)? ?(?:is|are|(?=:)|(?={SLOT}))|(?P<subject>{SLOT}) (?:is|equals|等于)"
        rf"|(?:最终)?(?:答案|结果|(?:原?方程组?|不等式)的(?:解集|解|根))[是为]?|解得) ?:? ?"
        r"(?:the answer is)?(?:approximately|about)?",
        words,
    )
    rest = words[lead.end() :] if lead else words
    claim = re.sub(SLOT, lambda slot: formulas[slot[0]], rest).strip()
    prose = re.search(r"[A-Za-z]{2}|[?\u4e00-\u9fff]", re.sub(r"\b(?:and|or)\b|[或和]", "", rest))
    if prose and not special(claim):
        raise Unclear(_NO_ANSWER, "no_answer")
    subject = formulas[lead["of"] or lead["subject"]] if lead and (lead["of"] or lead["subject"]) else ""
    if subject and not _is_asked(subject, task):
        return Final((claim,), firm=False)
    restated = "=" in claim and _is_asked(claim.partition("=")[0], task)
    return Final((claim,), firm=bool(lead) or len(sentences) == 1 or restated)


def special(claim: str) -> str:
    """Which answer in words `claim` is: none, no real, all or undefined. Empty for any other."""
    for name, pattern in {
        "no real": r"(?:there (?:is|are) )?no real (?:solution|root)s?(?: exists?)?|(?:无|没有)实数?[根解]",
        "none": r"(?:there (?:is|are) )?no (?:solution|root)s?(?: exists?)?|∅|⦃ ?⦄|(?:原?方程组?)?无解|空集",
        "all": r"all real numbers|(?:[a-z] ?∈ ?)?(?-i:R)|(?:全体|一切|任意)实数",
        "undefined": r"(?:the limit )?does not exist|dne|undefined|(?:极限)?不存在"
        r"|(?:the integral )?diverge(?:s|nt)|发散",
    }.items():
        if re.fullmatch(pattern, claim, re.IGNORECASE):
            return name
    return ""
