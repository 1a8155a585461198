"""Gathers all that a benchmark in a browser needs in one folder, which can be copied to a GPU host."""

import shutil
from pathlib import Path

from tools.environment import DIST, MODULES, ROOT, install_apart

#: These take half a gigabyte, and only benchmarks need them. So they are not in package.json.
PEERS = ("@huggingface/transformers@4.3.2", "@wllama/wllama@3.13.0")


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
    peers = install_apart("peers", PEERS)
    (folder / "page/peer").mkdir()
    for file in (
        peers / "@huggingface/transformers/dist/transformers.min.js",
        *peers.glob("onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify.*"),
        peers / "@wllama/wllama/esm/wasm/wllama.wasm",
    ):
        shutil.copy(file, folder / "page/peer")
    shutil.copy(peers / "@wllama/wllama/esm/index.js", folder / "page/peer/wllama.js")
    return folder


def packed() -> Path:
    """The folder that this code runs in, if it is such a copy; and else a new one."""
    return ROOT if (ROOT / "site").exists() else gather()
