"""Graphs as the real exporters write them (tools/models/export.py), against the same graphs untouched."""

from itertools import pairwise

import pytest

from tabthink.native import forward as native
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run
from tests.support.forward import (
    FORMS,
    IDS,
    Untouched,
    error,
    exported,
    open_forward,
    program_of,
    worst_error,
)
from tests.support.graphs import filled, insert, nodes


@pytest.mark.parametrize("name", FORMS)
async def test_each_form_takes_the_fast_path_and_agrees(name, tmp_path):
    model, untouched = exported(name)
    for options in ({}, {"widen": True, "max_buffer": 12_000}, {"plain": True, "widen": True}):
        forward, plan, problem = await open_forward(model, tmp_path, **options)
        assert (plan.path, problem) == ("plain" if "plain" in options else "fast", "")
        assert worst_error(forward, untouched) < (1e-3 if untouched.precise else 2e-2), options
    assert error(forward(IDS[1:], 0), untouched.expected[3]) > 5e-2


@pytest.mark.parametrize("name", FORMS)
async def test_our_kernels_take_each_form(name, tmp_path):
    program = await program_of(filled(name), tmp_path, "webgpu", kernels=True)
    assert (program.problem, bool(program.plan.kernels)) == ("", True)


@pytest.mark.parametrize("max_buffer", [1 << 30, 140_000])
@pytest.mark.parametrize("name", ["llama-tied-scaled", "llama-hub-tie", "qwen3-hub-tie", "qwen3-mixed-64"])
async def test_a_tied_head_is_uploaded_once(name, max_buffer, tmp_path):
    model = filled(name)
    plan = (await program_of(model, tmp_path, "webgpu", kernels=True, max_buffer=max_buffer)).plan
    spans = sorted(
        (span.offset, span.length) for spans in plan.data.values() for span in spans if span.length > 256
    )
    assert all(offset + length <= later for (offset, length), (later, _) in pairwise(spans))
    sizes = [sum(span.size for span in spans) for spans in plan.data.values()]
    assert max(sizes) <= min(max_buffer, 512 * 128 * 4)


async def test_a_batch_gives_each_slot_its_own_logits(tmp_path):
    model, untouched = exported("qwen3-hub-tie")
    program = await program_of(model, tmp_path)
    forward = native.open_forward(FolderFiles(tmp_path), program.graph, program.plan)
    forward([Run(0, IDS[:16], 0)])
    forward([Run(1, IDS[:8], 0)])
    logits = forward([Run(0, IDS[16:17], 16), Run(1, IDS[8:9], 8)])
    assert error(logits[0, 0], untouched.expected[2]) < 2e-2
    assert error(logits[1, 0], untouched.expected[0]) < 2e-2


async def test_a_cache_of_a_windows_size_is_kept_whole_on_the_plain_path(tmp_path):
    forward, plan, _ = await open_forward(filled("gemma2"), tmp_path)
    assert plan.path == "plain"
    assert worst_error(forward, Untouched(filled("gemma2-whole-cache"))) < 1e-3


async def test_a_norm_over_something_else_than_a_head_takes_the_plain_path(tmp_path):
    model = filled("qwen3-fused-padded-128")
    norm = next(node for node in nodes(model, "SimplifiedLayerNormalization") if "q_norm" in node.name)
    insert(model, norm, 0, "Neg")
    _, plan, problem = await open_forward(model, tmp_path)
    assert plan.path == "plain"
    assert "Neg" in problem
