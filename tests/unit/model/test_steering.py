"""Answer now, the thinking budget, loop rescue and exact arithmetic."""

import pytest

from tabthink.reply.request import Control, Prefix
from tests.support.replies import ask, open_native
from tests.support.scripted import scripted_model

RAMBLE = {"": " ".join(map(str, range(2000))) + "</think>Done."}


async def test_answer_now_closes_the_thought(models):
    control = Control()

    def watch(reply):
        control.answer_now = "5" in reply.thinking

    reply = await ask(await scripted_model(models, RAMBLE), "hi", control=control, watch=watch)
    assert (reply.thinking.strip(), reply.answering, reply.kinds) == (
        "0 1 2 3 4 5",
        "Done.",
        ["answer_now"],
    )


@pytest.mark.parametrize(("budget", "thought"), [(0, ""), (5, "0 1 2")])
async def test_the_budget_closes_the_thought(models, budget, thought):
    reply = await ask(await scripted_model(models, RAMBLE), "hi", thinking_budget=budget)
    assert (reply.thinking, reply.answering, reply.kinds) == (thought, "Done.", ["thinking_budget"])


async def test_room_is_kept_for_an_answer(models):
    reply = await ask(await scripted_model(models, RAMBLE, context=256), "hi", rescue=True)
    assert (reply.answering, reply.kinds, reply.end.reason) == ("Done.", ["context_full"], "stop")


@pytest.mark.parametrize(
    "sentence", ["Wait, let me check that again. ", "3", " ".join(map(str, range(90))) + ". "]
)
async def test_a_loop_in_thought_is_ended_and_an_answer_follows(models, sentence):
    model = await scripted_model(models, {"": "So. " + sentence * 3000 + "</think>Done."})
    reply = await ask(model, "hi", rescue=True)
    assert (reply.answering, reply.kinds) == ("Done.", ["loop"])
    assert len(reply.thinking) < 1500
    assert len(model.runtime.engine.text()) < len(reply.thinking)


async def test_a_loop_in_the_answer_ends_the_reply(models):
    reply = await ask(
        await scripted_model(models, {"": "</think>" + "And again. " * 3000}), "hi", rescue=True
    )
    assert (reply.kinds, reply.end.reason) == (["loop"], "length")


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Print a 30x30 grid of zeros", ("0 " * 30 + "\n") * 30),
        ("say sorry two hundred times", "sorry " * 200),
    ],
)
async def test_repetition_that_was_asked_for_is_no_loop(models, question, answer):
    model = await scripted_model(models, {"": f"</think>{answer}"})
    reply = await ask(model, question, rescue=True)
    assert (reply.answering, reply.kinds) == (answer, [])
    assert (await ask(model, "hi", rescue=True)).kinds == ["loop"]


async def test_the_repeats_of_a_rescued_thought_stay_out_after_a_correction(models):
    script = "So. " + "Let me look again. " * 3000 + "</think>So 48271 × 69621 = 3360675391. Good."
    model = await scripted_model(models, {"": script})
    reply = await ask(model, "hi", rescue=True, correct_arithmetic=True)
    assert (reply.kinds, len(reply.corrections)) == (["loop"], 1)
    assert model.runtime.engine.text().count(b"look again") <= 2 < reply.thinking.count("look again")


@pytest.mark.parametrize(
    "text",
    ["So 3 × 25 + 2 × 10 = $0.95.", "Incorrect: 1/2 + 1/3 = 2/5.", "Many students think 2 + 3 × 4 = 20."],
)
async def test_loose_or_quoted_working_is_not_corrected(models, text):
    reply = await ask(await scripted_model(models, {"": f"</think>{text}"}), "hi", correct_arithmetic=True)
    assert (reply.answering, reply.corrections) == (text, [])


async def test_a_times_table_is_no_loop(models):
    table = "".join(
        "| " + " | ".join(f"{a} × {b} = {a * b}" for b in range(1, 7)) + " |\n" for a in range(1, 13)
    )
    reply = await ask(await scripted_model(models, {"": f"{table}</think>{table}"}), "hi", rescue=True)
    assert (reply.thinking, reply.answering, reply.kinds) == (table, table, [])


@pytest.mark.parametrize(
    "script", ["So {}. Good.</think>Yes.", "Hm.</think>So {}. Good.", "Hm.</think>So {}"]
)
async def test_a_wrong_product_is_replaced_only_when_asked(models, script):
    model = await scripted_model(models, {"": script.format("48271 × 69621 = 3360675391")})
    reply = await ask(model, "hi", correct_arithmetic=True)
    assert reply.whole == script.format("48271 × 69621 = 3360675291").replace("</think>", "")
    assert [(c.wrong, c.right) for c in reply.corrections] == [("3360675391", "3360675291")]
    assert b"3360675291" in model.runtime.engine.text()
    assert "3360675391" in (await ask(model, "hi")).whole


async def test_the_text_after_a_rewind_equals_a_fresh_run_from_the_corrected_prefix(models):
    model = await open_native(models / "local/smollm2-135m")
    question, begun = "What is 48271 × 69621? Explain.", "48271 × 69621 ="
    reply = await ask(
        model, question, prefix=Prefix(answer=begun), correct_arithmetic=True, max_new_tokens=60
    )
    right = reply.corrections[0].right
    assert right.replace(",", "") == "3360675291"
    before, _, after = reply.answering.partition(right)

    model.forget()
    prefix = Prefix(answer=begun + before + right)
    fresh = await ask(model, question, prefix=prefix, correct_arithmetic=True, max_new_tokens=60)
    assert after
    assert fresh.answering.startswith(after)


SLIP = "So 120 × 12 = 1541. "


@pytest.mark.parametrize("bytewise", [False, True])
async def test_the_budget_and_the_loop_detector_hold_across_corrections(models, bytewise):
    model = await scripted_model(models, {"": SLIP * 400 + "</think>Done."}, bytewise=bytewise)
    budgeted = await ask(model, "hi", correct_arithmetic=True, thinking_budget=100)
    assert (budgeted.kinds, budgeted.answering) == (["thinking_budget"], "Done.")
    assert len(budgeted.corrections) > 2
    assert 100 < budgeted.end.tokens <= 100 + len("Done.")

    rescued = await ask(model, "hi", correct_arithmetic=True, rescue=True)
    assert (rescued.kinds, rescued.answering) == (["loop"], "Done.")
    assert rescued.end.tokens < 500


async def test_continue_does_not_restart_the_budget(models):
    model = await scripted_model(models, RAMBLE)
    cut = await ask(model, "hi", thinking_budget=30, max_new_tokens=20)
    rest = await ask(model, "hi", thinking_budget=30, prefix=Prefix(cut.thinking))
    assert cut.thinking + rest.thinking == (await ask(model, "hi", thinking_budget=30)).thinking
