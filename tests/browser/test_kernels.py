"""Our kernels with heads, types and layouts of real models, against native onnxruntime on the same file."""

import numpy as np
import onnx
import pytest

from tabthink.backends.compile import read_decoder
from tabthink.backends.kernels.fusion import plain_groups
from tabthink.backends.kernels.plan import kernel_plan
from tabthink.backends.target import Target
from tabthink.engine.plan import Program
from tabthink.engine.port import PAGE, Draw, Row
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run, open_forward
from tests.browser.test_families import ON_THE_GPU, REPLY, logits_in
from tests.support.engine import compiled, run_on_lavapipe
from tests.support.forward import IDS, error, exported
from tests.support.sync import wait
from tests.support.tiny import TOLERANCE, worst_error
from tools.models import shapes
from tools.models.gguf import write_gguf
from tools.models.tiny import FIXTURES
from tools.models.vocabulary import tokenizer

WORDS = 301
TOKENS = np.random.default_rng(0).integers(WORDS, size=10 * PAGE).tolist()


@pytest.mark.parametrize(
    ("shape", "mix", "chunks", "rows"),
    [
        (
            shapes.llama_like("qwen2", 256, 768, (6, 1, 128), layers=2, words=WORDS, tied=False),
            "Q4_K_M",
            [130, 40],
            7,
        ),
        (shapes.qwen3_5(256, 256, 4, layers=2, words=WORDS), "Q4_0", [70], 3),
        (
            shapes.gemma4(256, 256, 2, period=2, layers=3, shared=1, window=64, words=WORDS),
            "Q4_0",
            [250, 130],
            2,
        ),
    ],
    ids=["heads of 128", "linear attention", "heads of 256 and 512"],
)
def test_chunks_and_then_rows_of_two_slots(tmp_path, monkeypatch, shape, mix, chunks, rows):
    write_gguf(path := tmp_path / "model.gguf", shape, tokenizer(WORDS - 8, 8), mix)
    native = compiled(path, "cpu", context=len(TOKENS))
    forward, length = open_forward(FolderFiles(tmp_path), native.graph, native.plan), sum(chunks)
    for start in range(0, length, native.plan.max_chunk):
        forward([Run(0, TOKENS[start : min(start + native.plan.max_chunk, length)], start)])
    expected = forward([Run(0, TOKENS[length : length + rows], length)], rows)[0]

    # From here on the model counts as a large one: a float16 cache, 8-bit activations and the usual layouts.
    monkeypatch.setattr("tabthink.decoder.operations.TINY", 0)
    monkeypatch.setattr("tabthink.backends.kernels.products.LARGE", 150_000)
    # As in a long context, a workgroup then takes more than one span of the largest heads.
    monkeypatch.setattr("tabthink.backends.kernels.attention._MOST_SPLITS", 12)
    requests = [
        {"op": "grow", "pages": 11},
        {"op": "arrange", "slot": 3, "pages": [*range(10, 0, -1)], "source": 3, "length": 0},
        {"op": "arrange", "slot": 1, "pages": [0], "source": 1, "length": 0},
        {"op": "sample_on_cpu"},
        {"op": "compile", "kind": "step", "rows": rows},
    ]
    for start, stop in zip(np.cumsum([0, *chunks]).tolist(), np.cumsum(chunks).tolist(), strict=False):
        requests.append({"op": "prefill", "slot": 3, "ids": TOKENS[start:stop], "position": start})
    run = [Row(3, at, TOKENS[at], Draw()) for at in range(length, length + rows)]
    other = [Row(1, at, 5, Draw()) for at in range(rows - 1)]
    # Logits are given for a step's first row.
    for step in ([*run[:-1], other[0]], [run[-1], *other]):
        requests += [{"op": "step", "rows": step}, {"op": "logits"}]
    program = compiled(path, "webgpu", context=len(TOKENS), kernels=True)
    *_, first, _, last = run_on_lavapipe(tmp_path, program, requests, chunkKind="rounded chunk")
    assert 1e-4 < max(error(np.array(first), expected[0]), error(np.array(last), expected[-1])) < 0.03
    assert error(np.array(last), expected[0]) > 0.2


@pytest.mark.parametrize("model", ["all-types", "qwen2-16-heads-zeros-16"])
def test_rounded_steps_give_the_logits_of_steps_in_floats(tmp_path, monkeypatch, model):
    if not (path := FIXTURES / model / "model.gguf").exists():
        onnx.save(exported(model)[0], path := tmp_path / "model.onnx")
    monkeypatch.setattr("tabthink.decoder.operations.TINY", 0)
    monkeypatch.setattr("tabthink.backends.kernels.products.LARGE", 0)
    program = compiled(path, "webgpu", kernels=True)

    def logits(kind, rows):
        requests = [
            {"op": "grow", "pages": 1},
            {"op": "arrange", "slot": 0, "pages": [0], "source": 0, "length": 0},
            {"op": "sample_on_cpu"},
            {"op": "compile", "kind": "step", "rows": rows},
        ]
        for first in range(0, 2 + rows, rows):
            requests.append(
                {"op": "step", "rows": [Row(0, at, 5 + at, Draw()) for at in range(first, first + rows)]}
            )
        return np.array(
            run_on_lavapipe(path.parent, program, [*requests, {"op": "logits"}], chunkKind=kind)[-1]
        )

    in_floats = logits("chunk", 2)
    # One row is rounded by the product itself, and two by a launch before it.
    for rows in (1, 2):
        assert 0 < error(logits("rounded chunk", rows), in_floats) < 2e-3


def test_every_operation_has_a_plain_kernel():
    case = "lfm3/model.safetensors"
    folder = (FIXTURES / case).parent
    decoder = wait(read_decoder(FolderFiles(folder), "model.safetensors"))
    program = Program(*kernel_plan(decoder, Target("webgpu", kernels=True), plain_groups(decoder.operations)))
    fused = compiled(FIXTURES / case, "webgpu", kernels=True)
    assert len(program.plan.kernels.passes["step"]) > 1.5 * len(fused.plan.kernels.passes["step"])
    assert worst_error(case, logits_in(run_on_lavapipe(folder, program, [*ON_THE_GPU, *REPLY]))) < TOLERANCE


# Between them, these have every form of an exporter's matrices.
@pytest.mark.parametrize(
    ("name", "max_buffer"),
    [
        ("qwen3-mixed-64", 1 << 30),
        ("qwen3-hub-tie", 140_000),
        ("qwen2-16-heads-zeros-16", 1 << 30),
        ("qwen3-fused-padded-128", 1 << 30),
    ],
)
def test_the_exporters_forms(tmp_path, name, max_buffer):
    model, untouched = exported(name)
    onnx.save(model, path := tmp_path / "model.onnx")
    requests = [
        {"op": "grow", "pages": 1},
        {"op": "arrange", "slot": 0, "pages": [0], "source": 0, "length": 0},
        *ON_THE_GPU,
        *(
            each
            for at in range(17)
            for each in ({"op": "step", "rows": [Row(0, at, IDS[at], Draw())]}, {"op": "logits"})
        ),
    ]
    logits = run_on_lavapipe(
        tmp_path, compiled(path, "webgpu", kernels=True, max_buffer=max_buffer), requests
    )[-1]
    assert error(np.array(logits), untouched.expected[2]) < 2e-2
