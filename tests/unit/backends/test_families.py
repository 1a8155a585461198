"""Each family and each type of tensor under native onnxruntime, against transformers."""

import pytest

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.families import decoder_of, from_gguf
from tabthink.formats.gguf.header import read_header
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


async def decoder_with(name, metadata):
    header = await read_header(FolderFiles(FIXTURES / name), "model.gguf")
    header.metadata |= metadata
    return decoder_of(from_gguf(header))


@pytest.mark.parametrize(
    ("metadata", "words"),
    [
        ({"smollm3.attention.causal": False}, "its attention is not causal"),
        ({"prism.hadamard.version": 1}, "Hadamard"),
        ({"smollm3.attention.head_count_kv": 2}, "`blk.0.attn_qkv.bias` has the wrong number of rows"),
        ({"smollm3.attention.head_count_kv": [1]}, "a value that makes no sense"),
    ],
)
async def test_a_gguf_setting_that_would_give_wrong_logits_is_refused(metadata, words):
    with pytest.raises(TabthinkError, match=words):
        await decoder_with("smollm3-fused", metadata)


@pytest.mark.parametrize(
    ("settings", "factor"),
    [
        ({"scale_linear": 4.0}, 4),
        ({"scaling.factor": 4.0}, 4),
        ({"scaling.factor": 4.0, "scaling.type": "none"}, 1),
    ],
)
async def test_a_factor_with_no_type_scales_rotations_linearly_as_in_llama_cpp(settings, factor):
    decoder = await decoder_with("qwen3", {f"qwen3.rope.{key}": value for key, value in settings.items()})
    assert decoder.caches[0].rotary.cos.spans[0].angles.frequencies[0] == 1 / factor
