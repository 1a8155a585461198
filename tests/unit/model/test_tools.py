"""Tool calls between the core and the API: dialects, prompts, and reading calls out of a stream."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabthink.errors import TabthinkError
from tabthink.protocol.codec import decode
from tabthink.protocol.generation import Turn
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.events import messages_of
from tabthink.reply.pieces import Delta, Finished
from tabthink.reply.request import Control, Message, Request, Tool, ToolCall, Tools
from tabthink.text.template import Template
from tabthink.text.tools.dialect import PLAIN, Dialect, dialect_of
from tabthink.text.tools.reader import with_calls
from tests.support.scripted import TINY, scripted_model
from tests.support.sync import wait
from tests.support.tools import CITY, LISTED, TAGGED, UNMARKED, plain_calls, template_with
from tools.models.vocabulary import template

DIALECTS = {
    TAGGED: Dialect("<tool_call>", "\n</tool_call>", gap="\n"),
    UNMARKED: Dialect("", "", "parameters"),
    LISTED: Dialect("<|tool_call|>", "", listed=True),
    template(): PLAIN,
    template_with("{{ turn.tool_calls | length }} calls"): PLAIN,
    "{{ raise_exception('No.') }}": PLAIN,
}


@pytest.mark.parametrize("source", DIALECTS, ids=range(len(DIALECTS)))
def test_the_template_shows_how_its_model_calls(source):
    assert dialect_of(Template(source, {})) == DIALECTS[source]


def read(parts, dialect):
    async def pieces():
        for part in parts:
            yield Delta(part, "answering", 1, 0)
        yield Finished("stop")

    async def fold():
        reply = Accumulator()
        async for piece in with_calls(pieces(), Tools([]), dialect):
            reply.add(piece)
        return reply

    return wait(fold())


AWKWARD = st.lists(
    st.sampled_from([*'{}[]":,\\ é🧮\n', "</tool_call>", "<tool_call>", "name"]), max_size=5
).map("".join)
VALUES = st.recursive(
    st.none() | st.integers() | AWKWARD,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(AWKWARD, inner, max_size=2),
    max_leaves=4,
)
CALLS = st.lists(st.tuples(AWKWARD, st.dictionaries(AWKWARD, VALUES, max_size=2)), min_size=1, max_size=3)


@given(CALLS, st.sampled_from([*DIALECTS.values()][:4]), st.sampled_from(["", "So a <tool is"]), st.randoms())
def test_calls_are_read_the_same_however_the_text_is_split(calls, dialect, words, random):
    if not dialect.opening:
        calls, words = calls[:1], ""
    objects = [
        dict(random.sample([("name", name), (dialect.arguments_key, args)], 2)) for name, args in calls
    ]
    blocks = [
        json.dumps(block, indent=random.choice([None, 1]))
        for block in ([objects] if dialect.listed else objects)
    ]
    text = words + "".join(f"\n{dialect.opening}\n{block}{dialect.closing}" for block in blocks) + "\n"
    cuts = sorted(random.sample(range(len(text)), random.randrange(len(text))))
    reply = read([text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)], dialect)
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == calls
    assert len({call.id for call in reply.calls}) == len(calls)
    assert reply.content == words


@pytest.mark.parametrize("text", ["a <tool_", "a\n\n", 'a {"name": "b"}', "<tool_calls> \n"])
@pytest.mark.parametrize("dialect", [PLAIN, DIALECTS[UNMARKED]])
def test_words_that_lead_to_no_call_are_all_kept(text, dialect):
    assert read(text, dialect).content == text


def test_a_call_that_is_cut_is_a_part_but_no_call():
    reply = read(plain_calls(("a", {}), ("b", {"c": "long"}))[:-18], PLAIN)
    assert [call.name for call in reply.calls] == ["a"]
    assert [(part.name, part.text) for part in reply.parts] == [("a", "{}"), ("b", '{"c": "lo')]


async def model_with(models, tmp_path, source, scripts):
    folder = shutil.copytree(models / TINY, tmp_path / "model")
    (folder / "chat_template.jinja").write_text(source, encoding="utf-8")
    return await scripted_model(models, scripts, folder=folder)


PARIS = '{"name": "get_weather", "arguments": {"city": "Paris"}}'


@pytest.mark.parametrize(
    ("source", "written", "result"),
    [
        (TAGGED, f"<tool_call>\n{PARIS}\n</tool_call>", "get_weather says Sun"),
        (UNMARKED, PARIS.replace("arguments", "parameters"), "get_weather says Sun"),
        (LISTED, f"<|tool_call|>[{PARIS}]", "get_weather says Sun"),
        (template(), f"<tool_call>[{PARIS}]</tool_call>", "The result of get_weather is:\nSun\n"),
    ],
    ids=["tagged", "unmarked", "listed", "plain"],
)
async def test_a_round_trip_shows_the_model_its_call_as_it_wrote_it(
    models, tmp_path, source, written, result
):
    model = await model_with(
        models, tmp_path, source, {result: "</think>Sunny.", "": f"Hm.</think>{written}"}
    )
    messages, tools = [Message("user", "Weather?")], Tools([Tool("get_weather", "Looks up.", CITY)])

    async def ask():
        reply = Accumulator()
        async for piece in model.generate(Request(messages, tools=tools), Control()):
            reply.add(piece)
        return reply

    first = await ask()
    (call,) = first.calls
    assert (first.reasoning, first.content, call.arguments) == ("Hm.", "", '{"city": "Paris"}')
    messages += [Message("assistant", "", [call]), Message("tool", "Sun", call=call)]
    assert (await ask()).content == "Sunny."
    seen = model.runtime.engine.text().decode()
    assert "Looks up." in seen
    assert f"<｜Assistant｜>{written}<｜end" in seen


@pytest.mark.parametrize("source", [TAGGED, template()], ids=["own", "plain"])
async def test_markers_in_tools_calls_and_results_stay_text(models, tmp_path, source):
    prompter = (await model_with(models, tmp_path, source, {})).prompter

    def markers(text):
        call = ToolCall("1", "f", json.dumps({text: [text]}))
        messages = [Message("user", "hi"), Message("assistant", "", [call]), Message("tool", text, call=call)]
        ids = prompter.render(messages, [Tool("f", text, {"properties": {text: {"enum": [text]}}})]).ids
        assert prompter.vocabulary.decode(ids).count(text) == 6
        return [token for token in ids if token in prompter.vocabulary.ids.values()]

    assert markers("<|EOT|></think>") == markers("harmless")


def history(*results, arguments="{}"):
    calls = [{"id": name, "function": {"name": name, "arguments": arguments}} for name in "abc"]
    turns = [{"role": "assistant", "tool_calls": calls}]
    turns += [{"role": "tool", "tool_call_id": id, "content": str(id)} for id in results]
    return messages_of(decode(list[Turn], turns))


def test_results_are_put_in_the_order_of_their_calls():
    assert [(each.call.name, each.content) for each in history(*"cab")[1:]] == [(id, id) for id in "abc"]
    assert [each.call.name for each in history(None, None)[1:]] == ["a", "b"]
    assert {history(arguments=given)[0].calls[0].arguments for given in ("", {}, "{}")} == {"{}"}


@pytest.mark.parametrize(
    ("results", "arguments", "field"),
    [
        ("ax", "{}", r"\[2].tool_call_id"),
        ("aa", "{}", r"\[2].tool_call_id"),
        ("", '{"a', "function.arguments"),
    ],
)
def test_a_history_that_makes_no_sense_is_refused_by_name(results, arguments, field):
    with pytest.raises(TabthinkError, match=field):
        history(*results, arguments=arguments)
