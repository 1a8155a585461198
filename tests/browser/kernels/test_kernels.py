"""Each WGSL kernel against numpy, in the layouts that the product gives it."""

import numpy as np
import pytest

from tabthink.engine.plan import Launch, StepPlan
from tabthink.engine.port import MAX_ROWS, PAGE, PICKED, Draw, Row
from tabthink.graph import kernels
from tabthink.graph.kernels import Form

Q4 = Form(4, 32)
EPSILON = 1e-6


@pytest.fixture
def random():
    return np.random.default_rng(0)


def assert_close(got, expected, stored=np.float32):
    """Row by row, so that one wrong row or value cannot hide among the others."""
    got, expected = (array.reshape(len(array), -1).astype("f") for array in (got, expected))
    error = np.abs(got - expected).max(1) / np.abs(expected).max(1)
    assert error.max() < (2e-3 if stored == np.float16 else 2e-5)


def interleaved(rows):
    return rows.reshape(len(rows), -1, 8, 4).swapaxes(1, 2).reshape(rows.shape)


def quad_squares(rows):
    return (rows.reshape(len(rows), -1, 4) ** 2).sum(2)


def packed(values, bits):
    if bits == 8:
        return values
    values = np.pad(values, [(0, 0), (0, values.shape[1] % 2)])
    return values[:, ::2] | values[:, 1::2] << 4


def matrix(random, form, outputs, inputs, stored):
    """Its buffers, their names by binding, and its values."""
    if not form.bits:
        table = (random.standard_normal((outputs, inputs), "f") / inputs**0.5).astype(stored)
        return {"table": table}, ["table", "", ""], table.astype("f")
    blocks, levels = -(-inputs // form.block_size), 1 << form.bits
    quants = random.integers(0, levels, (outputs, blocks, form.block_size), np.uint8)
    scales = (random.uniform(-4, 4, (outputs, blocks)) / levels / inputs**0.5).astype(stored)
    zeros = random.integers(0, levels, (outputs, blocks), np.uint8)
    values = quants.astype("f") - (zeros[..., None] if form.zero_points else levels // 2)
    values *= scales[..., None]
    buffers = {
        "quants": packed(quants.reshape(outputs, -1), form.bits),
        "scales": scales,
        "zeros": packed(zeros, form.bits),
    }
    return buffers, [*buffers], values.reshape(outputs, -1)[:, :inputs]


def rows_of(count):
    return [Row(slot, 0, 0, Draw()) for slot in range(count)]


FEW, EVERY = (1, 2, 3, 16), range(1, MAX_ROWS + 1)
PRODUCTS = [
    # The default model's, but for a shorter vocabulary, which is no multiple of four.
    ("project", Q4, 1536, 2048, FEW),
    ("add", Q4, 8960, 1536, FEW),
    ("gate", Q4, 1536, 8960, (1, 2, 5)),
    ("head", Q4, 1536, 32771, (1, 2, 3)),
    ("add", Q4, 576, 96, EVERY),
    ("gate", Form(4, 16, zero_points=True), 96, 160, FEW),
    ("project", Form(4, 128, zero_points=True), 576, 36, FEW),
    ("add", Form(8, 64, zero_points=True), 192, 64, FEW),
    ("head", Form(8, 32), 64, 50, FEW),
    ("head", Form(), 576, 101, FEW),
]


@pytest.mark.parametrize(("entry", "form", "inputs", "outputs", "counts"), PRODUCTS, ids=str)
def test_products(gpu, random, entry, form, inputs, outputs, counts):
    buffers, names, weights = matrix(random, form, outputs * (1 + (entry == "gate")), inputs, gpu.stored)
    x, source = random.standard_normal((2, MAX_ROWS, inputs), "f")
    stream = random.standard_normal((MAX_ROWS, outputs), "f")
    vector = random.standard_normal(outputs).astype(gpu.stored)
    # These two may be given a part of each row to fill.
    first = 8 if entry in ("project", "head") else 0
    output = np.full((MAX_ROWS, first + outputs), 7, gpu.stored if entry == "head" else "f")
    squares = quad_squares(stream if entry == "add" else source)
    buffers |= {
        "input": interleaved(x),
        "squares": squares,
        "output": output,
        "vector": vector,
        "stream": stream,
    }

    product = x @ weights.T
    normed = product / np.sqrt((source**2).mean(1, keepdims=True) + EPSILON)
    if entry == "add":
        added = stream + product
        expected = {"stream": added, "output": interleaved(added * vector), "squares": quad_squares(added)}
    elif entry == "gate":
        gate, up = np.split(normed, 2, 1)
        expected = {"output": interleaved(gate / (1 + np.exp(-gate)) * up)}
    else:
        expected = {"output": np.hstack([output[:, :first], normed + (vector if entry == "project" else 0)])}

    sizes = {"inputs": inputs, "outputs": outputs, "first": first, "width": first + outputs}
    kernel = kernels.product("", entry, form, epsilon=EPSILON, **sizes)
    names += [
        "input",
        "squares",
        "output",
        *{"project": ["vector"], "add": ["vector", "stream"]}.get(entry, []),
    ]
    results = gpu.run(
        StepPlan([kernel], [Launch(0, names)], {}), buffers, [*expected], [*map(rows_of, counts)]
    )
    for count, result in zip(counts, results, strict=True):
        for name, values in expected.items():
            assert_close(result[name][:count], values[:count], result[name].dtype)


@pytest.mark.parametrize("form", [Form(), Form(4, 64, zero_points=True)], ids=str)
def test_the_embedding_takes_given_and_picked_tokens_in_its_part(gpu, random, form):
    buffers, names, table = matrix(random, form, 40, 192, gpu.stored)
    norm, blank = random.standard_normal(192).astype(gpu.stored), np.ones((MAX_ROWS, 192), "f")
    buffers |= {"picked": np.arange(110, 127, dtype="i"), "norm": norm}
    wanted = {"stream": blank, "scaled": blank, "squares": blank[:, :48]}
    kernel = kernels.embedding(form, width=192, first=100, tokens=40)
    plan = StepPlan([kernel], [Launch(0, [*names, "rows", "picked", "norm", *wanted])], {})
    rows = [Row(slot, 0, token, Draw()) for slot, token in enumerate([100, 139, PICKED, 99, 140])]
    (result,) = gpu.run(plan, buffers | wanted, [*wanted], [rows])
    values = table[[0, 39, 12]]
    for name, expected in zip(
        wanted, (values, interleaved(values * norm), quad_squares(values)), strict=True
    ):
        assert_close(result[name][:3], expected)
        assert (result[name][3:] == 1).all()


def rotate(heads, cos, sin, form):
    pairs = (np.s_[..., 0::2], np.s_[..., 1::2]) if form else (np.s_[..., : len(cos)], np.s_[..., len(cos) :])
    (a, b), turned = (heads[half] for half in pairs), np.empty_like(heads)
    turned[pairs[0]], turned[pairs[1]] = a * cos - b * sin, b * cos + a * sin
    return turned


#: Each step's rows, as (slot, first position, count): one row; sixteen slots; runs that cross a page.
STEPS = [
    [(0, 0, 1)],
    [(slot, 17 * slot, 1) for slot in range(MAX_ROWS)],
    [(3, PAGE - 5, 9), (1, 2 * PAGE, 2), (4, 0, 4), (2, PAGE - 1, 1)],
]


@pytest.mark.parametrize(
    ("heads", "kv_heads", "size", "form", "normed", "steps"),
    [
        # Longer than the 64 pages that a workgroup merges at once.
        (12, 2, 128, 0, False, [*STEPS, [(0, 65 * PAGE + 3, 1)]]),
        (12, 2, 128, 1, False, STEPS[2:]),
        (4, 2, 128, 0, True, STEPS[2:]),
        (7, 1, 64, 0, False, STEPS),
        (16, 1, 32, 1, True, STEPS),
    ],
    ids=["default model", "interleaved", "normed heads", "7 to a key head", "16 to a key head"],
)
def test_attention(gpu, random, heads, kv_heads, size, form, normed, steps):
    pages = 1 + max((first + count) // PAGE for step in steps for _, first, count in step)
    # Slot 0 may be long. The others have five pages each, in no order.
    tables = random.permutation(pages + 5 * MAX_ROWS).astype("I")
    tables = np.stack(
        [np.resize(tables[5 * slot - 5 :] if slot else tables[::-1], pages) for slot in range(MAX_ROWS)]
    )
    angles = random.uniform(0, 7, (pages * PAGE, size // 2))
    cos, sin = (table.astype(gpu.stored) for table in (np.cos(angles), np.sin(angles)))
    norms = random.uniform(0.5, 1.5, (2, size)).astype(gpu.stored)
    projected = random.standard_normal((MAX_ROWS, heads + 2 * kv_heads, size), "f")
    shape = {"heads": heads, "kv_heads": kv_heads, "size": size, "context": pages * PAGE}
    pair = kernels.attention(**shape, scale=0.2, interleaved=form, epsilon=EPSILON if normed else None)
    shared = ["rows", "page values", "page weights"]
    launches = [
        Launch(0, [*shared, "projected", "cos", "sin", "norms", "tables", "pool"]),
        Launch(1, [*shared, "attended"]),
    ]

    # [pages, key and value, heads, positions, size]. What no slot has written may be anything.
    pool = random.standard_normal((pages + 5 * MAX_ROWS, 2, kv_heads, PAGE, size), "f").astype(gpu.stored)
    pool[tables[3, 1], :, :, 4:] = np.nan
    scratch = np.zeros((MAX_ROWS, heads, pages, size), "f")
    buffers = {"page values": scratch, "page weights": scratch[..., :2], "attended": scratch[:, :, 0]}
    buffers |= {
        "projected": projected,
        "cos": cos,
        "sin": sin,
        "norms": norms,
        "tables": tables,
        "pool": pool,
    }
    steps = [
        [Row(s, at, 0, Draw()) for s, first, count in step for at in range(first, first + count)]
        for step in steps
    ]
    results = gpu.run(StepPlan([*pair], launches, {}), buffers, ["attended", "pool"], steps)

    for rows, result in zip(steps, results, strict=True):
        after, expected = pool.copy(), []
        for row, own in zip(rows, projected, strict=False):
            queries, key, value = np.split(own, [heads, heads + kv_heads])
            if normed:
                pairs = zip((queries, key), norms, strict=True)
                queries, key = (
                    x / np.sqrt((x**2).mean(1, keepdims=True) + EPSILON) * norm for x, norm in pairs
                )
            queries, key = (rotate(x, cos[row.position], sin[row.position], form) for x in (queries, key))
            after[tables[row.slot, row.position // PAGE], :, :, row.position % PAGE] = key, value
            cached = np.concatenate(after[tables[row.slot]], 2)[:, :, : row.position + 1].astype("f")
            keys, values = cached.repeat(heads // kv_heads, 1)
            weights = np.exp(np.einsum("hs,hps->hp", queries, keys) * 0.2)
            expected.append(np.einsum("hp,hps->hs", weights / weights.sum(1, keepdims=True), values).ravel())
        assert_close(result["attended"][: len(rows)], interleaved(np.array(expected)), gpu.stored)
        assert_close(np.nan_to_num(result["pool"]), np.nan_to_num(after), gpu.stored)
