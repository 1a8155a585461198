"""Gemma 3: windows in five layers of six, a norm before and after each block, and GELU."""

from typing import Any

from tabthink.decoder.operations import Add, Decoder, Embed, Operation
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import FULL, SLIDING, Family, attention, decoder, mlp, rotary
from tabthink.formats.gguf.header import Header

GGUF_NAMES = {
    "post_attention_norm": "post_attention_layernorm",
    "ffn_norm": "pre_feedforward_layernorm",
    "post_ffw_norm": "post_feedforward_layernorm",
}
#: The 27B model scales its attention by another size than its heads', which a GGUF file does not record.
_LAYERS_OF_27B = 62


def embedding(model: Tensors) -> Embed:
    if model.config.get("use_bidirectional_attention") in (True, "all") or model.config.get(
        "attn_logit_softcapping"
    ):
        raise ValueError("its attention is not plain causal attention")
    table = model.matrix("embed_tokens")
    return Embed(table, table.inputs**0.5)


def with_blocks(part: Tensors, stream: Operation, attended: Operation) -> Operation:
    """The stream after attention's output and the MLP have been added to it."""
    stream = Add(stream, part.norm("post_attention_layernorm", part.linear("self_attn.o_proj", attended)))
    fed = mlp(part.within("mlp"), part.norm("pre_feedforward_layernorm", stream))
    return Add(stream, part.norm("post_feedforward_layernorm", fed))


def _layer(part: Tensors, index: int, stream: Operation) -> Operation:
    config, kinds = part.config, part.config.get("layer_types")
    kind = kinds[index] if kinds else SLIDING if (index + 1) % config["sliding_window_pattern"] else FULL
    attended = attention(
        part.within("self_attn"),
        part.norm("input_layernorm", stream),
        lambda size: rotary(part, size, kind),
        window=config["sliding_window"] if kind == SLIDING else 0,
        norms=("q_norm", "k_norm"),
        scale=config["query_pre_attn_scalar"] ** -0.5,
    )
    return with_blocks(part, stream, attended)


def build(model: Tensors) -> Decoder:
    # A norm multiplies by 1 + weight. llama.cpp has added the 1 already.
    model.norm_offset, config = 0 if model.from_gguf else 1, model.config
    given = config.get("rope_parameters", {})
    config["rope_parameters"] = {
        FULL: {"rope_theta": config["rope_theta"], **given.get(FULL, {}), **config.get("rope_scaling", {})},
        SLIDING: {"rope_theta": config["rope_local_base_freq"], **given.get(SLIDING, {})},
    }
    return decoder(model, embedding(model), _layer)


def _gguf_config(header: Header) -> dict[str, Any]:
    window, is_27b = header.get("attention.sliding_window"), header["block_count"] == _LAYERS_OF_27B
    per_head = header["embedding_length"] / header["attention.head_count"]
    return {
        "sliding_window_pattern": header.get("attention.sliding_window_pattern", 6) if window else 1,
        "query_pre_attn_scalar": per_head if is_27b else header["attention.key_length"],
    }


_DEFAULTS = {
    "num_hidden_layers": 26,
    "num_attention_heads": 8,
    "hidden_activation": "gelu_pytorch_tanh",
    "max_position_embeddings": 131_072,
    "rms_norm_eps": 1e-6,
    "query_pre_attn_scalar": 256,
    "sliding_window": 4096,
    "sliding_window_pattern": 6,
    "rope_theta": 1_000_000.0,
    "rope_local_base_freq": 10_000.0,
}
FAMILY = Family("Gemma 3", ("gemma3_text", "gemma3"), ("gemma3",), build, _DEFAULTS, GGUF_NAMES, _gguf_config)
