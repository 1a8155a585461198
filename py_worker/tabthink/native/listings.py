"""`selection.Listing` natively: over a folder, and over a repository by huggingface_hub."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import huggingface_hub as hub
from huggingface_hub import constants, errors
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from tabthink.errors import TabthinkError
from tabthink.library.remote import MOST_SKIPPED
from tabthink.native.files import FolderFiles


class FolderListing(FolderFiles):
    async def measure(self, paths: Iterable[str]) -> None:
        pass

    def identity(self, path: str) -> str:
        """Changes when the file does."""
        facts = (self.folder / path).stat()
        return f"{facts.st_size} {facts.st_mtime_ns}"

    def fetch(self, path: str) -> Path:
        return self.folder / path

    @contextmanager
    def borrow(self, path: str, scratch: Path) -> Iterator[Path]:
        yield self.folder / path


class HubListing:
    """Its methods block. Use them within `hub_errors`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.paths = set(hub.list_repo_files(name))
        self._facts: dict[str, hub.HfFileMetadata] = {}
        #: In huggingface_hub's cache, once a file is there. Its name is the commit, which all later files come from.
        self.folder: Path | None = None

    def has(self, path: str) -> bool:
        return path in self.paths

    def size(self, path: str) -> int:
        return self._facts[path].size or 0

    def identity(self, path: str) -> str:
        return str(self._facts[path].etag)

    async def measure(self, paths: Iterable[str]) -> None:
        for path in {*paths} - self._facts.keys():
            self._facts[path] = hub.get_hf_file_metadata(self._url(path))

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        if path.endswith((".json", ".jinja")):
            return self.fetch(path).read_bytes()[offset:][:length]
        end = self.size(path) if length is None else min(offset + length, self.size(path))
        if end <= offset:
            return b""
        headers, data = build_hf_headers() | {"Range": f"bytes={offset}-{end - 1}"}, bytearray()
        with hub.get_session().stream(
            "GET",
            self._url(path),
            headers=headers,
            follow_redirects=True,
            timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT,
        ) as response:
            hub.hf_raise_for_status(response)
            skipped = 0 if response.status_code == 206 else offset
            for chunk in response.iter_bytes() if skipped <= MOST_SKIPPED else ():
                data += chunk
                if len(data) >= skipped + end - offset:
                    break
        return bytes(data[skipped : skipped + end - offset])

    def fetch(self, path: str) -> Path:
        """Into the cache, where it stays."""
        file = Path(hub.hf_hub_download(self._name, path, revision=self._commit))
        self.folder = file.parents[path.count("/")]
        return file

    @contextmanager
    def borrow(self, path: str, scratch: Path) -> Iterator[Path]:
        """The file, for a while. Unless the cache has it anyway, it is downloaded to `scratch` and deleted after use."""
        if isinstance(cached := hub.try_to_load_from_cache(self._name, path, revision=self._commit), str):
            yield Path(cached)
            return
        file = Path(hub.hf_hub_download(self._name, path, revision=self._commit, local_dir=scratch))
        # The hub tags a large file with its SHA-256. A fault would pass into the quantised copy, and stay there.
        with file.open("rb") as data:
            tag = self.identity(path)
            is_sound = len(tag) != 64 or hashlib.file_digest(data, "sha256").hexdigest() == tag
        if not is_sound:
            file.unlink()
            message = f"{path} does not have the SHA-256 that was listed, so it was not kept."
            raise TabthinkError("bad_download", message, "Try again.")
        yield file
        file.unlink()

    @property
    def _commit(self) -> str | None:
        return self.folder.name if self.folder else None

    def _url(self, path: str) -> str:
        return hub.hf_hub_url(self._name, path, revision=self._commit)


def cached_folder(name: str) -> Path | None:
    """What huggingface_hub's cache holds of the repository's main branch."""
    repository = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    main = repository / "refs/main"
    return repository / "snapshots" / main.read_text().strip() if main.is_file() else None


@contextmanager
def hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except TabthinkError:
        raise
    except errors.GatedRepoError as error:
        advice = "Accept its terms on its page, and sign in with `hf auth login`."
        raise TabthinkError("forbidden", f"{name} is gated.", advice) from error
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError) as error:
        message = f"The hub has no public model named {name}."
        raise TabthinkError("model_not_found", message, "Check the name.") from error
    except Exception as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        advice = "Try again, or name a model in a folder."
        raise TabthinkError("bad_download", f"{name} could not be downloaded ({cause}).", advice) from error
