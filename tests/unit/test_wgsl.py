"""Every shader file keeps to what Safari can compile."""

import pytest

from tests.support.wgsl import RULES, broken_rules
from tools.environment import ROOT

SHADERS = sorted(path for folder in ("web", "py_worker") for path in (ROOT / folder).rglob("*.wgsl"))

#: One for each rule, in order.
EXAMPLES = [
    "override BLOCKS: u32 = (VOCABULARY + BINS - 1u) / BINS;",
    "enable f16, subgroups;",
    "requires pointer_composite_access, linear_indexing;",
    "let sum = subgroupAdd(own);",
    "fn main(@builtin(global_invocation_index) at: u32) {}",
    "var<immediate> row: u32;",
    "@diagnostic(off, derivative_uniformity) if (a) {}",
    "for (var i = 0; i < 4; advance()) {}",
    "pair.xy = other;",
    "var<workgroup> sums: array<f32, SIZE >> 1u>;",
    "var<workgroup> best: atomic<u32>; fn f() -> u32 { return workgroupUniformLoad(&best); }",
    "@group(0) @binding(0) var<storage> turns: array<mat3x3f>;",
    "let pair = unpack2x16unorm(word);",
    "let capped = 30 * tanh(logit / 30);",
    "counts[atomicAdd(&next, 1u)] += 1u;",
]


@pytest.mark.parametrize("path", SHADERS, ids=lambda path: path.name)
def test_a_shader_breaks_no_rule(path):
    assert broken_rules(path.read_text("utf-8")) == []


def test_each_rule_finds_its_fault_and_only_in_code():
    assert len(SHADERS) > 5
    assert [broken_rules(example) for example in EXAMPLES] == [[rule] for rule in RULES]
    assert broken_rules("".join(f"// {example}\n" for example in EXAMPLES)) == []
