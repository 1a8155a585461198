"""GGUF and safetensors in the browser: fetched, quantised, resumed and run."""

import hashlib

import pytest

from tests.support.hub import Fault, FaultyHub
from tests.support.opfs import stored_files
from tests.support.site import BareWorker
from tests.support.tiny import repository


@pytest.fixture
def hub(tmp_path):
    repository("llama", tmp_path / "hub/a/tensors", "safetensors")
    repository("q4-k-m", tmp_path / "hub/a/gguf")
    with FaultyHub(tmp_path / "hub") as server:
        yield server


def test_a_split_gguf_file_on_a_static_hub_answers(page, site, hub):
    site.mounts["/static/"] = hub.models
    worker = BareWorker(page, site)
    file = "model-Q4_K_M-00001-of-00002.gguf"
    ready = worker.load("a/gguf", hub=site.url + "/static", file=file, device="wasm")
    assert (ready["dtype"], ready["path"]) == ("Q4_K_M", "fast")
    assert worker.generate("hi", maxNewTokens=3)[-1]["status"] == "complete"


def test_safetensors_resume_from_their_checkpoint_and_are_verified(context, site, hub):
    def weights(page):
        return {
            path.rpartition("/")[2]: facts for path, facts in stored_files(page).items() if "tensors" in path
        }

    choice = {"model": "a/tensors", "hub": hub.url, "device": "wasm", "dtype": "q4"}
    published = (hub.models / "a/tensors/model.safetensors").read_bytes()
    hub.faults = [Fault(swap=lambda data: data[:-4] + b"!!!!"), Fault(hold_at=0.613)]
    first = BareWorker(context.new_page(), site)
    first.post({"type": "load", "data": choice})
    assert "SHA-256" in first.until("ready")[-1]["data"]
    assert weights(first.page) == {}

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
    assert second.generate("hi", maxNewTokens=3)[-1]["status"] == "complete"
    resumed = weights(second.page)
    assert resumed["model.safetensors"][0] < len(published) / 2
    assert resumed["model.safetensors"][1] != hashlib.sha256(published).hexdigest()

    second.post({"type": "delete_model", "data": {"id": ready["id"]}})
    second.until("models")
    second.load(**choice)
    assert weights(second.page) == resumed
