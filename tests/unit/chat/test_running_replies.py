import asyncio
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.chat.reply import SIZE_LIMIT
from tabthink.errors import TabthinkError
from tabthink.reply.pieces import Corrected, Delta, Steered, WasThought
from tests.support.chat_tabs import Browser, Speaker, clock, in_no_time, words


def text(message):
    return message.get("reasoning", ""), message["content"]


def whole(pieces):
    return tuple("".join(p.text for p in pieces if p.phase == phase) for phase in ("thinking", "answering"))


def gaps(times):
    return [round(later - earlier, 9) for earlier, later in pairwise(times)]


MOVES = st.tuples(
    st.sampled_from(["focus", "focus", "blur", "stop", "flush", "continue"]),
    st.integers(0, 1),
    st.sampled_from([0, 0, 0.001, 0.005, 0.016, 0.05, 0.5]),
)


@settings(max_examples=200)
@given(st.lists(MOVES, max_size=20), st.sampled_from([0, 0.004, 0.7]), st.sampled_from([0.003, 0.02]))
@in_no_time
async def test_snapshot_plus_deltas_equals_the_stored_text(moves, disk_delay, pause):
    browser, pieces = Browser(delay=disk_delay), words(60, 60)
    tab = browser.tab(Speaker(pieces, pause))
    chats = [await tab.start(), await tab.start()]
    viewed = chats[1]

    def checked(event, post=tab.worker.post):
        post(event)
        if event.status in ("chat_snapshot", "chat_delta"):
            assert all(map(str.startswith, whole(pieces), text(tab.messages[-1])))
        if event.status == "chat_delta":
            truth = tab.coordinator.holder.held[event.chat].conversation.messages[-1]
            assert text(tab.messages[-1]) == (truth.reasoning or "", truth.content)

    tab.coordinator.view._post = checked
    faults = []
    asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
    for move, which, wait in moves:
        if move in ("focus", "blur"):
            viewed = chats[which] if move == "focus" else None
            tab.post("open", chat=viewed)
        else:
            tab.post(move, chat=chats[which], message=2)
        if wait:
            await asyncio.sleep(wait)
    await tab.worker.settle()

    assert not faults
    assert {error["code"] for error in tab.all("error")} <= {"busy", "not_continuable"}
    for chat in chats:
        stored = browser.store.messages(chat)[-1]
        assert stored["state"] in ("stop", "interrupted")
        assert all(map(str.startswith, whole(pieces), text(stored)))
        assert stored["state"] != "stop" or text(stored) == whole(pieces)
        if chat == viewed:
            assert (tab.shown["chat"], text(tab.messages[-1])) == (chat, text(stored))
    assert not tab.coordinator.replies and not tab.coordinator.holder.held and not tab.held


@in_no_time
async def test_deltas_and_saves_are_paced_and_nothing_is_left():
    browser = Browser()
    tab = browser.tab(Speaker(words(500, 500), pause=0.003))
    await tab.start()
    await tab.worker.settle()
    deltas = tab.all("chat_delta")
    assert len(deltas) > 50
    assert min(gaps(delta["at"] for delta in deltas)) >= 0.05 - 1e-9
    # Besides the paced saves: the question, and the end.
    assert set(gaps(browser.store.writes[1:-1])) == {0.5}
    assert tab.last("chat_activity")["running"] == []
    assert asyncio.all_tasks() == {asyncio.current_task()}
    count = len(tab.events), len(browser.store.writes)
    await asyncio.sleep(3600)
    assert (len(tab.events), len(browser.store.writes)) == count
    stats = tab.messages[-1]["stats"]
    assert (round(stats["thinkingSeconds"], 3), stats["tokens"], stats["cachedTokens"]) == (1.5, 1000, 3)


@in_no_time
async def test_a_chat_out_of_view_gets_no_deltas_and_a_flush_saves_at_once():
    browser = Browser()
    tab = browser.tab(Speaker(words(0, 100)))
    chat = await tab.start()
    tab.post("open")
    await asyncio.sleep(0.205)
    assert browser.store.messages(chat)[-1]["content"] == ""
    tab.post("flush")
    await asyncio.sleep(0.003)
    assert browser.store.messages(chat)[-1]["content"] == whole(words(0, 20))[1]
    await tab.worker.settle()
    assert not tab.all("chat_delta")


@in_no_time
async def test_replies_in_several_chats_run_together_and_one_is_stopped_alone():
    browser = Browser()
    tab = browser.tab(Speaker(words(0, 50)))
    chats = [await tab.start(name) for name in "abcd"]
    activity = tab.last("chat_activity")
    assert (activity["running"], activity["queued"]) == (chats, [])
    tab.post("stop", chat=chats[2])
    await tab.worker.settle()
    states = [browser.store.messages(chat)[-1]["state"] for chat in chats]
    assert states == ["stop", "stop", "interrupted", "stop"]
    assert clock() < 2 * 50 * 0.01


@in_no_time
async def test_replies_are_queued_while_the_model_is_being_replaced():
    browser = Browser()
    tab = browser.tab(Speaker(words(0, 5)))
    async with tab.worker.active.turn:
        chats = [await tab.start(name) for name in "ab"]
        assert tab.last("chat_activity")["queued"] == chats
        tab.post("stop", chat=chats[0])
        await asyncio.sleep(1)
        assert tab.last("chat_activity")["queued"] == chats[1:]
    await tab.worker.settle()
    assert [browser.store.messages(chat)[-1]["state"] for chat in chats] == ["interrupted", "stop"]


@in_no_time
async def test_an_answer_that_proves_to_be_a_thought_is_moved_there():
    said = [Delta(text, "answering", 1, 1.0) for text in ("Hm", ".", "Yes", ".")]
    tab = Browser().tab(Speaker([*said[:2], WasThought(), *said[2:]], pause=1))
    await tab.start()
    await tab.worker.settle()
    assert text(tab.messages[-1]) == ("Hm.", "Yes.")
    assert round(tab.messages[-1]["stats"]["thinkingSeconds"], 3) == 3


@in_no_time
async def test_a_reply_ends_at_the_size_limit_with_its_text():
    tab = Browser().tab(Speaker([Delta("龘" * 100_000, "answering", 1, 1.0)] * 50))
    await tab.start()
    await tab.worker.settle()
    assert tab.messages[-1]["state"] == "overflow"
    assert tab.messages[-1]["content"] == "龘" * (SIZE_LIMIT // 3)


@in_no_time
async def test_a_failed_model_keeps_the_text_and_continue_goes_on():
    browser = Browser()
    speaker = Speaker([*words(5, 0), TabthinkError("device_lost", "The GPU is gone.")])
    tab = browser.tab(speaker)
    chat = await tab.start()
    await tab.worker.settle()
    reply = browser.store.messages(chat)[-1]
    assert (reply["state"], reply["failure"]["code"]) == ("error", "device_lost")
    speaker.pieces = words(8, 2)
    await tab.do("continue", chat=chat, message=2)
    assert speaker.requests[-1].prefix.reasoning == reply["reasoning"] == whole(words(5, 0))[0]
    assert text(tab.messages[-1]) == whole(words(8, 2))
    assert "failure" not in tab.messages[-1]


@in_no_time
async def test_a_correction_edits_the_view_and_the_store():
    browser = Browser()
    said = [Delta(part, "answering", 1, 1.0) for part in ("2 × 3 = ", "7.", "6", ".")]
    fix = Corrected("7.", "2 × 3", "7", "6", "answering")
    tab = browser.tab(Speaker([Steered("loop", "A loop."), *said[:2], fix, *said[2:], None], pause=0.005))
    chat = await tab.start()
    await asyncio.sleep(0.6)
    for reply in (tab.messages[-1], browser.store.messages(chat)[-1]):
        assert (reply["state"], reply["content"]) == ("running", "2 × 3 = 6.")
        assert reply["corrections"] == [
            {"expression": "2 × 3", "wrong": "7", "right": "6", "phase": "answering"}
        ]
        assert reply["notices"] == [{"kind": "loop", "text": "A loop."}]


@in_no_time
async def test_a_failed_save_is_reported_and_loses_nothing():
    browser = Browser()
    browser.store.full = True
    tab = browser.tab(Speaker(words(2, 2)))
    chat = await tab.start()
    await tab.worker.settle()
    activity = tab.last("chat_activity")
    assert (activity["unsaved"], activity["failure"]["code"]) == ([chat], "storage_full")
    await tab.do("list")
    assert [entry["id"] for entry in tab.last("chat_listing")["chats"]] == [chat]
    await tab.do("export", format="markdown")
    assert "2🧮 3🧮" in tab.last("chat_file")["text"]
    browser.store.full = False
    await tab.do("flush")
    assert tab.last("chat_activity")["unsaved"] == []
    assert [text(message) for message in browser.store.messages(chat)] == [("", "Hello"), whole(words(2, 2))]
    assert not tab.held


@in_no_time
async def test_another_tab_follows_read_only_and_takes_over():
    browser = Browser()
    leader, follower = (browser.tab(Speaker(words(200, 200))) for _ in range(2))
    chat = await leader.start()
    follower.post("open", chat=chat)
    await asyncio.sleep(0.6)
    assert follower.shown["elsewhere"]
    first = follower.messages[-1]["reasoning"]
    follower.post("send", chat=chat, text="Me too")
    await asyncio.sleep(1.2)
    assert follower.last("error")["code"] == "chat_locked"
    assert len(follower.messages[-1]["reasoning"]) > len(first) > 0

    seen = leader.messages[-1]["reasoning"]
    leader.die()
    await follower.worker.settle()
    cut = follower.messages[-1]
    assert (cut["state"], follower.shown["elsewhere"]) == ("cut", False)
    assert 0 <= len(seen.split()) - len(cut["reasoning"].split()) <= 50
    await follower.do("continue", chat=chat, message=2)
    assert text(browser.store.messages(chat)[-1]) == whole(words(200, 200))
