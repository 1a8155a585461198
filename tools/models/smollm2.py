"""HuggingFaceTB's trained SmolLM2 models (Apache 2.0), in the exporter's graphs."""

import json
import re
import shutil
from functools import lru_cache
from pathlib import Path

import numpy as np
import onnx
import safetensors
from huggingface_hub import hf_hub_download

from tools.models.weights import Array, fill, quantise, skeleton


def write(folder: Path, size: str, graphs: dict[str, str]) -> None:
    """`graphs` names the skeleton for each precision."""
    repository = f"HuggingFaceTB/SmolLM2-{size}-Instruct"
    for name in ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(repository, name), folder / name)
    stored = dict(
        safetensors.deserialize(Path(hf_hub_download(repository, "model.safetensors")).read_bytes())
    )

    def trained(name: str) -> Array:
        # numpy has no bfloat16, which is the upper half of a float32.
        halves = np.frombuffer(stored[name]["data"], np.uint16)
        return (halves.astype(np.uint32) << 16).view(np.float32).reshape(stored[name]["shape"])

    @lru_cache(256)
    def quantised(layer: str) -> tuple[Array, Array]:
        layer = layer.replace(".attn.", ".self_attn.").replace("lm_head", "model.embed_tokens")
        parts = [layer.replace("qkv", letter) for letter in "qkv"] if "qkv" in layer else [layer]
        return quantise(np.concatenate([trained(part + ".weight") for part in parts]))

    def source(name: str, _: list[int]) -> Array:
        if match := re.fullmatch(r"(.*)\.MatMul\.weight_(Q4|scales)", name):
            return quantised(match[1])[match[2] == "scales"]
        return trained("model.norm.weight" if "final_norm" in name else name)

    theta = json.loads((folder / "config.json").read_bytes())["rope_theta"]
    for dtype, graph in graphs.items():
        onnx.save(fill(skeleton(graph), source, rope_theta=theta), folder / f"onnx/model_{dtype}.onnx")
