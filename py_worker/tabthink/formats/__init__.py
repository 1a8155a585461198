"""Readers of model files. Each gives a config and named tensors, and reads no weights."""

import re
from typing import Literal

Format = Literal["onnx", "gguf", "safetensors"]

_PART = re.compile(r"(.*)-(\d{5})-of-(?!00000)(00\d{3})\.gguf", re.IGNORECASE)


def format_of(path: str) -> Format:
    """By the name of the file with the weights, or of their index."""
    name = path.lower()
    return "gguf" if name.endswith(".gguf") else "onnx" if name.endswith(".onnx") else "safetensors"


def parts_of(path: str) -> list[str]:
    """The files of the split GGUF model that `path` is a part of; or else `path` alone."""
    if not (match := _PART.fullmatch(path)):
        return [path]
    return [f"{match[1]}-{part:05}-of-{match[3]}{path[-5:]}" for part in range(1, int(match[3]) + 1)]
