"""Lists a model's files: by a hub's API, by asking a static mirror for each, or from a folder."""

import itertools
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from tabthink.errors import TabthinkError
from tabthink.library.address import host_of
from tabthink.library.backoff import Backoff, raise_if_transient
from tabthink.library.catalog import DEFAULT_HUB
from tabthink.library.manifest import FOLDER, Manifest, RemoteFile
from tabthink.library.ports import Network, Transient, Unreachable
from tabthink.library.selection import (
    CHECKED,
    CONFIGS,
    GRAPHS,
    OPTIONAL,
    TOKENIZER,
    Selection,
    check_chat_model,
    select_files,
)
from tabthink.library.sizes import in_words
from tabthink.nesting import parse_json
from tabthink.protocol.loading import Dtype, LocalFile

#: The most that is read into memory: a listing or a configuration file.
SMALL_FILE = 16_000_000
MOST_DATA_FILES = 64
UNLISTED = -1

Require = Callable[[str], Awaitable[None]]


class Repository:
    """One model on one hub."""

    def __init__(
        self, network: Network, hub: str, model: str, dtypes: Sequence[Dtype], require: Require | None = None
    ) -> None:
        self._require = require
        self._network = network
        self._hub = hub
        self._host = host_of(hub)
        self._model = model
        self._dtypes = dtypes

    async def manifest(self, backoff: Backoff, folder: Sequence[LocalFile] | None = None) -> Manifest:
        """The files to fetch. Whatever its small files show to be no model that can run is refused here."""
        while True:
            try:
                commit, files = (None, self._in_folder(folder)) if self._hub == FOLDER else await self._list()
                return await self._choose(commit, {file.path: file for file in files})
            except Transient as failure:
                advice = "Check the connection."
                if self._hub != DEFAULT_HUB:
                    advice += " Check the model's name too; a mirror on another host must send CORS headers."
                await backoff.wait(failure, advice)

    async def _choose(self, commit: str | None, files: dict[str, RemoteFile]) -> Manifest:
        selection = select_files(self._model, files, self._dtypes)
        contents = {path: await self._read(files[path].url) for path in selection.paths if path in CHECKED}
        check_chat_model(self._model, contents)
        chosen = {path: await self._sized(files[path]) for path in selection.paths}
        await self._preview(selection, chosen, contents)
        return Manifest(self._model, self._hub, selection.dtype, selection.graph, [*chosen.values()], commit)

    async def _preview(
        self, selection: Selection, files: dict[str, RemoteFile], contents: dict[str, bytes]
    ) -> None:
        """Reads the graph, if it is a small file apart from the weights."""
        graph = files[selection.graph]
        if not selection.has_external_data or graph.size > SMALL_FILE:
            return
        if self._require:
            await self._require("graph")
        from tabthink.formats.onnx.preview import preview

        sizes = {path: file.size for path, file in files.items()}
        await preview(graph.path, sizes, contents | {graph.path: await self._read(graph.url)})

    async def _sized(self, file: RemoteFile) -> RemoteFile:
        """A caching proxy in front of a hub may list names only."""
        if file.size != UNLISTED:
            return file
        if (found := await self._probe(file.url, file.path)) is None:
            raise refusal(self._host, file.path, 404)
        return replace(file, size=found.size)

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

    async def _list(self) -> tuple[str | None, list[RemoteFile]]:
        silence: Unreachable | None = None
        # Twice: one dropped connection must not make a hub pass for a mirror, which has no hashes.
        for _ in range(2):
            try:
                if listed := await self._by_api():
                    return listed
                silence = None
                break
            except Unreachable as failure:
                silence = failure
        if self._hub != DEFAULT_HUB:
            for name, layout in itertools.product(CONFIGS, ("resolve/main/", "")):
                base = f"{self._hub}/{quote(self._model)}/{layout}"
                try:
                    config = await self._probe(base + name, name)
                except Unreachable as failure:
                    silence = failure
                    continue
                if config:
                    return None, await self._by_probing(base, config)
        raise silence or TabthinkError(
            "model_not_found",
            f"{self._host} has no public model named {self._model}.",
            "Check the name and the hub.",
            params={"reason": "hub", "host": self._host, "model": self._model},
        )

    async def _by_api(self) -> tuple[str, list[RemoteFile]] | None:
        name = quote(self._model)
        async with self._network.request(
            f"{self._hub}/api/models/{name}/revision/main?blobs=true"
        ) as response:
            raise_if_transient(response.head)
            if response.head.status != 200:
                return None
            body = await response.read(SMALL_FILE)
        try:
            info = parse_json(body)
            commit = str(info["sha"])
            files = []
            for sibling in info["siblings"]:
                path, lfs = sibling["rfilename"], sibling.get("lfs") or {}
                url = f"{self._hub}/{name}/resolve/{quote(commit)}/{quote(path)}"
                size = int(lfs.get("size", sibling.get("size", UNLISTED)))
                files.append(RemoteFile(path, url, size, lfs.get("sha256")))
        except (ValueError, TypeError, KeyError, AttributeError):
            return None
        return commit, files

    async def _by_probing(self, base: str, config: RemoteFile) -> list[RemoteFile]:
        files = [config]

        async def find(path: str) -> bool:
            # Many servers send a 404 without CORS headers, which looks like a dead line. It counts as
            # a 404 if it happens twice and the line is alive.
            for _ in range(2):
                with suppress(Unreachable):
                    if file := await self._probe(base + path, path):
                        files.append(file)
                    return file is not None
                await self._probe(config.url, config.path)
            return False

        for path in (TOKENIZER, *OPTIONAL):
            await find(path)
        for folder, dtype in itertools.product(("onnx/", ""), self._dtypes):
            if await find(graph := folder + GRAPHS[dtype]):
                if await find(f"{graph}_data"):
                    for part in range(1, MOST_DATA_FILES):
                        if not await find(f"{graph}_data_{part}"):
                            break
                else:
                    await find(f"{graph}.data")
                break
        return files

    async def _probe(self, url: str, path: str) -> RemoteFile | None:
        # Asking for a range turns compression off, so the length is the file's own.
        for method in ("HEAD", "GET"):
            async with self._network.request(url, method=method, start=0) as response:
                head = response.head
            raise_if_transient(head)
            if head.status not in (405, 501):
                break
        if head.status not in (200, 206) or head.is_page:
            return None
        whole = head.headers.get("content-range", "").rpartition("/")[2]
        size = int(whole) if whole.isdecimal() else head.length
        if size is None:
            size = len(await self._read(url))
        return RemoteFile(path, url, size, modified=head.headers.get("last-modified"))

    async def _read(self, url: str) -> bytes:
        name = url.rpartition("/")[2]
        async with self._network.request(url) as response:
            raise_if_transient(response.head)
            if response.head.status != 200 or response.head.is_page:
                raise refusal(self._host, name, response.head.status)
            body = await response.read(SMALL_FILE)
        if len(body) > SMALL_FILE:
            raise TabthinkError(
                "bad_download",
                f"{name} is larger than {in_words(SMALL_FILE)}.",
                "Only weights may be, and the server must give their Content-Length.",
                params={"reason": "large", "file": name, "limit": in_words(SMALL_FILE)},
            )
        return body


def refusal(host: str, path: str, status: int) -> TabthinkError:
    """The error for an answer that is not the file."""
    if status in (401, 403):
        advice = "The model may be private or gated. Download it yourself, and load its folder."
        return TabthinkError("forbidden", f"{host} refused {path} (status {status}).", advice)
    if status in (200, 206):
        advice = "If this network wants you to sign in, do that; then try again."
        return TabthinkError(
            "bad_download",
            f"{host} sent something else than {path}.",
            advice,
            params={"reason": "other", "host": host, "file": path},
        )
    return TabthinkError(
        "bad_download",
        f"{host} answered {status} for {path}.",
        "Try again later.",
        params={"reason": "status", "host": host, "file": path, "status": status},
    )
