"""Telling apart the models that are copied from folders, which often share a name such as `onnx`."""

import itertools
from contextlib import suppress
from dataclasses import replace

from tabthink.library.manifest import FOLDER, Manifest
from tabthink.library.ports import Network, Transient
from tabthink.library.store import Store, Stored

#: Bytes of each file that are compared.
_SAMPLE = 1 << 16


async def named_apart(folder: Manifest, store: Store, network: Network) -> Manifest:
    """With the name of this folder's own copy, whole or begun; or else with one that no stored copy has."""
    copies = {each.manifest.model: each for each in await store.all() if each.manifest.hub == FOLDER}
    for name, copy in copies.items():
        if folder.model in (name, name.rpartition(" (")[0]) and await _is_copy(copy, folder, store, network):
            return replace(folder, model=name)
    names = itertools.chain([folder.model], (f"{folder.model} ({number})" for number in itertools.count(2)))
    return replace(folder, model=next(name for name in names if name not in copies))


async def _is_copy(copy: Stored, folder: Manifest, store: Store, network: Network) -> bool:
    """Two tunings of one model have files of the same sizes, and an archive may give them the same dates."""
    if {file.identity() for file in copy.manifest.files} != {file.identity() for file in folder.files}:
        return False
    with suppress(Transient):
        for file in folder.files:
            if size := copy.sizes[file.path]:
                middle = max(0, size - _SAMPLE) // 2
                stored = await store.files(copy.manifest).read(file.path, middle, _SAMPLE)
                async with network.request(file.url, start=middle) as response:
                    if not (await response.read(_SAMPLE)).startswith(stored):
                        return False
        return True
    return False
