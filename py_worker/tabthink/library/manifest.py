"""A model's files as a hub listed them. Stored beside the files as manifest.json."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from tabthink.library.variants import Variant
from tabthink.protocol.codec import decode

#: The hub of a model that was copied from a folder.
FOLDER = "folder"
VERSION = 2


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
    #: Its size on disk, if it is quantised as it arrives.
    kept: int | None = None
    #: For such a file from a folder, the hash of a part of it, as its bytes cannot be compared later.
    sample: str | None = None

    @property
    def stored_size(self) -> int:
        return self.kept or self.size

    def identity(self) -> object:
        """Equal for two listings of the same bytes. A hub's URL holds the commit."""
        return self.path, self.size, self.sample, self.sha256 or self.modified or self.url


@dataclass(slots=True)
class Manifest:
    model: str
    hub: str
    #: These two are its `Variant`.
    dtype: str
    weights: str
    files: list[RemoteFile]
    commit: str | None = None
    #: What the weights are, where a file's name does not say.
    holds: str | None = None
    #: The longest context that the model was trained for.
    context: int | None = None
    version: int = VERSION

    @property
    def variant(self) -> Variant:
        return Variant(self.weights, self.dtype)

    @property
    def id(self) -> str:
        return id_of(self.hub, self.model, self.variant)

    @property
    def label(self) -> str:
        return self.holds or self.dtype

    @property
    def total(self) -> int:
        """The bytes to download."""
        return sum(file.size for file in self.files)

    @property
    def stored_size(self) -> int:
        return sum(file.stored_size for file in self.files)


def read_manifest(value: Any) -> Manifest:
    """Of any version. Version 1 knew only ONNX, and called the weights `graph`."""
    if isinstance(value, dict) and "version" not in value:
        value = value | {"weights": value.get("graph")}
    return decode(Manifest, value)


def id_of(hub: str, model: str, variant: Variant) -> str:
    """The hub is part of it, so that no mirror can stand in for another hub's model."""
    key = variant.dtype if variant.format == "onnx" else f"{variant.dtype}\n{variant.weights}"
    return sha256(f"{hub}\n{model}\n{key}".encode()).hexdigest()[:20]
