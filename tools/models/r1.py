"""tiny-r1 and r1-twin: DeepSeek-R1-Distill-Qwen's shape and traps, with random weights."""

import json
from collections.abc import Mapping
from pathlib import Path

import onnx

from tools.models.vocabulary import write_tokenizer
from tools.models.weights import fill, random_weights, skeleton


def write_text_files(
    folder: Path, graph: onnx.ModelProto, *, words: int, added: int, config: Mapping[str, object] = {}
) -> None:
    """The tokenizer and configs. As in R1's, both configs name a begin token that is not the real one."""
    write_tokenizer(folder, words, added)
    shapes = {tensor.name: tensor.dims for tensor in graph.graph.initializer}
    logits, hidden = shapes["model.embed_tokens.weight"]
    cache = graph.graph.input[-1].type.tensor_type.shape.dim
    down = next(node for node in graph.graph.node if "down_proj" in node.name)
    files = {
        "generation_config.json": {
            "bos_token_id": words,
            "do_sample": False,
            "eos_token_id": [words + 2, words],
        },
        "config.json": {
            "architectures": ["Qwen2ForCausalLM"],
            "model_type": "qwen2",
            "bos_token_id": words,
            "eos_token_id": words,
            "hidden_size": hidden,
            "intermediate_size": onnx.helper.get_node_attr_value(down, "K"),
            "num_attention_heads": hidden // cache[3].dim_value,
            "num_key_value_heads": cache[1].dim_value,
            "num_hidden_layers": (len(graph.graph.output) - 1) // 2,
            "max_position_embeddings": shapes["cos_cache"][0],
            "vocab_size": logits,
            "transformers.js_config": {"dtype": "q4f16", "kv_cache_dtype": {"q4f16": "float16"}},
            **config,
        },
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content, ensure_ascii=False), encoding="utf-8")


def write_tiny(folder: Path) -> None:
    for dtype in ("q4", "q4f16"):
        graph = skeleton(f"tiny-qwen2-{dtype}")
        onnx.save(fill(graph, random_weights(graph, focus=2)), folder / f"onnx/model_{dtype}.onnx")
    write_text_files(folder, graph, words=496, added=8)


def write_twin(folder: Path, *, weights: bool = True) -> None:
    graph = skeleton("r1-1.5b-q4f16")
    write_text_files(folder, graph, words=151_643, added=22)
    if weights:
        onnx.save(fill(graph, random_weights(graph)), folder / "onnx/model_q4f16.onnx")
