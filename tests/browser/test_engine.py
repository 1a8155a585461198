"""dist/engine.js against the native engine and sampler, request by request."""

import base64

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tabthink.graph.rewrite import rewrite
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tabthink.native.sampler import probabilities
from tabthink.ports import NOT_FINITE, Draw
from tabthink.protocol.codec import encode
from tests.support.sync import wait

DRIVE = """async ({ file, graph, requests }) => {
    const root = await navigator.storage.getDirectory();
    const handle = await root.getFileHandle(file, { create: true });
    await (await fetch(`files/${file}`)).body.pipeTo(await handle.createWritable());
    const worker = new Worker("engine.js", { type: "module" });
    const answers = [];
    const bytes = Uint8Array.from(atob(graph), (character) => character.charCodeAt(0));
    for (const request of requests) worker.postMessage({ request: JSON.stringify(request), graph: request.plan && bytes });
    await new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => {
            const { value, error } = JSON.parse(data);
            if (error) reject(error);
            if (answers.push(value) === requests.length) resolve();
        };
    });
    worker.terminate();
    return answers;
}"""


def drive(page, site, path, device, requests, **options):
    """Opens the ONNX file at `path`, sends all `requests` without waiting, and returns their answers."""
    graph, plan, problem = wait(rewrite(FolderFiles(path.parent), path.name, context=256, **options))
    assert not problem
    site.mounts["/files/"] = path.parent
    page.goto(site.url + "/blank.html")
    requests = [{"op": "open", "plan": plan, "device": device}, *requests]
    task = {"file": path.name, "graph": base64.b64encode(graph).decode(), "requests": encode(requests)}
    return page.evaluate(DRIVE, task)[1:]


async def natively(path, requests):
    files = FolderFiles(path.parent)
    graph, plan, _ = await rewrite(files, path.name, context=256, plain=True, widen=True)
    engine = await NativeRuntime().open_engine(files, graph, plan, "cpu")
    calls = ({key: value for key, value in request.items() if key != "op"} for request in requests)
    return [
        await getattr(engine, request["op"])(**call) for request, call in zip(requests, calls, strict=True)
    ]


def decode(position, count):
    steps = ({"op": "step", "position": position + index, "draw": Draw()} for index in range(count))
    return [{"op": "sample", "draw": Draw()}, *steps]


#: Chunks long and short, decode across a tile of attention, then a rewind.
SCRIPT = [
    {"op": "prefill", "ids": [(7 * i) % 496 for i in range(50)], "position": 0},
    {"op": "prefill", "ids": list(range(400, 411)), "position": 50},
    *decode(61, 6),
    {"op": "prefill", "ids": [3, 290, 77], "position": 20},
    {"op": "prefill", "ids": [8], "position": 23},
    *decode(24, 2),
]
KERNELS = [
    SCRIPT[0],
    {"op": "trial", "token": 9, "position": 50, "steps": 1},
    {"op": "use_kernels", "on": True},
]


@pytest.mark.parametrize(
    ("provider", "dtype", "options", "before"),
    [
        ("webgpu", "q4", {}, []),
        ("webgpu", "q4f16", {"widen": True, "max_buffer": 100_000, "kernels": True}, KERNELS),
        ("webgpu", "q4f16", {"widen": True, "plain": True}, []),
        ("wasm", "q4", {}, []),
        ("wasm", "q4f16", {}, []),
        ("wasm", "q4", {"plain": True}, []),
    ],
    ids=["capture", "kernels-widened-split", "plain-widened", "wasm-fast", "wasm-fast-f16", "wasm-plain"],
)
def test_greedy_tokens_equal_the_native_engines(page, site, models, provider, dtype, options, before):
    path = models / f"local/tiny-r1/onnx/model_{dtype}.onnx"
    answers = drive(page, site, path, provider, before + SCRIPT, **options)
    expected = wait(natively(path, SCRIPT))
    assert len(set(expected)) > 5
    assert answers[len(before) :] == expected
    if before:
        assert answers[1]["distance"] < 1e-4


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
    requests = []
    for row in range(5):
        requests.append({"op": "prefill", "ids": [0, row], "position": 0})
        requests += [{"op": "sample", "draw": draw} for draw in (draws if row < 3 else draws[:2])]

    tokens = iter(
        t
        for t in drive(page, site, tmp_path / "lookup.onnx", provider, requests, plain=True)
        if t is not None
    )
    for logits in rows[:3]:
        assert next(tokens) == logits.argmax()
        for draw in draws[1:]:
            # Each token owns a stretch of [0, 1) as long as its probability, so this checks the whole distribution.
            token, chance = next(tokens), probabilities(logits, draw)
            assert chance[token] > 0, draw
            assert chance[:token].sum() - 1e-3 <= draw.random <= chance[: token + 1].sum() + 1e-3, draw
    assert list(tokens) == [NOT_FINITE] * 4
