"""Qwen3.5: Gated DeltaNet in three layers of four, and attention with a gate on its output in the fourth."""

from dataclasses import replace
from typing import Any

from tabthink.decoder.operations import (
    Add,
    Convolve,
    Decoder,
    DeltaRule,
    Embed,
    Gated,
    Linear,
    Operation,
)
from tabthink.decoder.tensors import Tensors
from tabthink.decoder.weights import stacked
from tabthink.families.family import Family, attention, decoder, mlp, rotary
from tabthink.formats.gguf.header import Header


def _gated_attention(part: Tensors, source: Operation) -> Operation:
    # Each head of `q_proj` is a query and then its gate.
    both = part.matrix("q_proj")
    size = both.outputs // part.config["num_attention_heads"] // 2
    query, gate = (
        Linear(source, stacked([both.rows(row, row + size) for row in range(first, both.outputs, 2 * size)]))
        for first in (0, size)
    )
    attended = attention(
        part, source, lambda size: rotary(part, size), norms=("q_norm", "k_norm"), query=query
    )
    return part.linear("o_proj", Gated(gate, attended, "sigmoid"))


def _delta_net(part: Tensors, source: Operation) -> Operation:
    mixed = Convolve(part.linear("in_proj_qkv", source), part.floats("conv1d.weight"), activation="silu")
    recalled = DeltaRule(
        mixed,
        decay=part.linear("in_proj_a", source),
        strength=part.linear("in_proj_b", source),
        rate=part.floats("A_log"),
        decay_bias=part.floats("dt_bias"),
        key_heads=part.config["linear_num_key_heads"],
        key_size=part.config["linear_key_head_dim"],
        # llama.cpp stores the rate itself, and reorders the value heads.
        log_rate=not part.from_gguf,
        cycled=part.from_gguf,
    )
    normed = replace(part, norm_offset=0).norm("norm", recalled)
    return part.linear("out_proj", Gated(part.linear("in_proj_z", source), normed))


def _layer(part: Tensors, index: int, stream: Operation) -> Operation:
    normed = part.norm("input_layernorm", stream)
    if part.has("self_attn.q_proj"):
        stream = Add(stream, _gated_attention(part.within("self_attn"), normed))
    else:
        stream = Add(stream, _delta_net(part.within("linear_attn"), normed))
    return Add(stream, mlp(part.within("mlp"), part.norm("post_attention_layernorm", stream)))


def build(model: Tensors) -> Decoder:
    # A norm multiplies by 1 + weight. llama.cpp has added the 1 already.
    model.norm_offset = 0 if model.from_gguf else 1
    return decoder(model, Embed(model.matrix("embed_tokens")), _layer)


def _gguf_config(header: Header) -> dict[str, Any]:
    return {
        "linear_num_key_heads": header["ssm.group_count"],
        "linear_key_head_dim": header["ssm.state_size"],
    }


FAMILY = Family(
    "Qwen3.5",
    ("qwen3_5_text", "qwen3_5"),
    ("qwen35",),
    build,
    {"rms_norm_eps": 1e-6, "rope_theta": 10_000.0, "partial_rotary_factor": 0.25},
    {
        "post_attention_norm": "post_attention_layernorm",
        "attn_qkv": "linear_attn.in_proj_qkv",
        "attn_gate": "linear_attn.in_proj_z",
        "ssm_alpha": "linear_attn.in_proj_a",
        "ssm_beta": "linear_attn.in_proj_b",
        "ssm_conv1d": "linear_attn.conv1d",
        "ssm_a": "linear_attn.A_log",
        "ssm_dt.bias": "linear_attn.dt_bias",
        "ssm_norm": "linear_attn.norm",
        "ssm_out": "linear_attn.out_proj",
    },
    _gguf_config,
)
