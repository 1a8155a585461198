"""A GGUF file of a test model's shape and tokenizer, with random Q4_0 weights, for llama.cpp.

It is written by hand, because a host that only runs the benchmark has no more than numpy.
"""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

_ALIGNMENT, _BLOCK = 32, 32
_F32, _Q4_0 = 0, 2
_NORMAL, _CONTROL, _UNUSED = 1, 3, 5


def _encode(value: Any) -> tuple[int, bytes]:
    """A value of the header: the number of its type, and its bytes."""
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        kinds, items = zip(*map(_encode, value), strict=True)
        kind = 5 if kinds[0] == 4 else kinds[0]
        return 9, struct.pack("<IQ", kind, len(items)) + b"".join(items)
    return (6, struct.pack("<f", value)) if isinstance(value, float) else (4, struct.pack("<I", value))


def _vocabulary(folder: Path, size: int) -> dict[str, Any]:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    words = {id: (text, _NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    words |= {token["id"]: (token["content"], _CONTROL) for token in tokenizer["added_tokens"]}
    texts, kinds = zip(*(words.get(id, (f"[unused {id}]", _UNUSED)) for id in range(size)), strict=True)
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    return {"model": "gpt2", "pre": "qwen2", "tokens": [*texts], "token_type": [*kinds], "merges": merges}


def _shapes(config: dict[str, Any], head: int) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each tensor's name, and its inputs and outputs."""
    width, mlp, kind = config["hidden_size"], config["intermediate_size"], config["model_type"]
    queries, keys = config["num_attention_heads"] * head, config["num_key_value_heads"] * head
    layer: dict[str, tuple[int, ...]] = {"attn_norm.weight": (width,), "ffn_norm.weight": (width,)}
    layer |= {"attn_output.weight": (queries, width), "ffn_down.weight": (mlp, width)}
    layer |= {"ffn_gate.weight": (width, mlp), "ffn_up.weight": (width, mlp)}
    for letter, outputs in zip("qkv", (queries, keys, keys), strict=True):
        layer[f"attn_{letter}.weight"] = (width, outputs)
        if kind == "qwen2":
            layer[f"attn_{letter}.bias"] = (outputs,)
        if kind == "qwen3" and letter != "v":
            layer[f"attn_{letter}_norm.weight"] = (head,)
    for index in range(config["num_hidden_layers"]):
        yield from ((f"blk.{index}.{name}", shape) for name, shape in layer.items())
    yield "output_norm.weight", (width,)
    for name in ("token_embd",) if config.get("tie_word_embeddings") else ("token_embd", "output"):
        yield f"{name}.weight", (width, config["vocab_size"])


def _tensor(name: str, shape: tuple[int, ...], spoken: list[bool], random: np.random.Generator) -> bytes:
    if len(shape) == 1:
        return np.full(shape, name.endswith(".weight"), np.float32).tobytes()
    inputs, outputs = shape
    blocks = random.integers(0, 256, (outputs, inputs // _BLOCK, 2 + _BLOCK // 2), dtype=np.uint8)
    scales = random.choice(np.array([-0.2, 0.2]) / inputs**0.5, blocks.shape[:2]).astype(np.float16)
    if not name.startswith("blk."):
        scales[~np.array(spoken)] = 0
    blocks[..., :2] = scales[..., None].view(np.uint8)
    return blocks.tobytes()


def write_gguf(folder: Path, path: Path) -> None:
    """`folder` holds the model whose shape it takes."""
    config = json.loads((folder / "config.json").read_bytes())
    kind, head = config["model_type"], config.get("head_dim")
    head = head or config["hidden_size"] // config["num_attention_heads"]
    vocabulary = _vocabulary(folder, config["vocab_size"])
    sizes = {
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "block_count": config["num_hidden_layers"],
        "attention.head_count": config["num_attention_heads"],
        "attention.head_count_kv": config["num_key_value_heads"],
        "attention.key_length": head,
        "attention.value_length": head,
        "attention.layer_norm_rms_epsilon": 1e-6,
    }
    header = {"general.architecture": kind, "tokenizer.ggml.eos_token_id": config["eos_token_id"]}
    header |= {f"{kind}.{key}": value for key, value in sizes.items()}
    header |= {f"tokenizer.ggml.{key}": value for key, value in vocabulary.items()}
    # llama.cpp fails on a reply that is not UTF-8, so a token that may be part of a character gets a logit of 0.
    spoken = [text.lstrip("Ġ").isascii() for text in vocabulary["tokens"]]
    random, shapes = np.random.default_rng(0), dict(_shapes(config, head))

    start = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(header))
    for key, value in header.items():
        number, encoded = _encode(value)
        start += _encode(key)[1] + struct.pack("<I", number) + encoded
    data = bytearray()
    for name, shape in shapes.items():
        form = _F32 if len(shape) == 1 else _Q4_0
        start += _encode(name)[1] + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, form, len(data))
        data += _tensor(name, shape, spoken, random)
        data += bytes(-len(data) % _ALIGNMENT)
    path.write_bytes(start + bytes(-len(start) % _ALIGNMENT) + data)
