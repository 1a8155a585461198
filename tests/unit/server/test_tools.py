"""Tools, schemas and responses, through the official client."""

import json
import runpy

import openai
import pytest
from pydantic import BaseModel

from tabthink.errors import TabthinkError
from tests.support.schemas import PARTLY, assert_fits
from tests.support.scripted import TINY
from tests.support.server import ScriptedServer, events, serve_command, user
from tests.support.tools import CITY, CLOCK, WEATHER, plain_calls
from tools.environment import ROOT

PARIS, ROME = (("get_weather", {"city": city}) for city in ("Paris", "Róma 🧮"))
SCRIPTS = {
    "Sun\n\nThe result of get_weather is:\nRain": "Both came.</think>Sun, and rain.",
    "The result of home.clock": "Hm.</think>Noon.",
    "The result of": "It came.</think>Sunny.",
    "both": "Two.</think>I will look.\n\n" + plain_calls(PARIS, ROME),
    "Paris": "One.</think>" + plain_calls(PARIS),
    "town": "Hm.</think>" + plain_calls(("Trip", {"to": {"city": "Oslo"}})),
    "at home": "Hm.</think>" + plain_calls(("home.clock", {})),
    "final": "Hm.</think>" + plain_calls(("final_answer", {"city": "Oslo"})),
    "where": 'Hm.</think>{"city": "Oslo"}',
    "": "Hm.</think>Hello",
}


class Place(BaseModel):
    city: str


class Trip(BaseModel):
    to: Place


@pytest.fixture(scope="module")
def server(models):
    with ScriptedServer(models, SCRIPTS) as server:
        yield server


@pytest.fixture(scope="module")
def client(server):
    return openai.OpenAI(base_url=server.url + "/v1", api_key="unused", max_retries=0)


def calls_of(message):
    return [(call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or ()]


def complete(client, messages, **given):
    """The choice, which must be the same streamed and not."""
    given = {"model": TINY, "messages": user(messages) if isinstance(messages, str) else messages} | given
    (choice,) = client.chat.completions.create(**given).choices
    with client.chat.completions.stream(**given) as stream:
        (streamed,) = stream.get_final_completion().choices
    assert (streamed.message.content or None, calls_of(streamed.message), streamed.finish_reason) == (
        choice.message.content,
        calls_of(choice.message),
        choice.finish_reason,
    )
    return choice


def test_parallel_calls_and_their_results(client):
    choice = complete(client, "both", tools=[WEATHER, CLOCK])
    assert (choice.message.content, choice.finish_reason) == ("I will look.", "tool_calls")
    assert calls_of(choice.message) == [PARIS, ROME]
    first, second = choice.message.tool_calls
    results = [
        {"role": "tool", "tool_call_id": second.id, "content": [{"type": "text", "text": "Rain"}]},
        {"role": "tool", "tool_call_id": first.id, "content": "Sun", "name": "get_weather"},
    ]
    choice = complete(client, [*user("both"), choice.message, *results], tools=[WEATHER])
    assert (choice.message.content, choice.finish_reason) == ("Sun, and rain.", "stop")


def test_a_call_streams_its_name_and_then_its_arguments(client):
    chunks = client.chat.completions.create(model=TINY, messages=user("Paris"), tools=[WEATHER], stream=True)
    first, *rest = (call for chunk in chunks for call in chunk.choices[0].delta.tool_calls or ())
    assert (first.id[:5], first.type, first.function.name) == ("call_", "function", "get_weather")
    assert len(rest) > 3
    assert {(call.index, call.id, call.function.name) for call in rest} == {(0, None, None)}


def test_the_choice_of_tool_and_a_reply_that_is_cut(client):
    assert complete(client, "hi", tools=[WEATHER]).message.content == "Hello"
    assert complete(client, "Paris", tools=[WEATHER], tool_choice="none").message.tool_calls is None
    cut = client.chat.completions.create(model=TINY, messages=user("Paris"), tools=[WEATHER], max_tokens=52)
    assert (cut.choices[0].finish_reason, cut.choices[0].message.tool_calls) == ("length", None)


def test_parse_gives_typed_answers_and_arguments(client, server):
    def parse(text, **given):
        return client.chat.completions.parse(model=TINY, messages=user(text), **given).choices[0].message

    message = parse("where", response_format=Place)
    assert (message.parsed, message.reasoning_content) == (Place(city="Oslo"), "Hm.")
    assert b'"city": {' in server.runtime.engine.text(), "The model is shown the schema."
    tools = [openai.pydantic_function_tool(Trip), openai.pydantic_function_tool(Place)]
    assert parse("town", tools=tools).tool_calls[0].function.parsed_arguments == Trip(to=Place(city="Oslo"))
    assert parse("town", tools=tools, response_format=Place).tool_calls[0].function.name == "Trip"
    message = parse("final", tools=tools, response_format=Place)
    assert (message.parsed, message.tool_calls) == (Place(city="Oslo"), None)


def test_a_model_with_random_weights_is_held_to_the_tool_that_is_chosen(models):
    small = {"type": "object", "properties": {"n": {"$ref": "#/$defs/N"}}, "required": ["n"]}
    tools = [
        {
            "type": "function",
            "function": {"name": name, "parameters": small | {"$defs": {"N": {"enum": values}}}},
        }
        for name, values in (("odd", [1, 3]), ("even", [2, 4]))
    ]
    allowed = [(name, {"n": n}) for n, name in enumerate(["odd", "even"] * 2, 1)]
    with serve_command("--models", models, "--model", TINY, "--context", 2048) as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key="unused")

        def calls(**given):
            given |= {
                "tools": [*tools, CLOCK],
                "temperature": 1,
                "seed": 1,
                "n": 8,
                "reasoning_effort": "none",
            }
            choices = client.chat.completions.create(model=TINY, messages=user("hi"), **given).choices
            return [calls_of(choice.message) for choice in choices]

        for (call,) in calls(tool_choice="required", parallel_tool_calls=False):
            assert call in [*allowed, ("clock", {})]
        for (call,) in calls(tool_choice={"type": "function", "function": {"name": "even"}}):
            assert call in allowed[1::2]


def test_generate_takes_tools_and_gives_calls_that_can_be_sent_back(server):
    body = {"messages": user("Paris"), "options": {"tools": [WEATHER]}}
    end = events(server.call("/generate", body))[-1]
    (call,) = end["toolCalls"]
    assert (end["output"], call["function"]["arguments"]) == (["One."], '{"city": "Paris"}')
    body["messages"] += [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "Sun"}]
    assert events(server.call("/generate", body))[-1]["output"] == ["It came.Sunny."]


def respond(client, **given):
    """The response, whose items must be the same streamed and not."""

    def items(response):
        return [item.model_dump(include={"type", "status", "name", "arguments"}) for item in response.output]

    whole = client.responses.create(model=TINY, **given)
    with client.responses.stream(model=TINY, **given) as stream:
        seen = list(stream)
    assert [event.sequence_number for event in seen] == list(range(len(seen)))
    assert (seen[-1].type, items(seen[-1].response)) == (f"response.{whole.status}", items(whole))
    assert (
        "".join(event.delta for event in seen if event.type == "response.output_text.delta")
        == whole.output_text
    )
    openai.types.responses.Response.model_validate(whole.model_dump())
    return whole


def test_responses_with_text_a_schema_and_a_limit(client, server):
    response = respond(client, input="hi", instructions="Be brief.", store=True)
    assert (response.output_text, response.output[0].content[0].text, response.store) == (
        "Hello",
        "Hm.",
        False,
    )
    assert response.usage.output_tokens > response.usage.output_tokens_details.reasoning_tokens > 0
    assert b"Be brief." in server.runtime.engine.text()
    assert client.responses.parse(model=TINY, input="where", text_format=Place).output_parsed == Place(
        city="Oslo"
    )
    assert [item.type for item in respond(client, input="hi", reasoning={"effort": "none"}).output] == [
        "message"
    ]
    cut = respond(client, input="hi", max_output_tokens=2)
    assert (cut.status, cut.incomplete_details.reason) == ("incomplete", "max_output_tokens")


def test_responses_with_a_round_of_calls(client):
    tools = [{"type": "function", "name": "get_weather", "parameters": CITY, "strict": False}]
    response = respond(client, input="both", tools=tools)
    assert [item.type for item in response.output] == [
        "reasoning",
        "message",
        "function_call",
        "function_call",
    ]
    calls = response.output[2:]
    assert [(call.name, json.loads(call.arguments)) for call in calls] == [PARIS, ROME]
    results = [
        {"type": "function_call_output", "call_id": call.call_id, "output": output}
        for call, output in zip(calls, ["Sun", "Rain"], strict=True)
    ]
    history = [*user([{"type": "input_text", "text": "both"}]), *response.output, *results]
    assert respond(client, input=history, tools=tools).output_text == "Sun, and rain."


def test_an_agents_requests_with_namespaces_hosted_tools_and_labels(client, server):
    """As Codex CLI sends them."""
    clock = {"type": "function", "name": "clock", "strict": False, "parameters": {"type": "object"}}
    groups = [
        {"type": "namespace", "name": name, "description": "", "tools": [clock]} for name in ("work", "home")
    ]
    given = {
        "tools": [clock, *groups, {"type": "web_search", "external_web_access": False}],
        "text": {"verbosity": "low"},
        "reasoning": {"summary": "auto"},
        "include": ["reasoning.encrypted_content"],
        "extra_body": {"client_metadata": {"thread_id": "1"}},
    }
    history = [{"type": "message", "id": "msg_1", "role": "developer", "content": "Help."}, *user("at home")]
    *_, call = output = respond(client, input=history, **given).output
    assert (call.namespace, call.name) == ("home", "clock")
    assert b"web_search" not in server.runtime.engine.text()

    seen = [{"type": "input_text", "text": "12:00"}, {"type": "input_image", "image_url": "data:,"}]
    result = {
        "type": "function_call_output",
        "call_id": call.call_id,
        "output": seen,
        "metadata": {"turn": 1},
    }
    assert respond(client, input=[*history, *output, result], **given).output_text == "Noon."
    for choice in {"name": "clock", "namespace": "home"}, {"name": "clock"}:
        chosen = {"tools": groups[1:], "tool_choice": {"type": "function"} | choice}
        assert respond(client, input="at home", **chosen).output[-1].namespace == "home"


@pytest.mark.parametrize(
    ("given", "param"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id"),
        ({"background": True}, "background"),
        ({"input": []}, "input"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "input[0].type"),
        ({"input": user([{"type": "input_image", "image_url": "x"}])}, "input[0].content[0].type"),
        ({"tools": [{"type": "custom", "name": "patch"}]}, "tools[0].type"),
        (
            {"text": {"format": {"type": "json_schema", "schema": {"not": {}}, "strict": True}}},
            "text.format.schema",
        ),
        ({"reasoning": {"effort": "some"}}, "reasoning.effort"),
    ],
)
def test_what_a_response_cannot_honour_is_refused_by_name(client, given, param):
    with pytest.raises(openai.BadRequestError) as refused:
        client.responses.create(model=TINY, input="hi", extra_body=given)
    assert refused.value.param == param


def test_a_streamed_response_sends_events_while_a_long_prompt_is_read(serve, monkeypatch):
    monkeypatch.setattr("tabthink.openai.responses.STILL_READING", 0.02)
    client = openai.OpenAI(base_url=serve(SCRIPTS, delay=0.1).url + "/v1", api_key="unused")
    with client.responses.stream(model=TINY, input="hi") as stream:
        assert [event.type for event in stream].count("response.in_progress") > 1
        assert stream.get_final_response().output_text == "Hello"


def test_a_failure_in_a_streamed_response_reaches_the_client(serve):
    server = serve(SCRIPTS, faults={2: TabthinkError("out_of_memory", "The model ran out of memory.")})
    client = openai.OpenAI(base_url=server.url + "/v1", api_key="unused")
    with pytest.raises(openai.APIError, match="out of memory"):
        list(client.responses.create(model=TINY, input="hi", stream=True))


def test_the_tool_loop_example(server, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/v1")
    runpy.run_path(ROOT / "examples/tool_loop.py")
    call, answer = capsys.readouterr().out.splitlines()
    assert (call.partition(" ->")[0], answer) == ('get_weather({"city": "Paris"})', "Sunny.")


def test_without_strict_a_schema_is_enforced_as_far_as_it_can_be(models):
    with serve_command("--models", models, "--model", TINY) as server:
        client = openai.OpenAI(base_url=server.url + "/v1", api_key="unused", max_retries=0)
        given = {
            "model": TINY,
            "messages": user("Hi"),
            "reasoning_effort": "none",
            "temperature": 1,
            "seed": 1,
        }
        for schema, kept in PARTLY:
            function = {"name": "send", "parameters": schema}
            strict = {"type": "function", "function": {"name": "other", "parameters": CITY, "strict": True}}
            (choice,) = client.chat.completions.create(
                tools=[strict, {"type": "function", "function": function}],
                tool_choice={"type": "function", "function": {"name": "send"}},
                **given,
            ).choices
            assert_fits(choice.message.tool_calls[0].function.arguments, kept)
            with pytest.raises(openai.BadRequestError, match="cannot be enforced"):
                tools = [CLOCK, {"type": "function", "function": function | {"strict": True}}]
                client.chat.completions.create(tools=tools, **given)


def test_the_model_is_shown_the_schema_as_it_was_given(client, server):
    schema = PARTLY[0][0]
    complete(client, "hi", tools=[{"type": "function", "function": {"name": "send", "parameters": schema}}])
    assert json.dumps(schema).encode() in server.runtime.engine.text()
