"""Writes a GGUF file of a given shape, with random weights.

It is written by hand, because a host that only runs the benchmark has no more than numpy.
"""

import math
import re
import struct
from pathlib import Path
from typing import Any

import numpy as np

from tools.models.shapes import Shape
from tools.models.vocabulary import BEGIN, END, template

_ALIGNMENT = 32
_NORMAL, _CONTROL, _USER_DEFINED, _UNUSED = 1, 3, 4, 5
#: Each type's number; a record's weights and bytes; where its scale is; and how far random bytes spread with a scale of 1.
_TYPES = {
    "Q4_0": (2, 32, 18, 0, 5),
    "Q8_0": (8, 32, 34, 0, 74),
    "Q4_K": (12, 256, 144, 0, 250),
    "Q6_K": (14, 256, 210, 208, 1370),
}


def _encode(value: Any) -> tuple[int, bytes]:
    """A value of the header: the number of its type, and its bytes."""
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    if isinstance(value, list):
        kinds, items = zip(*map(_encode, value), strict=True)
        kind = 5 if kinds[0] == 4 else kinds[0]
        return 9, struct.pack("<IQ", kind, len(items)) + b"".join(items)
    if isinstance(value, bool):
        return 7, bytes([value])
    return (6, struct.pack("<f", value)) if isinstance(value, float) else (4, struct.pack("<I", value))


def _vocabulary(tokenizer: dict[str, Any], size: int) -> dict[str, Any]:
    words = {id: (text, _NORMAL) for text, id in tokenizer["model"]["vocab"].items()}
    for token in tokenizer["added_tokens"]:
        words[token["id"]] = token["content"], _CONTROL if token["special"] else _USER_DEFINED
    texts, kinds = zip(*(words.get(id, (f"[unused {id}]", _UNUSED)) for id in range(size)), strict=True)
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    ends = {
        f"{key}_token_id": texts.index(text) for key, text in (("bos", BEGIN), ("eos", END)) if text in texts
    }
    return {
        "model": "gpt2",
        "pre": "qwen2",
        "tokens": [*texts],
        "token_type": [*kinds],
        "merges": merges,
        **ends,
    }


def _type_of(name: str, sizes: tuple[int, ...], shape: Shape, mix: str) -> str:
    """For Q4_K_M, llama.cpp's choice: 6 bits for the head, and for the values and `ffn_down` of half the layers."""
    if len(sizes) == 1 or sizes[0] % 32:
        return "F32"
    if mix != "Q4_K_M":
        return mix
    if sizes[0] % 256:
        return "Q8_0"
    layers = shape.settings["block_count"]
    if match := re.fullmatch(r"blk\.(\d+)\.(attn_v|attn_qkv|ffn_down)\.weight", name):
        layer, eighth = int(match[1]), layers // 8
        return "Q6_K" if layer < eighth or layer >= 7 * layers // 8 or (layer - eighth) % 3 == 2 else "Q4_K"
    return "Q6_K" if name == shape.head or name == "per_layer_token_embd.weight" else "Q4_K"


def _size(kind: str, sizes: tuple[int, ...]) -> int:
    return 4 * math.prod(sizes) if kind == "F32" else math.prod(sizes) // _TYPES[kind][1] * _TYPES[kind][2]


def _floats(name: str, sizes: tuple[int, ...], shape: Shape, random: np.random.Generator) -> Any:
    values = random.normal(0, 0.3, sizes[::-1]).astype(np.float32)
    if name.endswith("ssm_a"):
        return -np.abs(values)
    # Gemma 4 does not scale its scores down: its norms have learned to.
    if shape.architecture == "gemma4" and "attn_q_norm" in name:
        return (1 + values / 2) / sizes[0] ** 0.5
    return 1 + values / 2 if len(sizes) == 1 and name.endswith(".weight") else values


def _records(
    kind: str, inputs: int, outputs: int, random: np.random.Generator, spoken: list[bool]
) -> np.ndarray:
    """The rows that are not `spoken` are zeros."""
    _, weights, size, at, spread = _TYPES[kind]
    records = np.frombuffer(bytearray(random.bytes(_size(kind, (inputs, outputs)))), np.uint8)
    records = records.reshape(outputs, inputs // weights, size)
    scales = (random.choice([-1, 1], (*records.shape[:2], 1)) / spread / inputs**0.5).astype(np.float16)
    scales[np.flatnonzero(~np.array(spoken, bool))] = 0
    # With this factor for its minimums, Q4_K's weights lie around zero.
    factors = np.concatenate([scales, scales * np.float16(7.5)], axis=2) if kind == "Q4_K" else scales
    records[..., at : at + 2 * factors.shape[2]] = factors.view(np.uint8)
    return records


def write_gguf(path: Path, shape: Shape, tokenizer: dict[str, Any], mix: str) -> None:
    """`mix` is Q4_0, Q8_0 or Q4_K_M. `tokenizer` is a byte-level tokenizer.json."""
    vocabulary = _vocabulary(tokenizer, shape.tensors[shape.head][1])
    header = {"general.architecture": shape.architecture, "tokenizer.chat_template": template()}
    header |= {f"{shape.architecture}.{key}": value for key, value in shape.settings.items()}
    header |= {f"tokenizer.ggml.{key}": value for key, value in vocabulary.items()}
    # llama.cpp fails on a reply that is not UTF-8, so a token that may be part of a character gets a logit of 0.
    spoken = [text.lstrip("Ġ").isascii() for text in vocabulary["tokens"]]
    kinds = {name: _type_of(name, sizes, shape, mix) for name, sizes in shape.tensors.items()}

    start, offset = b"GGUF" + struct.pack("<IQQ", 3, len(kinds), len(header)), 0
    for key, value in header.items():
        number, encoded = _encode(value)
        start += _encode(key)[1] + struct.pack("<I", number) + encoded
    for name, sizes in shape.tensors.items():
        number = 0 if kinds[name] == "F32" else _TYPES[kinds[name]][0]
        start += _encode(name)[1] + struct.pack(f"<I{len(sizes)}QIQ", len(sizes), *sizes, number, offset)
        offset += -(-_size(kinds[name], sizes) // _ALIGNMENT) * _ALIGNMENT
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        file.write(start)
        for name, sizes in shape.tensors.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            if kinds[name] == "F32":
                file.write(_floats(name, sizes, shape, random).data)
            else:
                file.write(
                    _records(
                        kinds[name], sizes[0], sizes[1], random, spoken if name == shape.head else []
                    ).data
                )
