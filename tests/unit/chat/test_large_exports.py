"""Every export can be imported, whatever its size."""

import json

import pytest

from tabthink.chat.imports import file, formats, large
from tabthink.handlers import chats_files
from tests.support.chat_tabs import Browser, Speaker, in_no_time, words

PRESETS = {"version": 1, "named": [{"name": "Terse", "settings": {"system": "Be terse.", "options": {}}}]}


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    """So that a few kilobytes are past every limit on a file that is read whole, and cross many windows."""
    monkeypatch.setattr(file, "TEXT_LIMIT", 2000)
    monkeypatch.setattr(formats, "MESSAGE_LIMIT", 3)
    monkeypatch.setattr(chats_files, "_PART", 1000)
    for name, value in {"_LARGE": 1000, "_STEP": 37, "_BATCH": 1000}.items():
        monkeypatch.setattr(large, name, value)


async def exported():
    tab = Browser().tab(Speaker(words(2, 2)))
    for key in "abcd":
        attachment = {"name": f"{key}.txt", "text": "", "document": key}
        document = {
            "version": 1,
            "id": key,
            "name": f"{key}.txt",
            "sections": [{"text": '龘 "]} \\ 🧮' * 90}],
        }
        await tab.browser.documents.add(attachment, document, {f"{key}.txt": "QUJD" * 200})
        await tab.start(f"{key} 🧮 " * 100, attachments=[attachment])
        await tab.worker.settle()
    await tab.do("export", format="json", presets=PRESETS, inParts=True)
    parts = tab.all("chat_file")
    assert len(parts) > 3 and [part.get("more") for part in parts[-2:]] == [True, None]
    return "".join(part["text"] for part in parts).encode()


@in_no_time
async def test_an_export_past_the_limits_comes_back_whole():
    data, tab = await exported(), Browser().tab()
    await tab.bring(data)
    assert tab.last("chat_imported").items() >= {"added": 4, "presets": PRESETS}.items()
    await tab.do("export", format="json", presets=PRESETS)
    again, before = json.loads(tab.last("chat_file")["text"]), json.loads(data)
    assert again["chats"] == before["chats"]
    assert [(each["document"]["sections"], each["files"]) for each in again["documents"]] == [
        (each["document"]["sections"], each["files"]) for each in before["documents"]
    ]
    await tab.bring(data)
    assert tab.last("chat_imported").items() >= {"added": 0, "known": 4}.items()


@in_no_time
async def test_one_that_is_cut_off_or_damaged_adds_no_chat():
    data = await exported()
    for damaged in (
        *(data[:end] for end in range(1001, len(data) - 1, 997)),
        data + b"x",
        data[:1500] + b"[" * 999,
    ):
        tab = Browser().tab()
        await tab.bring(damaged)
        assert (tab.last("error")["code"], tab.browser.store.writes) == ("bad_import", [])


@in_no_time
async def test_presets_are_exported_and_imported_with_no_chats():
    tab = Browser().tab()
    await tab.do("export", format="json", presets=PRESETS)
    await tab.bring(tab.last("chat_file")["text"].encode())
    assert tab.last("chat_imported").items() >= {"added": 0, "presets": PRESETS}.items()
