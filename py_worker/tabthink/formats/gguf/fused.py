"""Separates the matrices that llama.cpp's converter stores as one, because they multiply the same input.

It fuses those of Qwen3.5's linear attention by default, and attention's queries, keys and values with `--fuse-qkv`.
"""

import re

from tabthink.decoder.weights import Weight
from tabthink.formats.gguf.header import Header

_NAME = re.compile(r"(blk\.(\d+)\.)(\w+)(\.weight|\.bias)")


def separated(header: Header) -> dict[str, Weight]:
    """The header's tensors, with each fused one replaced by its parts, under the names that those have when apart."""
    tensors = {}
    for name, weight in header.tensors.items():
        match = _NAME.fullmatch(name)
        parts = _parts(header, int(match[2]), match[3], weight.shape[0]) if match else {}
        if not (match and parts):
            tensors[name] = weight
            continue
        if min(parts.values()) < 1 or sum(parts.values()) != weight.shape[0]:
            raise ValueError(f"`{name}` has the wrong number of rows")
        start = 0
        for module, rows in parts.items():
            tensors[match[1] + module + match[4]] = weight.rows(start, start + rows)
            start += rows
    return tensors


def _parts(header: Header, layer: int, module: str, rows: int) -> dict[str, int]:
    """The modules that this one holds, in order, each with its number of rows. Empty if it is not fused."""

    def inputs_of(other: str) -> int:
        return header.tensors[f"blk.{layer}.{other}.weight"].shape[-1]

    def count_of(setting: str) -> int:
        """A setting has one value for all layers, or a list of one for each."""
        value = header[setting]
        return int(value[layer] if isinstance(value, list) else value)

    if module == "ssm_beta_alpha":
        return {"ssm_beta": rows // 2, "ssm_alpha": rows // 2}
    if module == "attn_qkv_gate":
        return {"attn_qkv": rows - inputs_of("ssm_out"), "attn_gate": inputs_of("ssm_out")}
    # In a layer of linear attention, `attn_qkv` is one matrix in transformers too.
    if module == "attn_qkv" and f"blk.{layer}.attn_output.weight" in header.tensors:
        head_size = inputs_of("attn_output") // count_of("attention.head_count")
        keys = head_size * count_of("attention.head_count_kv")
        return {"attn_q": rows - 2 * keys, "attn_k": keys, "attn_v": keys}
    return {}
