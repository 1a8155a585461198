"""The official client against `/v1`."""

import re
import runpy

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tabthink.errors import TabthinkError
from tabthink.openai.completions import Completion
from tabthink.openai.stops import until_stop
from tabthink.reply.pieces import Delta, Finished
from tabthink.reply.request import Control
from tests.support.scripted import TINY
from tests.support.server import ScriptedServer, events, frames, serve_command, user
from tests.support.sync import wait
from tools.environment import ROOT

ANSWER = "One, two.\n\ndata: [DONE]\n\nThree 🧮 four"
SCRIPTS = {"first\nsecond": "</think>Joined", "": f"Count to two.</think>{ANSWER}"}


def client_of(server):
    return openai.OpenAI(base_url=server.url + "/v1", api_key="unused", max_retries=0)


@pytest.fixture(scope="module")
def server(models):
    with ScriptedServer(models, SCRIPTS, bytewise=True, context=512) as server:
        yield server


def both_ways(server, model=TINY, **given):
    """(reasoning, answer, finish reason, usage), which must be the same streamed and not."""
    create = client_of(server).chat.completions.create
    given = {"model": model, "messages": user("hi")} | given
    whole = create(**given)
    message = whole.choices[0].message
    *chunks, last = create(**given, stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    reasoning = "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    assert (deltas[0].role, message.role, last.choices) == ("assistant", "assistant", [])
    assert reasoning == getattr(message, "reasoning_content", "")
    assert "".join(delta.content or "" for delta in deltas) == message.content
    assert [chunk.choices[0].finish_reason for chunk in chunks[-2:]] == [None, whole.choices[0].finish_reason]
    assert last.usage.total_tokens == whole.usage.prompt_tokens + whole.usage.completion_tokens
    return reasoning, message.content, whole.choices[0].finish_reason, whole.usage


@pytest.fixture(scope="module")
def trained(models):
    with serve_command("--models", models, "--model", "local/smollm2-135m") as server:
        yield server


def test_smollm2_says_paris_and_a_seed_repeats(trained):
    model = client_of(trained).models.list().data[0]
    ask = {"model": model.id, "messages": user("What is the capital of France?")}
    _, answer, reason, _ = both_ways(trained, **ask, temperature=0)
    assert "Paris" in answer
    assert reason == "stop"
    wild = ask | {"temperature": 2, "max_tokens": 8}
    assert both_ways(trained, **wild, seed=1)[1] != both_ways(trained, **wild, seed=2)[1]


def test_the_extraction_example(trained, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", trained.url + "/v1")
    runpy.run_path(ROOT / "examples/extraction.py")
    assert re.fullmatch(r"Person\(name=.+, age=\d+, city=.+\)\n", capsys.readouterr().out)


def test_reasoning_answer_and_usage(server):
    reasoning, answer, reason, usage = both_ways(server)
    assert (reasoning, answer, reason) == ("Count to two.", ANSWER, "stop")
    assert usage.completion_tokens == len("Count to two.") + 1 + len(ANSWER.encode())
    assert usage.completion_tokens_details.reasoning_tokens == len("Count to two.")
    assert both_ways(server)[3].prompt_tokens_details.cached_tokens == usage.prompt_tokens - 1


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"max_tokens": 5}, ("Count", "", "length")),
        ({"max_completion_tokens": 17}, ("Count to two.", "One", "length")),
        ({"stop": "two"}, ("Count to two.", "One, ", "stop")),
        ({"stop": ["🧮", "[DONE]!"]}, ("Count to two.", ANSWER.partition("🧮")[0], "stop")),
        ({"stop": ["four score"]}, ("Count to two.", ANSWER, "stop")),
        ({"extra_body": {"thinking_budget": 2}}, ("Co", ANSWER, "stop")),
        (
            {"model": "Tiny-R1", "n": 1, "presence_penalty": 0.0, "user": "x"},
            ("Count to two.", ANSWER, "stop"),
        ),
        (
            {
                "messages": [
                    {"role": "developer", "content": "Be brief."},
                    *user([{"type": "text", "text": "first"}, {"type": "text", "text": "second"}]),
                ]
            },
            ("", "Joined", "stop"),
        ),
        (
            {
                "messages": [
                    *user("hi"),
                    {"role": "assistant", "content": "", "reasoning_content": "Count t"},
                ],
                "extra_body": {"continue_final_message": True},
            },
            ("o two.", ANSWER, "stop"),
        ),
    ],
)
def test_parameters_are_honoured(server, given, expected):
    assert both_ways(server, **given)[:3] == expected


def test_guessing_ahead_can_be_turned_off():
    exchange = Completion({"messages": user("hi"), "guess_ahead": False}, TINY)
    assert exchange.parameters.request.options.guess_ahead is False


def test_a_reply_can_be_sent_back_as_it_came(server):
    reply = client_of(server).chat.completions.create(model=TINY, messages=user("hi")).choices[0].message
    for message in reply, reply.model_dump():
        assert both_ways(server, messages=[*user("hi"), message, *user("again")])[1] == ANSWER
    assert b"Count to two." not in server.runtime.engine.text().partition(b"again")[0]


def test_old_turns_are_left_out_only_on_request(server):
    messages = [*user("x" * 600), {"role": "assistant", "content": "y"}, *user("hi")]
    with pytest.raises(openai.BadRequestError) as refused:
        both_ways(server, messages=messages)
    assert (refused.value.code, refused.value.param) == ("context_length_exceeded", "messages")
    assert both_ways(server, messages=messages, extra_body={"truncation": "auto"})[3].dropped_messages == 2


@pytest.mark.parametrize(
    ("given", "param"),
    [
        ({"n": 9}, "n"),
        ({"tools": [{"type": "custom"}]}, "tools[0].type"),
        ({"functions": [{"name": "f"}]}, "functions"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"top_logprobs": 21}, "top_logprobs"),
        ({"frequency_penalty": 2.5}, "frequency_penalty"),
        ({"response_format": {"type": "grammar"}}, "response_format.type"),
        ({"reasoning_effort": "some"}, "reasoning_effort"),
        ({"correct_arithmetic": True}, "correct_arithmetic"),
        ({"temprature": 1}, "temprature"),
        ({"temperature": -1}, "temperature"),
        ({"temperature": 10**400}, "temperature"),
        ({"top_p": "high"}, "top_p"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"seed": 1.5}, "seed"),
        ({"stop": [""]}, "stop"),
        ({"stop": 3}, "stop"),
        ({"stream_options": {"other": True}}, "stream_options.other"),
        ({"messages": []}, "messages"),
        ({"messages": ["hi"]}, "messages[0]"),
        ({"messages": [{"role": "user"}]}, "messages[0].content"),
        ({"messages": [{"role": "tool", "content": "4"}]}, "messages[0].tool_call_id"),
        (
            {"messages": user([{"type": "image_url", "image_url": {"url": "x"}}])},
            "messages[0].content[0].type",
        ),
        ({"continue_final_message": True}, "continue_final_message"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(server, given, param):
    with pytest.raises(openai.BadRequestError) as refused:
        client_of(server).chat.completions.create(model=TINY, messages=user("hi"), extra_body=given)
    assert (refused.value.param, refused.value.type) == (param, "invalid_request_error")
    assert param in refused.value.body["message"]


def test_another_model_is_not_found(server):
    assert client_of(server).models.retrieve(TINY).max_model_len == 512
    with pytest.raises(openai.NotFoundError, match=TINY):
        both_ways(server, model="gpt-4")


def test_a_failure_reaches_the_client_as_an_error(serve):
    fault = TabthinkError("out_of_memory", "The model ran out of memory.")
    server = serve(SCRIPTS, faults={2: fault, 5: fault, 8: fault})
    create = client_of(server).chat.completions.create
    with pytest.raises(openai.InternalServerError, match="out of memory"):
        create(model=TINY, messages=user("hi"))
    with pytest.raises(openai.APIError, match="out of memory"):
        list(create(model=TINY, messages=user("hi"), stream=True))
    received = list(frames(server.call("/v1/chat/completions", {"messages": user("hi"), "stream": True})))
    assert [name for name, _ in received if name != ":"][-2:] == ["error", "message"]


WORDS = st.text("ab\n", min_size=1, max_size=4)


@given(st.lists(WORDS, max_size=8), st.lists(WORDS, max_size=3))
def test_a_stop_string_cuts_at_the_same_place_however_the_text_is_split(parts, stops):
    async def pieces():
        for count, part in enumerate(parts):
            yield Delta(part, "answering", count, 0)
        yield Finished("length")

    async def read():
        return [piece async for piece in until_stop(pieces(), stops, control)]

    control, text = Control(), "".join(parts)
    *deltas, end = wait(read())
    heads = (text[:length] for length in range(len(text) + 1))
    head = next((head for head in heads if head.endswith(tuple(stops))), None)
    expected = text if head is None else min((head.removesuffix(stop) for stop in stops), key=len)
    assert "".join(delta.text for delta in deltas) == expected
    assert (end.reason, control.stop) == (("length", None) if head is None else ("stop", "stop"))


def test_a_final_message_past_the_context_is_refused(server):
    messages = [*user("hi"), {"role": "assistant", "content": "x" * 900_000}]
    with pytest.raises(openai.BadRequestError) as refused:
        client_of(server).chat.completions.create(
            model=TINY, messages=messages, extra_body={"continue_final_message": True}
        )
    assert refused.value.code == "context_length_exceeded"


def test_n_gives_so_many_choices_from_one_reading_of_the_prompt(serve):
    server = serve({"": "Hm.</think>One two STOP three"})
    asked = {"model": TINY, "messages": user("hi " * 50), "n": 8, "stop": "STOP"}
    whole = client_of(server).chat.completions.create(**asked)
    assert [(choice.index, choice.message.content) for choice in whole.choices] == [
        (n, "One two ") for n in range(8)
    ]
    assert sum(len(ids) for ids, _ in server.runtime.prefills) < 1.2 * whole.usage.prompt_tokens

    texts, reasons = [""] * 8, []
    for chunk in client_of(server).chat.completions.create(**asked, stream=True):
        (choice,) = chunk.choices
        texts[choice.index] += choice.delta.content or ""
        reasons += [choice.finish_reason] if choice.finish_reason else []
    assert (texts, reasons) == (["One two "] * 8, ["stop"] * 8)


def test_attempts_give_one_choice_with_the_consensus(serve):
    server = serve({"": "Hm.</think>So \\boxed{391}"})
    asked = {"model": TINY, "messages": user("What is 17*23?"), "extra_body": {"attempts": 3}}
    (choice,) = client_of(server).chat.completions.create(**asked).choices
    assert (choice.message.content, choice.consensus["answer"]) == ("So \\boxed{391}", "391")
    assert (choice.consensus["attempts"], choice.consensus["confirmed"]) == (3, True)

    asked["messages"] = user("How many eggs has Ann?")
    *_, last = client_of(server).chat.completions.create(**asked, stream=True)
    assert (last.choices[0].consensus["votes"], last.choices[0].consensus["confirmed"]) == (2, False)
    end = events(server.call("/generate?prompt=Eggs&attempts=3"))[-1]
    assert end["consensus"]["answer"] == "391"
    with pytest.raises(openai.BadRequestError, match="`n` must be 1"):
        client_of(server).chat.completions.create(**asked, n=2)
