"""What a family declares, and the parts that most families share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tabthink.decoder.operations import (
    Activation,
    Attend,
    Decoder,
    Embed,
    Gated,
    KeyValues,
    Linear,
    Operation,
    Softcap,
    in_order,
)
from tabthink.decoder.rotary import Rotary, rotary_of
from tabthink.decoder.tensors import Tensors
from tabthink.formats.gguf.header import Header

#: Takes a layer's tensors, its index and the residual stream before it, and gives the stream after it.
Layer = Callable[[Tensors, int, Operation], Operation]
FULL, SLIDING = "full_attention", "sliding_attention"
_ACTIVATIONS: dict[str, Activation] = {"silu": "silu", "gelu_pytorch_tanh": "gelu", "gelu_new": "gelu"}


@dataclass(slots=True)
class Family:
    title: str
    #: Its names in transformers' configs, and in GGUF files.
    model_types: tuple[str, ...]
    architectures: tuple[str, ...]
    build: Callable[[Tensors], Decoder]
    #: What transformers assumes where a config is silent.
    defaults: dict[str, Any] = field(default_factory=dict)
    #: What it adds to the names and settings that formats/gguf/reader.py translates for all families.
    gguf_names: Mapping[str, str] = field(default_factory=dict)
    gguf_config: Callable[[Header], dict[str, Any]] = lambda _: {}


def decoder(model: Tensors, embedded: Embed, layer: Layer, final_norm: str = "norm") -> Decoder:
    """The embedding, every layer, a norm, and the head. With no matrix of its own, the head is the embedding's."""
    config, streams = model.config, list[Operation]([embedded])
    for index in range(config["num_hidden_layers"]):
        streams.append(layer(model.within(f"layers.{index}"), index, streams[-1]))
    has_own = model.has("lm_head") or config.get("tie_word_embeddings") is False
    head = model.matrix("lm_head") if has_own else embedded.table
    logits: Operation = Linear(model.norm(final_norm, streams[-1]), head)
    if cap := config.get("final_logit_softcapping"):
        logits = Softcap(logits, float(cap))
    return Decoder(in_order([*streams, logits]), streams[1:], config["max_position_embeddings"])


def activation(config: Mapping[str, Any]) -> Activation:
    name = config.get("hidden_activation") or config.get("hidden_act", "silu")
    if name not in _ACTIVATIONS:
        raise ValueError(f"its activation is `{name}`")
    return _ACTIVATIONS[name]


def mlp(
    part: Tensors, source: Operation, names: tuple[str, ...] = ("gate_proj", "up_proj", "down_proj")
) -> Linear:
    gate, up, down = names
    return part.linear(
        down, Gated(part.linear(gate, source), part.linear(up, source), activation(part.config))
    )


def rotary(model: Tensors, head_size: int, kind: str = FULL, *, interleaved: bool = False) -> Rotary:
    """The rotation in layers of this `kind`. Configs have spelled it in three ways over the years."""
    config = model.config
    # An ONNX file holds its own tables.
    if isinstance(given := config.get("rotary"), Rotary):
        return given
    settings = config.get("rope_parameters") or config.get("rope_scaling") or {}
    settings = settings.get(kind, {}) if FULL in settings or SLIDING in settings else settings
    older = {name: config.get(name) for name in ("rope_theta", "partial_rotary_factor")}
    older |= {
        "rope_type": settings.get("type"),
        "original_max_position_embeddings": config["max_position_embeddings"],
    }
    return rotary_of(older | settings, head_size, config["max_position_embeddings"], interleaved=interleaved)


def attention(
    part: Tensors,
    source: Operation,
    rotation: Callable[[int], Rotary | None],
    *,
    window: int = 0,
    norms: tuple[str, str] | None = None,
    scale: float | None = None,
    query: Operation | None = None,
) -> Attend:
    """Grouped-query attention, before its output matrix. `norms` names the norms of query and key heads."""
    query = query or part.linear("q_proj", source)
    size = query.width // part.config["num_attention_heads"]
    query_norm, key_norm = map(part.scaling, norms) if norms else (None, None)
    key, value = part.linear("k_proj", source), part.linear("v_proj", source)
    cache = KeyValues(key, value, size, rotation(size), key_norm, window=window)
    return Attend(query, cache, scale or size**-0.5, query_norm)
