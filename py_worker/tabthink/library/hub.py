"""Lists a model's files: by a hub's API, by asking a static mirror for each, or from a folder."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import quote

from tabthink.errors import TabthinkError
from tabthink.formats import format_of, parts_of
from tabthink.library.address import host_of
from tabthink.library.backoff import raise_if_transient
from tabthink.library.catalog import DEFAULT_HUB, entry_of
from tabthink.library.manifest import FOLDER, RemoteFile
from tabthink.library.ports import Network, Unreachable
from tabthink.library.remote import UNLISTED, RemoteFiles
from tabthink.library.selection import CONFIGS, OPTIONAL, SMALL_FILE, TOKENIZER
from tabthink.library.variants import GRAPHS, SAFETENSORS, Ask, Variant
from tabthink.nesting import parse_json
from tabthink.protocol.loading import LocalFile

MOST_DATA_FILES = 64


class Repository(RemoteFiles):
    """One model on one hub. It has no files until it is listed."""

    def __init__(self, network: Network, hub: str, model: str) -> None:
        super().__init__(network, host_of(hub))
        self._hub, self._model = hub, model
        self.commit: str | None = None

    async def look(self, ask: Ask, folder: Sequence[LocalFile] | None = None) -> None:
        """A static mirror lists nothing, so only the files that `ask` may need are looked for there."""
        if self._hub == FOLDER:
            self.files = {file.path: file for file in self._in_folder(folder)}
            return None
        silence: Unreachable | None = None
        # Twice: one dropped connection must not make a hub pass for a mirror, which has no hashes.
        for _ in range(2):
            try:
                if await self._by_api():
                    return None
                silence = None
                break
            except Unreachable as failure:
                silence = failure
        if self._hub != DEFAULT_HUB:
            for name, layout in itertools.product(self._signs(ask), ("resolve/main/", "")):
                base = f"{self._hub}/{quote(self._model)}/{layout}"
                try:
                    sign = await self.probe(base + quote(name), name)
                except Unreachable as failure:
                    silence = failure
                    continue
                if sign:
                    return await self._by_probing(base, sign, ask)
        advice = "Check the name and the hub."
        if self._hub != DEFAULT_HUB and not ask.file:
            advice += " On a hub that lists no files, give a GGUF file's path as `file`."
        raise silence or TabthinkError(
            "model_not_found",
            f"{self._host} has no public model named {self._model}{f' with {ask.file}' if ask.file else ''}.",
            advice,
            params={"reason": "hub", "host": self._host, "model": self._model},
        )

    def _in_folder(self, folder: Sequence[LocalFile] | None) -> list[RemoteFile]:
        if folder is None:
            message = f"{self._model} came from a folder, and is not stored in this browser."
            raise TabthinkError(
                "model_not_found",
                message,
                "Choose the folder again.",
                params={"reason": "folder", "model": self._model},
            )
        # The model may lie deeper, as in the hub's cache or an unpacked archive.
        places = (file.path.rpartition("/") for file in folder)
        roots = sorted((parent + slash for parent, slash, name in places if name in CONFIGS), key=len)
        if roots and not all(root.startswith(roots[0]) for root in roots):
            message = f"The folder {self._model} holds several models."
            raise TabthinkError(
                "not_a_model",
                message,
                "Choose the one folder that has config.json.",
                params={"reason": "several"},
            )
        root = roots[0] if roots else ""
        return [
            RemoteFile(file.path.removeprefix(root), file.url, file.size, modified=file.modified)
            for file in folder
            if file.path.startswith(root)
        ]

    async def _by_api(self) -> bool:
        name = quote(self._model)
        async with self._network.request(
            f"{self._hub}/api/models/{name}/revision/main?blobs=true"
        ) as response:
            raise_if_transient(response.head)
            if response.head.status != 200:
                return False
            body = await response.read(SMALL_FILE)
        try:
            info = parse_json(body)
            commit, files = str(info["sha"]), {}
            for sibling in info["siblings"]:
                path, lfs = sibling["rfilename"], sibling.get("lfs") or {}
                url = f"{self._hub}/{name}/resolve/{quote(commit)}/{quote(path)}"
                size = int(lfs.get("size", sibling.get("size", UNLISTED)))
                files[path] = RemoteFile(path, url, size, lfs.get("sha256"))
        except (ValueError, TypeError, KeyError, AttributeError):
            return False
        self.commit, self.files = commit, files
        return True

    def _signs(self, ask: Ask) -> Sequence[str]:
        """The files of which a mirror must have one if it has the model."""
        if ask.file and format_of(ask.file) == "gguf":
            return [ask.file]
        entry = entry_of(self._model)
        known = [each.weights for each in ask.among(entry.sizes if entry else ()) if each.format == "gguf"]
        if not ask.type:
            return [*known, *CONFIGS]
        # How nearly all GGUF files are named.
        stem = self._model.rpartition("/")[2].removesuffix("-GGUF").removesuffix("-gguf")
        names = [f"{stem}-{ask.type}.gguf", f"{stem}.{ask.type}.gguf", f"{stem}-{ask.type}.gguf".lower()]
        return [*known, *names, f"model-{ask.type}.gguf"]

    async def _by_probing(self, base: str, sign: RemoteFile, ask: Ask) -> None:
        self.files = {sign.path: sign}

        async def find(path: str) -> bool:
            # Many servers send a 404 without CORS headers, which looks like a dead line. It counts as
            # a 404 if it happens twice and the line is alive.
            for _ in range(2):
                with suppress(Unreachable):
                    if not self.has(path) and (file := await self.probe(base + quote(path), path)):
                        self.files[path] = file
                    break
                await self.probe(sign.url, sign.path)
            return self.has(path)

        for path in parts_of(sign.path) if format_of(sign.path) == "gguf" else (TOKENIZER, *OPTIONAL):
            await find(path)
        if format_of(sign.path) == "gguf":
            return

        async def find_graph(graph: str) -> bool:
            if not await find(graph):
                return False
            if await find(f"{graph}_data"):
                for part in range(1, MOST_DATA_FILES):
                    if not await find(f"{graph}_data_{part}"):
                        break
            else:
                await find(f"{graph}.data")
            return True

        for folder, dtype in itertools.product(("onnx/", ""), ask.onnx_order):
            if ask.takes(Variant(graph := folder + GRAPHS[dtype], dtype)) and await find_graph(graph):
                return
        single, index = SAFETENSORS
        if not await find(single) and await find(index):
            from tabthink.formats.safetensors import shards_of

            for shard in shards_of(await self.read(index)):
                if not await find(shard):
                    break
        elif ask.dtype and not self.has(single):
            # Its name does not tell its precision, so it may hold the one that is asked for.
            await find_graph(GRAPHS["fp32"])
