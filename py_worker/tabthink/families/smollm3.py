"""SmolLM3: Llama's layer, with no rotation in every fourth."""

from typing import Any

from tabthink.decoder.operations import Decoder, Embed, Operation
from tabthink.decoder.rotary import Rotary
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import SLIDING, Family, decoder, rotary
from tabthink.families.llama import llama_layer
from tabthink.formats.gguf.header import Header


def build(model: Tensors) -> Decoder:
    config = model.config

    def layer(part: Tensors, index: int, stream: Operation) -> Operation:
        # Despite its name, this list has a 1 for each layer that does rotate.
        listed, kinds = config.get("no_rope_layers"), config.get("layer_types")
        rotates = listed[index] if listed else (index + 1) % config["no_rope_layer_interval"]
        slides = config.get("use_sliding_window") and (kinds[index] == SLIDING if kinds else not rotates)

        def rotation(size: int) -> Rotary | None:
            return rotary(model, size, interleaved=model.from_gguf) if rotates else None

        return llama_layer(part, stream, rotation, config.get("sliding_window", 0) if slides else 0)

    return decoder(model, Embed(model.matrix("embed_tokens")), layer)


def _gguf_config(header: Header) -> dict[str, Any]:
    return {"no_rope_layers": header.get("attention.rope_pattern")}


_DEFAULTS = {"rms_norm_eps": 1e-6, "rope_theta": 2_000_000.0, "no_rope_layer_interval": 4}
FAMILY = Family("SmolLM3", ("smollm3",), ("smollm3",), build, _DEFAULTS, gguf_config=_gguf_config)
