"""Test models: exporter-made graphs filled with weights, in the hub's layout."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from tools.models import r1, smollm2

RECIPES: dict[str, Callable[[Path], None]] = {
    "tiny-r1": r1.write_tiny,
    "smollm2-135m": smollm2.write,
    "r1-twin": r1.write_twin,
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
