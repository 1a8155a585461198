"""LFM2 and LFM2.5: a short gated convolution in most layers, and attention in the rest."""

from tabthink.decoder.operations import Add, Columns, Convolve, Decoder, Embed, Gated, Operation
from tabthink.decoder.tensors import Tensors
from tabthink.families.family import Family, attention, decoder, mlp, rotary

MLP = ("w1", "w3", "w2")


def short_convolution(part: Tensors, source: Operation) -> Operation:
    projected = part.linear("in_proj", source)
    before, after, values = (Columns(projected, third * source.width, source.width) for third in range(3))
    mixed = Convolve(Gated(before, values, "identity"), part.floats("conv.weight"), part.bias("conv"))
    return part.linear("out_proj", Gated(after, mixed, "identity"))


def _layer(part: Tensors, index: int, stream: Operation) -> Operation:
    normed, attending = part.norm("operator_norm", stream), part.within("self_attn")
    if attending.has("q_proj"):
        attended = attention(
            attending, normed, lambda size: rotary(part, size), norms=("q_layernorm", "k_layernorm")
        )
        stream = Add(stream, attending.linear("out_proj", attended))
    else:
        stream = Add(stream, short_convolution(part.within("conv"), normed))
    return Add(stream, mlp(part.within("feed_forward"), part.norm("ffn_norm", stream), MLP))


def build(model: Tensors) -> Decoder:
    model.config["rms_norm_eps"] = model.config.get("norm_eps", model.config["rms_norm_eps"])
    return decoder(model, Embed(model.matrix("embed_tokens")), _layer, "embedding_norm")


#: The names that LFM3 has too.
GGUF_NAMES = {
    "attn_norm": "operator_norm",
    "shortconv.in_proj": "conv.in_proj",
    "shortconv.conv": "conv.conv",
    "shortconv.out_proj": "conv.out_proj",
    "ffn_norm": "ffn_norm",
    "ffn_gate": "feed_forward.w1",
    "ffn_up": "feed_forward.w3",
    "ffn_down": "feed_forward.w2",
}
FAMILY = Family(
    "LFM2",
    ("lfm2",),
    ("lfm2",),
    build,
    {"rms_norm_eps": 1e-5, "rope_theta": 1_000_000.0},
    {
        **GGUF_NAMES,
        "token_embd_norm": "embedding_norm",
        "attn_output": "self_attn.out_proj",
        "attn_q_norm": "self_attn.q_layernorm",
        "attn_k_norm": "self_attn.k_layernorm",
    },
)
