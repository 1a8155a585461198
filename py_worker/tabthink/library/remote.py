"""A repository's files where they are, read in parts."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from tabthink.errors import TabthinkError
from tabthink.library.backoff import raise_if_transient
from tabthink.library.manifest import RemoteFile
from tabthink.library.ports import Network, Transient
from tabthink.library.selection import SMALL_FILE
from tabthink.library.sizes import in_words

UNLISTED = -1
#: From a server that ignores ranges, no more than this is read to reach a part. It covers any header.
MOST_SKIPPED = 64 << 20


class RemoteFiles:
    """`selection.Listing` over the network."""

    def __init__(self, network: Network, host: str) -> None:
        self._network, self._host = network, host
        self.files: dict[str, RemoteFile] = {}
        self._read: dict[tuple[str, int, int | None], bytes] = {}

    @property
    def paths(self) -> Collection[str]:
        return self.files.keys()

    def has(self, path: str) -> bool:
        return path in self.files

    def size(self, path: str) -> int:
        return self.files[path].size

    async def measure(self, paths: Iterable[str]) -> None:
        """A caching proxy in front of a hub may list names only."""
        for file in [self.files[path] for path in paths if self.size(path) == UNLISTED]:
            if (found := await self.probe(file.url, file.path)) is None:
                raise refusal(self._host, file.path, 404)
            self.files[file.path] = replace(file, size=found.size)

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        if (data := self._read.get((path, offset, length))) is None:
            file = self.files[path]
            data = (
                (await self._whole(file.url))[offset:]
                if length is None
                else await self._part(file, offset, length)
            )
            self._read[path, offset, length] = data
        return data

    async def probe(self, url: str, path: str) -> RemoteFile | None:
        """The file at `url`, if there is one."""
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
            size = len(await self._whole(url))
        return RemoteFile(path, url, size, modified=head.headers.get("last-modified"))

    async def _part(self, file: RemoteFile, offset: int, length: int) -> bytes:
        if (length := min(length, file.size - offset)) <= 0:
            return b""
        async with self._network.request(file.url, start=offset, length=length) as response:
            head = response.head
            raise_if_transient(head)
            if head.status not in (200, 206) or head.is_page:
                raise refusal(self._host, file.path, head.status)
            skipped = offset if head.status == 200 else 0
            if skipped > MOST_SKIPPED:
                return b""
            data = (await response.read(skipped + length))[skipped : skipped + length]
        if len(data) < length:
            raise Transient("the connection closed early")
        return data

    async def _whole(self, url: str) -> bytes:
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
