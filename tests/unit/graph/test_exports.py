"""Graphs as the real exporters write them (tools/models/export.py), against the same graphs untouched."""

from itertools import pairwise

import onnx
import pytest

from tabthink.graph import recognise
from tabthink.graph.operations import Add, Attend, Gated, Linear, Norm
from tabthink.graph.rewrite import rewrite
from tabthink.native.files import FolderFiles
from tabthink.native.forward import FastForward, Run, open_session
from tests.support.forward import FORMS, IDS, Untouched, error, exported, open_forward, worst_error
from tests.support.graphs import constant, filled, insert, nodes


async def plan_of(model, folder, **options):
    onnx.save(model, folder / "model.onnx")
    return (await rewrite(FolderFiles(folder), "model.onnx", context=64, **options))[1]


@pytest.mark.parametrize("name", FORMS)
async def test_each_form_takes_the_fast_path_and_agrees(name, tmp_path):
    model, untouched = exported(name)
    for options in ({}, {"widen": True, "max_buffer": 12_000}, {"plain": True, "widen": True}):
        forward, plan, problem = await open_forward(model, tmp_path, **options)
        assert (plan.path, problem) == ("plain" if "plain" in options else "fast", "")
        assert worst_error(forward, untouched) < (1e-3 if untouched.precise else 2e-2), options
    assert error(forward(IDS[1:], 0), untouched.expected[3]) > 5e-2


@pytest.mark.parametrize("name", FORMS)
async def test_our_kernels_take_each_form_but_biases_outside_attention(name, tmp_path):
    plan = await plan_of(filled(name), tmp_path, kernels=True)
    assert (plan.step is None) == (name == "llama-biased")


async def test_the_sections_of_like_layers_are_one_graph(tmp_path):
    sections = (await plan_of(filled("smollm2-135m-q4", narrow=True), tmp_path, kernels=True)).sections
    assert [section.graph for section in sections.order] == [0, *[1] * 29, 2]
    for before, after in pairwise(sections.order):
        assert (
            {*before.outputs} & sections.carried.keys() == {*after.inputs} & sections.carried.keys() != set()
        )
        assert not {*after.inputs} & {*after.outputs}


@pytest.mark.parametrize("max_buffer", [None, 140_000])
@pytest.mark.parametrize("name", ["llama-tied-scaled", "llama-hub-tie", "qwen3-hub-tie", "qwen3-mixed-64"])
async def test_a_tied_head_is_uploaded_once(name, max_buffer, tmp_path):
    model = filled(name)
    plan = await plan_of(model, tmp_path, kernels=True, widen=True, max_buffer=max_buffer)
    spans = sorted(
        (span.offset, span.length) for spans in plan.data.values() for span in spans if span.length > 256
    )
    assert all(offset + length <= later for (offset, length), (later, _) in pairwise(spans))
    sizes = [sum(span.length * (1 + span.widen) for span in spans) for spans in plan.data.values()]
    assert max(sizes) <= (max_buffer or 512 * 128 * 4)


async def test_a_batch_gives_each_slot_its_own_logits(tmp_path):
    model, untouched = exported("qwen3-hub-tie")
    onnx.save(model, tmp_path / "model.onnx")
    graph, plan, _ = await rewrite(files := FolderFiles(tmp_path), "model.onnx", context=64, widen=True)
    forward = FastForward(open_session(files, graph, plan), plan)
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


async def test_a_new_family_needs_only_its_layer(tmp_path, monkeypatch):
    def layer(stream):
        normed = Norm(stream)
        stream = Add(stream, Linear(Norm(Attend(Linear(normed), Linear(normed), Linear(normed)))))
        normed = Norm(stream)
        return Add(stream, Linear(Gated(Linear(normed), Linear(normed))))

    model = filled("llama-int8")
    weight = onnx.numpy_helper.to_array(next(t for t in model.graph.initializer if "norm" in t.name))
    constant(model, "after attention", weight[::-1].copy())
    for node in nodes(model, "MatMulNBits"):
        if "o_proj" in node.name:
            insert(model, node, 0, "SimplifiedLayerNormalization", "after attention", axis=-1)
    (tmp_path / "config.json").write_text('{"hidden_size": 128, "num_attention_heads": 4}')
    assert (await plan_of(model, tmp_path)).path == "plain"

    known = recognise.families()
    monkeypatch.setattr(recognise, "families", lambda: [*known, layer])
    forward, plan, _ = await open_forward(model, tmp_path, kernels=True)
    assert (plan.path, plan.step) == ("fast", None)
    assert worst_error(forward, Untouched(model)) < 1e-3
