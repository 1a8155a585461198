"""Which form each matrix takes on the browser's CPU. tests/browser/test_exports.py computes with them."""

from collections import Counter

import onnx

from tabthink.graph.rewrite import rewrite
from tabthink.native.files import FolderFiles
from tests.support.graphs import filled


async def test_matrices_grow_as_far_as_the_memory_allows(tmp_path):
    onnx.save(filled("qwen3-tied"), tmp_path / "model.onnx")
    seen = []
    for memory in (0, 400_000, 600_000, 1_200_000, 3_000_000):
        _, plan, _ = await rewrite(FolderFiles(tmp_path), "model.onnx", context=64, memory=memory)
        sizes = Counter()
        for conversion in plan.conversions:
            sizes[conversion.into] += conversion.inputs * conversion.outputs
        assert sizes["int8"] + 4 * sizes["float32"] <= memory
        seen.append((sizes.total(), sizes["float32"]))
    none, some, narrow, mixed, wide = seen
    assert none == (0, 0)
    assert 0 < some[0] < narrow[0] == mixed[0] == wide[0] == wide[1]
    assert narrow[1] < mixed[1] < wide[1]
