"""dist/engine.js against the native engine and sampler, request by request."""

import itertools

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tabthink.engine.port import NOT_FINITE, PAGE, PICKED, Draw, Row
from tabthink.native.files import FolderFiles
from tabthink.native.forward import Run, open_forward
from tabthink.native.sampler import probabilities
from tests.support.device import imitate
from tests.support.engine import compiled, drive, run_on_lavapipe


class Script:
    """Requests for an engine, and the greedy tokens that the file's own nodes give for them natively."""

    def __init__(self, path, *, rows, pipelined, runs=False):
        """A step takes up to `rows` rows; or with `runs`, all of one slot's."""
        program = compiled(path, "cpu", plain=True)
        self.forward = open_forward(FolderFiles(path.parent), program.graph, program.plan)
        self.rows, self.pipelined, self.runs = rows, pipelined, runs
        self.requests, self.expected, self.tokens, self.picked = [{"op": "grow", "pages": 4}], [], {}, {}

    def arrange(self, slot, pages, source, length):
        self.tokens[slot] = self.tokens.get(source, [])[:length]
        self.requests.append(
            {"op": "arrange", "slot": slot, "pages": pages, "source": source, "length": length}
        )

    def prefill(self, slot, ids):
        self.requests.append({"op": "prefill", "slot": slot, "ids": ids, "position": len(self.tokens[slot])})
        self.tokens[slot] += ids

    def step(self, *fed, continues=None):
        """Each of `fed` is a slot and a token, or a slot alone for the token that was picked for it."""
        rows = []
        for slot, *given in fed:
            self.tokens[slot].append(token := given[0] if given else self.picked[slot])
            sent = PICKED if self.pipelined and not given else token
            rows.append(Row(slot, len(self.tokens[slot]) - 1, sent, Draw(), continues))
            self.picked[slot] = int(self.forward([Run(0, self.tokens[slot], 0)]).argmax())
            self.expected.append(self.picked[slot])
        runs = [list(run) for _, run in itertools.groupby(rows, lambda row: row.slot)]
        batches = [rows[start : start + self.rows] for start in range(0, len(rows), self.rows)]
        self.requests += [{"op": "step", "rows": each} for each in (runs if self.runs else batches)]

    def play(self):
        """Chunks long and short; forks that cross a page, in a pool that grows; a run of rows; and a rewind."""
        self.arrange(0, [3], 0, 0)
        self.prefill(0, [(7 * i) % 496 for i in range(50)])
        self.prefill(0, list(range(400, 411)))
        self.arrange(5, [1], 0, PAGE - 3)
        self.step((0, 9), (5, 200))
        self.requests.append({"op": "grow", "pages": 6})
        self.arrange(0, [3, 0], 0, PAGE - 2)
        self.arrange(5, [1, 5], 5, PAGE - 2)
        self.step((0,), (5, 30), (5, 31), (5, 32), (5, 33))
        self.step((5,), (0,))
        self.arrange(2, [1, 4], 5, PAGE + 2)
        self.prefill(2, [3, 290, 77])
        self.step((0,), (2, 8), (5,))
        self.arrange(0, [3], 0, 20)
        self.prefill(0, [6, 7])
        self.step((0, 8), (2,))
        self.step((0,), continues=True)
        # Logits that were computed ahead serve the pick that they were computed from, and no other token.
        self.step((0, self.picked[0]), continues=True)
        self.step((0, self.picked[0] + 1), continues=True)
        self.prefill(2, [5, 6])
        self.step((0, self.picked[0]))
        # Guesses, of which all but the first are wrong and are stepped over.
        self.step((2,), (2, 40), (2, 41), (2, 42))
        del self.tokens[2][-2:]
        self.step((2, 50), (2, 51))
        return self


def assert_tokens(answers, script):
    assert len(set(script.expected)) > 5
    assert [token for answer in answers if type(answer) is list for token in answer] == script.expected


def test_our_kernels_give_the_native_engines_greedy_tokens_from_split_buffers(models):
    path = models / "local/tiny-r1/onnx/model_q4f16.onnx"
    script = Script(path, rows=16, pipelined=True).play()
    compiling = [{"op": "compile", "kind": "step", "rows": rows} for rows in (1, 2, 8)]
    program = compiled(path, "webgpu", max_buffer=100_000, kernels=True)
    assert_tokens(run_on_lavapipe(path.parent, program, compiling + script.requests), script)


@pytest.mark.parametrize(
    ("provider", "dtype", "options", "before"),
    [
        ("webgpu", "q4", {}, [{"op": "sample_on_cpu"}]),
        ("webgpu", "q4f16", {"plain": True}, []),
        ("wasm", "q4", {}, []),
        ("wasm", "q4f16", {}, []),
        ("wasm", "q4", {"plain": True}, []),
    ],
    ids=["runtime-fast", "plain-widened", "wasm-fast", "wasm-fast-f16", "wasm-plain"],
)
def test_greedy_tokens_equal_the_native_engines(page, site, models, provider, dtype, options, before):
    path = models / f"local/tiny-r1/onnx/model_{dtype}.onnx"
    runs = provider == "wasm" and not options
    script = Script(path, rows=1, pipelined=False, runs=runs).play()
    if provider == "webgpu":
        # SwiftShader's subgroups have 4 lanes. An adapter may use its narrowest, whatever its widest is.
        imitate(page, site, subgroups=[4, 128])
    answers = drive(page, site, path, provider, before + script.requests, **options)
    assert_tokens(answers[len(before) :], script)


def write_lookup(path, rows):
    """A model whose logits are the row of `rows` that the last input id names."""
    kind = helper.np_dtype_to_tensor_dtype(rows.dtype)
    graph = helper.make_graph(
        [
            helper.make_node("Gather", ["rows", "input_ids"], ["logits"]),
            helper.make_node("Concat", ["past_key_values.0.key", "entry"], ["present.0.key"], axis=2),
        ],
        "lookup",
        [
            helper.make_tensor_value_info("input_ids", TensorProto.INT32, [1, "n"]),
            helper.make_tensor_value_info("past_key_values.0.key", TensorProto.FLOAT, [1, 1, "p", 4]),
        ],
        [
            helper.make_tensor_value_info("logits", kind, [1, "n", rows.shape[1]]),
            helper.make_tensor_value_info("present.0.key", TensorProto.FLOAT, [1, 1, "t", 4]),
        ],
        [
            numpy_helper.from_array(rows, "rows"),
            numpy_helper.from_array(np.zeros((1, 1, 1, 4), "f"), "entry"),
        ],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10), path)


SETTINGS = [
    (1.0, 0, 1.0),
    (0.6, 0, 0.95),
    (1.5, 40, 1.0),
    (0.8, 20, 0.8),
    (2.0, 1, 1.0),
    (1.0, 0, 0.0),
    (9.0, 9999, 0.5),
]


@pytest.mark.parametrize("provider", ["webgpu", "wasm"])
def test_the_sampler_has_the_reference_distribution(page, site, tmp_path, provider):
    random = np.random.default_rng(0)
    # Peaked; flat; and with ties and masked tokens. The width is no multiple of the sampler's block.
    rows = random.normal(0, [[3], [0.3], [2], [1], [1]], (5, 2501)).astype(np.float32)
    rows[2] = np.where(random.random(2501) < 0.2, -np.inf, rows[2].round())
    rows[3, 2500], rows[4, 1030] = np.nan, np.inf
    write_lookup(tmp_path / "lookup.onnx", rows)
    chances = [0.0, *((np.arange(10) + 0.37) / 10), 1 - 2**-24]
    draws = [Draw(), *(Draw(*setting, chance) for setting in SETTINGS for chance in chances)]
    requests = [
        {"op": "step", "rows": [Row(0, 0, row, draw)]}
        for row in range(5)
        for draw in (draws if row < 3 else draws[:2])
    ]
    tokens = (
        token for (token,) in drive(page, site, tmp_path / "lookup.onnx", provider, requests, plain=True)
    )
    for logits in rows[:3]:
        assert next(tokens) == logits.argmax()
        for draw in draws[1:]:
            # Each token owns a stretch of [0, 1) as long as its probability, so this checks the whole distribution.
            token, chance = next(tokens), probabilities(logits, draw)
            assert chance[token] > 0, draw
            assert chance[:token].sum() - 1e-3 <= draw.random <= chance[: token + 1].sum() + 1e-3, draw
    assert list(tokens) == [NOT_FINITE] * 4
