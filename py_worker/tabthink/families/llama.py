"""Llama, and so Mistral, MiniCPM5 and SmolLM2."""

from collections.abc import Callable

from tabthink.decoder.operations import Add, Decoder, Embed, Operation
from tabthink.decoder.rotary import Rotary
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import Family, attention, decoder, mlp, rotary

DEFAULTS = {"rms_norm_eps": 1e-6, "rope_theta": 10_000.0}


def llama_layer(
    part: Tensors,
    stream: Operation,
    rotation: Callable[[int], Rotary | None],
    window: int = 0,
    norms: tuple[str, str] | None = None,
) -> Operation:
    attending, normed = part.within("self_attn"), part.norm("input_layernorm", stream)
    # An ONNX file may give the scale.
    scale = part.config.get("attention_scale")
    attended = attention(attending, normed, rotation, window=window, norms=norms, scale=scale)
    stream = Add(stream, attending.linear("o_proj", attended))
    return Add(stream, mlp(part.within("mlp"), part.norm("post_attention_layernorm", stream)))


def build(model: Tensors) -> Decoder:
    window = model.config.get("sliding_window", 0) if model.config["model_type"] == "mistral" else 0

    def layer(part: Tensors, index: int, stream: Operation) -> Operation:
        # llama.cpp reorders the rows of queries and keys, so that each rotated pair stands together.
        return llama_layer(
            part, stream, lambda size: rotary(model, size, interleaved=model.from_gguf), window
        )

    return decoder(model, Embed(model.matrix("embed_tokens")), layer)


FAMILY = Family("Llama", ("llama", "mistral"), ("llama",), build, DEFAULTS)
