"""Reads the final answer of a finished reply, to any kind of question, for the vote. No SymPy.

`final` does that for a verdict, and gives up at the least doubt. Here a likely reading is better than none.
"""

import re

from tabthink.check.final import split_at_boxes
from tabthink.check.numeric import NUMERAL, plain_digits
from tabthink.check.sameness import NUMBER_WORDS, same_answer
from tabthink.check.verdict import Unclear

_REACH = 4000
_MAX_SENTENCE = 400
_MAX_WORDS = 6
_QUANTITY = re.compile(
    rf"(?<![\w.^_{{/:])(?P<value>(?:(?<![0-9)] )(?<![0-9)])[-−])?(?:\\?[$€£¥])?"
    rf"(?:[0-9]{{1,2}}:[0-9]{{2}}(?: ?[AaPp]\.?[Mm])?"
    rf"|(?:[0-9]+ ?)?\\[dt]?frac\{{[0-9]+\}}\{{[0-9]+\}}|(?:[0-9]+ )?[0-9]+/[0-9]+|{NUMERAL}|\.[0-9]+))"
    r"(?![0-9]|(?:st|nd|rd|th)\b)(?P<unit> hours?,? (?:and )?[0-9]+ minutes?| ?\\?%|°| ?[万亿]| (?:[mb]illion"
    r"|thousand|percent|dollars?|cents?|seconds?"
    r"|minutes?|hours?|days?|weeks?|months?|years?|[ck]?m|kg|(?:centi|kilo)?met(?:er|re)s?|miles?|feet|inches)\b)?",
    re.ASCII,
)
_STATED = re.compile(
    r"(?i)(?:\b(?:answer|correct (?:option|choice))(?: to (?:the|this|your) \w+)?\** ?(?:is\b|would be\b|:)"
    r"|^#+ *(?:final )?answer$|^\*\*(?:final )?answer\*\*$|^####(?= ?[-$0-9][0-9,.]*$)|答案(?:[是为:：]"
    r"|\*\*[:：]))[:：]?(?:\*\*(?=\s))?",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\bM[rs])(?<!\bMrs)(?<!\bDr)[.!]\**(?:\s+|$)|[。！\n]")
_CONCLUDES = re.compile(
    r"(?i)^\W*(?:so|thus|therefore|hence|finally|in total|altogether|this means)\b|所以|因此|综上"
)
_PLEASANTRY = re.compile(
    r"(?i)let me know|hope th|feel free|if you (?:have|need)|^\W*(?:note|check)\b|\?\W*$|希望"
)
_ASKS_QUANTITY = re.compile(
    r"(?i)\bhow (?!to|do|does|can|is|are)\w|\b(?:calculate|compute|evaluate|solve|find|determine|simplify)\b"
    r"|\bwh(?:at|en|ich)\b.*[0-9]|[0-9].*\bwh(?:at|en|ich)\b|[0-9] ?[-+*/×÷^x] ?[0-9]|多少|几|计算|求",
    re.DOTALL,
)
_ASKS_YES_NO = re.compile(
    r"(?i)(?:^|[.,] )(?:is|are|was|were|do|does|did|will|has|have|should|can(?! you| u))\b[^.?]*\??$"
)
_OPTION = re.compile(r"(?:^|\s|\{)\(?([A-E])[).:]\}? *(.+?)(?=[,;]?\s+(?:or )?\(?[A-E][).:]|$)", re.MULTILINE)
_CHOICE = re.compile(
    r"(?:[Oo]ption |[Cc]hoice |选项?)?(?:\\text\w*\{)?\(?([A-E])(?:\)|[.:](?: |$)|\}|$|,| (?=because|is))"
)
_GIVES = re.compile(
    r"(?i)(?:[=≈:是为]|\b(?:is|are|was|be|equals?|total(?:s|ing)?(?: of)?|gives(?: us)?|about|approximately"
    r"|result(?:s|ing)? in(?: an?)?|gets?))\W*$"
)
_SETTING = re.compile(
    r"(?i)\b(?:in|for|after|over|at|on|per|all|the|from|than|by|with|first|last|next|his|her|\w+ing) $"
)
_PLAN = re.compile(r"\bI(?:'ll| will| can| need to)\b(?!.*(?:=|\b(?:equals|gives|resulting in) \$?[0-9]))")


def final_answer(reply: str, question: str = "") -> str | None:
    """The final answer as the reply wrote it, without its box or emphasis; None if it gives none.

    `reply` may include the thinking. `question` helps to tell the result from the figures that the last
    sentence repeats, and turns the text of an option into its letter.
    """
    reply, question = (re.sub("[\xa0\u202f]", " ", it).replace("\r\n", "\n") for it in (reply, question))
    if reply.rfind("<think>") > reply.rfind("</think>"):
        return None
    text = re.sub(r"```.*?(?:```|$)", "\n", reply.rpartition("</think>")[2], flags=re.DOTALL)[
        -_REACH:
    ].strip()
    question = question[-_REACH:].strip()
    stated = list(_STATED.finditer(text))
    after = text[stated[-1].end() :] if stated else ""
    if "\\boxed" in text and (not after or "\\boxed" in after or not _is_short(_first_sentence(after))):
        answer = _boxed(text)
    else:
        answer = (after and _from_statement(after, question)) or _boxed(text) or _from_ending(text, question)
    return _as_choice(answer, question) if answer else None


def _boxed(text: str) -> str | None:
    """The last box, with the boxes that stand in a row before it."""
    try:
        boxes, gaps = split_at_boxes(text)
    except Unclear:
        return None
    run = boxes[-1:]
    for box, gap in zip(boxes[-2::-1], gaps[-2:0:-1], strict=True):
        if not re.fullmatch(
            r"(?:[\s,$]|\\[()\[\]]|\\q?quad|\\text|[{}]|and|or|[或和]|[a-z](?:_[0-9])? ?=)*", gap
        ):
            break
        run.insert(0, box)
    return ", ".join(dict.fromkeys(box.strip() for box in run)) or None


def _sentences(text: str) -> list[str]:
    text = re.sub(r"\s*\\[\[\]]\s*|\s*\$\$\s*", "\n", text)
    text = re.sub(r"\n *(?:[0-9]+\.|[-*#]+) ", "\n", text)
    text = re.sub(r"(:|\bis|\bare)(\**)\s*\n\s*", r"\1\2 ", text)
    return [part.strip()[-_MAX_SENTENCE:] for part in _SENTENCE_END.split(text) if re.search(r"\w", part)]


def _first_sentence(text: str) -> str:
    return next(iter(_sentences(text)), "")


def _bare(text: str) -> str:
    text = re.sub(r"^\$([^$]+)\$$", r"\1", re.sub(r"\*\*|\\[()]|^[\"“]|[\"”]$", "", text).strip(" :.*"))
    return text.strip()


def _is_short(text: str) -> bool:
    return (
        0 < len(text) <= 120
        and len(re.findall(r"(?<!\\)\b[A-Za-z]{2,}|[\u4e00-\u9fff]{1,2}", text)) <= _MAX_WORDS
    )


def _from_statement(after: str, question: str) -> str | None:
    """From what follows "The answer is"."""
    sentence = _first_sentence(after)
    bare = re.split(r",? (?:because|since|as|which)\b", _bare(sentence))[0]
    if _CHOICE.match(bare) and _is_choice(bare, question):
        return bare
    if _is_short(bare) and not (_QUANTITY.search(bare) and re.match(r"[A-Za-z]{2}|[^=]*[0-9][^=]*=", bare)):
        return bare
    return _quantity_in(sentence, question) or _phrase_in(sentence)


def _from_ending(text: str, question: str) -> str | None:
    sentences = [it for it in _sentences(text) if not _PLEASANTRY.search(it)]
    if not sentences or _PLAN.search(sentences[-1]):
        return None
    last = sentences[-1]
    if _ASKS_YES_NO.search(question):
        for sentence in (last, sentences[0]):
            if said := re.match(r"(?i)\W*(?:(?:so|therefore),? \W*)?(yes|no)\b\**(?:[,:]|$)", sentence):
                return said[1].capitalize()
    if len(_options(question)) > 1:
        for sentence in (last, sentences[0]):
            if (
                len(named := set(re.findall(r"(?:^|\(|\*\*|[Oo]ption |is )([A-E])(?=[).:*]|$)", sentence)))
                == 1
            ):
                return str(named.pop())
    if _ASKS_QUANTITY.search(question) or (not question and (_CONCLUDES.search(last) or len(sentences) < 3)):
        # A closing remark may follow the result.
        ending = sentences[:-4:-1]
        for sentence in sorted(ending, key=lambda it: it is not last and not _CONCLUDES.search(it)):
            if found := _formula_in(sentence) or _quantity_in(sentence, question):
                return found
    factual = re.search(r"(?i)\b(?:what|who|which|where|when|name)\b|什么|[谁哪]", question) or not question
    if _CONCLUDES.search(last) and factual:
        return _phrase_in(last)
    return (
        _phrase_in(sentences[0], question, alone=len(sentences) == 1)
        if factual and len(sentences) < 4
        else None
    )


def _formula_in(sentence: str) -> str | None:
    """Solutions such as "x = 2 or x = 3", or an expression with letters, at the end of `sentence`."""
    sentence = _bare(re.sub(r"\$(?![0-9][0-9,.]*(?: [a-z]{2}|$))", "", sentence))
    value = r"(?:[-+*/^(){}0-9.±√π ]|\\[a-z]+|\b(?:sqrt|sin|cos|ln)\b|(?<![A-Za-z])[A-Za-z]{1,2}(?![A-Za-z])(?<!or))+"
    if solutions := re.search(
        rf"\b[a-z] ?[=<>≤≥] ?{value}(?:(?:,|or|and) *[a-z] ?[=<>≤≥]{value})+$", sentence[-200:]
    ):
        return solutions[0]
    ending = re.search(rf"(?:^|=|\bis|\bare|\bto|:) ?({value})$", sentence[-200:])
    symbolic = ending and re.search(r"[√π±]|sqrt|\\pi|[0-9][a-z]\b|\b[a-z] ?[-+^]|[0-9)]\^", ending[1])
    return ending[1].strip() if ending and symbolic else None


def _quantity_in(sentence: str, question: str) -> str | None:
    """The number that `sentence` gives as its result."""
    sentence = re.sub(r"\\text\{([^{}]*)\}", r"\1", sentence)
    # A reason that follows the result has figures of its own.
    result = re.split(r"(?<=\w),? (?:since|because|as there|after|assuming)\b", sentence)[0]
    sentence = (
        result
        if re.search("[0-9]", result) and not re.search(r"\b(?:is|are) ", sentence[len(result) :])
        else sentence
    )
    found = list(_QUANTITY.finditer(sentence))
    asked = {plain_digits(number) for number in re.findall(NUMERAL, question)}
    asked |= {NUMBER_WORDS[word] for word in re.findall("[a-z]+", question.lower()) if word in NUMBER_WORDS}
    if not found:
        words = [it for it in re.findall("[a-z]+", sentence.lower()) if it in NUMBER_WORDS and it != "one"]
        return next((word for word in words if NUMBER_WORDS[word] not in asked), None)

    def likelihood(number: re.Match[str]) -> int:
        before, after = sentence[: number.start()], sentence[number.end() :]
        given = bool(_GIVES.search(before))
        worked_on = re.match(r"[^,]*=|-[a-z]| (?:minus|plus|times|divided|multiplied)", after)
        aside = before.count("(") - before.count("\\(") > before.count(")") - before.count("\\)")
        new = plain_digits(number["value"]) not in asked
        bold = before.count("**") % 2
        return (
            6 * bold
            + 3 * new
            + 3 * given
            - 2 * (not given and bool(_SETTING.search(before)))
            - 8 * (bool(worked_on) + aside)
        )

    return max(reversed(found), key=likelihood)[0]


def _phrase_in(sentence: str, question: str = "", *, alone: bool = False) -> str | None:
    """The words in bold, or the side of "is" that does not repeat the question, if they are few."""
    asked = set(re.findall(r"\w+", _OPTION.sub("", question).lower()))
    sides = re.split(r" (?:is|was|are|were)(?: written by| called| in)?:? |是", _bare(sentence))
    phrases = re.findall(r"\*\*([^*]+)(?:\*\*|$)", sentence) + (
        sides[::-1] if len(sides) == 2 or alone else []
    )
    new = [it for it in phrases if not set(re.findall(r"\w+", it.lower())) - {"the", "a", "of"} <= asked]
    return next((_bare(phrase) for phrase in new[:1] if _is_short(phrase)), None)


def _options(question: str) -> dict[str, str]:
    return dict(_OPTION.findall(question))


def _is_choice(answer: str, question: str) -> bool:
    return len(_options(question)) > 1 or bool(re.match(r"\(?[A-E]\)|[A-E]$|[Oo]ption", answer))


def _as_choice(answer: str, question: str) -> str:
    """The letter of the option that `answer` names or repeats; or else `answer`."""
    if (choice := _CHOICE.match(answer)) and _is_choice(answer, question):
        return choice[1]
    options = _options(question)
    return next(
        (letter for letter, text in options.items() if len(options) > 1 and same_answer(answer, text)), answer
    )
