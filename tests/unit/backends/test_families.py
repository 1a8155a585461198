"""Each family and each type of tensor under native onnxruntime, against transformers."""

import pytest

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run, open_forward
from tests.support.tiny import CASES, CHUNKS, STEPS, TOLERANCE, worst_error
from tools.models.tiny import FIXTURES, IDS


async def forward_of(case, **options):
    files = FolderFiles((FIXTURES / case).parent)
    program = await compile_model(files, case.partition("/")[2], Target("cpu", 256, **options))
    assert program.plan.path == "fast"
    return open_forward(files, program.graph, program.plan)


@pytest.mark.parametrize("case", CASES)
async def test_logits_equal_transformers(case):
    forward = await forward_of(case, max_buffer=20_000)
    for start, stop in CHUNKS:
        forward([Run(0, IDS[start:stop], start)])
    assert worst_error(case, [forward([Run(0, [IDS[at]], at)])[0, 0] for at in STEPS]) < TOLERANCE


@pytest.mark.parametrize("name", ["qwen3.5", "lfm2", "gemma4"])
async def test_a_batch_and_a_checkpoint_give_each_slot_its_own_state(name):
    forward = await forward_of(case := f"{name}/model.gguf")
    for start, stop in CHUNKS:
        forward([Run(3, IDS[start:stop], start)])
    forward.save(3, 0)
    forward([Run(3, IDS[:20], STEPS[0])])
    forward([Run(1, IDS[50:60], 0)])
    forward.arrange(2, 3, STEPS[0])
    forward.restore(2, 0)
    logits = [forward([Run(2, [IDS[at]], at), Run(1, [7], at - STEPS[0] + 10)])[0, 0] for at in STEPS]
    assert worst_error(case, logits) < TOLERANCE
