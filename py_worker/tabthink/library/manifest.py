"""A model's files as a hub listed them. Stored beside the files as manifest.json."""

from dataclasses import dataclass
from hashlib import sha256

from tabthink.protocol.loading import Dtype

#: The hub of a model that was copied from a folder.
FOLDER = "folder"


@dataclass(slots=True)
class RemoteFile:
    path: str
    url: str
    size: int
    sha256: str | None = None
    #: Stands in for the hash on a mirror or in a folder, to tell that a file was replaced.
    modified: str | None = None
    #: It arrived whole and passed its checks.
    verified: bool = False

    def identity(self) -> object:
        """Equal for two listings of the same bytes. A hub's URL holds the commit."""
        return self.path, self.size, self.sha256 or self.modified or self.url


@dataclass(slots=True)
class Manifest:
    model: str
    hub: str
    dtype: Dtype
    graph: str
    files: list[RemoteFile]
    commit: str | None = None

    @property
    def id(self) -> str:
        return id_of(self.hub, self.model, self.dtype)

    @property
    def total(self) -> int:
        return sum(file.size for file in self.files)


def id_of(hub: str, model: str, dtype: Dtype) -> str:
    """The hub is part of it, so that no mirror can stand in for another hub's model."""
    return sha256(f"{hub}\n{model}\n{dtype}".encode()).hexdigest()[:20]
