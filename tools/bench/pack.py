"""Gathers all that a benchmark in a browser needs in one folder, which can be copied to a GPU host."""

import shutil
from pathlib import Path

from tools.environment import DIST, MODULES, ROOT


def gather(folder: Path = ROOT / ".build/bench") -> Path:
    """Writes the folder anew from the built site."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(DIST, folder / "site")
    shutil.copytree(ROOT / "tools", folder / "tools", ignore=shutil.ignore_patterns("__pycache__", "page"))
    shutil.copytree(
        ROOT / "py_worker/tabthink", folder / "tabthink", ignore=shutil.ignore_patterns("__pycache__", "site")
    )
    shutil.copytree(ROOT / "tools/bench/page", folder / "page")
    shutil.copy(MODULES / "comlink/dist/esm/comlink.mjs", folder / "page")
    peer = MODULES / "@huggingface/transformers"
    # npm nests the peer's own ONNX Runtime unless it is the version that we use.
    runtime = next(
        path for base in (peer / "node_modules", MODULES) if (path := base / "onnxruntime-web").exists()
    )
    (folder / "page/peer").mkdir()
    for file in (peer / "dist/transformers.min.js", *runtime.glob("dist/ort-wasm-simd-threaded.asyncify.*")):
        shutil.copy(file, folder / "page/peer")
    shutil.copy(MODULES / "@wllama/wllama/esm/index.js", folder / "page/peer/wllama.js")
    shutil.copy(MODULES / "@wllama/wllama/esm/wasm/wllama.wasm", folder / "page/peer")
    return folder


def packed() -> Path:
    """The folder that this code runs in, if it is such a copy; and else a new one."""
    return ROOT if (ROOT / "site").exists() else gather()
