"""Prompts, thoughts and tool calls under the models' own chat templates."""

import json
import os
import re
import subprocess
import sys

import pytest

from tabthink.openai.chat_request import read_chat_request
from tabthink.openai.fields import Fields
from tabthink.openai.responses_request import read_responses_request
from tabthink.reply.request import Message, Prefix, Tool, ToolCall, Tools
from tests.support.extras import needs
from tests.support.real_templates import (
    MODELS,
    SPECIAL,
    prompter_of,
    prompter_with,
    reply_of,
    source_of,
    text_of,
)
from tests.support.tools import CITY

WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "description": "Looks up <b>[it]</b>.", "parameters": CITY},
}
SYSTEM, ASK = (
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Weather in Oslo, 奥斯陆?"},
)
TURNS = [ASK, {"role": "assistant", "content": "Cold."}, {"role": "user", "content": "And <b>now</b>?"}]
THOUGHT = "I should look that up."
CALL = {
    "id": "abcdefghi",
    "type": "function",
    "function": {"name": "get_weather", "arguments": {"city": "Oslo"}},
}
CALLING = {"role": "assistant", "content": "", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "abcdefghi", "name": "get_weather", "content": "Snow"}
LOOP = [ASK, CALLING | {"reasoning_content": THOUGHT}, RESULT]
#: The same loop as transformers must be given it, where a template has no field for calls or names the thought otherwise.
AS_GIVEN = {
    "smollm3": '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Oslo"}}\n</tool_call>',
    "lfm2.5-instruct": '<|tool_call_start|>[get_weather(city="Oslo")]<|tool_call_end|>',
}
RENDER = """
import json, sys
from transformers.utils.chat_template_utils import render_jinja_template as render
json.dump([render(add_generation_prompt=True, **case)[0][0] for case in json.load(sys.stdin)], sys.stdout)
"""


def prompt_for(prompter, request):
    tools = request.tools.offered if request.tools else ()
    prompt = prompter.fit(request.messages, 50_000, tools=tools, thinks=request.options.thinking_budget != 0)
    return text_of(prompter, prompt.ids)


def chat_prompt(prompter, messages, **body):
    return prompt_for(prompter, read_chat_request(Fields({"messages": messages, **body})).request)


def cases_of(model):
    """Each as a request has it, and as transformers is given it."""
    for thinks in True, False:
        calling = CALLING | ({"reasoning_content": THOUGHT, "thinking": THOUGHT} if thinks else {})
        past = CALLING
        result = RESULT | (
            {"content": "<tool_response>\nSnow\n</tool_response>"} if model == "smollm3" else {}
        )
        if model == "qwen3-coder":
            calling = CALLING | {"content": f"<think>\n{THOUGHT}\n</think>\n" * thinks}
        if model in AS_GIVEN:
            past = {"role": "assistant", "content": AS_GIVEN[model]}
            calling = past | {"content": f"<think>\n{THOUGHT}\n</think>\n" * thinks + AS_GIVEN[model]}
        for messages in [ASK], [SYSTEM, ASK], TURNS, [SYSTEM, *TURNS]:
            yield messages, messages, None, thinks
        # R1's and SmolLM2's templates never show the tools, so those models are told of them in the plain format.
        if not model.startswith(("r1", "smollm2")):
            yield [SYSTEM, *TURNS], [SYSTEM, *TURNS], [WEATHER], thinks
            yield LOOP, [ASK, calling, result], [WEATHER], thinks
            yield [*LOOP, *TURNS[1:]], [ASK, past, result, *TURNS[1:]], [WEATHER], thinks


def test_prompts_equal_those_of_transformers():
    ours, asked = [], []
    for model in MODELS:
        prompter = prompter_of(model)
        for messages, given, tools, thinks in cases_of(model):
            ours.append((model, chat_prompt(prompter, messages, tools=tools, enable_thinking=thinks)))
            case = {"conversations": [given], "tools": tools, "enable_thinking": thinks}
            asked.append(case | SPECIAL | {"chat_template": source_of(model)})
    environment = os.environ | {"PYTHONPATH": str(needs("references/python"))}
    theirs = subprocess.check_output(
        [sys.executable, "-c", RENDER], input=json.dumps(asked).encode(), env=environment
    )
    for (model, prompt), expected in zip(ours, json.loads(theirs), strict=True):
        # This template leaves it to the model to open its thought. The other R1 templates open it, as Tabthink does.
        opening = "<think>\n" if model == "r1-0528" else ""
        assert (model, prompt) == (model, expected + opening)


@pytest.mark.parametrize("model", MODELS)
def test_every_system_message_reaches_the_model_with_the_tools_and_the_schema(model):
    messages = [
        SYSTEM,
        {"role": "developer", "content": "Use °C."},
        *TURNS[:2],
        SYSTEM | {"content": "Be kind."},
        TURNS[2],
    ]
    schema = {"type": "json_schema", "json_schema": {"schema": {"description": "A forecast"}}}
    prompter = prompter_of(model)
    for body, shown in ({"tools": [WEATHER]}, "get_weather"), ({"response_format": schema}, "A forecast"):
        prompt = chat_prompt(prompter, messages, **body)
        assert [prompt.count(text) for text in ("Be brief.", "Use °C.", "Be kind.", shown)] == [1] * 4


@pytest.mark.parametrize("model", MODELS)
def test_the_system_message_stays_through_a_tool_loop(model):
    assert chat_prompt(prompter_of(model), [SYSTEM, *LOOP], tools=[WEATHER]).count("Be brief.") == 1


def test_a_template_that_refuses_a_system_message_gets_it_in_the_first_question():
    source = (needs("references/models/templates") / "google-gemma-2-2b-it.jinja").read_text("utf-8")
    prompter = prompter_with(source, "<start_of_turn> <end_of_turn>")
    joined = ASK | {"content": f"Be brief.\n\n{ASK['content']}"}
    assert chat_prompt(prompter, [SYSTEM, *TURNS]) == chat_prompt(prompter, [joined, *TURNS[1:]])


def test_a_system_message_that_the_template_rewords_is_given_once():
    prompt = chat_prompt(prompter_of("smollm3"), [SYSTEM | {"content": "Be /no_think brief."}, ASK])
    assert prompt.count("brief.") == 1


def test_mistral_calls_in_its_own_format_and_takes_any_id():
    prompter, asked = prompter_of("mistral"), [Message("user", "Hi")]
    tools = Tools([Tool("get_weather", "", CITY)])
    written = '[TOOL_CALLS][{"name": "get_weather", "arguments": {"city": "Oslo"}}]'
    reply, _ = reply_of(prompter, asked, written, tools)
    [call] = reply.calls
    assert (reply.content, call.name, json.loads(call.arguments)) == ("", "get_weather", {"city": "Oslo"})
    loop = [*asked, Message("assistant", "", [call]), Message("tool", "Snow", call=call)]
    first, second = re.findall(r'id": "(\w+)"', text_of(prompter, prompter.render(loop, tools.offered).ids))
    assert first == second


@pytest.mark.parametrize("model", ["smollm3", "qwen3", "qwen3.5", "minicpm5", "lfm3", "gemma4"])
def test_with_the_switch_off_no_token_is_spent_on_a_thought(model):
    reply, _ = reply_of(prompter_of(model), [Message("user", "Hi")], "Hello", budget=0, limit=2)
    assert (reply.reasoning, reply.content, reply.notices) == ("", "He", [])


@pytest.mark.parametrize(
    ("model", "written"),
    [
        ("smollm3", "<think>\nthought of it</think>\nHello"),
        ("r1-0528", "thought of it</think>\nHello"),
        ("minicpm5", "thought of it</think>\n\nHello"),
        ("lfm2.5", "<think>thought of it</think>Hello"),
        ("gemma4", "<|channel>thought\nthought of it<channel|>Hello"),
    ],
)
def test_the_thought_is_told_from_the_answer(model, written):
    reply, _ = reply_of(prompter_of(model), [Message("user", "Hi")], written)
    assert (reply.reasoning, reply.content) == ("thought of it", "Hello")


@pytest.mark.parametrize("model", ["qwen3.5", "minicpm5", "lfm3"])
def test_a_thought_that_is_closed_early_is_spaced_as_the_template_spaces_one(model):
    prompter, asked = prompter_of(model), [Message("user", "Hi")]
    _, generation = reply_of(prompter, asked, "HmYes", budget=2)
    call = ToolCall("a", "note", "{}")
    loop = [*asked, Message("assistant", "Yes", [call], reasoning="Hm"), Message("tool", "", call=call)]
    rendered = text_of(prompter, prompter.render(loop, [Tool("note", "", {})]).ids)
    assert text_of(prompter, generation.sequence.tokens).partition("Hi")[2].removesuffix("<end>") in rendered


def test_gemmas_thought_is_closed_and_continued_with_its_own_markers():
    prompter, asked = prompter_of("gemma4"), [Message("user", "Hi")]
    reply, generation = reply_of(prompter, asked, "<|channel>thought\nHmYes", budget=10)
    assert (reply.reasoning, reply.content) == ("Hm", "Yes")
    assert text_of(prompter, generation.reply_tokens) == "<|channel>thought\nHm\n<channel|>Yes<end>"
    _, generation = reply_of(prompter, asked, "s", prefix=Prefix("Hm", "Ye"))
    assert text_of(prompter, generation.reply_tokens) == "<|channel>thought\nHm<channel|>Yes<end>"


@pytest.mark.parametrize(
    ("written", "retracts", "thought", "answer"),
    [
        ("Hm. So 18.\n</think>\nIt is 18.", True, "Hm\n. So 18.\n", "It is 18."),
        ("HmSo 18.\n</think>\nIt is 18.", True, "Hm\nSo 18.\n", "It is 18."),
        ("H\nSo 18.\n</think>\nIt is 18.", True, "H\nSo 18.\n", "It is 18."),
        ("Hm. So 18.\n</think>\nIt is 18.", False, "Hm", ". So 18.\n</think>\nIt is 18."),
        ("HmWrite `</think>`.", True, "Hm", "Write `</think>`."),
    ],
)
def test_thinking_that_goes_on_past_its_budget_is_taken_out_of_the_answer(written, retracts, thought, answer):
    prompter, asked = prompter_of("qwen3.5"), [Message("user", "Hi")]
    reply, _ = reply_of(prompter, asked, written, budget=2, retracts=retracts)
    assert (reply.reasoning, reply.content) == (thought, answer)


def test_a_reply_without_a_thought_is_continued_with_the_switch_off():
    prompter = prompter_of("smollm3")
    _, generation = reply_of(prompter, [Message("user", "Hi")], "lo", prefix=Prefix("", "Hel"))
    assert text_of(prompter, generation.sequence.tokens).endswith(
        "assistant\n<think>\n\n</think>\nHello<end>"
    )


def test_a_responses_reasoning_item_is_kept_for_the_call_after_it():
    thought = {"type": "reasoning", "summary": [], "content": [{"type": "reasoning_text", "text": THOUGHT}]}
    call = {"type": "function_call", "call_id": "a", "name": "get_weather", "arguments": "{}"}
    items = [ASK, thought, call, {"type": "function_call_output", "call_id": "a", "output": "Snow"}]
    request = read_responses_request({"input": items, "tools": [WEATHER]}).request
    assert f"<think>\n{THOUGHT}\n</think>" in prompt_for(prompter_of("qwen3"), request)
    assert THOUGHT not in prompt_for(prompter_of("r1-qwen"), request)


@pytest.mark.parametrize("model", ["r1-qwen", "r1-llama", "r1-0528"])
def test_r1_is_shown_its_call_and_the_result_and_then_has_its_turn(model):
    prompt = chat_prompt(prompter_of(model), LOOP, tools=[WEATHER])
    assert prompt.index('"Oslo"') < prompt.index("Snow")
    assert prompt.endswith("<｜Assistant｜><think>\n")
    assert prompt.count("<｜Assistant｜>") == 2


def test_words_before_a_call_do_not_end_gemmas_turn():
    prompt = chat_prompt(
        prompter_of("gemma4"), [ASK, CALLING | {"content": "I will look."}, RESULT], tools=[WEATHER]
    )
    assert "I will look." in prompt
    assert prompt.endswith("<tool_response|>")


ARGUMENTS = {
    "text": 'a < b & "c"\n\té🧮',
    "digits": "007",
    "count": -12,
    "share": 0.25,
    "sure": True,
    "none": None,
    "list": ["x", "y z"],
    "inner": {"deep": [1, 2], "unit": "°C"},
}
KINDS = {"text": "string", "digits": "string", "count": "integer", "share": "number", "sure": "boolean"}
SCHEMA = {
    "type": "object",
    "properties": {key: {"type": KINDS[key]} if key in KINDS else {} for key in ARGUMENTS},
}


@pytest.mark.parametrize(
    "model", ["qwen3.5", "qwen3-coder", "minicpm5", "lfm2.5", "lfm2.5-instruct", "lfm3", "gemma4"]
)
def test_calls_are_read_as_the_template_writes_them(model):
    prompter = prompter_of(model)
    tools = Tools([Tool("note", "", SCHEMA), Tool("note.time", "", {"type": "object"})])
    expected = [("note", ARGUMENTS), ("note.time", {}), ("note.time", {"zone": "CET"})]
    calls = [ToolCall(str(at), name, json.dumps(arguments)) for at, (name, arguments) in enumerate(expected)]
    history = [Message("user", "Hi"), Message("assistant", "", calls), Message("tool", "", call=calls[0])]
    text = text_of(prompter, prompter.render(history, tools.offered).ids).partition("Hi")[2]
    written = text[text.index(prompter.dialect.opening) :].split("<|im_end|>")[0].split("<|tool_response>")[0]
    reply, _ = reply_of(prompter, history[:1], f"One moment.\n{written}", tools, budget=0)
    assert reply.content == "One moment."
    assert [(call.name, json.loads(call.arguments)) for call in reply.calls] == expected
