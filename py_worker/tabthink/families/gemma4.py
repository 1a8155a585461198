"""Gemma 4: Gemma 3's blocks, with an embedding for each layer, and later layers that read earlier ones' caches."""

from typing import Any

from tabthink.decoder.operations import (
    Add,
    Attend,
    Columns,
    Decoder,
    Embed,
    Gated,
    KeyValues,
    Operation,
    Scale,
    Scaling,
)
from tabthink.decoder.tensors import Tensors
from tabthink.families import gemma3
from tabthink.families.family import FULL, SLIDING, Family, activation, decoder, rotary
from tabthink.formats.gguf.header import Header


def _cache(part: Tensors, source: Operation, size: int, kind: str) -> KeyValues:
    key = part.linear("k_proj", source)
    return KeyValues(
        key,
        part.linear("v_proj", source) if part.has("v_proj") else key,
        size,
        rotary(part, size, kind),
        part.scaling("k_norm"),
        Scaling(part.config["rms_norm_eps"]),
        window=part.config["sliding_window"] if kind == SLIDING else 0,
    )


def _per_layer_inputs(model: Tensors, embedded: Embed) -> Operation:
    """A short vector for each layer, side by side: from the token itself, and from its embedding."""
    table = model.matrix("embed_tokens_per_layer")
    own = Embed(table, (table.inputs / model.config["num_hidden_layers"]) ** 0.5)
    projected = Scale(model.linear("per_layer_model_projection", embedded), embedded.width**-0.5)
    return Scale(Add(own, model.norm("per_layer_projection_norm", projected)), 2**-0.5)


def build(model: Tensors) -> Decoder:
    config, embedded = model.config, gemma3.embedding(model)
    inputs = _per_layer_inputs(model, embedded) if model.has("embed_tokens_per_layer") else None
    count = config["num_hidden_layers"]
    #: The latest cache of each kind of layer.
    caches: dict[str, KeyValues] = {}

    def layer(part: Tensors, index: int, stream: Operation) -> Operation:
        kind, attending = config["layer_types"][index], part.within("self_attn")
        normed = part.norm("input_layernorm", stream)
        query = attending.linear("q_proj", normed)
        if index < count - config["num_kv_shared_layers"]:
            caches[kind] = _cache(attending, normed, query.width // config["num_attention_heads"], kind)
        for module in ("k_proj", "v_proj", "k_norm"):
            attending.ignore(module)
        stream = gemma3.with_blocks(
            part, stream, Attend(query, caches[kind], 1.0, attending.scaling("q_norm"))
        )
        if inputs:
            gate = part.linear("per_layer_input_gate", stream)
            gated = Gated(gate, Columns(inputs, index * gate.width, gate.width), activation(config))
            stream = Add(
                stream, part.norm("post_per_layer_input_norm", part.linear("per_layer_projection", gated))
            )
        return Scale(stream, part.floats("layer_scalar"))

    return decoder(model, embedded, layer)


def _gguf_config(header: Header) -> dict[str, Any]:
    return {
        "layer_types": [SLIDING if slides else FULL for slides in header["attention.sliding_window_pattern"]],
        "num_kv_shared_layers": header.get("attention.shared_kv_layers"),
    }


FAMILY = Family(
    "Gemma 4",
    ("gemma4_text", "gemma4"),
    ("gemma4",),
    build,
    {"hidden_activation": "gelu_pytorch_tanh", "rms_norm_eps": 1e-6, "num_kv_shared_layers": 0},
    {
        **gemma3.GGUF_NAMES,
        "per_layer_token_embd": "embed_tokens_per_layer",
        "per_layer_model_proj": "per_layer_model_projection",
        "per_layer_proj_norm": "per_layer_projection_norm",
        "inp_gate": "per_layer_input_gate",
        "proj": "per_layer_projection",
        "post_norm": "post_per_layer_input_norm",
        "layer_output_scale.weight": "layer_scalar",
    },
    _gguf_config,
)
