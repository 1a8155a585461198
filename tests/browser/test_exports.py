"""The real exporters' graphs in dist/engine.js: their logits against native onnxruntime's on the untouched graph."""

import numpy as np
import onnx
import pytest

from tabthink.engine.port import Draw, Row
from tests.support.engine import drive
from tests.support.forward import FORMS, IDS, error, exported

PROMPT = [
    {"op": "grow", "pages": 1},
    {"op": "arrange", "slot": 0, "pages": [0], "source": 0, "length": 0},
    {"op": "prefill", "slot": 0, "ids": IDS[:9], "position": 0},
    {"op": "prefill", "slot": 0, "ids": IDS[9:16], "position": 9},
]
STEPS = [
    request
    for at in (16, 17)
    for request in ({"op": "step", "rows": [Row(0, at, IDS[at], Draw())]}, {"op": "logits"})
]


@pytest.fixture
def worst(page, site, tmp_path):
    def run(name, device, before=(), **options):
        model, untouched = exported(name)
        onnx.save(model, path := tmp_path / f"{name}.onnx")
        answers = drive(page, site, path, device, [*before, *PROMPT, *STEPS], **options)
        pairs = zip(answers[-3::2], untouched.expected[2:4], strict=True)
        return max(error(np.array(logits), expected) for logits, expected in pairs)

    return run


def test_every_form_agrees_on_the_cpu(worst):
    errors = {name: worst(name, "wasm", memory=1 << 30) for name in FORMS}
    assert max(errors.values()) < 2e-2, errors


def test_matrices_agree_on_the_cpu_in_8_bits_and_as_stored(worst):
    assert 1e-2 < worst("qwen3-hub-tie", "wasm", memory=900_000) < 1e-1
    assert worst("qwen3-tied", "wasm") < 2e-2


@pytest.mark.parametrize("provider", ["wasm", "webgpu"])
def test_other_state_is_carried_from_pass_to_pass(worst, provider):
    # SwiftShader takes long to compile our sampler, which plays no part in logits.
    before = [{"op": "sample_on_cpu"}] if provider == "webgpu" else []
    assert worst("lfm2", provider, before) < 2e-2
