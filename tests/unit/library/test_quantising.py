"""The blocks that safetensors become, read back as an engine reads them."""

import numpy as np
import pytest

from tabthink.decoder.weights import BLOCK_TYPES
from tabthink.formats.safetensors import Entry
from tabthink.library.quantising import recipe_for
from tabthink.native.blocks import unpack
from tabthink.native.quantise import converted

WEIGHTS = np.random.default_rng(0).standard_t(5, (500, 32)).astype(np.float32) / 20


def restored(weights, type):
    records = np.frombuffer(converted(weights.tobytes(), "F32", type), np.uint8)
    values, scales, minimums = unpack(records.reshape(-1, BLOCK_TYPES[type].size), type)
    return scales * (values - 128.0) if minimums is None else scales * values - minimums


def test_8_bits_are_within_half_a_step():
    assert (abs(restored(WEIGHTS, "Q8_0") - WEIGHTS) <= abs(WEIGHTS).max(1, keepdims=True) / 253).all()


def test_the_fitted_4_bits_lose_less_than_a_grid_over_the_range():
    least, step = WEIGHTS.min(1, keepdims=True), np.ptp(WEIGHTS, axis=1, keepdims=True) / 15
    plain = least + step * np.rint((WEIGHTS - least) / step)
    assert np.linalg.norm(restored(WEIGHTS, "Q4_1") - WEIGHTS) < 0.95 * np.linalg.norm(plain - WEIGHTS)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("type", ["Q8_0", "Q4_1"])
def test_blocks_of_zeros_of_one_value_and_of_tiny_or_huge_ones(type):
    weights = np.float32([[0] * 32, [-0.5] * 32, [1e-38, 0] * 16, [1e-6, -1e-6] * 16, [3e4, -3e4] * 16])
    np.testing.assert_allclose(restored(weights, type), weights, rtol=2e-3, atol=2e-6)


def test_q4_keeps_8_bits_where_rounding_costs_most():
    eights = [
        "embed_tokens",
        "layers.9.self_attn.v_proj",
        *(f"layers.{at}.mlp.down_proj" for at in (0, 3, 31)),
    ]
    fours = ["layers.0.mlp.up_proj", "layers.9.self_attn.q_proj", "layers.4.mlp.down_proj"]
    entries = [Entry(f"model.{name}.weight", "BF16", (64, 64), 0, 8192) for name in eights + fours]
    assert [step.into for step in recipe_for(entries, "q4", 32).steps] == ["Q8_0"] * 5 + ["Q4_1"] * 3
