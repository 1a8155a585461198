"""Writes graphs/NAME.onnx.gz: what onnxruntime-genai's builder exports for a shape, without the weights' bytes.

It is no part of the build. Run `python tools/models/export.py [NAME...]` in an environment of its own, with torch,
transformers and one release of onnxruntime-genai. It writes the graphs that EXPORTS lists for that release.
"""

import gzip
import importlib
import math
import runpy
import sys
import tempfile
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import onnx

NEW, QWEN3_ERA, OLD = "0.18.0", "0.9.0", "0.5.2"


@dataclass
class Export:
    release: str
    config: dict[str, Any]
    #: The precision, the provider, and then the builder's extra options.
    arguments: str = "int4 webgpu"
    #: Tie the head as the hub's files do, which no release of the builder does itself.
    hub_tie: bool = False


def shape(kind: str, width: int, mlp: int, heads: int, kv_heads: int, **rest: Any) -> dict[str, Any]:
    return {
        "model_type": kind,
        "hidden_size": width,
        "intermediate_size": mlp,
        "num_attention_heads": heads,
        "num_key_value_heads": kv_heads,
        "num_hidden_layers": 2,
        "vocab_size": 512,
        "max_position_embeddings": 256,
        "tie_word_embeddings": True,
    } | rest


SMOLLM2 = {"vocab_size": 49152, "max_position_embeddings": 8192, "rms_norm_eps": 1e-5}
SMOLLM2_135M = shape("llama", 576, 1536, 9, 3, num_hidden_layers=30, **SMOLLM2)
SMOLLM2_1_7B = shape("llama", 2048, 8192, 32, 32, num_hidden_layers=24, **SMOLLM2)
QWEN3 = {"head_dim": 128, "vocab_size": 151_936, "max_position_embeddings": 40_960, "sliding_window": None}
QWEN3_1_7B = shape("qwen3", 2048, 6144, 16, 8, num_hidden_layers=28, **QWEN3)
LLAMA3_ROTARY = {
    "rope_type": "llama3",
    "rope_theta": 1e4,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
LLAMA = shape("llama", 128, 256, 4, 2)
TINY_QWEN2 = shape("qwen2", 128, 256, 2, 1)
TINY_QWEN3 = shape("qwen3", 128, 256, 4, 2, head_dim=64)
GEMMA2 = shape("gemma2", 128, 256, 4, 2, num_hidden_layers=3, head_dim=32, sliding_window=8)
UNTIED = {"tie_word_embeddings": False}
PLAIN_HEAD = "nodes_to_exclude=/lm_head/MatMul"

EXPORTS = {
    "llama-tied-scaled": Export(NEW, LLAMA | {"rope_scaling": LLAMA3_ROTARY}),
    "llama-int8": Export(NEW, LLAMA | UNTIED, "int8 cpu"),
    "llama-biased": Export(NEW, LLAMA | {"attention_bias": True, "mlp_bias": True}),
    "llama-int4-embedding": Export(NEW, LLAMA | UNTIED, "int4 webgpu op_types_to_quantize=MatMul/Gather"),
    "llama-hub-tie": Export(OLD, LLAMA, "int4 web", hub_tie=True),
    "qwen2-16-heads-zeros-16": Export(
        NEW,
        shape("qwen2", 512, 128, 16, 1, vocab_size=521),
        "int4 cpu algo_config=rtn is_symmetric=false block_size=16",
    ),
    "qwen2-fp16-tied": Export(NEW, TINY_QWEN2, "fp16 webgpu enable_webgpu_graph=true"),
    "qwen2-plain-head": Export(NEW, TINY_QWEN2 | UNTIED, f"int4 webgpu fuse_qkv=false {PLAIN_HEAD}"),
    "qwen3-tied": Export(NEW, TINY_QWEN3),
    "qwen3-mixed-64": Export(
        NEW, TINY_QWEN3, "int4 webgpu algo_config=k_quant_mixed block_size=64 fuse_qkv=false"
    ),
    "qwen3-fused-padded-128": Export(
        NEW,
        shape("qwen3", 192, 320, 4, 2, head_dim=32),
        "int4 cpu block_size=128 fuse_mlp_gate_up=true prune_lm_head=true",
    ),
    "qwen3-hub-tie": Export(QWEN3_ERA, TINY_QWEN3, "int4 webgpu", hub_tie=True),
    "lfm2": Export(
        NEW,
        shape("lfm2", 128, 256, 4, 2, num_hidden_layers=3, layer_types=["conv", "full_attention", "conv"]),
    ),
    "gemma2": Export(NEW, GEMMA2, "int4 cpu"),
    "gemma2-whole-cache": Export(NEW, GEMMA2, "int4 cpu windowed_kv_cache=false"),
    "smollm2-135m-tied": Export(NEW, SMOLLM2_135M),
    "smollm2-135m-hub-tie": Export(NEW, SMOLLM2_135M, "int4 webgpu shared_embeddings=false", hub_tie=True),
    "smollm2-1.7b-q4f16": Export(NEW, SMOLLM2_1_7B, "int4 webgpu shared_embeddings=false"),
    "qwen3-1.7b-q4f16": Export(QWEN3_ERA, QWEN3_1_7B, "int4 webgpu", hub_tie=True),
}
# onnxruntime's CPU provider refuses norms inside attention, so tests take these as the reference for those.
EXPORTS |= {
    f"{name}-unfused": replace(EXPORTS[name], arguments=f"{EXPORTS[name].arguments} fuse_qk_norm_gqa=false")
    for name in ("qwen3-tied", "qwen3-mixed-64", "lfm2")
}


def write_checkpoint(config: dict[str, Any], folder: Path) -> None:
    """Every weight is the same number, which is not 0: the builder leaves a bias of zeros out."""
    torch, transformers, tokenizers = map(importlib.import_module, ("torch", "transformers", "tokenizers"))
    with torch.device("meta"):
        settings = transformers.AutoConfig.for_model(**config)
        model = transformers.AutoModelForCausalLM.from_config(settings).half()
    model.to_empty(device="cpu").tie_weights()
    for parameter in model.parameters():
        parameter.data.fill_(0.01)
    model.save_pretrained(folder)
    words = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0}, []))
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, eos_token="a").save_pretrained(folder)


def run_builder(export: Export, source: Path, folder: Path) -> onnx.ModelProto:
    precision, provider, *options = export.arguments.split()
    sys.argv = ["builder", "-i", str(source), "-o", str(folder), "-c", str(folder / "cache")]
    sys.argv += ["-p", precision, "-e", provider, "--extra_options", "hf_token=false", *options]
    runpy.run_module("onnxruntime_genai.models.builder", run_name="__main__")
    return onnx.load(folder / "model.onnx", load_external_data=False)


def tie_head(graph: onnx.GraphProto) -> None:
    """Makes the logits a MatMul with the embedding's Transpose."""
    head = next(node for node in graph.node if node.name.startswith("/lm_head/MatMul"))
    kept = [tensor for tensor in graph.initializer if tensor.name not in head.input]
    del graph.initializer[:]
    graph.initializer.extend(kept)
    turn = onnx.helper.make_node("Transpose", ["model.embed_tokens.weight"], ["head"], perm=[1, 0])
    head.CopyFrom(onnx.helper.make_node("MatMul", [head.input[0], "head"], head.output, "/lm_head/MatMul"))
    graph.node.insert(list(graph.node).index(head), turn)


def strip(model: onnx.ModelProto, folder: Path, *, keep_tables: bool) -> None:
    del model.graph.value_info[:]
    for tensor in model.graph.initializer:
        if math.prod(tensor.dims) > 16 and not (keep_tables and tensor.name.endswith("_cache")):
            tensor.CopyFrom(onnx.TensorProto(name=tensor.name, dims=tensor.dims, data_type=tensor.data_type))
    onnx.load_external_data_for_model(model, str(folder))


def main(names: list[str]) -> None:
    for name in names or EXPORTS:
        if (export := EXPORTS[name]).release != metadata.version("onnxruntime-genai"):
            continue
        with tempfile.TemporaryDirectory() as scratch:
            source, folder = Path(scratch, "source"), Path(scratch, "exported")
            write_checkpoint(export.config, source)
            model = run_builder(export, source, folder)
            strip(model, folder, keep_tables="rope_scaling" in export.config)
        if export.hub_tie:
            tie_head(model.graph)
        target = Path(__file__).parent / f"graphs/{name}.onnx.gz"
        target.write_bytes(gzip.compress(model.SerializeToString(), mtime=0))
        print(f"Wrote {target}")


if __name__ == "__main__":
    main(sys.argv[1:])
