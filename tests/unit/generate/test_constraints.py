"""Answers that are held to a schema, and draws with adjustments, on onnxruntime with random weights."""

import asyncio
import json
import math
import re

import pytest

from tabthink.errors import TabthinkError
from tabthink.protocol.generation import Options
from tabthink.reply.accumulator import Accumulator
from tabthink.reply.constraint import Constraint
from tabthink.reply.pieces import Delta
from tabthink.reply.request import Control, Prefix, Request
from tests.support.replies import ask, chat, open_native
from tests.support.schemas import assert_fits, random_schema
from tests.support.scripted import TINY, scripted_model

CALL = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}


@pytest.fixture
async def model(models):
    model = await open_native(models / TINY)
    yield model
    model.close()


async def shaped(model, constraint, prefix=None, **options):
    options = Options(**{"temperature": 1, "top_p": 1, "thinking_budget": 2, "max_new_tokens": 200} | options)
    reply = Accumulator.after(prefix)
    async for piece in model.generate(Request(chat("Hi"), options, prefix, constraint=constraint), Control()):
        reply.add(piece)
    return reply


async def test_random_schemas_give_only_json_that_fits(model):
    schemas = [random_schema(seed) for seed in range(200)]
    replies = await asyncio.gather(
        *(shaped(model, Constraint(s), seed=seed) for seed, s in enumerate(schemas))
    )
    for reply, schema in zip(replies, schemas, strict=True):
        if reply.end.reason != "length":
            assert_fits(reply.content, schema)
    assert sum(reply.end.reason == "stop" for reply in replies) > 100


async def test_a_free_reply_is_unchanged_by_a_held_one_in_its_steps(model):
    free = {"temperature": 1, "seed": 3, "max_new_tokens": 30}
    alone = await ask(model, "Hi", **free)
    among, held = await asyncio.gather(ask(model, "Hi", **free), shaped(model, Constraint(CALL), seed=1))
    assert among.whole == alone.whole
    assert held.reasoning
    assert_fits(held.content, CALL)


async def test_a_required_opening_is_written_for_the_model_even_if_it_is_a_special_token(model):
    reply = await shaped(model, Constraint(CALL, "<|pad_0|>", "</call>"))
    assert re.fullmatch(r'<\|pad_0\|>\{"n": [12]\}</call>', reply.content)
    assert reply.end.reason == "stop"


async def test_a_reply_that_was_cut_inside_its_json_goes_on_to_fit(model):
    reply = await shaped(model, Constraint(CALL, "<call>", "</call>", False), Prefix("Hm.", 'So: <call>{"n'))
    assert re.fullmatch(r'So: <call>\{"n": [12]\}</call>', reply.content)


async def test_a_thought_that_ends_the_reply_is_closed_and_answered(model):
    end = str(model.prompter.end_id)
    reply = await shaped(model, Constraint(CALL), thinking_budget=None, logit_bias={end: 100})
    assert_fits(reply.content, CALL)


async def test_an_opening_may_come_anywhere_again_and_inside_a_token(models):
    said = 'Go on with{"n": 1}! And with{"n": 2}! Done.'
    scripted = await scripted_model(models, {"": f"Hm.</think>{said}"})
    masks, step = [], scripted.runtime.engine.step
    scripted.runtime.engine.step = lambda rows: masks.append(rows[0].draw.mask) or step(rows)
    reply = await shaped(scripted, Constraint(CALL, "with", "!", False, True), thinking_budget=None)
    assert reply.content == said
    # Twice: the JSON's eight characters, and the closing.
    assert sum(mask is not None for mask in masks) == 2 * 9 + 1


@pytest.mark.parametrize(
    ("schema", "named"),
    [
        ({"type": "array", "items": {"not": {"type": "null"}}}, "#/items has `not`"),
        ({"type": "array", "uniqueItems": True}, "uniqueItems"),
        ({"$ref": "other.json"}, "$ref"),
        ({"$ref": "#/$defs/missing"}, "missing"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "oneOf"),
        ({"enum": ["x" * 200_000]}, "100,000"),
    ],
)
async def test_what_cannot_be_enforced_is_refused_by_name(model, schema, named):
    with pytest.raises(TabthinkError) as refusal:
        await shaped(model, Constraint(schema))
    assert (refusal.value.code, named in str(refusal.value)) == ("bad_schema", True)


def test_remarks_are_left_out_but_properties_of_those_names_are_not():
    given = {"title": "A", "properties": {"title": {"type": "string", "format": "password", "x-note": 1}}}
    assert json.loads(Constraint(given).source) == {"properties": {"title": {"type": "string"}}}


async def test_adjustments_change_the_draw_and_logprobs_are_the_models_own(model):
    async def tokens(**options):
        request = Request(chat("Hi"), Options(max_new_tokens=60, **{"temperature": 0} | options))
        return (await model.submit(request, Control()).finish()).reply_tokens

    greedy = await tokens()
    assert len(set(greedy)) < len(greedy)
    assert await tokens(temperature=1, top_p=1, min_p=1) == greedy
    assert await tokens(logit_bias={"70": 100, "999999": 1}) == [70] * 60
    for penalty in ({"presence_penalty": 2}, {"frequency_penalty": 2}, {"repetition_penalty": 100}):
        assert len(set(await tokens(**penalty))) > len(set(greedy)), penalty

    options = Options(temperature=0, max_new_tokens=2, logprobs=20, logit_bias={"70": 100})
    pieces = [piece async for piece in model.generate(Request(chat("Hi"), options), Control())]
    for delta in (piece for piece in pieces if isinstance(piece, Delta)):
        (own,) = delta.logprobs
        ranked = [each.logprob for each in own.top]
        assert (own.text, own.bytes) == (delta.text, [*delta.text.encode()])
        assert (len(ranked), ranked) == (20, sorted(ranked, reverse=True))
        assert own.logprob < ranked[0]
        assert 20 / 512 < sum(map(math.exp, ranked)) < 1
    assert len(pieces) == 3
