"""Which model to run natively, and where its files are: in a folder, or on the hub."""

import asyncio
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.library.address import model_name
from tabthink.library.catalog import DEFAULT_MODEL
from tabthink.library.device import dtypes_for, setup_of
from tabthink.library.selection import CHECKED, CONFIGS, TOKENIZER, Selection, check_chat_model, select_files
from tabthink.model.model import Model
from tabthink.model.runtime import Runtime
from tabthink.model.setup import MAX_CONTEXT, MIN_CONTEXT
from tabthink.native.files import FolderFiles
from tabthink.protocol.loading import Dtype

CPU = Target("cpu", widen=True)


@dataclass(slots=True)
class Source:
    """`model` is `owner/name`, looked for in `models` if that is given and on the hub if not; or a folder."""

    model: str | None = None
    models: Path | None = None
    dtype: Dtype | None = None
    context: int | None = None

    def __post_init__(self) -> None:
        """Refuses at once what can be told without the network or the weights."""
        if self.models is not None and not self.models.is_dir():
            raise TabthinkError("model_not_found", f"There is no folder {self.models}.")
        if self.dtype is not None and self.dtype not in dtypes_for(CPU):
            raise TabthinkError("bad_option", f"`dtype` must be one of {', '.join(dtypes_for(CPU))}.")
        if self.context is not None and not MIN_CONTEXT <= self.context <= MAX_CONTEXT:
            raise TabthinkError("bad_option", f"`context` must be between {MIN_CONTEXT} and {MAX_CONTEXT}.")
        if self.model:
            self._folder()

    @property
    def name(self) -> str:
        if self._is_path():
            return Path(self.model or "").resolve().name
        names = self._listed()
        if self.model in names or (not self.model and len(names) == 1):
            return self.model or names[0]
        return model_name(self.model)

    async def open(self, on_stage: Callable[[str], None] = lambda _: None) -> Model:
        """Downloads what is missing, with a progress bar on standard error, and loads the model."""
        ready: Future[tuple[Path, Selection, Runtime]] = Future()
        ready.set_running_or_notify_cancel()

        def prepare() -> None:
            try:
                # Imported here, so that a server starts at once and stays responsive.
                from tabthink.native.runtime import NativeRuntime

                ready.set_result((*self._locate(), NativeRuntime()))
            except Exception as error:
                ready.set_exception(error)

        # Not the loop's executor, which would keep Ctrl-C waiting for the download.
        threading.Thread(target=prepare, daemon=True).start()
        folder, selection, runtime = await asyncio.wrap_future(ready)
        setup = setup_of(self.name, selection.graph, replace(CPU, context=self.context or 0))
        return await Model.open(FolderFiles(folder), runtime, setup, on_stage)

    def _is_path(self) -> bool:
        if not self.model or self.model in self._listed():
            return False
        return any(Path(self.model, name).is_file() for name in CONFIGS)

    def _listed(self) -> list[str]:
        if (root := self.models) is None:
            return []
        found = (path for depth in ("*", "*/*") for name in CONFIGS for path in root.glob(f"{depth}/{name}"))
        return sorted({path.parent.relative_to(root).as_posix() for path in found})

    def _folder(self) -> Path | None:
        """None for a model that is on the hub."""
        if self._is_path():
            return Path(self.model or "")
        if self.model and (self.model.startswith(".") or Path(self.model).is_absolute()):
            raise TabthinkError("model_not_found", f"{self.model} is not a folder with a config.json.")
        name = self.name
        if self.models is None:
            return None
        if name not in (names := self._listed()):
            advice = f"Choose one of: {', '.join(names)}." if names else "Put each model in OWNER/NAME there."
            which = f"the default model, {name}" if name == DEFAULT_MODEL and not self.model else name
            raise TabthinkError("model_not_found", f"{self.models} does not hold {which}.", advice)
        return self.models / name

    def _locate(self) -> tuple[Path, Selection]:
        dtypes = [self.dtype] if self.dtype else dtypes_for(CPU)
        if folder := self._folder():
            return folder, _select(self.name, folder, dtypes)
        return _fetch(self.name, dtypes)


def _select(name: str, folder: Path, dtypes: Sequence[Dtype]) -> Selection:
    files = [*folder.glob("*"), *folder.glob("onnx/*")]
    paths = [file.relative_to(folder).as_posix() for file in files if file.is_file()]
    selection = select_files(name, paths, dtypes)
    _check(name, folder, selection.small)
    return selection


def _check(name: str, folder: Path, paths: Sequence[str]) -> None:
    check_chat_model(name, {path: (folder / path).read_bytes() for path in paths if path in CHECKED})


def _preview(selection: Selection, graph: Path, folder: Path) -> None:
    from tabthink.formats.onnx.preview import preview

    contents = {path: (folder / path).read_bytes() for path in selection.small if path in CONFIGS}
    contents[selection.graph] = graph.read_bytes()
    asyncio.run(preview(selection.graph, dict.fromkeys(selection.paths, sys.maxsize), contents))


def _fetch(name: str, dtypes: Sequence[Dtype]) -> tuple[Path, Selection]:
    """A model in huggingface_hub's cache needs no network."""
    from huggingface_hub import errors, hf_hub_download, list_repo_files, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(name, TOKENIZER), str):
            with suppress(TabthinkError):
                return Path(cached).parent, _select(name, Path(cached).parent, dtypes)
        selection = select_files(name, list_repo_files(name), dtypes)
        folder = Path(hf_hub_download(name, selection.small[0])).parent
        commit = folder.name
        for path in selection.small[1:]:
            hf_hub_download(name, path, revision=commit)
        _check(name, folder, selection.small)
        if selection.has_external_data:
            with tempfile.TemporaryDirectory() as scratch:
                graph = hf_hub_download(name, selection.graph, revision=commit, local_dir=scratch)
                _preview(selection, Path(graph), folder)
        # The graph comes after its external data, so that a cache which holds it is whole.
        for path in reversed(selection.paths[len(selection.small) :]):
            hf_hub_download(name, path, revision=commit)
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
    return folder, selection
