import asyncio
import json
from pathlib import Path

import pytest

from tabthink.reply.request import Message
from tests.support.chat_tabs import Browser, Speaker, in_no_time, words
from tests.support.scripted import scripted_model

STORED = json.loads((Path(__file__).parents[2] / "fixtures/chats/stored-v1.json").read_bytes())


def questions(tab):
    return [message["content"] for message in tab.messages if message["role"] == "user"]


def titles(tab):
    return [entry["title"] for entry in tab.last("chat_listing")["chats"]]


async def finished_chat(tab, text="Hello", **data):
    chat = await tab.start(text, **data)
    await tab.worker.settle()
    return chat


@in_no_time
async def test_edit_and_regenerate_make_branches():
    speaker = Speaker(words(1, 1))
    tab = Browser().tab(speaker)
    chat = await finished_chat(tab, "one")
    await tab.do("send", chat=chat, text="two")
    await tab.do("send", chat=chat, text="uno", replaces=1)
    assert speaker.requests[-1].messages == [Message("user", "uno")]
    await tab.do("regenerate", chat=chat, message=6)
    assert [(step["message"]["id"], step["versions"]) for step in tab.shown["steps"]] == [
        (5, [1, 5]),
        (7, [6, 7]),
    ]
    await tab.do("select", chat=chat, message=1)
    assert questions(tab) == ["one", "two"]
    await tab.do("send", chat=chat, text="three")
    assert [message.content for message in speaker.requests[-1].messages] == [
        "one",
        "1🧮 ",
        "two",
        "1🧮 ",
        "three",
    ]


@in_no_time
async def test_settings_and_attachments_reach_the_model():
    speaker = Speaker(words(1, 0))
    tab = Browser().tab(speaker)
    files = [{"name": "a.md", "text": "```\nx\n```\n"}]
    chat = await finished_chat(tab, "", attachments=files)
    (request,) = speaker.requests
    assert request.messages == [Message("user", "a.md:\n````\n```\nx\n```\n````")]
    assert (request.options.rescue, request.options.max_new_tokens) == (True, None)
    assert not request.options.correct_arithmetic
    assert tab.shown["head"]["title"] == "a.md"

    await tab.do("change", chat=chat, settings={"system": "Be brief.", "options": {"seed": 4, "top_k": 2}})
    await tab.do("send", chat=chat, text="Next")
    request = speaker.requests[-1]
    # The first reply never reached an answer, so it is left out.
    assert [message.role for message in request.messages] == ["system", "user", "user"]
    assert (request.options.seed, request.options.top_k) == (4, 2)


@pytest.mark.parametrize(
    ("kind", "data", "code"),
    [
        ("send", {"text": " \n"}, "empty_message"),
        ("send", {"text": "x" * 500_001}, "prompt_too_long"),
        ("send", {"text": "x", "replaces": 9}, "no_such_message"),
        ("send", {"text": "x", "chat": "other"}, "no_such_chat"),
        ("select", {"message": -1}, "no_such_message"),
        ("continue", {"message": 2}, "not_continuable"),
        ("change", {"settings": {"options": {"top_p": 2}}}, "bad_option"),
        ("restore", {}, "no_such_chat"),
    ],
)
@in_no_time
async def test_a_refused_command_changes_nothing(kind, data, code):
    browser = Browser()
    tab = browser.tab(Speaker(words(1, 1)))
    chat = await finished_chat(tab)
    writes = len(browser.store.writes)
    await tab.do(kind, **{"chat": chat, **data})
    assert tab.last("error")["code"] == code
    assert len(browser.store.writes) == writes
    assert not tab.held


@in_no_time
async def test_with_no_model_no_chat_is_made():
    browser = Browser()
    tab = browser.tab()
    await tab.do("list")
    await tab.do("send", text="Hello")
    assert tab.last("error")["code"] == "not_loaded"
    assert (titles(tab), browser.store.chats, tab.held) == ([], {}, set())


@in_no_time
async def test_search_rename_and_other_tabs():
    browser = Browser()
    tab, other = browser.tab(Speaker(words(0, 1))), browser.tab()
    await other.do("list", query="ZEBRA stripes")
    chat = await finished_chat(tab, "Horses")
    await finished_chat(tab, "A zebra")
    await tab.do("send", chat=chat, text="Why has a Zebra stripes?")
    await tab.do("change", chat=chat, title="  Black\nand white ")
    await other.worker.settle()
    assert titles(other) == ["Black and white"]
    assert "Zebra stripes" in other.last("chat_listing")["chats"][0]["excerpt"]
    await other.do("list", limit=1)
    assert (len(titles(other)), other.last("chat_listing")["total"]) == (1, 2)


@in_no_time
async def test_deleting_stops_the_reply_and_undo_brings_all_back():
    browser = Browser()
    tab = browser.tab(Speaker(words(0, 500)))
    chat = await tab.start()
    await asyncio.sleep(0.305)
    await tab.do("delete", chat=chat)
    assert (browser.store.chats, tab.shown["steps"], tab.held) == ({}, [], set())
    await tab.do("restore", chat=chat)
    reply = browser.store.messages(chat)[-1]
    assert (reply["state"], len(reply["content"].split())) == ("interrupted", 30)


@in_no_time
async def test_stored_format_1_opens():
    browser = Browser()
    (head,) = STORED["heads"]
    await browser.store.write([{"head": head, "messages": STORED["messages"], "text": None}])
    tab = browser.tab()
    await tab.do("open", chat=head["id"])
    assert questions(tab) == ["What is 6 × 7?", "And its half?"]
    assert tab.messages[-1]["state"] == "cut"
    await tab.do("export", format="json", chat=head["id"])
    (chat,) = json.loads(tab.last("chat_file")["text"])["chats"]
    expected = [{key: value for key, value in each.items() if key != "chat"} for each in STORED["messages"]]
    expected[-1]["state"] = "cut"
    assert chat.pop("messages") == expected
    assert chat | {"version": 1} == head


@in_no_time
async def test_a_later_format_is_listed_but_left_alone():
    browser = Browser()
    head = STORED["heads"][0] | {"version": 2}
    await browser.store.write([{"head": head, "messages": STORED["messages"], "text": None}])
    tab = browser.tab()
    await tab.do("list")
    await tab.do("change", chat=head["id"], title="Other")
    assert "format 2" in tab.last("error")["data"]
    assert (titles(tab), len(browser.store.writes)) == ([head["title"]], 1)


async def test_a_small_context_leaves_old_turns_out_and_refuses_a_paste(models):
    model = await scripted_model(models, {"": "Hm.</think>A short answer."}, context=512)
    tab = Browser(delay=0).tab(model)
    chat = await finished_chat(tab, "Question 0", settings={"system": "Be brief."})
    for turn in range(1, 20):
        await tab.do("send", chat=chat, text=f"Question {turn}, with some more words")
    assert tab.messages[-1]["stats"]["droppedMessages"] > 0

    await tab.do("measure", chat=chat, text="The last one")
    usage = tab.last("chat_usage")
    await tab.do("send", chat=chat, text="The last one")
    stats = tab.messages[-1]["stats"]
    assert (usage["tokens"], usage["context"]) == (stats["promptTokens"], 512)
    assert usage["firstKept"] == tab.messages[stats["droppedMessages"]]["id"]

    await tab.do("send", chat=chat, text="paste " * 2000)
    assert tab.last("error")["code"] == "prompt_too_long"
    assert len(tab.messages) == 42


@in_no_time
async def test_search_finds_a_reply_whose_tab_was_closed():
    browser = Browser()
    writer = browser.tab(Speaker([*words(0, 99), None]))
    chat = await writer.start()
    await asyncio.sleep(2)
    writer.die()
    reader = browser.tab()
    await reader.do("list", query="42🧮")
    assert [entry["id"] for entry in reader.last("chat_listing")["chats"]] == [chat]
    assert "unindexed" not in browser.store.chats[chat]["head"]


@in_no_time
async def test_stepping_back_finds_each_branch_as_it_was_left():
    tab = Browser().tab(Speaker(words(1, 1), pause=0.25))
    chat = await tab.start("one")
    await tab.worker.settle()
    assert tab.messages[-1]["stats"]["firstTokenSeconds"] == pytest.approx(0.25)
    await tab.do("regenerate", chat=chat, message=2)
    await tab.do("select", chat=chat, message=2)
    await tab.do("send", chat=chat, text="uno", replaces=1)
    await tab.do("regenerate", chat=chat, message=5)
    for version, branch in [
        (5, [4, 5]),
        (1, [1, 2]),
        (4, [4, 5]),
        (1, [1, 2]),
        (3, [1, 3]),
        (4, [4, 5]),
        (1, [1, 3]),
    ]:
        await tab.do("select", chat=chat, message=version)
        assert [message["id"] for message in tab.messages] == branch
