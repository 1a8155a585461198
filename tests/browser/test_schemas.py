"""Answers that are held to a schema in the browser, where XGrammar makes the masks."""

import json
import shutil
import time

import pytest

from tests.support.schemas import PARTLY, assert_fits, forking, multiplying, random_schema, record_of
from tests.support.scripted import TINY
from tests.support.server import user
from tests.support.site import BareWorker, Site
from tests.support.tools import CLOCK

#: Sends all bodies at once, as the package's `fetch` would, and gives the answer to each.
COMPLETE = """(bodies) => Promise.all(bodies.map((body, requestId) => new Promise((resolve, reject) => {
    let text = "";
    const listen = ({ data }) => {
        if (data.requestId !== requestId) return;
        if (data.status === "body") text += data.text;
        if (data.status === "error") reject(data.data);
        if (data.status !== "handled") return;
        worker.removeEventListener("message", listen);
        resolve(JSON.parse(text));
    };
    worker.addEventListener("message", listen);
    const data = { method: "POST", path: "/chat/completions", body };
    worker.postMessage({ type: "fetch", requestId, data });
}))).finally(() => events.splice(0))"""


@pytest.fixture(scope="module")
def worker(borrow_context, models, tmp_path_factory):
    """tiny-r1, with a template that cuts messages short: random weights would only spend time reading a schema."""
    hub = tmp_path_factory.mktemp("hub")
    settings = shutil.copytree(models / TINY, hub / TINY) / "tokenizer_config.json"
    template = {
        "chat_template": "<｜User｜>{% for m in messages %}{{ m.content[:24] }}{% endfor %}<｜Assistant｜>"
    }
    settings.write_text(json.dumps(json.loads(settings.read_bytes()) | template))
    with Site(hub, hub).boot_from_snapshots() as site, borrow_context() as context:
        worker = BareWorker(context.new_page(), site)
        worker.load(device="wasm")
        yield worker


def held_to(schema, strict=True):
    return {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema, "strict": strict}}


def complete(worker, *bodies):
    sampled = {"messages": user("Hi"), "temperature": 1, "top_p": 1, "thinking_budget": 2, "max_tokens": 100}
    return worker.page.evaluate(COMPLETE, [json.dumps(sampled | body) for body in bodies])


def test_random_schemas_give_only_json_that_fits(worker):
    schemas = [random_schema(seed) for seed in range(200)]
    bodies = [{"response_format": held_to(schema), "seed": seed} for seed, schema in enumerate(schemas)]
    # As many at a time as the model keeps compiled.
    answers = [each for at in range(0, 200, 8) for each in complete(worker, *bodies[at : at + 8])]
    assert [answer["error"] for answer in answers if "error" in answer] == []
    choices = [answer["choices"][0] for answer in answers]
    for choice, schema in zip(choices, schemas, strict=True):
        if choice["finish_reason"] != "length":
            assert_fits(choice["message"]["content"], schema)
    assert sum(choice["finish_reason"] == "stop" for choice in choices) > 100


def test_generate_takes_a_schema_or_tools_and_refuses_by_name(worker):
    schema = {"type": "object", "properties": {"n": {"enum": [1, 2]}}, "required": ["n"]}
    events = worker.generate("Hi", response_format=held_to(schema), thinking_budget=3, seed=1)
    assert_fits("".join(event["output"] for event in events if event.get("state") == "answering"), schema)

    end = worker.generate("Hi", tools=[CLOCK], tool_choice="required", thinking_budget=0, seed=1)[-1]
    assert end["toolCalls"][0]["function"] == {"name": "clock", "arguments": "{}"}

    refusal = worker.generate("Hi", response_format=held_to({"type": "integer", "multipleOf": 3}))[-1]
    assert (refusal["code"], "`multipleOf`" in refusal["data"]) == ("bad_schema", True)


def test_values_that_start_alike_are_not_merged_into_others(worker, models):
    ids = json.loads((models / TINY / "tokenizer.json").read_bytes())["model"]["vocab"]
    schema = {"enum": ["size", "a", "ab", "年龄"]}
    (answer,) = complete(
        worker, {"response_format": held_to(schema), "logit_bias": {ids["a"]: 50, ids["b"]: 100}}
    )
    assert answer["choices"][0]["message"]["content"] == '"ab"'


def test_without_strict_a_schema_is_enforced_as_far_as_it_can_be(worker):
    cases = [*PARTLY, (record_of({"enum": [3, 4], "multipleOf": 3}), record_of({"enum": [3, 4]}))]
    for schema, kept in cases:
        loose, strict = complete(
            worker, *({"response_format": held_to(schema, s), "seed": 1} for s in (False, True))
        )
        assert_fits(loose["choices"][0]["message"]["content"], kept)
        assert strict["error"]["code"] == "bad_schema"


def test_references_that_multiply_do_not_freeze_the_worker(worker):
    started = time.monotonic()
    merged, branched = multiplying("allOf", lambda _: record_of({"const": 1})), forking()
    whole, refused = complete(worker, *({"response_format": held_to(each)} for each in (merged, branched)))
    assert (whole["choices"][0]["message"]["content"], refused["error"]["code"]) == ('{"v": 1}', "bad_schema")
    assert time.monotonic() - started < 20
