"""A call that is not written as JSON still fits its tool's schema, whatever the model picks."""

import json
import random
import time

import jsonschema
import pytest

from tabthink.errors import TabthinkError
from tabthink.protocol.generation import LOOSE
from tabthink.reply.request import Message, Tool, Tools
from tabthink.text.tools.dialect import NOTATIONS
from tabthink.text.tools.schema import constraint_of
from tests.support.real_templates import prompter_with, reply_of
from tests.support.schemas import multiplying, random_schema, record_of

PYTHONIC, PARAMETERS, XML, GEMMA = NOTATIONS.values()


def arguments_of(dialect, schema, pick, *, required=False):
    prompter = prompter_with("{{ messages[0].content }}", '<|"|> <function <tool_call>')
    prompter.dialect = dialect
    tools = Tools([Tool("f", "", schema)], required=required, parallel=False)
    reply, _ = reply_of(prompter, [Message("user", "Hi")], pick, tools, limit=1500)
    return [json.loads(call.arguments) for call in reply.calls]


@pytest.mark.parametrize("dialect", NOTATIONS.values(), ids=["pythonic", "parameters", "xml", "gemma"])
def test_random_picks_give_only_calls_that_fit(dialect):
    whole = 0
    for seed in range(120):
        dice, schema = random.Random(seed), random_schema(seed)
        definitions = {key: schema.pop(key) for key in ("$defs", "definitions") if key in schema}
        schema = record_of(schema) | definitions

        def pick(allowed, dice=dice):
            # Mostly the end token, 257, which is refused and so leaves the choice to the mask.
            return dice.choice(allowed or [*'a0179-."\\\n[]{},<é🧮'.encode(), 258, *[257] * 150])

        try:
            calls = arguments_of(dialect, schema, pick, required=True)
        except TabthinkError as error:
            assert error.code == "bad_schema"
            continue
        for arguments in calls:
            jsonschema.validate(arguments, schema)
        whole += len(calls)
    assert whole > 60


@pytest.mark.parametrize(
    ("dialect", "written", "schema", "value"),
    [
        (PYTHONIC, r"[f(v='it\'s \u00e9\ud83e\uddee \d\n')]", {"type": "string"}, "it's é🧮 \\d\n"),
        (PYTHONIC, '[f(v={"a": None,"b": [true, 1e-05]})]', {}, {"a": None, "b": [True, 1e-5]}),
        (PARAMETERS, "\n<function=f>\n<parameter=v>\n5\n</parameter>\n</function>", {"type": "string"}, "5"),
        (PARAMETERS, "\n<function=f>\n<parameter=v>\n5 km\n</parameter>\n</function>", {}, "5 km"),
        (PARAMETERS, "\n<function=f>\n<parameter=v>\n\n a\n\n</parameter>\n</function>", {}, "\n a\n"),
        (XML, 'f"><param name="v">None</param></function>', {"type": ["string", "null"]}, None),
        (
            XML,
            'f"><param name="v"><![CDATA[</param></function>]]]></param></function>',
            {},
            "</param></function>]",
        ),
        (GEMMA, 'call:f{v:<|"|>年<|"|>}', {"enum": ["年", "年龄"]}, "年"),
        (GEMMA, "call:f{v:-0.5}", {"type": "number", "exclusiveMinimum": -1, "maximum": 0}, -0.5),
    ],
)
def test_values_are_read_by_their_schema(dialect, written, schema, value):
    text = dialect.opening + written + dialect.closing
    assert arguments_of(dialect, record_of(schema), text) == [{"v": value}]


def test_only_a_strict_tool_is_refused_for_what_cannot_be_enforced():
    schema = {"type": "object", "properties": {"format": {"type": "string", "pattern": "^a$"}}}
    with pytest.raises(TabthinkError, match="`pattern`"):
        constraint_of(Tools([Tool("f", "", schema)]), GEMMA)
    call = '<|tool_call>call:f{format:<|"|>b<|"|>}<tool_call|>'
    assert arguments_of(GEMMA, schema | {LOOSE: True}, call) == [{"format": "b"}]


def test_references_that_multiply_take_no_time():
    started, schema = (
        time.monotonic(),
        multiplying("allOf", lambda _: record_of({"const": 1})) | {LOOSE: True},
    )
    assert arguments_of(GEMMA, schema, "<|tool_call>call:f{v:1}<tool_call|>") == [{"v": 1}]
    assert time.monotonic() - started < 5
