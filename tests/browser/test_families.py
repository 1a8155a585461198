"""Each family and each type of tensor in dist/engine.js, against transformers."""

import pytest

from tabthink.engine.port import Draw, Row
from tests.support.engine import compiled, drive, run_on_lavapipe
from tests.support.tiny import CASES, CHUNKS, STEPS, TOLERANCE, worst_error
from tools.models.tiny import FIXTURES, IDS

REPLY = [
    {"op": "grow", "pages": 4},
    {"op": "arrange", "slot": 1, "pages": [2, 0, 3], "source": 1, "length": 0},
    *({"op": "prefill", "slot": 1, "ids": IDS[start:stop], "position": start} for start, stop in CHUNKS),
    *(
        each
        for at in STEPS
        for each in ({"op": "step", "rows": [Row(1, at, IDS[at], Draw())]}, {"op": "logits"})
    ),
]
ON_THE_GPU = [{"op": "sample_on_cpu"}, {"op": "compile", "kind": "step", "rows": 1}]


def logits_in(answers):
    return answers[-2 * len(STEPS) + 1 :: 2]


@pytest.mark.parametrize("case", CASES)
def test_on_wasm(page, site, case):
    assert worst_error(case, logits_in(drive(page, site, FIXTURES / case, "wasm", REPLY))) < TOLERANCE


@pytest.mark.parametrize("case", CASES)
def test_in_our_kernels(case):
    path = FIXTURES / case
    answers = run_on_lavapipe(path.parent, compiled(path, "webgpu", kernels=True), [*ON_THE_GPU, *REPLY])
    assert worst_error(case, logits_in(answers)) < TOLERANCE
