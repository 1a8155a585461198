"""The tiny models that tools/models/tiny.py made with the real tools, and transformers' logits for them."""

import shutil

import numpy as np

from tools.models.tiny import ADDED, FIXTURES, IDS, PROMPT, WORDS
from tools.models.vocabulary import write_tokenizer

#: Each model in each format, by its folder and its file there.
CASES = sorted(
    f"{path.parent.name}/{path.name}"
    for pattern in ("model.safetensors", "*.index.json", "model.gguf", "*-00001-of-*.gguf")
    for path in FIXTURES.glob(f"*/{pattern}")
)
#: Uneven chunks, which pass a page's end and every model's window. The last token of the prompt is then a step.
CHUNKS = [(0, 7), (7, 58), (58, 59), (59, PROMPT - 1)]
STEPS = range(PROMPT - 1, len(IDS))
#: The logits are stored as float16.
TOLERANCE = 1e-3


def worst_error(case, logits):
    """`logits` has a row for each of the first STEPS."""
    expected = np.load((FIXTURES / case).with_name("logits.npy")).astype("f")[: len(logits)]
    return float(
        np.max(np.linalg.norm(np.array(logits, "f") - expected, axis=1) / np.linalg.norm(expected, axis=1))
    )


def repository(name, folder, ending=""):
    """Copies a model to `folder`, with a tokenizer: all of it, or only the weights whose names have `ending`."""
    folder.mkdir(parents=True, exist_ok=True)
    for path in (FIXTURES / name).iterdir():
        if path.suffix != ".npy" and (
            ending in path.name or (path.name == "config.json" and "gguf" not in ending)
        ):
            shutil.copy(path, folder)
    if (folder / "config.json").exists():
        write_tokenizer(folder, WORDS, ADDED)
    return folder
