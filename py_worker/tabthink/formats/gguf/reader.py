"""Translates llama.cpp's names for settings and tensors into transformers'."""

import re
from collections.abc import Mapping
from typing import Any

from tabthink.decoder.tensors import Tensors
from tabthink.formats.gguf.fused import separated
from tabthink.formats.gguf.header import Header
from tabthink.formats.refusal import unsupported

_NAMES = {
    "token_embd": "embed_tokens",
    "output_norm": "norm",
    "output": "lm_head",
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_q_norm": "self_attn.q_norm",
    "attn_k_norm": "self_attn.k_norm",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
_SETTINGS = {
    "max_position_embeddings": "context_length",
    "num_attention_heads": "attention.head_count",
    "rms_norm_eps": "attention.layer_norm_rms_epsilon",
    "sliding_window": "attention.sliding_window",
    "final_logit_softcapping": "final_logit_softcapping",
}
#: `yarn_attn_factor` is left out, as llama.cpp leaves it out. The converter copies it from a config's `attn_factor`, as
#: in DeepSeek-R1-0528's, which transformers ignores too.
_ROTARY_SETTINGS = {
    "rope_theta": "rope.freq_base",
    "rope_type": "rope.scaling.type",
    "factor": "rope.scaling.factor",
    "original_max_position_embeddings": "rope.scaling.original_context_length",
    "truncate": "rope.scaling.yarn_truncate",
    "beta_fast": "rope.scaling.yarn_beta_fast",
    "beta_slow": "rope.scaling.yarn_beta_slow",
}
_NAME = re.compile(r"(?:blk\.(\d+)\.)?(.*?)(\.weight|\.bias)?", re.DOTALL)


def tensors_of(header: Header, own_names: Mapping[str, str]) -> Tensors:
    """`own_names` are a family's, without the layer's number. They may name a module, or one tensor of it."""
    if header.get("attention.causal") is False:
        raise unsupported("its attention is not causal, so it cannot write text")
    if "prism.hadamard.version" in header.metadata:
        raise unsupported("its weights are stored with a Hadamard transform")
    # Layers for multi-token prediction follow the model's own, and are not used.
    layers = header["block_count"] - header.get("nextn_predict_layers", 0)
    config = {name: header.get(key) for name, key in _SETTINGS.items()}
    config |= {"num_hidden_layers": layers, "rope_parameters": _rotations(header)}
    tensors, names = Tensors(config, {}, from_gguf=True), {**_NAMES, **own_names}
    for name, weight in separated(header).items():
        match = _NAME.fullmatch(name)
        assert match
        layer, module, ending = match.groups("")
        translated = names.get(module + ending) or names.get(module, module) + ending
        if not layer or int(layer) < layers:
            tensors.named[f"layers.{layer}.{translated}" if layer else translated] = weight
    return tensors


def _rotations(header: Header) -> dict[str, Any]:
    # Older files give only a factor, perhaps under this name. llama.cpp takes that for linear scaling.
    full = {"rope_type": "linear", "factor": header.get("rope.scale_linear")}
    full |= {name: value for name, key in _ROTARY_SETTINGS.items() if (value := header.get(key)) is not None}
    if full["rope_type"] == "none":
        full["rope_type"] = "default"
    size = header.get("attention.key_length") or header["embedding_length"] // header["attention.head_count"]
    full |= {
        "partial_rotary_factor": header.get("rope.dimension_count", size) / size,
        "divisors": header.rotary_divisors,
    }
    sliding = header.get("rope.freq_base_swa")
    return {"full_attention": full, "sliding_attention": {"rope_theta": sliding} if sliding else {}}
