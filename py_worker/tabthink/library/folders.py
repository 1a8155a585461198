"""Telling apart the models that are copied from folders, which often share a name such as `onnx`."""

import itertools
from dataclasses import replace
from hashlib import sha256

from tabthink.files import Readable
from tabthink.library.manifest import FOLDER, Manifest
from tabthink.library.store import Store, Stored

#: Bytes of each file that are compared.
_SAMPLE = 1 << 16


async def named_apart(folder: Manifest, source: Readable, store: Store) -> Manifest:
    """With the name of this folder's own copy, whole or begun; or else with one that no stored copy has."""
    for file in folder.files:
        if file.kept:
            file.sample = sha256(await _middle(source, file.path, file.size)).hexdigest()
    copies = [each for each in await store.all() if each.manifest.hub == FOLDER]
    for copy in copies:
        name = copy.manifest.model
        if folder.model in (name, name.rpartition(" (")[0]) and await _is_copy(copy, folder, source, store):
            return replace(folder, model=name)
    taken = {copy.manifest.model for copy in copies}
    names = itertools.chain([folder.model], (f"{folder.model} ({number})" for number in itertools.count(2)))
    return replace(folder, model=next(name for name in names if name not in taken))


async def _middle(files: Readable, path: str, size: int) -> bytes:
    return await files.read(path, max(0, size - _SAMPLE) // 2, min(size, _SAMPLE))


async def _is_copy(copy: Stored, folder: Manifest, source: Readable, store: Store) -> bool:
    """Two tunings of one model have files of the same sizes, and an archive may give them the same dates."""
    if {file.identity() for file in copy.manifest.files} != {file.identity() for file in folder.files}:
        return False
    stored = store.files(copy.manifest)
    for file in copy.manifest.files:
        size = 0 if file.kept else copy.sizes[file.path]
        if size and await _middle(stored, file.path, size) != await _middle(source, file.path, size):
            return False
    return True
