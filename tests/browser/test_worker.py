"""worker.js with bare messages, as a page written for Transformers.js's demo sends them."""

import re
import shutil

import pytest
import tokenizers
from playwright.sync_api import expect

from tabthink.native.files import FolderFiles
from tabthink.text.config import read_config
from tabthink.text.template import Template
from tests.support.chat_page import ChatPage
from tests.support.replies import ask, chat, open_native
from tests.support.scripted import TINY
from tests.support.site import BareWorker
from tests.support.sync import wait
from tools.environment import DIST, ROOT
from tools.models.r1 import write_twin


def test_two_turns_as_the_demo_page_drives_them(page, site):
    site.script({"first": "🧮 Let me see.\n</think>\n\nOne.", "": "Again.</think>Two."})
    worker = BareWorker(page, site)
    for message in (
        "nonsense",
        {"type": "dance"},
        {"type": "generate", "data": [{"role": "user", "content": "hi"}]},
    ):
        worker.post(message)
    assert [worker.until()[-1]["code"] for _ in range(3)] == ["bad_message", "unknown_type", "not_loaded"]

    worker.post({"type": "check"})
    worker.post({"type": "load", "data": {"model": TINY, "hub": site.hub}})
    loading = worker.until("ready")
    weights = [event for event in loading if event.get("file", "").endswith(".onnx")]
    assert (weights[0]["status"], weights[-1]["status"], weights[-1]["progress"]) == ("initiate", "done", 100)
    assert loading[-2] == {"status": "loading", "data": "Warming up", "stage": "opening"}

    turns = [{"role": "user", "content": "first"}]
    start, *updates, complete = worker.generate(turns)
    thought = "".join(update["output"] for update in updates if update["state"] == "thinking")
    assert (start, thought, complete["output"]) == (
        {"status": "start"},
        "🧮 Let me see.\n",
        [thought + "One."],
    )
    assert updates[-1]["numTokens"] == complete["numTokens"]
    assert updates[-1]["tps"] > 0

    index = len(thought.encode("utf-16-le")) // 2
    turns += [{"role": "assistant", "content": complete["output"][0], "answerIndex": index}]
    second = worker.generate([*turns, {"role": "user", "content": "next"}])[-1]
    assert (second["output"], second["cachedTokens"]) == (["Again.Two."], complete["promptTokens"] - 2)
    # "One." is four tokens, and so is "next"; then the end token and the two roles.
    assert second["promptTokens"] == complete["promptTokens"] + 4 + 4 + 3


#: Ahead of the real engine: breaks its GPU when told to.
SABOTAGE = """{
    let gpu;
    const { createBuffer } = GPUDevice.prototype;
    GPUDevice.prototype.createBuffer = function (descriptor) { return createBuffer.call((gpu = this), descriptor); };
    const channel = new BroadcastChannel("sabotage");
    channel.onmessage = ({ data }) => {
        if (!gpu) return;
        if (data === "lose") gpu.destroy();
        else gpu.queue.writeBuffer = () => { throw new WebAssembly.RuntimeError("unreachable"); };
        channel.postMessage(null);
    };
}"""
ASK = """([name, message]) => new Promise((resolve) => {
    const channel = new BroadcastChannel(name);
    channel.onmessage = ({ data }) => resolve(data) ?? channel.close();
    channel.postMessage(message);
})"""


def assert_memory_is_flat(page, worker):
    memory = []
    for _ in range(20):
        worker.post({"type": "reset"})
        assert worker.generate("a", max_new_tokens=2, seed=1)[-1]["cachedTokens"] == 0
        worker.post({"type": "read_memory"})
        memory.append(worker.until("memory")[-1] | page.evaluate(ASK, ["bench-gpu", None]))
    for name in ("bytes", "heapBytes", "jsReferences"):
        assert (
            0 < max(sample[name] for sample in memory[10:]) <= max(sample[name] for sample in memory[2:10])
        ), name


def test_our_kernels_give_way_to_the_runtime_and_a_lost_device_is_opened_again(page, site, models):
    # Without JSPI, ONNX Runtime takes its other build. The tests of the engine use the one with.
    parts = ["delete WebAssembly.Suspending;", SABOTAGE]
    meter, engine = (
        path.read_text("utf-8") for path in (ROOT / "tools/bench/page/meter.js", DIST / "engine.js")
    )
    site.put("/engine.js", "".join([*parts, f"{{{meter}}}", engine]))
    options = {"temperature": 0, "max_new_tokens": 8}

    penalties = {"frequency_penalty": 2, "repetition_penalty": 0.3}

    async def natively(**more):
        return (await ask(await open_native(models / TINY), "what is it", **options, **more)).whole

    worker, expected = BareWorker(page, site), [wait(natively())]
    ready = worker.load(device="webgpu", dtype="q4")
    assert ready["path"] == "fast"
    assert "0.00% from ONNX Runtime" in ready["notes"]["decode"]
    assert worker.generate("what is it", **options)[-1]["output"] == expected
    penalised = worker.generate("what is it", **options, **penalties)[-1]["output"]
    assert penalised == [wait(natively(**penalties))]
    assert penalised not in (expected, [""])
    assert_memory_is_flat(page, worker)

    def after(sabotage):
        page.evaluate(ASK, ["sabotage", sabotage])
        *_, complete = events = worker.generate("what is it", **options)
        assert complete["output"] == expected
        [ready] = (event for event in events if event["status"] == "ready")
        return ready

    ready = after("abort")
    assert (ready["path"], ready["notes"]["build"]) == ("fast", "asyncify")
    assert "unreachable" in ready["notes"]["decode"]
    assert after("lose")["path"] == "fast"


TEXTS = [
    "Hello, world! It's 12345.678; WE'LL   see\t\ttabs\r\n\r\n  and line ends  \n",
    "数学很有趣，对吗？こんにちは世界 한국어 привет мир مرحبا بالعالم नमस्ते ไทย",
    "🧮 龘 ∮ é e\u0301 👩‍👩‍👧 \ufeff\u00a0\u2028 ﬁ Ⅷ ²³ ١٢٣",
    "def f(x):\n    return x**2  # \\frac{1}{2} <b>&amp;</b> [1] {{ x }}",
]

#: An engine that shows each prompt, and then says it back.
ECHO = """let fed = [], prompt, said;
self.onmessage = ({ data }) => {
    const { id, op, ids, position, rows: [row] = [] } = JSON.parse(data.request);
    if (op === "prefill") [fed, prompt] = [[...fed.slice(0, position), ...ids], undefined];
    if (op === "step" && !prompt) {
        [prompt, said] = [(fed = [...fed.slice(0, row.position), row.token]), 0];
        new BroadcastChannel("prompt").postMessage(prompt);
    }
    const next = () => prompt.filter((token) => !SKIPPED.includes(token))[said++] ?? END;
    const value = op === "step" ? [next()] : { open: { start: "" }, grow: true }[op];
    if (id !== undefined) self.postMessage(JSON.stringify({ id, value }));
};"""


@pytest.mark.parametrize("name", ["r1-twin", "smollm2-135m"])
def test_the_browser_gives_the_ids_of_pythons_tokenizers(page, site, models, tmp_path, name):
    folder = tmp_path / "hub/local" / name
    shutil.copytree(models / TINY / "onnx", folder / "onnx")
    if name == "r1-twin":
        write_twin(folder, weights=False)
    else:
        for file in (models / "local" / name).glob("*.json"):
            shutil.copy(file, folder)
    config = wait(read_config(FolderFiles(folder)))
    oracle = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()
    site.mounts["/hub/"] = tmp_path / "hub"
    site.put("/engine.js", f"const END = {min(config.end_ids)}, SKIPPED = {[*oracle.added_tokens]};\n{ECHO}")
    worker = BareWorker(page, site)
    worker.load(f"local/{name}", device="wasm")
    page.evaluate(
        "(window.prompts = new BroadcastChannel('prompt')).onmessage = ({ data }) => (window.ids = data); 0"
    )

    for text in TEXTS:
        messages = chat(text, text[::-1], text)
        page.evaluate("window.ids = null")
        turns = [{"role": m.role, "content": m.content} for m in messages]
        echo = worker.generate(turns, guess_ahead=False)[-1]["output"][0]
        rendered = Template(config.template, config.special_tokens).render(messages)
        expected = oracle.encode(rendered, add_special_tokens=False).ids
        assert page.wait_for_function("window.ids").json_value() == expected
        assert echo == oracle.decode([i for i in expected if i not in oracle.added_tokens]).lstrip("\n")


def test_a_models_row_measures_it_and_keeps_the_result(page, site):
    shell = ChatPage(page, site.page_url() + "&context=256").load()
    shell.button("tiny-r1").click()
    shell.button("Benchmark").click()
    dialog, figures = (
        page.get_by_role("dialog"),
        re.compile(r"Decode after 32 tokens[\d.]+ tokens/s.*paths agree"),
    )
    expect(dialog.get_by_role("progressbar")).to_be_visible()
    expect(dialog).to_contain_text(figures)
    assert shell.violations() == []
    page.reload()
    shell.ready().button("tiny-r1").click()
    shell.button(re.compile(r"Benchmark: [\d.]+ tokens")).click()
    expect(dialog).to_contain_text(figures)
    page.keyboard.press("Escape")
    shell.configure({"Length": "3", "Temperature": "0"})
    shell.ask("hi")
    assert shell.stored()[-1]["stats"]["tokens"] == 3
