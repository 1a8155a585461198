"""GGUF and safetensors in the browser: fetched, quantised, resumed and run."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from playwright.sync_api import expect

from tabthink.formats.safetensors import read_entries
from tabthink.library.quantising import recipe_for
from tabthink.native.files import FolderFiles
from tabthink.native.quantise import convert
from tests.support.chat_page import ChatPage
from tests.support.hub import Fault, FaultyHub
from tests.support.opfs import stored_files
from tests.support.site import BareWorker
from tests.support.sync import wait
from tests.support.tiny import repository
from tools.models.tiny import FIXTURES

STORED = """async path => {
    let entry = await navigator.storage.getDirectory();
    for (const name of path.split("/"))
        entry = await (name.includes(".") ? entry.getFileHandle(name) : entry.getDirectoryHandle(name));
    return [...new Uint8Array(await (await entry.getFile()).arrayBuffer())];
}"""


@pytest.fixture
def hub(tmp_path):
    repository("llama", tmp_path / "hub/a/tensors", "safetensors")
    repository("q4-k-m", tmp_path / "hub/a/gguf")
    with FaultyHub(tmp_path / "hub") as server:
        yield server


def test_safetensors_resume_and_are_verified_and_a_static_hub_gives_gguf(context, site, hub):
    def weights(page):
        return [path for path in stored_files(page) if "safetensors" in path]

    choice = {"model": "a/tensors", "hub": hub.url, "device": "wasm", "dtype": "q4"}
    published = (hub.models / "a/tensors/model.safetensors").read_bytes()
    hub.faults = [Fault(swap=lambda data: data[:-4] + b"!!!!"), Fault(hold_at=0.613)]
    first = BareWorker(context.new_page(), site)
    first.post({"type": "load", "data": choice})
    assert "SHA-256" in first.until("ready")[-1]["data"]
    assert weights(first.page) == []

    first.post({"type": "load", "data": choice})
    cut = int(0.613 * len(published))
    first.page.wait_for_function("cut => events.some(event => event.loaded === cut)", arg=cut)
    # The time after which a checkpoint is written.
    first.page.wait_for_timeout(2500)
    first.page.close()

    second = BareWorker(context.new_page(), site)
    ready = second.load(**choice)
    assert (ready["dtype"], ready["notes"]["download"]) == ("q4", "verified by SHA-256")
    assert [request.start for request in hub.weight_requests] == [0, 0, cut]
    assert second.generate("hi", max_new_tokens=3)[-1]["status"] == "complete"
    [path] = weights(second.page)
    folder, native = hub.models / "a/tensors", site.scratch / "native"
    layers = json.loads((folder / "config.json").read_bytes())["num_hidden_layers"]
    recipe = recipe_for(wait(read_entries(FolderFiles(folder), "model.safetensors")), "q4", layers)
    convert(folder / "model.safetensors", native, recipe, lambda _: None)
    # One computes in float32 and the other in float64, so a few roundings differ.
    assert np.mean(np.array(second.page.evaluate(STORED, path)) != np.fromfile(native, np.uint8)) < 0.01

    site.mounts["/static/"] = hub.models
    file = "model-Q4_K_M-00001-of-00002.gguf"
    ready = second.load("a/gguf", hub=site.url + "/static", file=file, device="wasm")
    assert (ready["dtype"], ready["path"]) == ("Q4_K_M", "fast")


DROP = """([name, bytes]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def test_the_page_lists_files_names_a_refusal_and_takes_a_dropped_file(page, site, hub):
    data, folder = (FIXTURES / "llama/model.gguf").read_bytes(), hub.models / "a/many"
    folder.mkdir()
    for type in ("Q4_K_M", "Q8_0", "IQ2_M"):
        (folder / f"m-{type}.gguf").write_bytes(data.replace(b"llama", b"mamba") if type == "Q8_0" else data)
    chat = ChatPage(page, f"{site.url}/?model=a/many:Q8_0&hub={hub.url}&device=wasm")
    expect(page.get_by_role("alert")).to_contain_text("its architecture is `mamba`")
    expect(chat.button("Retry")).to_have_count(0)
    chat.button("Show its other files").click()
    expect(page.get_by_role("radio", name="Q4_K_M")).to_be_checked()
    expect(page.get_by_text("types that cannot run: IQ2_M")).to_be_visible()
    assert chat.violations() == []
    page.get_by_role("radio", name="Q8_0").check()
    expect(page.get_by_role("alert")).to_contain_text("mamba")
    page.get_by_role("radio", name="Q4_K_M").check()
    expect(chat.button("Load model")).to_be_visible()
    assert hub.weight_requests == []

    page.evaluate(DROP, ["My tuning.gguf", list(data)])
    expect(page.get_by_role("heading", name="My tuning")).to_be_visible()
    chat.load()
    page.reload()
    chat.ready().button("Models: My tuning").click()
    expect(page.get_by_role("combobox", name="Context")).to_have_value("0")
    assert (hub.weight_requests, chat.errors) == ([], [])


@pytest.mark.skipif(
    bool(os.environ.get("TABTHINK_WITHOUT_HUB")), reason="Its model is a download from the hub."
)
def test_smollm2s_published_safetensors_answer(page, site):
    name = "HuggingFaceTB/SmolLM2-360M-Instruct"
    for file in (
        "config.json",
        "generation_config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "model.safetensors",
    ):
        site.mounts[f"/published/{name}/{file}"] = Path(hf_hub_download(name, file))
    worker = BareWorker(page, site)
    ready = worker.load(name, hub=site.url + "/published", device="wasm", context=256)
    assert (ready["dtype"], ready["path"], ready["warnings"]) == ("q8", "fast", [])
    turns = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "The capital of France?"},
    ]
    assert "Paris" in str(worker.generate(turns, temperature=0, max_new_tokens=8)[-1]["output"])
