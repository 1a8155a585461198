"""Reads the final answer that an attempt states, to any kind of question, for the vote.

Nothing is guessed from a reply's prose. An attempt that states no answer is asked for one (`attempts/stating.py`).
"""

import re

from tabthink.check.reply.boxes import split_at_boxes
from tabthink.check.vote.sameness import is_value, same_answer

_REACH = 4000
_MAX_WORDS = 6
_STATED = re.compile(
    r"(?:\b(?:answer|correct (?:option|choice))(?: to (?:the|this|your) \w+)?\** ?(?:is\b|:)|^#+ *(?:final )?answer$"
    r"|^\*\*(?:final )?answer\*\*$|^####(?= ?[-$0-9][0-9,.]*$)|答案(?:[是为:：]|\*\*[:：]))[:：]?(?:\*\*(?=\s))?",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\bM[rs])(?<!\bMrs)(?<!\bDr)[.!]\**(?:\s+|$)|[。！\n]")
#: "The answer is on page 37" and "The answer is not obvious" state no answer.
_ABOUT_THE_ANSWER = re.compile(
    r"(?i)\b(?:on|in|at|not|that|as|to|from|by|is|are|was|were|has|have|it|found|given|based|below|above|simple|clear|obvious|correct|right|wrong)\b"
)
_OPTION = re.compile(r"(?:^|\s|\{)\(?([A-E])[).:]\}? *(.+?)(?=[,;]?\s+(?:or )?\(?[A-E][).:]|$)", re.MULTILINE)
_CHOICE = re.compile(
    r"(?:[Oo]ption |[Cc]hoice |选项?)?(?:\\text\w*\{)?\(?([A-E])(?:\)|[.:](?: |$)|\}|$|,| (?=because|is))"
)
_BETWEEN_BOXES = r"(?:[\s,$]|\\[()\[\]]|\\q?quad|\\text|[{}]|and|or|[或和]|[a-z](?:_[0-9])? ?=)*"


def final_answer(reply: str, question: str = "") -> str | None:
    """The final answer as the reply wrote it, without its box or emphasis. None if it states none.

    That is its last box, or what follows its last "The answer is", or the whole reply if that is only a value or a
    name. `reply` may include the thinking. `question` turns the text of an option into its letter.
    """
    text = prose_of(reply)
    stated = list(_STATED.finditer(text))
    after = text[stated[-1].end() :] if stated else ""
    answer = (None if "\\boxed" in after else _first_sentence(after, question)) or _boxed(text)
    if not answer and "\n" not in text and len(_SENTENCE_END.split(f"{text}.")) == 2:
        answer = _first_sentence(text, question, words=2)
    return _as_choice(answer, question) if answer else None


def prose_of(reply: str) -> str:
    """The end of `reply`, without its thinking and its code."""
    reply = re.sub("[\xa0\u202f]", " ", reply).replace("\r\n", "\n")
    if reply.rfind("<think>") > reply.rfind("</think>"):
        return ""
    prose = re.sub(r"(?s)```.*?(?:```|$)", "\n", reply.rpartition("</think>")[2])
    return prose[-_REACH:].strip().removesuffix(".")


def _boxed(text: str) -> str | None:
    """The last box, with the boxes that stand in a row before it."""
    boxes, gaps = split_at_boxes(text)
    labels = [re.search(r"\b[a-z] ?= ?\Z", gap) for gap in gaps]
    first = len(boxes) - 1
    while first > 0 and re.fullmatch(_BETWEEN_BOXES, gaps[first]):
        first -= 1
    # In "x = \boxed{1}, y = \boxed{2}" the letters belong to the answer.
    named = len({label[0][0] for label in labels[first:-1] if label}) > 1
    names = [label[0] if named and label else "" for label in labels]
    run = [names[at] + boxes[at].strip() for at in range(max(first, 0), len(boxes))]
    return ", ".join(dict.fromkeys(run)) or None


def _first_sentence(text: str, question: str, words: int = _MAX_WORDS) -> str | None:
    """The first sentence of `text`, if it is nothing but a value, an option or a few words."""
    sentence = _SENTENCE_END.split(re.sub(r"\\[\[\]]|\$\$", "\n", text).lstrip(" \n*"))[0]
    sentence = re.split(r",? (?:because|since|which)\b", re.sub(r"\*\*|\\[()]|[\"“”]", "", sentence))[0]
    sentence = re.sub(r"^\$([^$]+)\$$", r"\1", sentence.strip(" :.*")).strip()
    if is_value(sentence) or (_CHOICE.match(sentence) and _is_choice(sentence, question)):
        return sentence
    count = len(re.findall(r"[A-Za-z]+|[\u4e00-\u9fff]{1,2}", sentence))
    is_name = 0 < count <= words and len(sentence) <= 80 and not re.search("[0-9:]", sentence)
    return sentence if is_name and not _ABOUT_THE_ANSWER.search(sentence) else None


def _options(question: str) -> dict[str, str]:
    return dict(_OPTION.findall(question[-_REACH:]))


def _is_choice(answer: str, question: str) -> bool:
    return len(_options(question)) > 1 or bool(re.match(r"\(?[A-E]\)|[A-E]$|[Oo]ption", answer))


def _as_choice(answer: str, question: str) -> str:
    """The letter of the option that `answer` names or repeats; or else `answer`."""
    options = _options(question)
    # "A, C" names two options.
    choice = _CHOICE.match(answer) if _is_choice(answer, question) else None
    if choice and not re.search(r"\b[A-E]\b", answer[choice.end() :]):
        return choice[1]
    named = [letter for letter, text in options.items() if len(options) > 1 and same_answer(answer, text)]
    return named[0] if len(named) == 1 else answer
