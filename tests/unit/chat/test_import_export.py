import io
import json
import struct
import zipfile
from pathlib import Path

import pytest

from tabthink.chat.imports.file import MB, TEXT_LIMIT
from tabthink.chat.imports.formats import conversations_of
from tabthink.errors import TabthinkError
from tests.support.chat_tabs import Browser, Speaker, in_no_time, words

SAMPLES = Path(__file__).parents[2] / "fixtures/chats"
CHINESE = json.loads((Path(__file__).parents[3] / "web/shell/errors/zh-Hans/files.json").read_bytes())

LINE = [(0, "user", "What is 6 × 7?", None), (1, "assistant", "It is 42.", "Six sevens.")]
TREE = [(0, "user", "What is 6 × 7?", None), (1, "assistant", "It is 41.", None), LINE[1]]
#: For each sample: its title, system prompt, leaf and messages.
EXPECTED = {
    "openai.json": ("What is 6 × 7?", "Be brief.", 2, LINE),
    "openai-array.json": ("What is 6 × 7?", "", 2, LINE),
    "openai-lines.jsonl": ("What is 6 × 7?", "", 2, LINE),
    "chatgpt.json": ("Sevens", "", 2, TREE),
    "llama-cpp.jsonl": ("Sevens", "", 2, TREE),
    "llama-cpp-older.json": ("Sevens", "", 2, LINE),
    "claude.json": ("Sevens", "", 2, LINE),
    "deepseek.json": ("Sevens", "", 2, LINE),
    "open-webui.json": ("Sevens", "Be brief.", 2, TREE),
    "tabthink-v1.json": ("Sevens", "Be brief.", 2, TREE),
}
VARIANTS = {
    "plain": lambda text: text.encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "all three": lambda text: ("\n" + text).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "zipped": lambda text: zipped({"export/conversations.json": text.encode("utf-8-sig"), "user.json": "{}"}),
    "zipped twice": lambda text: zipped(
        {
            "report.json": "{}",
            "Activity/Conversations_1.zip": zipped({"conversations-000.json": text, "user.json": "{}"}),
            "Activity/Conversations_2.zip": zipped({"picture.png": ""}),
        }
    ),
}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def read(data):
    return [
        (
            c.head.title,
            c.head.settings.system,
            c.head.leaf,
            [(m.parent, m.role, m.content, m.reasoning) for m in c.messages],
        )
        for c in conversations_of(io.BytesIO(data))
    ]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", EXPECTED)
def test_each_format_reads_the_same_however_it_was_saved(name, variant):
    assert read(VARIANTS[variant](sample(name))) == [EXPECTED[name]]


def test_files_of_several_chats():
    parts = {f"conversations-00{n}.json": sample("chatgpt.json") for n in range(2)}
    assert read(zipped(parts | {"__MACOSX/._conversations.json": "\0"})) == [EXPECTED["chatgpt.json"]] * 2
    assert read(sample("llama-cpp.jsonl").encode() * 2) == [EXPECTED["llama-cpp.jsonl"]] * 2
    line = json.dumps(json.loads(sample("openai.json"))) + "\n"
    assert read(line.encode() * 3) == [EXPECTED["openai.json"]] * 3


def test_brackets_in_text_are_not_nesting():
    text = '\\"' + "[" * 500
    assert read(json.dumps([{"role": "user", "content": text}]).encode())[0][3] == [(0, "user", text, None)]


def test_a_long_chat_is_not_too_deep():
    turns = [{"role": ("user", "assistant")[n % 2], "content": str(n)} for n in range(5000)]
    assert read(json.dumps(turns).encode())[0][2] == 5000


@in_no_time
async def test_export_then_import_gives_the_same_tree():
    first, second = Browser(), Browser()
    tab, other = first.tab(Speaker(words(2, 2))), second.tab()
    settings = {"system": "Be brief.", "options": {"temperature": 0.5}}
    for text in ("one", "two\r\n\u2028龘"):
        chat = await tab.start(text, settings=settings, attachments=[{"name": "a.csv", "text": "1,2"}])
        await tab.worker.settle()
    await tab.do("regenerate", chat=chat, message=2)
    await tab.do("send", chat=chat, text="edited", replaces=1)
    await tab.do("select", chat=chat, message=2)
    await tab.do("export", format="json")
    file = tab.last("chat_file")["text"].encode()
    await other.bring(file)
    assert len(second.store.messages(chat)) == 5
    for stored in first.store.chats.values():
        for message in stored["messages"].values():
            message.pop("check", None)
    assert second.store.chats == first.store.chats

    await other.bring(file)
    assert (other.last("chat_imported")["added"], other.last("chat_imported")["known"]) == (0, 2)
    # A chat that has changed since its export is not overwritten.
    await tab.do("send", chat=chat, text="newer")
    await tab.bring(file)
    assert len(first.store.messages(chat)) == 7
    assert len(first.store.messages(tab.last("chat_imported")["chat"])) == 5


@in_no_time
async def test_markdown_holds_the_branch_in_use():
    tab = Browser().tab()
    await tab.bring(sample("tabthink-v1.json").encode())
    chat = tab.last("chat_imported")["chat"]
    await tab.do("select", chat=chat, message=3)
    await tab.do("export", format="markdown", chat=chat)
    file = tab.last("chat_file")
    assert file["name"] == "sevens.md"
    assert file["text"].split("\n\n") == [
        *("# Sevens", "## System", "Be brief.", "## You", "What is 6 × 7?", "## Assistant"),
        *("<details>\n<summary>Thinking</summary>", "Six sevens.", "</details>", "It is 42.\n"),
    ]


def declaring(size):
    """A ZIP of 1 MB of spaces whose directory gives another size."""
    data = bytearray(zipped({"conversations.json": b" " * MB}))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
    return bytes(data)


class Endless(io.BytesIO):
    """Claims a size, and fails a test that reads on."""

    def __init__(self, start, size):
        super().__init__(start)
        self.size = size

    def seek(self, offset, whence=0):
        return self.size if whence == io.SEEK_END else super().seek(offset)

    def read(self, size=-1):
        assert 0 <= size <= 2
        return super().read(size)


def own(old, new):
    assert old in sample("tabthink-v1.json")
    return sample("tabthink-v1.json").replace(old, new).encode()


LOOP = {key: {"parent": parent} for key, parent in ("ab", "ba")}
BAD = {
    "holds no messages": lambda: b"",
    "line 2, column 2": lambda: b'{"role": "user", "content": "a"}\n{oops',
    "not UTF-8": lambda: '[{"role": "user", "content": "é"}]'.encode("cp1252"),
    "not a chat": lambda: b'{"name": "package"}',
    "nested too deeply": lambda: b"[" * 200_000,
    "JSON values": lambda: b"[" + b"0," * 10_000_001 + b"0]",
    "`messages[0].content` must be": lambda: b'[{"role": "user", "content": 5}]',
    "`messages[0].role` must be one of": lambda: b'[{"role": "robot", "content": "a"}]',
    "Claude, DeepSeek": lambda: b'{"messages": [{"versions": [{"role": "user", "content": "a"}]}]}',
    "llama.cpp and Open WebUI": lambda: b"# A chat in Markdown",
    "`version` must be a whole number": lambda: own('"version": 1', '"version": "1"'),
    "cut off: it ends": lambda: sample("chatgpt.json").encode()[:200],
    "have the id 1": lambda: json.dumps({"conv": {}, "messages": [{"id": 1, "role": "user"}] * 2}).encode(),
    "own ancestors": lambda: json.dumps({"mapping": LOOP}).encode(),
    "before the first session": lambda: b'{"type": "message"}\n{"type": "session"}',
    "format 2": lambda: own('"version": 1', '"version": 2'),
    "as its parent": lambda: own('"parent": 0', '"parent": 3'),
    "`leaf`": lambda: own('"leaf": 2', '"leaf": 4'),
    "whole number": lambda: own('"leaf": 2', '"leaf": ' + "9" * 5000),
    "over 200,000 messages": lambda: b'{"messages": [' + b"{}," * 200_000 + b"{}]}",
    "limit is 128 MB": lambda: Endless(b"[{", TEXT_LIMIT + 1),
    "limit is 2,048 MB": lambda: Endless(b"PK", 2049 * MB),
    "unpack to 4,000 MB": lambda: declaring(4000 * MB),
    "Bad CRC": lambda: declaring(10),
    "200 times its size": lambda: zipped({"conversations.json": b" " * 8 * MB}),
    "unusually compressed": lambda: zipped({"conversations.json": "[]"}, zipfile.ZIP_BZIP2),
    "too many files": lambda: zipped({f"{n}".ljust(60_000, "x"): "" for n in range(80)}),
    "no conversations.json": lambda: zipped({"photo.png": ""}),
    "ZIP is damaged": lambda: zipped({"conversations.json": "[]"})[:-9],
}


@pytest.mark.parametrize("cause", BAD)
@in_no_time
async def test_a_bad_file_is_refused_by_name_and_changes_nothing(cause):
    browser = Browser()
    tab = browser.tab()
    await tab.bring(BAD[cause]())
    assert tab.last("error")["code"] == "bad_import"
    assert cause in tab.last("error")["data"]
    assert not browser.store.writes
    params = tab.last("error").get("params", {})
    if "reason" in params:
        assert CHINESE[f"bad_import.{params['reason']}"].format(**params)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_is_called_cut_off(encoding):
    text = '[{"role": "user", "content": "龘\\u00e9\\n", "n": [-1.5e+3, true, false, null]}]'
    data = text.encode(encoding)
    for length in range(4, len(data)):
        with pytest.raises(TabthinkError, match="cut off"):
            read(data[:length])


def test_the_size_limit_is_for_each_file_of_a_zip(monkeypatch):
    text = sample("chatgpt.json")
    monkeypatch.setattr("tabthink.chat.imports.file.TEXT_LIMIT", len(text) + 100)
    assert len(read(zipped({f"conversations-00{n}.json": text for n in range(3)}))) == 3
    monkeypatch.setattr("tabthink.chat.imports.formats.CHARACTER_LIMIT", 100)
    with pytest.raises(TabthinkError, match="over 100 characters"):
        read(zipped({f"conversations-00{n}.json": text for n in range(3)}))


@pytest.mark.parametrize("name", ["tabthink-v1.json", "chatgpt.json"])
@in_no_time
async def test_a_changed_chat_gets_one_copy_however_often_it_is_imported(name):
    tab = Browser().tab()
    await tab.bring(sample(name).encode())
    await tab.do("change", chat=tab.last("chat_imported")["chat"], title="Renamed")
    added = []
    for _ in range(3):
        await tab.bring(sample(name).encode())
        added.append(tab.last("chat_imported")["added"])
    assert added == [1, 0, 0]


@in_no_time
async def test_an_unreadable_chat_is_named_and_the_rest_are_imported():
    tab = Browser().tab()
    (good,) = json.loads(sample("chatgpt.json"))
    await tab.bring(
        json.dumps([{"title": "No mapping"}, good, {"title": "Odd", "mapping": 3}, None]).encode()
    )
    imported = tab.last("chat_imported")
    assert imported["added"] == 1
    assert [each["title"] for each in imported["skipped"]] == ["No mapping", "Odd", "#4"]
    assert "`chat.mapping` must be" in imported["skipped"][1]["failure"]["text"]


@in_no_time
async def test_an_unreadable_chat_is_named_and_the_rest_are_exported():
    browser = Browser()
    tab = browser.tab()
    await tab.bring(sample("openai.json").encode())
    await tab.bring(sample("tabthink-v1.json").encode())
    browser.store.chats[tab.last("chat_imported")["chat"]]["head"]["leaf"] = 99
    await tab.do("export", format="json")
    file = tab.last("chat_file")
    assert [chat["title"] for chat in json.loads(file["text"])["chats"]] == ["What is 6 × 7?"]
    assert [each["title"] for each in file["skipped"]] == ["Sevens"]
    # Its backup can still be imported.
    await tab.bring(sample("tabthink-v1.json").encode())
    assert tab.last("chat_imported")["added"] == 1


@in_no_time
async def test_presets_travel_with_the_chats():
    tab = Browser().tab()
    presets = {"version": 1, "named": [{"name": "Brief", "settings": {"system": "Be brief.", "options": {}}}]}
    await tab.bring(sample("openai.json").encode())
    await tab.do("export", format="json", presets=presets)
    await tab.bring(tab.last("chat_file")["text"].encode())
    assert tab.last("chat_imported")["presets"]["named"][0]["settings"]["system"] == "Be brief."
