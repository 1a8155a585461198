"""Think harder and Double-check, in stored chats and in bare replies."""

import asyncio
import json
import random

import pytest

from tabthink.check.answers import check_answer
from tabthink.check.judge import Judge
from tabthink.errors import TabthinkError
from tabthink.handlers.bare import BareReplies
from tabthink.reply.pieces import Delta, Finished
from tests.support.chat_tabs import Browser, Speaker, clock, in_no_time

PROBLEM = "Ann has 16 eggs, eats 7, and sells the rest at $2 each. How much does she make?"


class Attempter(Speaker):
    """Its nth request gets the nth of `attempts`: after so many seconds of thought, an answer or an exception.

    `states` gives the words with which it continues an answer that it is asked to state.
    """

    def __init__(self, *attempts, states=None):
        super().__init__([])
        self.attempts, self.running, self.states, self.continued = attempts, 0, states or {}, []

    def cheap_attempts(self, messages):
        return len(self.attempts)

    async def generate(self, request, control):
        if request.prefix and "Final answer:" in request.prefix.answer:
            self.continued.append(request.prefix.answer.partition("\n\nFinal answer:")[0])
            yield Delta(self.states.get(self.continued[-1], ""), "answering", 2, 10.0)
            yield Finished("stop", tokens=2)
            return
        seconds, answer = self.attempts[len(self.requests) % len(self.attempts)]
        self.requests.append(request)
        self.running += 1
        try:
            for tenth in range(10 * seconds):
                await asyncio.sleep(0.1)
                if control.stop:
                    yield Finished(control.stop)
                    return
                yield Delta("hm ", "thinking", tenth + 1, 10.0)
            if isinstance(answer, Exception):
                raise answer
            yield Delta(answer, "answering", 10 * seconds + 1, 10.0)
            yield Finished("stop", tokens=10 * seconds + 1)
        finally:
            self.running -= 1


class SymPy:
    async def open(self):
        await asyncio.sleep(0.5)

    async def check(self, question, answer):
        return check_answer(question, answer)

    def close(self):
        pass


def boxed(*attempts):
    return Attempter(*((seconds, f"\\boxed{{{answer}}}") for seconds, answer in attempts))


def tab_with(replier, browser=None):
    tab = (browser or Browser()).tab(replier)
    tab.worker.judge = Judge(SymPy())
    return tab


async def harder(replier, question=PROBLEM):
    tab = tab_with(replier)
    await tab.start(question, effort="harder")
    await tab.worker.settle()
    return tab


def tally(tab):
    return tab.shown["steps"][-1].get("tally")


def votes(tab):
    return [(group["answer"], len(group["members"])) for group in tally(tab)["groups"]]


@in_no_time
async def test_the_majority_is_shown_and_the_rest_are_spared():
    said = [
        "\\boxed{20}",
        "She makes $18.",
        "\\boxed{18}",
        "The answer is 18 dollars.",
        "\\boxed{\\frac{36}{2}}",
        "7",
        "7",
    ]
    replier = Attempter(*zip([1, 2, 3, 4, 5, 60, 60], said, strict=True), states={"She makes $18.": "$18}$"})
    tab = await harder(replier)
    assert (tally(tab)["outcome"], votes(tab)) == ("majority", [("$18", 4), ("20", 1)])
    assert (len(tally(tab)["spared"]), tab.messages[-1]["content"]) == (2, "She makes $18.")
    assert replier.continued == ["She makes $18."]
    assert clock() < 6 and not replier.running
    assert [request.varied for request in replier.requests] == [False] + [True] * 6
    # Only the attempt in view streamed.
    assert {delta["message"] for delta in tab.all("chat_delta")} == {2}


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [("1 2 3", "tied"), ("1 1 2 3 4", "plurality"), ("1 1 2 2", "tied"), ("1 1 2", "majority")],
)
@in_no_time
async def test_disagreement_is_named(answers, outcome):
    tab = await harder(boxed(*((1, answer) for answer in answers.split())))
    assert tally(tab)["outcome"] == outcome


@in_no_time
async def test_python_outweighs_the_votes():
    tab = await harder(boxed((1, 381), (1, 381), (1, 381), (3, 391), (60, 1)), "What is 17*23?")
    assert [(group["answer"], group["verdict"]) for group in tally(tab)["groups"]] == [
        ("391", "confirmed"),
        ("381", "contradicted"),
    ]
    assert (tally(tab)["outcome"], tab.messages[-1]["content"]) == ("confirmed", "\\boxed{391}")
    assert clock() < 5


@in_no_time
async def test_replies_with_no_final_answer_are_said_to_be_versions():
    poems = [
        (1, f"Roses are {colour},\nand the long day is slowly going down to the sea.")
        for colour in ("red", "pale", "gone")
    ]
    tab = await harder(replier := Attempter(*poems), "Write a poem.")
    assert (tally(tab)["outcome"], tab.shown["steps"][-1]["versions"]) == ("unanswered", [2, 3, 4])
    assert not replier.continued


@pytest.mark.parametrize(
    ("question", "states", "outcome", "groups"),
    [
        (
            "What did it cost?",
            {f"It cost {n} pounds, according to page 37.": n + "}" for n in ("9,000", "12,000", "48,200")},
            "tied",
            [("9,000", 1), ("12,000", 1), ("48,200", 1)],
        ),
        ("Which is the larger one?", {"9.9 is larger than 9.11": "9.9}$. So"}, "majority", [("9.9", 3)]),
        (
            "When did the war end?",
            {"It ended in 1945.": "1945}", "The war ended in 1945.": "\\text{1945}}"},
            "majority",
            [("1945", 3)],
        ),
        (
            "How warm is it?",
            {"It is 5 °C.": "5 °C}", "It is 5 °F.": "5 °F}"},
            "majority",
            [("5 °C", 2), ("5 °F", 1)],
        ),
        # A statement that is not in its reply is a new answer, and no vote.
        ("How many?", {"There are 5 of them.": "7}", "I count 6 in all.": "7}"}, "unanswered", []),
    ],
)
@in_no_time
async def test_each_attempt_states_its_own_answer(question, states, outcome, groups):
    replies = ([*states] * 3)[:3]
    tab = await harder(Attempter(*((1, reply) for reply in replies), states=states), question)
    assert (tally(tab)["outcome"], votes(tab)) == (outcome, groups)
    assert tab.messages[-1]["content"] == replies[0]


@pytest.mark.parametrize(
    ("question", "answers", "right"),
    [
        ("What is 12.5 * 1.1?", ["13.754", "13.75", "13.75", "13.75", "5"], "13.75"),
        ("Factor 2x^2 - 8", ["2(x^2-4)", *["2(x-2)(x+2)"] * 4], "2(x-2)(x+2)"),
        ("Solve x^2 = 4", ["2", "2", "2", "3", "\\pm 2"], "\\pm 2"),
        # Python gives no verdict on a fraction that was left unreduced.
        ("What is 1/2 + 1/4?", ["2/6", "2/6", "2/6", "1/3", "6/8"], "6/8"),
    ],
)
@pytest.mark.parametrize("seed", range(3))
@in_no_time
async def test_an_attempt_that_python_faults_never_wins_in_any_order_of_ending(
    question, answers, right, seed
):
    ends = [1, 2, 3, 4, 5] if seed == 0 else random.Random(seed).sample(range(1, 6), 5)
    tab = await harder(boxed(*zip(ends, answers, strict=True)), question)
    assert tab.messages[-1]["content"] == f"\\boxed{{{right}}}"
    (end,) = (await bare(boxed(*zip(ends, answers, strict=True)), attempts=5, question=question)).all(
        "complete"
    )
    assert end["consensus"]["answer"] == right


@in_no_time
async def test_stop_then_continue_in_another_tab_and_an_export_keep_the_round():
    browser = Browser()
    first = tab_with(boxed((1, 18), (60, 18), (60, 18)), browser)
    chat = await first.start(PROBLEM, effort="harder")
    await asyncio.sleep(2)
    assert (tally(first)["outcome"], tally(first)["writing"]) == ("writing", [3, 4])
    await first.do("stop", chat=chat)
    assert (tally(first)["outcome"], tally(first)["cut"]) == ("cut", [3, 4])

    second = tab_with(replier := boxed((1, 18)), browser)
    await second.do("open", chat=chat)
    await second.do("continue", chat=chat, message=3)
    assert [request.prefix.reasoning[:3] for request in replier.requests] == ["hm "] * 2
    assert votes(second) == [("18", 3)]

    await second.do("export", format="json")
    exported = json.loads(second.last("chat_file")["text"])
    assert [message.get("attempt") for message in exported["chats"][0]["messages"][1:]] == [
        {"round": 1, "answer": "18", "rank": 0}
    ] * 3


@in_no_time
async def test_an_attempt_that_fails_leaves_the_vote_to_the_others():
    failure = TabthinkError("engine_failed", "It broke.")
    tab = tab_with(Attempter((1, failure), (2, "\\boxed{18}"), (3, "\\boxed{18}")))
    await tab.start(PROBLEM, effort="harder")
    await tab.worker.settle()
    assert (votes(tab), tally(tab)["unanswered"]) == ([("18", 2)], [2])


@in_no_time
async def test_double_check_votes_with_the_finished_reply_and_a_waiting_message_follows_the_winner():
    tab = tab_with(boxed((1, 20), (1, 18), (1, 18)))
    chat = await tab.start(PROBLEM)
    await tab.worker.settle()
    assert tally(tab) is None
    await tab.do("double_check", chat=chat, message=2)
    assert (votes(tab), tab.messages[-1]["id"]) == ([("18", 2), ("20", 1)], 3)
    await tab.do("send", chat=chat, text="Why?", parent=2)
    assert [message["id"] for message in tab.messages] == [1, 3, 5, 6]
    await tab.do("double_check", chat=chat, message=1)
    assert tab.last("error")["code"] == "not_finished"


@in_no_time
async def test_quick_asks_for_no_thought():
    tab = tab_with(replier := boxed((1, 18)))
    await tab.start(PROBLEM, effort="quick")
    await tab.worker.settle()
    assert replier.requests[0].options.thinking_budget == 0


async def bare(replier, *later, attempts, question=PROBLEM):
    tab = tab_with(replier)
    BareReplies(tab.worker)
    turns = [{"role": "user", "content": question}]
    tab.worker.receive({"type": "generate", "data": turns, "options": {"attempts": attempts}})
    for message in later:
        await asyncio.sleep(0.55)
        tab.worker.receive(message)
    await tab.worker.settle()
    return tab


@in_no_time
async def test_a_bare_reply_is_the_winners_text_with_the_consensus():
    lost = TabthinkError("not_finite", "NaN.")
    replier = Attempter(
        (1, "\\boxed{20}"), (1, lost), (2, "\\boxed{18}"), (3, "$18"), (4, "\\boxed{18}"), (60, "7")
    )
    tab = await bare(replier, attempts=6)
    (end,) = tab.all("complete")
    assert end["consensus"] == {"answer": "18", "votes": 3, "attempts": 6, "tied": False, "confirmed": False}
    assert (
        end["output"]
        == ["".join(update["output"] for update in tab.all("update"))]
        == ["hm " * 20 + "\\boxed{18}"]
    )
    await asyncio.sleep(0)
    assert not replier.running


@in_no_time
async def test_bare_attempts_that_are_interrupted_or_all_fail_end_once():
    tab = await bare(boxed((9, 1)), {"type": "interrupt"}, attempts=3)
    assert [(end["reason"], end["output"], end["consensus"]["votes"]) for end in tab.all("complete")] == [
        ("interrupted", ["hm " * 5], 0)
    ]
    tab = await bare(Attempter((1, TabthinkError("device_lost", "Gone."))), attempts=3)
    assert ([error["code"] for error in tab.all("error")], tab.all("complete")) == (["device_lost"], [])
    assert (await bare(boxed((1, 1)), attempts=17)).last("error")["code"] == "bad_option"
