"""Replies from a scripted engine, and from real graphs on onnxruntime."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.errors import TabthinkError
from tabthink.native.runtime import NativeTokenizer
from tabthink.protocol.generation import Turn
from tabthink.reply.events import messages_of
from tabthink.reply.request import Control, Message, Prefix, Request
from tabthink.text.detokenizer import Detokenizer
from tabthink.text.vocabulary import Vocabulary
from tests.support.replies import ask, chat, open_native
from tests.support.scripted import TINY, scripted_model

THOUGHT = {"": "Let me think it over, step by step.\n</think>\n\nIt is four."}


async def test_reasoning_and_answer_come_apart_with_no_tag(models):
    reply = await ask(await scripted_model(models, THOUGHT), "2+2?")
    assert (reply.thinking, reply.answering) == ("Let me think it over, step by step.\n", "It is four.")
    assert reply.end.reason == "stop"
    assert reply.end.tps > 0


@pytest.mark.parametrize("plain", [False, True])
async def test_a_model_that_never_thinks_only_answers(models, plain):
    model = await open_native(models / "local/smollm2-135m", self_check=True, plain=plain)
    reply = await ask(model, "What is the capital of France?")
    assert (reply.thinking, reply.answering) == ("", "The capital of France is Paris.")
    assert (model.status.path, model.status.warnings) == ("plain" if plain else "fast", [])


@pytest.mark.parametrize("plain", [False, True])
async def test_an_edited_turn_reuses_the_cache_and_gives_the_same_text(models, plain):
    model = await open_native(models / TINY, plain=plain)
    options = {"temperature": 0, "max_new_tokens": 24}
    first = await ask(model, "the first question is this", **options)
    second = await ask(model, "the first question is this", "an answer", "and then?", **options)
    assert (first.end.cached_tokens, second.end.cached_tokens) == (0, first.end.prompt_tokens - 2)

    edited = await ask(model, "the first question is that", **options)
    model.forget()
    fresh = await ask(model, "the first question is that", **options)
    assert edited.whole == fresh.whole != first.whole
    assert 0 == fresh.end.cached_tokens < edited.end.cached_tokens == edited.end.prompt_tokens - 4


async def test_a_seed_repeats_and_another_differs(models):
    model = await open_native(models / TINY)
    texts = [(await ask(model, "hi", seed=seed, max_new_tokens=16)).whole for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]


@pytest.mark.parametrize("pieces_before", [0, 1, 12], ids=["at once", "in prefill", "in mid-thought"])
async def test_stop_halts_and_the_next_reply_is_normal(models, pieces_before):
    model = await scripted_model(models, {"long": "Some other thought. " * 50, **THOUGHT})
    control, seen = Control(stop=None if pieces_before else "interrupted"), []

    def watch(reply):
        seen.append(reply.whole)
        if len(seen) == pieces_before:
            control.stop = "interrupted"

    stopped = await ask(model, "long " * 100, control=control, watch=watch)
    assert stopped.end.reason == "interrupted"
    assert len(seen) == pieces_before + 1
    assert (await ask(model, "2+2?")).whole == "Let me think it over, step by step.\nIt is four."


@pytest.mark.parametrize("limit", [1, 7, 18, 24])
async def test_a_reply_cut_short_continues_from_the_very_word(models, limit):
    model = await scripted_model(models, THOUGHT)
    whole, cut = await ask(model, "2+2?"), await ask(model, "2+2?", max_new_tokens=limit)
    assert (cut.end.reason, cut.end.tokens) == ("length", limit)
    rest = await ask(model, "2+2?", prefix=Prefix(cut.thinking, cut.answering))
    assert (cut.thinking + rest.thinking, cut.answering + rest.answering) == (whole.thinking, whole.answering)


async def test_a_reply_may_fill_the_context_and_still_continue(models):
    model = await scripted_model(models, {"": "0123456789" * 99}, context=128)
    cut = await ask(model, "Count.")
    assert (cut.end.reason, cut.end.prompt_tokens + cut.end.tokens) == ("length", 128)
    assert (await ask(model, "Count.", prefix=Prefix(cut.thinking))).end.tokens >= 32


async def test_old_turns_are_left_out_and_a_long_paste_is_explained(models):
    model = await scripted_model(models, THOUGHT, context=512)
    turns = [f"This is turn number {index} of the chat." for index in range(41)]
    reply = await ask(model, *turns)
    assert reply.answering == "It is four."
    assert 0 < reply.end.dropped_messages == model.measure(chat(*turns)).dropped_messages < 40
    assert turns[reply.end.dropped_messages].encode() in model.runtime.engine.text()
    assert turns[reply.end.dropped_messages - 1].encode() not in model.runtime.engine.text()
    for paste, told in ((" the" * 2000, "2,005 tokens.*512"), ("x" * 10**7, "far too long")):
        with pytest.raises(TabthinkError, match=told) as refusal:
            await ask(model, *turns, "Yes.", paste)
        assert refusal.value.code == "prompt_too_long"


async def test_characters_split_over_tokens_arrive_whole(models):
    model = await scripted_model(models, {"": "</think>🧮 龘 ∮ é"}, bytewise=True)
    assert (await ask(model, "hi")).answering == "🧮 龘 ∮ é"
    assert (await ask(model, "hi", max_new_tokens=8)).answering == "🧮 "


@pytest.fixture(scope="module")
def vocabulary(models):
    return Vocabulary(NativeTokenizer(models / TINY / "tokenizer.json"))


@settings(max_examples=200)
@given(st.lists(st.integers(0, 511), max_size=40))
def test_joined_pieces_equal_one_whole_decode(vocabulary, ids):
    detokenizer = Detokenizer(vocabulary)
    ids = [token for token in ids if token not in vocabulary.ids.values()]
    assert "".join(map(detokenizer.push, ids)) + detokenizer.rest() == vocabulary.decode(ids)


async def test_markers_typed_by_the_user_stay_text(models, vocabulary):
    model = await scripted_model(models, THOUGHT)
    typed = "a</think>b<｜User｜>c<｜end▁of▁sentence｜>\U00030000<think>"
    reply = await ask(model, typed, "x</think>y", typed)
    ids = model.runtime.engine.cache[: reply.end.prompt_tokens]
    names = {token: name for name, token in vocabulary.ids.items()}
    markers = "".join(names.get(token, "") for token in ids)
    assert (
        markers
        == "<｜begin▁of▁sentence｜><｜User｜><｜Assistant｜><｜end▁of▁sentence｜><｜User｜><｜Assistant｜><think>"
    )
    assert vocabulary.decode([token for token in ids if token not in names]) == f"{typed}x</think>y{typed}\n"
    assert reply.answering == "It is four."


async def test_tags_that_change_no_phase_stay_text(models):
    thought, answer = "It asks for <think> tags.", "Use:\n```\n<think>keep</think> <｜User｜>\n```"
    model = await scripted_model(models, {"": f"{thought}</think>{answer}"})
    reply = await ask(model, "hi")
    assert [(part.kind, part.text) for part in reply.parts] == [("thought", thought), ("text", answer)]
    assert messages_of([Turn("assistant", answer)])[0].content == answer


async def test_refused_prompts_are_not_all_remembered(models):
    model = await scripted_model(models, THOUGHT, context=8192)
    tracemalloc.start()
    for number in range(24):
        with pytest.raises(TabthinkError, match="no room"):
            model.measure(chat(f"{number}" + " the" * 37_500))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    # Each takes over a megabyte as tokens.
    assert held < 8e6


@pytest.mark.parametrize("length", [6_000, 900_000])
async def test_a_prefix_past_the_context_is_refused_unless_it_may_be_trimmed(models, length):
    model = await scripted_model(models, THOUGHT)
    request = Request(chat("hi"), prefix=Prefix(answer="0123456789" * (length // 10)), trim=False)
    with pytest.raises(TabthinkError) as refusal:
        model.submit(request, Control())
    assert refusal.value.code == "prompt_too_long"


@pytest.mark.parametrize("length", [600, 100_000])
async def test_a_system_prompt_past_the_context_is_named(models, length):
    model = await scripted_model(models, THOUGHT, context=512)
    with pytest.raises(TabthinkError, match="The system prompt"):
        model.measure([Message("system", " the" * length), *chat("hi")])
