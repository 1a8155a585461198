"""Which form each matrix takes on the browser's CPU. tests/browser/test_exports.py computes with them."""

from collections import Counter
from itertools import pairwise

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run, open_forward
from tests.support.forward import program_of
from tests.support.graphs import filled


async def test_matrices_grow_as_far_as_the_memory_allows(tmp_path):
    seen = []
    for memory in (0, 400_000, 600_000, 1_200_000, 3_000_000):
        plan = (await program_of(filled("qwen3-tied"), tmp_path, "wasm", memory=memory)).plan
        sizes = Counter()
        for conversion in plan.conversions:
            sizes[conversion.into] += conversion.inputs * conversion.outputs
        assert sizes["int8"] + 4 * sizes["float32"] <= memory
        seen.append((sizes.total(), sizes["float32"]))
    none, some, narrow, roomy, wide = seen
    assert none == (0, 0)
    assert 0 < some[0] < narrow[0] == roomy[0] == wide[0] == wide[1]
    assert roomy[1] == 0


async def test_a_model_of_a_useful_size_stays_in_8_bits_whatever_the_memory(models):
    files = FolderFiles(models / "local/smollm2-135m")
    plan = (await compile_model(files, "onnx/model_q4.onnx", Target("wasm", 64, memory=2 << 30))).plan
    assert {(conversion.into, conversion.mixed) for conversion in plan.conversions} == {("int8", 64)}


async def test_natively_logits_are_the_same_bit_for_bit_in_any_chunks(models):
    files, ids = (
        FolderFiles(models / "local/smollm2-135m"),
        [(i * i * 31 + 7 * i) % 40_000 + 100 for i in range(76)],
    )
    program = await compile_model(files, "onnx/model_q4.onnx", Target("cpu", 256))
    forward, found = open_forward(files, program.graph, program.plan), []
    for ends in ([75, 76], [64, 75, 76], [16, 18, 50, 75, 76]):
        found.append([forward([Run(0, ids[a:b], a)]) for a, b in pairwise([0, *ends])][-1])
    assert [int((found[0] != other).sum()) for other in found[1:]] == [0, 0]
