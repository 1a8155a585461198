"""Qwen2 and Qwen2.5: Llama's layer with biases, which any matrix may have, and perhaps windows in the later layers."""

from tabthink.decoder.operations import Decoder, Embed, Operation
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import SLIDING, Family, decoder, rotary
from tabthink.families.llama import DEFAULTS, llama_layer


def window_of(model: Tensors, index: int) -> int:
    config = model.config
    if not config.get("use_sliding_window"):
        return 0
    kinds = config.get("layer_types")
    slides = kinds[index] == SLIDING if kinds else index >= config.get("max_window_layers", 28)
    return int(config.get("sliding_window", 0)) if slides else 0


def build(model: Tensors, norms: tuple[str, str] | None = None) -> Decoder:
    def layer(part: Tensors, index: int, stream: Operation) -> Operation:
        return llama_layer(part, stream, lambda size: rotary(model, size), window_of(model, index), norms)

    return decoder(model, Embed(model.matrix("embed_tokens")), layer)


FAMILY = Family("Qwen2", ("qwen2",), ("qwen2",), build, DEFAULTS)
