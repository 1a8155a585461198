"""The engine on imitations of GPUs that the tests cannot have, Apple's above all."""

import re

import pytest
from playwright.sync_api import Error

from tabthink.engine.port import Draw, Penalties, Row
from tests.support.device import IPAD, IPHONE, imitate, reported
from tests.support.engine import drive
from tests.support.replies import ask, open_native
from tests.support.scripted import TINY
from tests.support.site import BareWorker
from tests.support.sync import wait
from tests.support.wgsl import broken_rules, webkit_refusal
from tools.environment import ROOT
from tools.models.tiny import FIXTURES

A_REPLY = [
    {"op": "grow", "pages": 1},
    {"op": "arrange", "slot": 0, "pages": [0], "source": 0, "length": 0},
    {"op": "prefill", "slot": 0, "ids": list(range(50)), "position": 0},
    {"op": "step", "rows": [Row(0, 50, 1, Draw())]},
]


def shaders_in_safari(page, site, path, requests, **options):
    imitate(page, site, f16=True)
    drive(page, site, path, "webgpu", requests, **options)
    shaders = [(shader["label"], shader["code"]) for shader in reported(page, "code")]
    faults = [(label, broken_rules(code), webkit_refusal(code)) for label, code in shaders]
    assert [fault for fault in faults if any(fault[1:])] == []
    return shaders


def test_every_kernel_of_ours_suits_webkit(page, site, monkeypatch):
    monkeypatch.setattr("tabthink.decoder.operations.TINY", 0)
    monkeypatch.setattr("tabthink.backends.kernels.products.LARGE", 0)
    requests = [{"op": "compile", "kind": kind, "rows": 8} for kind in ("step", "chunk")]
    requests += [
        *A_REPLY[:2],
        {"op": "step", "rows": [Row(0, 0, 1, Draw(penalties=Penalties(2, 0, 0, 0, [1])))]},
    ]
    used = set()
    for case in ("qwen3.5/model.gguf", "all-types/model.gguf", "gemma4/model.gguf"):
        shaders = shaders_in_safari(page, site, FIXTURES / case, requests, kernels=True)
        used |= {name for label, _ in shaders for name in label.split()[1:]}
    assert used | {"common"} == {path.stem for path in (ROOT / "web/worker/engine/kernels").iterdir()}


def test_the_runtimes_shaders_suit_webkit_and_its_products_add_in_float32(page, site, models):
    shaders = shaders_in_safari(
        page, site, models / TINY / "onnx/model_q4f16.onnx", A_REPLY[:3], plain=True, widen=False
    )
    products = [
        code for label, code in shaders if label.startswith("MatMulNBits") and "acc_element_t" in code
    ]
    assert {re.search(r"alias acc_element_t = (\w+)", code)[1] for code in products} == {"f32"}
    assert all("enable f16" in code for code in products)


def test_an_iphone_that_refuses_our_shaders_still_replies_with_one_submission_in_flight(page, site, models):
    options = {"temperature": 0, "max_new_tokens": 4}

    async def natively():
        return (await ask(await open_native(models / TINY), "what is it", **options)).whole

    expected = [wait(natively())]
    # ONNX Runtime stands in for our kernels, and the CPU for our sampler.
    imitate(page, site, agent=IPHONE, broken="^tabthink")
    worker = BareWorker(page, site)
    ready = worker.load(device="webgpu", dtype="q4")
    assert (ready["path"], ready["notes"]["sampler"][:10]) == ("fast", "on the CPU")
    assert "do not compile" in ready["notes"]["decode"]
    assert worker.generate("what is it", **options)[-1]["output"] == expected
    assert max(report["inFlight"] for report in reported(page, "inFlight")) == 1


def test_a_submission_that_never_ends_is_reported(page, site, models):
    imitate(page, site, agent=IPAD, hangs=True)
    with pytest.raises(Error, match="no result for 30 seconds"):
        drive(page, site, models / TINY / "onnx/model_q4.onnx", "webgpu", A_REPLY)
