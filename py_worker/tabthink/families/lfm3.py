"""LFM3: LFM2 with windows, a gate on each head of attention, and a norm after each block."""

from typing import Any

from tabthink.decoder.operations import Add, Decoder, Embed, Gated, Operation
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import FULL, SLIDING, Family, attention, decoder, mlp, rotary
from tabthink.families.lfm2 import GGUF_NAMES, MLP, short_convolution
from tabthink.formats.gguf.header import Header


def _attention(part: Tensors, source: Operation, kind: str) -> Operation:
    window = part.config["sliding_window"] if kind == SLIDING else 0
    attended: Operation = attention(
        part, source, lambda size: rotary(part, size, kind), window=window, norms=("q_norm", "k_norm")
    )
    if part.has("gate_proj"):
        attended = Gated(part.linear("gate_proj", source), attended, "sigmoid")
    return part.linear("o_proj", attended)


def _layer(part: Tensors, index: int, stream: Operation) -> Operation:
    def after(norm: str, branch: Operation) -> Operation:
        return part.norm(norm, branch) if part.has(norm) else branch

    kind, normed = part.config["layer_types"][index], part.norm("operator_norm", stream)
    if kind == "conv":
        mixed = short_convolution(part.within("conv"), normed)
    else:
        mixed = _attention(part.within("self_attn"), normed, kind)
    stream = Add(stream, after("post_operator_norm", mixed))
    return Add(
        stream, after("post_ffn_norm", mlp(part.within("feed_forward"), part.norm("ffn_norm", stream), MLP))
    )


def build(model: Tensors) -> Decoder:
    model.config["rms_norm_eps"] = model.config.get("norm_eps", model.config["rms_norm_eps"])
    return decoder(model, Embed(model.matrix("embed_tokens")), _layer, "embedding_norm")


def _gguf_config(header: Header) -> dict[str, Any]:
    layers = zip(header["attention.head_count_kv"], header["attention.sliding_window_pattern"], strict=True)
    return {"layer_types": ["conv" if not heads else SLIDING if slides else FULL for heads, slides in layers]}


_ROTATIONS = {
    SLIDING: {"rope_theta": 10_000.0},
    FULL: {"rope_type": "proportional", "rope_theta": 1_000_000.0, "partial_rotary_factor": 0.5},
}
FAMILY = Family(
    "LFM3",
    ("lfm3",),
    ("lfm3",),
    build,
    {"rms_norm_eps": 1e-5, "sliding_window": 256, "rope_parameters": _ROTATIONS},
    {
        **GGUF_NAMES,
        "output_norm": "embedding_norm",
        "attn_gate": "self_attn.gate_proj",
        "post_attention_norm": "post_operator_norm",
        "post_ffw_norm": "post_ffn_norm",
    },
    _gguf_config,
)
