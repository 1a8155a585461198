"""Test models: exporter-made graphs filled with weights, and GGUF twins of published models, in the hub's layout."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from tools.models import qwen3, r1, smollm2
from tools.models.gguf import write_gguf
from tools.models.shapes import SHAPES
from tools.models.vocabulary import tokenizer


def write_gguf_twin(folder: Path, name: str, mix: str) -> None:
    shape = SHAPES[name]()
    write_gguf(folder / "model.gguf", shape, tokenizer(shape.tensors[shape.head][1] - 22, 22), mix)


RECIPES: dict[str, Callable[[Path], None]] = {
    "tiny-r1": r1.write_tiny,
    "smollm2-135m": partial(
        smollm2.write, size="135M", graphs={"q4": "smollm2-135m-q4", "q4f16": "smollm2-135m-q4f16"}
    ),
    "smollm2-135m-tied": partial(smollm2.write, size="135M", graphs={"q4f16": "smollm2-135m-tied"}),
    "smollm2-135m-hub-tie": partial(smollm2.write, size="135M", graphs={"q4f16": "smollm2-135m-hub-tie"}),
    "smollm2-1.7b": partial(smollm2.write, size="1.7B", graphs={"q4f16": "smollm2-1.7b-q4f16"}),
    "r1-twin": r1.write_twin,
    "qwen3-twin": qwen3.write_twin,
    **{
        f"{name}-{mix}": partial(write_gguf_twin, name=name, mix=mix)
        for name in SHAPES
        for mix in ("Q4_0", "Q4_K_M")
    },
}


def write_models(folder: Path, names: Sequence[str] = ()) -> None:
    """Writes each model to `folder/local/NAME`, whole or not at all."""
    if unknown := set(names) - set(RECIPES):
        sys.exit(f"There is no test model named {min(unknown)}: choose from {', '.join(RECIPES)}.")
    (folder / "local").mkdir(parents=True, exist_ok=True)
    for name in names or ("tiny-r1", "smollm2-135m"):
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            made, target = Path(scratch, name), folder / "local" / name
            (made / "onnx").mkdir(parents=True)
            RECIPES[name](made)
            shutil.rmtree(target, ignore_errors=True)
            made.rename(target)
        print(f"Wrote {target}")
