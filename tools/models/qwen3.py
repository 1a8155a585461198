"""qwen3-twin: Qwen3-1.7B's graph as the hub has it, with a tied head that is not quantised, and random weights.

It has r1-twin's tokenizer and template, so that the two are measured on the same prompts.
"""

from pathlib import Path

import onnx

from tools.models.r1 import write_text_files
from tools.models.weights import fill, random_weights, skeleton


def write_twin(folder: Path) -> None:
    graph = skeleton("qwen3-1.7b-q4f16")
    config = {"architectures": ["Qwen3ForCausalLM"], "model_type": "qwen3", "tie_word_embeddings": True}
    write_text_files(folder, graph, words=151_643, added=22, config=config | {"head_dim": 128})
    onnx.save(fill(graph, random_weights(graph), rope_theta=1e6), folder / "onnx/model_q4f16.onnx")
