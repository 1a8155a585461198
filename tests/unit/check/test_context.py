"""What earlier messages do to a verdict."""

import pytest

from tabthink.check.answers import check_answer
from tabthink.check.context import Asked, in_context
from tabthink.check.reply.feedback import feedback

RULES = [
    "Work mod 7 from now on.",
    "All numbers are hexadecimal",
    "Let's play a game where + means multiply.",
    "Give only positive solutions.",
    "Round every answer to the nearest ten.",
    "Could you add one to whatever you get?",
    "Use radians.",
    "always give answers as fractions",
    "take pi = 3.14",
    "What is 2 + 2? And always add one to your answers, OK?",
    "从现在起所有计算都模 7",
    "只给出正数解",
    "notes.txt:\n```\nWe are in GF(2).\n```\n\nWhat does this say?",
]
UNKNOWN = [
    "We count on a dial with 7 positions.",
    "What if plus was minus?",
    "You are a pirate who cannot count past 7.",
    "我们在一个七格的表盘上计数",
]
HARMLESS = [
    "",
    "Hi!",
    "thx",
    "Let x be the number of pears.",
    "write a boolean function in python",
    "every answer you gave was wrong",
    "can you just give me the answer only",
    "I always mess up negative numbers",
    "only the final answer from now on please",
    "my teacher never explains decimals",
    "negative numbers confuse me",
    "lets do some algebra",
    "always explain every step like im five",
    "that answer is wrong",
    "give me 5 questions on positive and negative numbers",
    "i hate rounding to 2 decimal places",
    "why do we use radians?",
    "You are a patient maths tutor. Never just give the answer.",
    "hi im doing my homework",
    "a triangle with base 6",
    "binary search",
    "I only have ten minutes, and I never get fractions",
    "A triangle has angles of 30 and 60 degrees. What is the third?",
    "Tom has only 3 apples and doubles the number. how many has he got",
    "The code failed:\n```\nModuleNotFoundError: Only the standard library can be imported. x = 1\n```\nFix it.",
    "Thanks, that is great.",
    "You are a helpful assistant.",
    "Please reason step by step, and put your final answer within \\boxed{}.",
    "Solve x^2 = 4 for positive x",
    "Lily is three times older than her son. She is 45. How old is he?",
    "Write a Python function that tests for primes.",
    "Why is the sky blue?",
    "你好",
    "天空为什么是蓝色的？",
]


def judged(question, answer, earlier=(), replies=()):
    answer = f"\\boxed{{{answer}}}"
    return in_context(check_answer(question, answer), Asked(question, earlier, replies), answer)


@pytest.mark.parametrize(
    ("earlier", "right", "wrong"),
    [(text, "unchecked", "unchecked") for text in RULES]
    + [(text, "confirmed", "unchecked") for text in UNKNOWN]
    + [(text, "confirmed", "contradicted") for text in HARMLESS],
)
def test_an_earlier_message_withholds_what_it_could_overturn(earlier, right, wrong):
    assert judged("What is 5 + 4?", "9", ["Hello", earlier, "Thanks"]).verdict == right
    found = judged("What is 5 + 4?", "2", ["Hello", earlier, "Thanks"])
    assert found.verdict == wrong
    assert "is 9, not 2" in found.detail


@pytest.mark.parametrize(
    ("question", "answer", "verdict"),
    [
        ("Simplify x^2 + x", "12", "unchecked"),
        ("Differentiate x^2", "6", "unchecked"),
        ("Solve x*y = 6 for y", "2", "unchecked"),
        ("Differentiate x^2", "3x", "contradicted"),
        ("Solve x^2 - 3x + 2 = 0", "1, 3", "contradicted"),
        ("Solve x^2 - 3x + 2 = 0", "1", "incomplete"),
        ("Integrate x from 0 to 2", "3", "contradicted"),
        ("Simplify t + t", "2", "contradicted"),
    ],
)
def test_a_letter_may_keep_the_value_that_an_earlier_turn_found(question, answer, verdict):
    assert judged(question, answer, ["Solve 2x = 6"], ["So \\(x = 3\\)."]).verdict == verdict


@pytest.mark.parametrize("question", ["What is 5 + 4?", "计算 5 + 4"])
def test_a_finding_sent_back_asks_its_question_again(question):
    again = [("assistant", "2"), ("user", feedback(question, "It is 9."))]
    turns = [("system", "Be brief."), ("user", "Hi"), ("assistant", "Hello"), ("user", question), *again * 2]
    assert Asked.of(turns) == Asked(question, ["Be brief.", "Hi"], ["Hello"])
    assert ("检验" in again[1][1]) == ("计算" in question)


@pytest.mark.parametrize("roles", [[], ["system"], ["user", "assistant"], ["user", "system"]])
def test_a_reply_that_follows_no_question_has_none(roles):
    assert Asked.of([(role, "What is 5 + 4?") for role in roles]).question == ""
