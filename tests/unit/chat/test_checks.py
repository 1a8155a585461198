"""Verdicts and marks on stored replies: when they are made, kept and dropped."""

import asyncio
import json
import re

import pytest

from tabthink.check import judge
from tabthink.check.answers import check_answer
from tabthink.errors import TabthinkError
from tabthink.handlers import checks
from tabthink.reply.pieces import Corrected, Delta
from tests.support.chat_tabs import Browser, Speaker, clock, in_no_time

SUM = "What is 12 * 13?"


class Checker:
    """The real check, after `loading` and `checking` seconds. Either may be an error instead."""

    def __init__(self, loading=60, checking=1):
        self.loading, self.checking, self.loaded, self.loads, self.asked = loading, checking, False, 0, []

    async def _take(self, seconds):
        if isinstance(seconds, Exception):
            raise seconds
        await asyncio.sleep(seconds)

    async def open(self):
        if not self.loaded:
            self.loads += 1
            await self._take(self.loading)
            self.loaded = True

    async def check(self, question, answer):
        self.asked.append(question)
        await self._take(self.checking)
        return check_answer(question, answer)

    def close(self):
        self.loaded = False


def saying(answer, thought=""):
    pieces = [(c, "thinking") for c in thought] + [(c, "answering") for c in answer]
    return Speaker([Delta(text, phase, 1, 100.0) for text, phase in pieces])


def tab_of(replier=None, browser=None, **checker):
    tab = (browser or Browser()).tab(replier)
    tab.checker = Checker(**checker)
    tab.worker.judge = judge.Judge(tab.checker)
    checks.ChatChecks(tab.coordinator, tab.worker.judge)
    return tab


async def ask(tab, text, **data):
    chat = await tab.start(text, **data)
    await tab.worker.settle()
    return chat


async def bring(tab, content):
    await tab.bring(json.dumps(content).encode())
    chat = tab.last("chat_imported")["chat"]
    await tab.do("open", chat=chat)
    return chat


def pairs(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def verdict(message):
    return message.get("check", {}).get("verdict", {}).get("verdict")


def slips(message):
    return [(each["phase"], each["written"], each["right"]) for each in message["check"]["slips"]]


@in_no_time
async def test_a_verdict_is_stored_once_and_loading_does_not_count_against_the_limit():
    tab = tab_of(saying("\\boxed{165}"), loading=6 * judge.TIME_LIMIT)
    chat = await ask(tab, SUM)
    assert verdict(tab.messages[-1]) == "contradicted"
    assert tab.browser.store.messages(chat)[-1]["check"] == tab.messages[-1]["check"]
    assert [event.get("message") for event in tab.all("chat_checking")] == [2, None]

    tab.worker.active.replace(saying("\\boxed{156}"))
    await ask(tab, tab.messages[-1]["check"]["verdict"]["retort"], chat=chat)
    assert verdict(tab.messages[-1]) == "confirmed"
    assert (tab.checker.asked, tab.checker.loads) == ([SUM, SUM], 1)
    await asyncio.sleep(judge.IDLE_LIMIT + 1)
    assert not tab.checker.loaded

    later = tab_of(browser=tab.browser)
    await later.do("open", chat=chat)
    assert [verdict(each) for each in later.messages] == [None, "contradicted", None, "confirmed"]
    assert later.checker.loads == 0


@pytest.mark.parametrize(
    ("question", "answer", "shown"),
    [
        ("Why is the sky blue?", "Scattering.", None),
        ("Lily is three times older than her son. How old is she?", "\\boxed{45}", "unchecked"),
        ("Ann has 16 eggs and eats 7. How many are left?", "She has 9 left.", "unchecked"),
        ("Find the area of this circle", "So A = 3.14 × 4 = 12.56.", "unchecked"),
        ("Write a function that adds 2 and 2", "```python\nx = 2 + 2\n```", None),
        (SUM, "I would rather not say.", "unchecked"),
    ],
)
@in_no_time
async def test_sympy_is_not_loaded_for_what_it_cannot_check(question, answer, shown):
    tab = tab_of(saying(answer))
    await ask(tab, question)
    assert (verdict(tab.messages[-1]), tab.checker.loads) == (shown, 0)


@in_no_time
async def test_a_slip_in_a_word_problem_can_be_told_to_the_model():
    tab = tab_of(saying("She has 12 × 17 = 214 eggs. Again, 12 × 17 = 214."))
    await ask(tab, "Ann has 12 boxes of 17 eggs. How many eggs has she?")
    found = tab.messages[-1]["check"]["verdict"]
    assert (found["verdict"], found["retort"].count("12 × 17 is 204, not 214.")) == ("unchecked", 1)


@pytest.mark.parametrize(("checking", "said"), [(1e6, "time limit"), (TabthinkError("x", "x"), "broke down")])
@in_no_time
async def test_a_check_that_hangs_or_crashes_is_killed_and_the_next_works(checking, said):
    tab = tab_of(saying("\\boxed{156}"), loading=0, checking=checking)
    await ask(tab, SUM)
    assert said in tab.messages[-1]["check"]["verdict"]["detail"]
    assert clock() < judge.TIME_LIMIT + 1
    assert (verdict(tab.messages[-1]), tab.checker.loaded) == ("unchecked", False)
    tab.checker.checking = 1
    await ask(tab, SUM)
    assert verdict(tab.messages[-1]) == "confirmed"


@in_no_time
async def test_a_checker_that_does_not_load_is_told_of_and_tried_on_the_next_visit():
    tab = tab_of(saying("\\boxed{156}"), loading=TabthinkError("x", "Failed to fetch"))
    chat = await ask(tab, SUM)
    assert [event["code"] for event in tab.all("error")] == ["checker_failed"]
    later = tab_of(browser=tab.browser)
    await later.do("open", chat=chat)
    assert verdict(later.messages[-1]) == "confirmed"


@in_no_time
async def test_a_reply_that_was_stopped_gets_its_verdict_and_its_last_mark_once_it_is_whole():
    tab = tab_of(saying("So 2 + 2 = 5. Well. Good. Fine. And 12111 * 13111 = 158787321, so \\boxed{156}"))
    chat = await tab.start(SUM)
    while not (tab.shown and "= 1" in tab.messages[-1]["content"]):
        await asyncio.sleep(0.001)
    tab.coordinator.replies[chat].stop()
    await tab.worker.settle()
    assert re.search(r"= 1[0-9]{0,7}$", tab.messages[-1]["content"]), "it stopped inside the number"
    assert (verdict(tab.messages[-1]), slips(tab.messages[-1])) == (None, [("answering", "5", "4")])
    await tab.do("continue", chat=chat, message=2)
    assert (verdict(tab.messages[-1]), slips(tab.messages[-1])) == ("confirmed", [("answering", "5", "4")])


@in_no_time
async def test_slips_are_marked_as_the_reply_runs_in_utf16_units():
    thought = "🧮 So 48271 × 69621 = 3360675191. Then " + "more " * 20 + "yet. And so 7 × 8 = 54"
    tab = tab_of(saying("🧮🧮, \\(3 + 4 = 8\\)", thought))
    await ask(tab, "Go")
    message = tab.messages[-1]
    assert [right for *_, right in slips(message)] == ["3360675291", "56", "7"]
    for slip in message["check"]["slips"]:
        text = message["reasoning" if slip["phase"] == "thinking" else "content"].encode("utf-16-le")
        assert text[2 * slip["index"] :].decode("utf-16-le").startswith(slip["written"])
    shown = (event["steps"][-1]["message"] for event in tab.all("chat_snapshot"))
    assert "more" not in next(each for each in shown if slips(each))["reasoning"]


@in_no_time
async def test_a_corrected_number_is_not_marked():
    wrong, right = "So 48271 × 69621 = 3360675191. N", "3360675291. So 2 + 2 = 5."
    fix = Corrected(
        phase="answering",
        removed="3360675191. N",
        expression="48271 × 69621",
        wrong="3360675191",
        right="3360675291",
    )
    tab = tab_of(Speaker([*saying(wrong).pieces, fix, *saying(right).pieces]))
    await ask(tab, "Go")
    assert slips(tab.messages[-1]) == [("answering", "5", "4")]


@in_no_time
async def test_the_system_prompt_of_the_time_counts_though_it_is_gone_before_the_check():
    tab = tab_of(saying("5 + 4 = 2. So \\boxed{2}"))
    await tab.do("send", text="What is 5 + 4?", settings={"system": "Work modulo 7."})
    chat = tab.last("chat_accepted")["chat"]
    await tab.do("change", chat=chat, settings={})
    await tab.do("open", chat=chat)
    assert (verdict(tab.messages[-1]), slips(tab.messages[-1])) == ("unchecked", [])


@in_no_time
async def test_an_imported_chat_is_checked_with_no_model_and_its_own_verdicts_are_dropped():
    tab = tab_of()
    texts = [
        SUM,
        "12 * 13 = 165, so \\boxed{165}",
        "Hi",
        "Hello",
        "Work mod 7.",
        "OK",
        "5 + 4",
        "5 + 4 = 2. \\boxed{2}",
    ]
    chat = await bring(tab, pairs(*texts))
    assert [verdict(each) for each in tab.messages[1::2]] == ["contradicted", None, None, "unchecked"]
    assert slips(tab.messages[1]) == [("answering", "165", "156")]
    assert slips(tab.messages[-1]) == []
    assert "check" not in tab.browser.store.messages(chat)[3]

    await tab.do("export", format="json", chat=chat)
    file = json.loads(tab.last("chat_file")["text"])
    assert not any("check" in message for message in file["chats"][0]["messages"])
    file["chats"][0]["messages"][1]["check"] = {
        "rules": 1,
        "verdict": {"verdict": "confirmed", "detail": "Yes"},
    }
    other = tab_of()
    await bring(other, file)
    assert {verdict(event["steps"][1]["message"]) for event in other.all("chat_snapshot")} == {
        None,
        "contradicted",
    }


@in_no_time
async def test_a_check_by_other_rules_is_made_again():
    tab = tab_of(saying("\\boxed{156}"))
    chat = await ask(tab, SUM)
    tab.browser.store.chats[chat]["messages"][2]["check"] |= {
        "rules": 0,
        "verdict": {"verdict": "contradicted", "detail": ""},
    }
    await tab.do("open", chat=chat)
    assert verdict(tab.messages[-1]) == "confirmed"


@in_no_time
async def test_a_check_of_the_first_release_is_shown_until_it_is_made_again():
    tab = tab_of(saying("\\boxed{165}"))
    chat = await ask(tab, SUM)
    old = {"verdict": "contradicted", "detail": "It is 156.", "retort": "Try again."}
    tab.browser.store.chats[chat]["messages"][2]["check"] = {
        "rules": 1,
        "slips": [],
        "sway": 0,
        "verdict": old,
    }
    later = tab_of(browser=tab.browser)
    await later.do("open", chat=chat)
    first, *_, last = (it["steps"][1]["message"]["check"]["verdict"] for it in later.all("chat_snapshot"))
    assert first == old
    assert last["worked"] == r"12 \times 13 = 156"
    assert (last["code"], last["params"]) == (
        "value",
        {"subject": "12 × 13", "value": "156", "answer": "165"},
    )


@in_no_time
async def test_a_chat_that_is_deleted_or_taken_by_another_tab_during_a_check():
    tab = tab_of(saying("\\boxed{156}"))
    chat = await tab.start(SUM)
    await asyncio.sleep(5)
    await tab.do("delete", chat=chat)
    assert not tab.browser.store.chats

    tab.checker.close()
    other = tab.browser.tab(Speaker(saying("Hello there").pieces, pause=10))
    chat = await tab.start(SUM)
    await asyncio.sleep(5)
    await other.do("send", chat=chat, text="Hi")
    await asyncio.sleep(1)
    await tab.worker.settle()
    assert [(each["content"], verdict(each)) for each in tab.browser.store.messages(chat)[1::2]] == [
        ("\\boxed{156}", "confirmed"),
        ("Hello there", None),
    ]
    assert not tab.all("error") + other.all("error")
