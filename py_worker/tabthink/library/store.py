"""Models on the browser's disk.

tabthink/models-v1/ID/ holds manifest.json, files/ (named as in the repository; a file that is not yet
verified may be partial) and derived/ (a cache). A manifest of a later version than this code's is passed over.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass

from tabthink.errors import TabthinkError
from tabthink.library.manifest import VERSION, Manifest, read_manifest
from tabthink.library.ports import CHECKPOINT, Disk, DiskFull
from tabthink.library.sizes import in_words
from tabthink.protocol.codec import encode

MAKE_ROOM = "Delete a stored model or free some disk space. A private window has little storage or none."
ROOT = "tabthink/models-v1"
#: Written one after the other, so that a write which is cut leaves one whole.
_MANIFESTS = ("manifest.json", "manifest.spare.json")


@dataclass(slots=True)
class Stored:
    manifest: Manifest
    #: The bytes on disk, by path.
    sizes: dict[str, int]

    @property
    def arrived(self) -> dict[str, int]:
        """The bytes that have been downloaded, by path. For a file that is being quantised, it is an estimate."""
        files = self.manifest.files
        return {file.path: self.sizes[file.path] * file.size // (file.stored_size or 1) for file in files}

    @property
    def loaded(self) -> int:
        return sum(self.arrived.values())

    @property
    def complete(self) -> bool:
        return all(file.verified for file in self.manifest.files)


class StoredFiles:
    """`ports.Files` over a stored model."""

    def __init__(self, disk: Disk, manifest: Manifest) -> None:
        self._disk = disk
        self._folder = f"{ROOT}/{manifest.id}"
        self._sizes = {file.path: file.stored_size for file in manifest.files}

    def has(self, path: str) -> bool:
        return path in self._sizes

    def size(self, path: str) -> int:
        if path not in self._sizes:
            raise _missing(path)
        return self._sizes[path]

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        if (data := await self._disk.read(self.locate(path), offset, length)) is None:
            raise _missing(path)
        return data

    def locate(self, path: str) -> str:
        return f"{self._folder}/files/{path}"

    async def recall(self, key: str) -> bytes | None:
        # A write that was cut leaves an empty file.
        with suppress(TabthinkError):
            return await self._disk.read(f"{self._folder}/derived/{key}") or None
        return None

    async def keep(self, key: str, data: bytes) -> None:
        with suppress(DiskFull, TabthinkError):
            await self._disk.write(f"{self._folder}/derived/{key}", data)


def _missing(path: str) -> TabthinkError:
    return TabthinkError("missing_file", f"The model's file {path} is not stored.", "Load the model again.")


class Store:
    """Change a model only while holding its lock."""

    def __init__(self, disk: Disk) -> None:
        self.disk = disk

    def files(self, manifest: Manifest) -> StoredFiles:
        return StoredFiles(self.disk, manifest)

    async def get(self, id: str) -> Stored | None:
        """The model as it is on disk now: a file that has lost bytes no longer counts as verified."""
        manifest = await self._manifest(id)
        return await self._measured(manifest) if manifest else None

    async def _measured(self, manifest: Manifest) -> Stored:
        files, sizes = self.files(manifest), {}
        for file in manifest.files:
            size = await self.disk.size(files.locate(file.path))
            file.verified &= size == file.stored_size
            sizes[file.path] = min(size or 0, file.stored_size)
        return Stored(manifest, sizes)

    async def all(self, *hub_and_model: str) -> list[Stored]:
        """Every stored model, or the variants of one."""
        found = []
        for id in await self.disk.names(ROOT):
            manifest = await self._manifest(id)
            if manifest and hub_and_model in ((), (manifest.hub, manifest.model)):
                found.append(await self._measured(manifest))
        return sorted(found, key=lambda stored: stored.manifest.model.lower())

    async def begin(self, manifest: Manifest) -> Stored:
        """Makes room for a download, keeping the bytes of every file that the hub has not changed."""
        old = await self.get(manifest.id)
        same = {(file.identity(), file.kept): file for file in old.manifest.files} if old else {}
        sizes = {}
        for file in manifest.files:
            kept = same.pop((file.identity(), file.kept), None)
            file.verified = kept is not None and kept.verified
            sizes[file.path] = old.sizes[file.path] if old and kept else 0
        if old is None:
            await self.delete(manifest.id)
        for changed in same.values():
            await self.discard(manifest, changed.path)
        await self.disk.remove(f"{ROOT}/{manifest.id}/derived")
        await self._require_room(manifest, manifest.stored_size - sum(sizes.values()))
        await self.save(manifest)
        return Stored(manifest, sizes)

    async def save(self, manifest: Manifest) -> None:
        for name in _MANIFESTS:
            await self.disk.write(f"{ROOT}/{manifest.id}/{name}", json.dumps(encode(manifest)).encode())

    async def discard(self, manifest: Manifest, path: str) -> None:
        for ending in (CHECKPOINT, ""):
            await self.disk.remove(self.files(manifest).locate(path) + ending)

    async def delete(self, id: str) -> None:
        if re.fullmatch(r"[0-9a-f]{20}", id):
            await self.disk.remove(f"{ROOT}/{id}")

    async def _manifest(self, id: str) -> Manifest | None:
        for name in _MANIFESTS:
            with suppress(ValueError, TabthinkError):
                manifest = read_manifest(json.loads(await self.disk.read(f"{ROOT}/{id}/{name}") or b""))
                return manifest if manifest.version <= VERSION else None
        return None

    async def _require_room(self, manifest: Manifest, missing: int) -> None:
        # The margin is for the rewritten graph, and so that chats can still be saved.
        needed = missing + manifest.stored_size // 50
        # Among the derived files, so that the next download clears what a closed tab left of it.
        scratch = f"{ROOT}/{manifest.id}/derived/scratch"
        free = await self.disk.free()
        # A browser may report more than it grants, so that sites cannot tell a private window.
        if free >= needed:
            if await self.disk.fits(scratch, needed):
                return
            free, too_much = 0, needed
            for _ in range(8):
                middle = (free + too_much) // 2
                free, too_much = (
                    (middle, too_much) if await self.disk.fits(scratch, middle) else (free, middle)
                )
        raise TabthinkError(
            "no_space",
            f"{manifest.model} needs {in_words(needed)} of storage, and {in_words(free)} is free.",
            MAKE_ROOM,
            params={
                "reason": "before",
                "model": manifest.model,
                "needed": in_words(needed),
                "free": in_words(free),
            },
        )
