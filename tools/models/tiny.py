"""Makes tests/fixtures/models again: a tiny random model of each family, with transformers' logits for it.

    python -m tools.models.tiny LLAMA_CPP_SOURCE LLAMA_CPP_BIN [NAME...]

transformers saves each model as safetensors, llama.cpp's converter makes a GGUF file of that, and `llama-quantize`
makes the quantised ones. The environment needs torch, transformers, accelerate and gguf. The tests do not.
"""

import importlib
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from tools.environment import ROOT
from tools.models.vocabulary import write_tokenizer

FIXTURES = ROOT / "tests/fixtures/models"
#: The logits are those after the first `PROMPT` of these tokens, and after each later one.
IDS = [(i * i * 7 + 31 * i + 5) % 283 for i in range(140)]
PROMPT = 90
WORDS, ADDED = 280, 8

_SHARED = {"vocab_size": WORDS + ADDED, "hidden_size": 64, "intermediate_size": 32, "num_hidden_layers": 2}
_SHARED |= {"num_attention_heads": 2, "num_key_value_heads": 1, "max_position_embeddings": 512}
_SHARED |= {"bos_token_id": WORDS + 3, "eos_token_id": WORDS, "pad_token_id": WORDS + 7}
_FULL, _SLIDING = "full_attention", "sliding_attention"
_LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
_STRETCHED = {"rope_theta": 500.0, "original_max_position_embeddings": 64}
_WIDE = {"hidden_size": 256, "num_attention_heads": 4}

#: Each model's `model_type`, and where its config differs from the shared one.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "llama": (
        "llama",
        {
            "vocab_size": 291,
            "attention_bias": True,
            "mlp_bias": True,
            "rope_parameters": _LLAMA3 | _STRETCHED,
        },
    ),
    "mistral": ("mistral", {"num_attention_heads": 4, "num_key_value_heads": 4, "sliding_window": 24}),
    "qwen2": (
        "qwen2",
        {
            "hidden_size": 96,
            "tie_word_embeddings": True,
            "rope_parameters": {"rope_type": "yarn", "factor": 8.0, **_STRETCHED},
        },
    ),
    "qwen3": ("qwen3", {"hidden_size": 32, "head_dim": 64, "tie_word_embeddings": True}),
    "smollm3": ("smollm3", {"hidden_size": 32, "num_hidden_layers": 4}),
    "qwen3.5": (
        "qwen3_5_text",
        {
            "layer_types": ["linear_attention", _FULL, "linear_attention"],
            "head_dim": 32,
            "linear_num_key_heads": 2,
            "linear_num_value_heads": 6,
            "linear_key_head_dim": 8,
            "linear_value_head_dim": 16,
            "hidden_size": 32,
        },
    ),
    "lfm2": (
        "lfm2",
        {"layer_types": ["conv", _FULL, "conv"], "hidden_size": 32, "block_auto_adjust_ff_dim": False},
    ),
    "lfm3": (
        "lfm3",
        {
            "layer_types": ["conv", _SLIDING, _FULL],
            "hidden_size": 32,
            "head_dim": 16,
            "sliding_window": 24,
        },
    ),
    "gemma3": (
        "gemma3_text",
        {
            "hidden_size": 32,
            "num_hidden_layers": 6,
            "head_dim": 16,
            "query_pre_attn_scalar": 16,
            "sliding_window": 24,
            "rope_scaling": {"rope_type": "linear", "factor": 8.0},
        },
    ),
    "gemma4": (
        "gemma4_text",
        {
            "layer_types": [_SLIDING, _FULL, _SLIDING, _FULL],
            "num_kv_shared_layers": 2,
            "use_double_wide_mlp": True,
            "hidden_size": 32,
            "head_dim": 16,
            "global_head_dim": 32,
            "sliding_window": 24,
            "vocab_size_per_layer_input": WORDS + ADDED,
            "hidden_size_per_layer_input": 32,
            "final_logit_softcapping": 3.0,
        },
    ),
    # Its MLP's width is no multiple of 256, so llama.cpp falls back to other types there.
    "q4-k-m": ("llama", {**_WIDE, "intermediate_size": 96, "tie_word_embeddings": True}),
    "all-types": ("llama", {**_WIDE, "intermediate_size": 256, "num_hidden_layers": 1}),
}
MODELS["qwen3.5-fused"] = MODELS["qwen3.5"]
MODELS["smollm3-fused"] = (
    "smollm3",
    {
        "hidden_size": 32,
        "attention_bias": True,
        "no_rope_layer_interval": 2,
        # DeepSeek-R1-0528 has such an `attn_factor`.
        "rope_parameters": {"rope_type": "yarn", "factor": 4.0, "attn_factor": 0.88, "truncate": False}
        | _STRETCHED,
    },
)
#: llama.cpp leaves Mistral's window out.
_SAFETENSORS_ONLY = ("mistral",)
#: These are saved with a vision tower, and in shards.
_WITH_VISION = {"qwen3.5": "qwen3_5"}
_TYPE_OF = {"attn_q": "q4_0", "attn_k": "q4_1", "attn_v": "q5_0", "attn_output": "q5_1"}
_TYPE_OF |= {"ffn_gate": "q5_k", "ffn_up": "q4_k", "ffn_down": "q6_k"}


def _random_model(name: str) -> Any:
    """Every weight matters: norms are not 1, and biases are not 0. Each is exact in bfloat16."""
    torch, transformers = map(importlib.import_module, ("torch", "transformers"))
    kind, own = MODELS[name]
    settings = (
        _SHARED | own | ({"num_hidden_layers": len(own["layer_types"])} if "layer_types" in own else {})
    )
    config, loader = transformers.AutoConfig.for_model(kind, **settings), transformers.AutoModelForCausalLM
    if outer := _WITH_VISION.get(name):
        vision = {
            "depth": 1,
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_heads": 1,
            "out_hidden_size": 32,
        }
        vision |= {"patch_size": 2, "num_position_embeddings": 4}
        config = transformers.AutoConfig.for_model(outer, text_config=config.to_dict(), vision_config=vision)
        loader = transformers.AutoModelForImageTextToText
    torch.manual_seed(0)
    model = loader.from_config(config, dtype=torch.float32).eval()
    for key, tensor in model.state_dict().items():
        if "A_log" in key or "dt_bias" in key:
            tensor.uniform_(-2, 0.5)
        elif tensor.ndim == 1:
            tensor += 0.2 * torch.randn_like(tensor)
        else:
            tensor.normal_(std=tensor.shape[-1] ** -0.5)
        tensor.copy_(tensor.bfloat16())
    return model


def _save_logits(model: Any, folder: Path) -> None:
    logits = model(importlib.import_module("torch").tensor([IDS])).logits[0, PROMPT - 1 :].detach()
    np.save(folder / "logits.npy", logits.numpy().astype(np.float16))


def _convert(source: Path, folder: Path, target: Path, *, fused: bool) -> None:
    """The converter knows only published tokenizers, so it is told what kind ours is.

    With `fused`, it fuses all the matrices that it can. Without, it fuses none, as its older releases did.
    """
    sys.path[:0] = [str(source), str(source / "gguf-py")]
    conversion, base = map(importlib.import_module, ("conversion", "conversion.base"))
    model = conversion.get_model_class(json.loads((folder / "config.json").read_bytes())["architectures"][0])
    arguments = [
        "convert",
        str(folder),
        "--outtype",
        "bf16",
        "--outfile",
        str(target),
        "--model-name",
        "tiny",
        *(["--fuse-qkv"] if fused else []),
    ]
    merges = getattr(model, "_SHARED_INPUT_MERGES", ()) if fused else ()
    with (
        patch.object(model, "_SHARED_INPUT_MERGES", merges, create=True),
        patch.object(base.TextModel, "get_vocab_base_pre", lambda *_: "qwen2"),
        patch.object(model, "set_vocab", base.TextModel._set_vocab_gpt2),
        patch.object(
            sys, "argv", [*arguments, *(["--no-mtp"] if getattr(model, "supports_mtp_export", False) else [])]
        ),
    ):
        runpy.run_path(str(source / "convert_hf_to_gguf.py"), run_name="__main__")


def _quantise(name: str, whole: Path, folder: Path, programs: Path) -> None:
    """The logits are then transformers' for the quantised file."""
    made = whole.with_name("quantised.gguf")
    types = [word for tensor, kind in _TYPE_OF.items() for word in ("--tensor-type", f"{tensor}={kind}")]
    options = (
        [*types, "--token-embedding-type", "q4_k", "--output-tensor-type", "q8_0"]
        if name == "all-types"
        else []
    )
    subprocess.run([programs / "llama-quantize", *options, whole, made, "Q4_K_M"], check=True)
    loader = importlib.import_module("transformers").AutoModelForCausalLM
    _save_logits(loader.from_pretrained(made.parent, gguf_file=made.name, dtype="float32"), folder)
    if name == "all-types":
        shutil.copy(made, folder / "model.gguf")
    else:
        subprocess.run(
            [programs / "llama-gguf-split", "--split-max-tensors", "12", made, folder / "model-Q4_K_M"],
            check=True,
        )


def write(name: str, source: Path, programs: Path) -> None:
    shutil.rmtree(folder := FIXTURES / name, ignore_errors=True)
    folder.mkdir(parents=True)
    model = _random_model(name)
    _save_logits(model, folder)
    with tempfile.TemporaryDirectory() as scratch:
        saved, whole = Path(scratch, "saved"), Path(scratch, "model.gguf")
        model.bfloat16().save_pretrained(saved, max_shard_size="60KB" if name in _WITH_VISION else "1GB")
        fused = name.endswith("-fused")
        weights = [] if fused else [*saved.glob("model*"), saved / "config.json"]
        write_tokenizer(saved, WORDS, ADDED)
        if name not in _SAFETENSORS_ONLY:
            _convert(source, saved, whole, fused=fused)
        if MODELS[name][1].get("hidden_size") == _WIDE["hidden_size"]:
            _quantise(name, whole, folder, programs)
            return
        for path in [*weights, *Path(scratch).glob("*.gguf")]:
            shutil.copy(path, folder)


if __name__ == "__main__":
    for each in sys.argv[3:] or MODELS:
        write(each, Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
