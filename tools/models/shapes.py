"""The shapes of published models, by the names that llama.cpp's converter gives their settings and tensors."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

#: A matrix has its inputs first.
Sizes = dict[str, tuple[int, ...]]


@dataclass(slots=True)
class Shape:
    architecture: str
    settings: dict[str, Any]
    tensors: Sizes

    @property
    def head(self) -> str:
        return "output.weight" if "output.weight" in self.tensors else "token_embd.weight"

    @property
    def layer_weights(self) -> int:
        """Each token of a prompt is multiplied by so many weights."""
        return sum(math.prod(sizes) for name, sizes in self.tensors.items() if name.startswith("blk."))


def _shape(architecture: str, layers: list[Sizes], outside: Sizes, heads: int, **settings: Any) -> Shape:
    """In `settings`, two underscores stand for a dot. A tensor whose name has no dot is a `.weight`."""
    tensors = outside | {
        f"blk.{index}.{name}": sizes for index, layer in enumerate(layers) for name, sizes in layer.items()
    }
    shared = {
        "block_count": len(layers),
        "embedding_length": outside["token_embd"][0],
        "attention.head_count": heads,
    }
    shared |= {"context_length": 131_072, "feed_forward_length": layers[0]["ffn_down"][0]}
    return Shape(
        architecture,
        {
            **shared,
            "attention.layer_norm_rms_epsilon": 1e-6,
            **{key.replace("__", "."): value for key, value in settings.items()},
        },
        {
            name if name.endswith((".bias", "ssm_a")) else f"{name}.weight": sizes
            for name, sizes in tensors.items()
        },
    )


def _mlp(width: int, inner: int, norm: str = "ffn_norm") -> Sizes:
    norms = dict.fromkeys(("attn_norm", norm), (width,))
    return {**norms, "ffn_gate": (width, inner), "ffn_up": (width, inner), "ffn_down": (inner, width)}


def _attention(width: int, heads: int, kv_heads: int, size: int, *, normed: bool) -> Sizes:
    matrices: Sizes = {"attn_q": (width, heads * size), "attn_output": (heads * size, width)}
    matrices |= dict.fromkeys(("attn_k", "attn_v"), (width, kv_heads * size))
    return matrices | dict.fromkeys(("attn_q_norm", "attn_k_norm") if normed else (), (size,))


def llama_like(
    architecture: str,
    width: int,
    inner: int,
    heads: tuple[int, int, int],
    *,
    layers: int,
    words: int,
    tied: bool,
) -> Shape:
    """`heads` are the query heads, the key heads, and their size."""
    layer = _mlp(width, inner) | _attention(width, *heads, normed=architecture == "qwen3")
    if architecture == "qwen2":
        layer |= {f"attn_{letter}.bias": layer[f"attn_{letter}"][1:] for letter in "qkv"}
    outside: Sizes = {"output_norm": (width,)}
    outside |= dict.fromkeys(("token_embd",) if tied else ("token_embd", "output"), (width, words))
    sizes = {
        "attention__head_count_kv": heads[1],
        "attention__key_length": heads[2],
        "attention__value_length": heads[2],
    }
    return _shape(architecture, [layer] * layers, outside, heads[0], **sizes)


def qwen3_5(
    width: int = 2560, inner: int = 9216, heads: int = 16, *, layers: int = 32, words: int = 248_320
) -> Shape:
    values, mixed = 2 * heads * 128, 4 * heads * 128
    full = _attention(width, heads, heads // 4, 256, normed=True) | {"attn_q": (width, 2 * heads * 256)}
    linear: Sizes = {"attn_qkv": (width, mixed), "attn_gate": (width, values), "ssm_out": (values, width)}
    linear |= {
        "ssm_conv1d": (4, mixed),
        "ssm_norm": (128,),
        "ssm_a": (2 * heads,),
        "ssm_dt.bias": (2 * heads,),
    }
    linear |= dict.fromkeys(("ssm_alpha", "ssm_beta"), (width, 2 * heads))
    mlp = _mlp(width, inner, "post_attention_norm")
    blocks = [mlp | (linear if (layers - 1 - index) % 4 else full) for index in range(layers)]
    outside: Sizes = {"token_embd": (width, words), "output_norm": (width,)}
    settings = {"attention__key_length": 256, "rope__dimension_count": 64, "ssm__state_size": 128}
    return _shape("qwen35", blocks, outside, heads, ssm__group_count=heads, **settings)


def lfm2_5(width: int = 2048, inner: int = 8192, *, layers: int = 16, words: int = 65_536) -> Shape:
    full = _attention(width, width // 64, width // 256, 64, normed=True)
    short: Sizes = {
        "shortconv.in_proj": (width, 3 * width),
        "shortconv.out_proj": (width, width),
        "shortconv.conv": (3, width),
    }
    blocks = [
        _mlp(width, inner) | (full if index in (2, 5, 8, 10, 12, 14) else short) for index in range(layers)
    ]
    return _shape("lfm2", blocks, {"token_embd": (width, words), "token_embd_norm": (width,)}, width // 64)


def gemma4(
    width: int = 1536,
    inner: int = 6144,
    heads: int = 8,
    *,
    period: int = 5,
    layers: int = 35,
    shared: int = 20,
    window: int = 512,
    words: int = 262_144,
) -> Shape:
    """The last layer of each `period` has no window. The last `shared` layers read earlier ones' caches."""
    slides, blocks = [(index + 1) % period > 0 for index in range(layers)], []
    for index, size in enumerate(256 if each else 512 for each in slides):
        shares = index >= layers - shared
        block = _mlp(width, inner * (1 + shares)) | _attention(width, heads, 1, size, normed=True)
        block |= dict.fromkeys(("post_attention_norm", "post_ffw_norm", "post_norm"), (width,))
        blocks.append(block | {"inp_gate": (width, 256), "proj": (256, width), "layer_output_scale": (1,)})
    outside: Sizes = {"token_embd": (width, words), "output_norm": (width,), "per_layer_proj_norm": (256,)}
    outside |= {"per_layer_token_embd": (256 * layers, words), "per_layer_model_proj": (width, 256 * layers)}
    settings = {
        "attention__key_length": 512,
        "rope__freq_base": 1e6,
        "rope__freq_base_swa": 1e4,
        "final_logit_softcapping": 30.0,
    }
    windows = {"attention__sliding_window": window, "attention__sliding_window_pattern": slides}
    return _shape("gemma4", blocks, outside, heads, attention__shared_kv_layers=shared, **settings, **windows)


SHAPES: dict[str, Callable[[], Shape]] = {
    "r1-1.5b": partial(llama_like, "qwen2", 1536, 8960, (12, 2, 128), layers=28, words=151_936, tied=False),
    "r1-7b": partial(llama_like, "qwen2", 3584, 18_944, (28, 4, 128), layers=28, words=152_064, tied=False),
    "llama3.2-1b": partial(llama_like, "llama", 2048, 8192, (32, 8, 64), layers=16, words=128_256, tied=True),
    "qwen3-1.7b": partial(llama_like, "qwen3", 2048, 6144, (16, 8, 128), layers=28, words=151_936, tied=True),
    "qwen3-4b": partial(llama_like, "qwen3", 2560, 9728, (32, 8, 128), layers=36, words=151_936, tied=True),
    "qwen3.5-4b": qwen3_5,
    "lfm2.5-1.2b": lfm2_5,
    "gemma4-e2b": gemma4,
}


def shape_of(config: dict[str, Any]) -> Shape:
    """Of a Llama-like model, from its config.json."""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    sizes = heads, config["num_key_value_heads"], config.get("head_dim") or width // heads
    counts = {"layers": config["num_hidden_layers"], "words": config["vocab_size"]}
    tied = bool(config.get("tie_word_embeddings"))
    return llama_like(config["model_type"], width, config["intermediate_size"], sizes, **counts, tied=tied)
