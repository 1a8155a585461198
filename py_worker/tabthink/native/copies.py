"""Quantised copies of safetensors, in huggingface_hub's folder for what libraries derive.

ASSETS/tabthink/models-v1/NAME-HASH/DTYPE/ is a model's folder. Its source.json tells what it was made from. An empty
file named `whole` is written last.
"""

import errno
import json
import re
import shutil
from hashlib import sha256
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants
from huggingface_hub.utils.tqdm import tqdm

from tabthink.errors import TabthinkError
from tabthink.library.selection import Selection
from tabthink.library.sizes import in_words
from tabthink.library.variants import KEPT_AS, SAFETENSORS, Ask, Variant
from tabthink.native.listings import FolderListing, HubListing
from tabthink.native.quantise import convert

_SOURCE, _WHOLE, _SCRATCH = "source.json", "whole", "incoming"


def _folder(origin: str, dtype: str) -> Path:
    """`origin` is a name on the hub, or a folder's absolute path."""
    name = re.sub(r"[^\w.-]", "_", Path(origin).name)[:60]
    key = sha256(origin.encode(errors="replace")).hexdigest()[:12]
    return Path(constants.HF_ASSETS_CACHE, "tabthink/models-v1", f"{name}-{key}", dtype)


def find_copy(origin: str, ask: Ask) -> tuple[Path, str] | None:
    """The folder and the weights of the best whole copy that `ask` takes."""
    for variant in ask.among(Variant(weights, dtype) for weights in SAFETENSORS for dtype in KEPT_AS):
        folder = _folder(origin, variant.dtype)
        if (folder / _WHOLE).exists() and (folder / variant.weights).exists():
            return folder, variant.weights
    return None


def make_copy(origin: str, files: FolderListing | HubListing, selection: Selection) -> Path:
    """Goes a file at a time, and takes up where an earlier try stopped. It returns at once if the copy is current."""
    folder = _folder(origin, selection.variant.dtype)
    identities = {path: files.identity(path) for path in selection.small + selection.large}
    source = json.dumps([identities, {path: recipe.size for path, recipe in selection.recipes.items()}])
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not (folder / _SOURCE).exists() or (folder / _SOURCE).read_text() != source:
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                (folder / _SOURCE).write_text(source)
            for path in selection.small + selection.large:
                if not (folder / path).exists():
                    _bring(files, path, folder, selection)
            shutil.rmtree(folder / _SCRATCH, ignore_errors=True)
            (folder / _WHOLE).touch()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
            raise
        size = in_words(selection.footprint.stored)
        message = f"The quantised model ({size}) cannot be written to {folder}: {error.strerror}."
        raise TabthinkError(
            "no_space", message, "Free some space, or set HF_HOME to another place."
        ) from None
    return folder


def _bring(files: FolderListing | HubListing, path: str, folder: Path, selection: Selection) -> None:
    partial = folder / f"{path}.partial"
    if path in selection.small:
        shutil.copyfile(files.fetch(path), partial)
    else:
        with files.borrow(path, folder / _SCRATCH) as published:
            if recipe := selection.recipes.get(path):
                total = sum(step.length for step in recipe.steps)
                label = f"{path} to {selection.variant.dtype}"
                with tqdm(desc=label, total=total, unit="B", unit_scale=True, delay=1, disable=None) as bar:  # type: ignore[no-untyped-call]
                    convert(published, partial, recipe, bar.update)
            else:
                shutil.copyfile(published, partial)
    partial.replace(folder / path)
