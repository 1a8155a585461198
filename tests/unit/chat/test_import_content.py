"""What other programs keep beside a message's text: files, citations and thoughts."""

import io
import json

import pytest

from tabthink.chat.imports.formats import conversations_of


def first_message(chat):
    (conversation,) = conversations_of(io.BytesIO(json.dumps(chat).encode()))
    return conversation.messages[0]


def chatgpt(role, parts, **metadata):
    message = {"author": {"role": role}, "content": {"parts": parts}, "metadata": metadata}
    return {"mapping": {"a": {"message": message}}}


def llama_cpp(role, **fields):
    return {"conv": {}, "messages": [{"id": "a", "role": role, **fields}]}


def open_webui(**fields):
    return {"chat": {"history": {"messages": {"a": {"role": "user", **fields}}}}}


PICTURE = {"content_type": "image_asset_pointer", "asset_pointer": "file-service://file-1"}
UPLOAD = [{"id": "file-1", "name": "a.png"}]
FILES = [
    (chatgpt("user", [""], attachments=UPLOAD), "[file: a.png]"),
    (chatgpt("user", [PICTURE, "What is it?"], attachments=UPLOAD), "[file: a.png]\nWhat is it?"),
    (chatgpt("user", [PICTURE]), "[image]"),
    (chatgpt("tool", [PICTURE | {"metadata": {"dalle": {"prompt": ""}}}]), "[image]"),
    (llama_cpp("user", extra=[{"type": "IMAGE", "name": "a.png", "base64Url": "data:,"}]), "[file: a.png]"),
    ({"chat_messages": [{"sender": "human", "files": [{"file_name": "a.png"}]}]}, "[file: a.png]"),
    ({"mapping": {"a": {"message": {"fragments": [], "files": [{"file_name": "a.pdf"}]}}}}, "[file: a.pdf]"),
    (open_webui(files=[{"type": "image", "url": "data:,"}]), "[file: image]"),
]


@pytest.mark.parametrize(("chat", "content"), FILES)
def test_a_file_that_the_export_does_not_hold_is_named(chat, content):
    assert first_message(chat).content == content


def test_a_file_with_text_is_attached():
    listed = {
        "attachments": [{"file_name": "a.csv", "extracted_content": "1,2"}],
        "files": [{"file_name": "a.csv"}],
    }
    for chat in (
        {"chat_messages": [{"sender": "human", **listed}]},
        llama_cpp("user", extra=[{"name": "a.csv", "content": "1,2"}]),
        open_webui(files=[{"name": "a.csv", "file": {"data": {"content": "1,2"}}}]),
    ):
        message = first_message(chat)
        assert (message.content, [(file.name, file.text) for file in message.attachments]) == (
            "",
            [("a.csv", "1,2")],
        )


def test_citations_become_links_or_names_or_nothing():
    cite, lost = "\ue200cite\ue202turn0search0\ue201", "\ue200cite\ue202turn0search1\ue201"
    text = f'\ue203In \ue200entity\ue202["city","Bergen",0]\ue201 it rains\ue204 {cite} {lost}'
    text += ", daily【3†a】【19†source】. 【注】"
    references = [
        {"matched_text": cite, "alt": "([Atlas](https://example.org/a))"},
        {"matched_text": "【3†a】", "alt": None, "title": "Rain", "url": "https://example.org/b"},
        {"matched_text": " ", "alt": "", "type": "sources_footnote"},
    ]
    assert first_message(chatgpt("assistant", [text], content_references=references)).content == (
        "In Bergen it rains ([Atlas](https://example.org/a)), daily([Rain](https://example.org/b)). 【注】"
    )


@pytest.mark.parametrize(
    ("fields", "reasoning", "content"),
    [
        ({"content": "Hello", "thinking": "Greet."}, "Greet.", "Hello"),
        ({"content": "Greet.\n</think>\n\nHello"}, "Greet.", "Hello"),
        ({"content": "<think>Warmly.</think>Hello", "thinking": "Greet."}, "Greet.\n\nWarmly.", "Hello"),
        ({"content": "Write `</think>`."}, None, "Write `</think>`."),
        ({"content": "```\n</think>\n```"}, None, "```\n</think>\n```"),
        ({"content": "It ends at </think> always."}, None, "It ends at </think> always."),
    ],
)
def test_a_thought_is_reasoning_however_it_was_kept(fields, reasoning, content):
    message = first_message(llama_cpp("assistant", **fields))
    assert (message.reasoning, message.content) == (reasoning, content)
