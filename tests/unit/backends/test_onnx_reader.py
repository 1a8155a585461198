"""The compiled graphs against the untouched one, under native onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx import helper

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.native.files import FolderFiles
from tests.support import graphs
from tests.support.forward import IDS, Untouched, error, open_forward, worst_error
from tests.support.graphs import constant, filled, insert, nodes


def tolerance(name):
    return 2e-2 if name.endswith("f16") else 1e-3


@pytest.mark.parametrize(
    "name", ["tiny-qwen2-q4", "tiny-qwen2-q4f16", "smollm2-135m-q4", "smollm2-135m-q4f16", "r1-1.5b-q4f16"]
)
async def test_every_exported_graph_takes_the_fast_path_and_agrees(name, tmp_path):
    model = filled(name, narrow=not name.startswith("tiny"))
    untouched = Untouched(model)
    forward, plan, problem = await open_forward(model, tmp_path)
    assert (plan.path, problem) == ("fast", "")
    assert worst_error(forward, untouched) < tolerance(name)

    forward(IDS[:17], 0)
    assert error(forward(IDS[17:], 18), untouched.expected[3]) > tolerance(name)


@pytest.mark.parametrize("plain", [False, True], ids=["fast", "plain"])
@pytest.mark.parametrize("name", ["tiny-qwen2-q4", "tiny-qwen2-q4f16"])
@pytest.mark.parametrize(
    "variant",
    [
        "renamed",
        "casts",
        "shared_initializers",
        "zero_points",
        "some_zero_points",
        "external_data",
        "wrong_value_info",
    ],
)
async def test_variants_agree_on_both_paths(variant, name, plain, tmp_path):
    model = filled(name)
    # These two change how the file is saved, not what it computes.
    untouched = Untouched(model) if variant in ("external_data", "wrong_value_info") else None
    getattr(graphs, variant)(model)
    untouched = untouched or Untouched(model)
    forward, plan, problem = await open_forward(model, tmp_path, plain=plain)
    assert (plan.path, problem) == ("plain" if plain else "fast", "")
    assert worst_error(forward, untouched) < tolerance(name)


@pytest.mark.parametrize("options", [{"plain": True}, {}, {"max_buffer": 100_000}], ids=str)
async def test_float16_weights_widen_to_float32(options, tmp_path):
    model = filled("tiny-qwen2-q4f16")
    forward, plan, _ = await open_forward(model, tmp_path, widen=True, **options)
    assert plan.cache_type == plan.logits_type == "float32"
    assert worst_error(forward, Untouched(model)) < 2e-2
    if limit := options.get("max_buffer"):
        assert max(span.size for spans in plan.data.values() for span in spans) <= limit


def scaled(kind, position, index):
    return lambda m: insert(m, nodes(m, kind)[position], index, "Mul", constant(m, "k", np.array(0.5, "f")))


def shifted_positions(model):
    insert(model, nodes(model, "RotaryEmbedding")[0], 1, "Add", constant(model, "k", np.array(1)))


def unmasked(model):
    nodes(model, "Less")[0].op_type = "LessOrEqual"


def swapped_key_and_value(model):
    inputs = nodes(model, "MultiHeadAttention")[1].input
    inputs[1], inputs[2] = inputs[2], inputs[1]


def heads_shared_in_turn(model):
    """Key heads repeated as 0 1 0 1, where grouped-query attention has 0 0 1 1."""
    reshape = next(node for node in nodes(model, "Reshape") if "k_proj/repeat_kv/Reshape_3" in node.output[0])
    insert(model, reshape, 0, "Transpose", perm=[0, 2, 1, 3, 4])


def other_residual(model):
    norms = nodes(model, "SkipSimplifiedLayerNormalization")
    norms[2].input[0] = norms[0].output[3]


def other_activation(model):
    nodes(model, "Sigmoid")[1].op_type = "HardSigmoid"


def unidirectional(model):
    nodes(model, "MultiHeadAttention")[0].attribute.append(helper.make_attribute("unidirectional", 1))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (graphs.foreign_node, "Tanh"),
        (scaled("MatMulNBits", -1, 0), "Mul"),
        (scaled("MultiHeadAttention", 0, 0), "Mul"),
        (scaled("MultiHeadAttention", 1, 2), "Mul"),
        (scaled("SimplifiedLayerNormalization", 0, 1), "Mul"),
        (shifted_positions, "other positions"),
        (unmasked, "causal mask"),
        (swapped_key_and_value, "RotaryEmbedding"),
        (heads_shared_in_turn, "layout"),
        (other_residual, "residual"),
        (other_activation, "HardSigmoid"),
        (unidirectional, "unidirectional"),
    ],
)
async def test_a_graph_that_computes_something_else_takes_the_plain_path(change, named, tmp_path):
    model = filled("tiny-qwen2-q4")
    change(model)
    forward, plan, problem = await open_forward(model, tmp_path)
    assert plan.path == "plain"
    assert named in problem
    assert error(forward(IDS, 0), Untouched(model).expected[3]) < 1e-3


async def test_compiling_reads_no_weights(models):
    class Counting(FolderFiles):
        total = 0

        async def read(self, *where):
            data = await super().read(*where)
            Counting.total += len(data)
            return data

    files, path = Counting(models / "local/smollm2-135m"), "onnx/model_q4f16.onnx"
    program = await compile_model(files, path, Target("cpu", 512))
    assert program.plan.path == "fast"
    assert Counting.total < files.size(path) / 10
    assert len(program.graph) < 150_000


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda _: b"<!doctype html><title>Sign in</title>", "cannot be read as an ONNX model"),
        (lambda _: b"", "holds no graph"),
        (lambda data: data.replace(b"input_ids", b"pixel_ids"), "not a text model"),
    ],
)
async def test_a_file_that_is_no_text_model_is_refused_by_cause(spoil, cause, tmp_path):
    (tmp_path / "model.onnx").write_bytes(spoil(filled("tiny-qwen2-q4").SerializeToString()))
    with pytest.raises(TabthinkError, match=cause):
        await compile_model(FolderFiles(tmp_path), "model.onnx", Target("cpu", 64))


async def test_missing_external_data_is_named(tmp_path):
    model = filled("tiny-qwen2-q4")
    graphs.external_data(model)
    onnx.save(model, tmp_path / "model.onnx")
    (tmp_path / "model.onnx_data").unlink()
    with pytest.raises(TabthinkError, match=r"model\.onnx_data"):
        await compile_model(FolderFiles(tmp_path), "model.onnx", Target("cpu", 64))
