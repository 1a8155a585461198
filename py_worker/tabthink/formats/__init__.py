"""Readers of model files. Each gives a config and named tensors, and reads no weights."""

from typing import Literal

Format = Literal["onnx", "gguf", "safetensors"]


def format_of(path: str) -> Format:
    """By the name of the file with the weights, or of their index."""
    name = path.lower()
    return "gguf" if name.endswith(".gguf") else "onnx" if name.endswith(".onnx") else "safetensors"
