"""Which model to run natively, and where its files are: in a folder, in one GGUF file, or on the hub."""

import asyncio
import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

import psutil

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.formats import format_of, parts_of
from tabthink.library.address import Address, address_of
from tabthink.library.catalog import DEFAULT_MODEL
from tabthink.library.device import onnx_order, setup_of
from tabthink.library.footprint import OVERHEAD, Room
from tabthink.library.selection import CONFIGS, Selection, select
from tabthink.library.variants import Ask, variants_in
from tabthink.model.model import Model
from tabthink.model.runtime import Runtime
from tabthink.model.setup import MAX_CONTEXT, MIN_CONTEXT
from tabthink.native.files import FolderFiles
from tabthink.protocol.loading import Dtype

CPU = Target("cpu", widen=True)
DTYPES: tuple[Dtype, ...] = get_args(Dtype)


@dataclass(slots=True)
class Source:
    """`model` is `owner/name`, looked for in `models` if that is given and on the hub if not; or a folder; or a GGUF
    file. A name or a folder may end in the type of a GGUF file, as in `:Q4_K_M`."""

    model: str | None = None
    models: Path | None = None
    dtype: Dtype | None = None
    context: int | None = None

    def __post_init__(self) -> None:
        """Refuses at once what can be told without the network or the weights."""
        if self.models is not None and not self.models.is_dir():
            raise TabthinkError("model_not_found", f"There is no folder {self.models}.")
        if self.dtype is not None and self.dtype not in DTYPES:
            raise TabthinkError("bad_option", f"`dtype` must be one of {', '.join(DTYPES)}.")
        if self.context is not None and not MIN_CONTEXT <= self.context <= MAX_CONTEXT:
            raise TabthinkError("bad_option", f"`context` must be between {MIN_CONTEXT} and {MAX_CONTEXT}.")
        if self.model:
            self._place()

    @property
    def name(self) -> str:
        address = self._address()[0]
        return f"{address.model}:{address.type}" if address.type else address.model

    def listed(self) -> list[str]:
        """The names of the models in `models`."""
        if (root := self.models) is None:
            return []
        signs = (*CONFIGS, "*.gguf")
        found = (path for depth in ("*", "*/*") for name in signs for path in root.glob(f"{depth}/{name}"))
        folders = {path.parent.relative_to(root).as_posix() for path in found}
        return sorted(folders | {parts_of(path.name)[0] for path in root.glob("*.gguf")})

    def in_the_page(self) -> dict[str, str] | None:
        """The fields by which a page takes this model from `models`, served as a hub that lists nothing."""
        address, folder = self._address()
        if not self.models or folder != self.models / address.model:
            return None
        found = self._ask(address).among(variants_in(FolderFiles(folder).paths))
        is_gguf = found and found[0].format == "gguf"
        return {"model": address.model} | ({"file": found[0].weights} if is_gguf else {})

    async def open(self, on_stage: Callable[[str], None] = lambda _: None) -> Model:
        """Downloads what is missing, with a progress bar on standard error, and loads the model."""
        ready: Future[tuple[Path, str, Runtime]] = Future()
        ready.set_running_or_notify_cancel()

        def prepare() -> None:
            try:
                # Imported here, so that a server starts at once and stays responsive.
                from tabthink.native.runtime import NativeRuntime

                ready.set_result((*self.locate(), NativeRuntime()))
            except Exception as error:
                ready.set_exception(error)

        # Not the loop's executor, which would keep Ctrl-C waiting for the download.
        threading.Thread(target=prepare, daemon=True).start()
        folder, weights, runtime = await asyncio.wrap_future(ready)
        setup = replace(setup_of(self._address()[0].model, weights, self._room().target), name=self.name)
        return await Model.open(FolderFiles(folder), runtime, setup, on_stage)

    def locate(self) -> tuple[Path, str]:
        """The folder that the model runs from, and its weights there. It blocks while they are fetched or quantised."""
        from tabthink.native.copies import find_copy, make_copy
        from tabthink.native.listings import FolderListing, HubListing, cached_folder, hub_errors

        address, folder = self._place()
        name, ask = address.model, self._ask(address)

        def selected(files: FolderListing | HubListing) -> Selection:
            return asyncio.run(select(name, files, ask, self._room()))

        if folder:
            selection = selected(local := FolderListing(folder))
            kept = make_copy(str(folder.resolve()), local, selection) if selection.recipes else folder
            return kept, selection.variant.weights
        # What is on this machine needs no network.
        cached, found = cached_folder(name), None
        with suppress(TabthinkError):
            found = selected(FolderListing(cached)) if cached else None
        if cached and found and not found.recipes:
            return cached, found.variant.weights
        if copy := find_copy(name, ask):
            return copy
        if cached and found:
            return make_copy(name, FolderListing(cached), found), found.variant.weights
        with hub_errors(name):
            selection = selected(remote := HubListing(name))
            if selection.recipes:
                return make_copy(name, remote, selection), selection.variant.weights
            # A graph comes after its external data, so that a cache which holds it is whole.
            for path in [*selection.small, *reversed(selection.large)]:
                remote.fetch(path)
        assert remote.folder
        return remote.folder, selection.variant.weights

    def _ask(self, address: Address) -> Ask:
        return Ask(onnx_order(CPU), self.dtype, address.type, address.file)

    def _room(self) -> Room:
        memory = psutil.virtual_memory().total
        return Room(
            replace(CPU, context=self.context or 0, spare=memory // 2 - OVERHEAD), memory // 2, memory
        )

    def _address(self) -> tuple[Address, Path | None]:
        """With its folder, if the model is given by its path or is in `models`."""
        names, text, type = self.listed(), self.model or "", None
        if not text and len(names) == 1:
            text = names[0]
        if text not in names and not Path(text).exists() and (tagged := re.fullmatch(r"(.+):(\w+)", text)):
            text, type = tagged[1], tagged[2].upper()
        path = self.models / text if self.models and text in names else Path(text)
        if format_of(text) == "gguf" and path.is_file():
            name = text if text in names else re.sub(r"-\d{5}-of-\d{5}$", "", path.stem)
            return Address(name, file=path.name), path.parent
        if text in names:
            return Address(text, type), path
        if text and path.is_dir() and (_is_surely_a_path(text) or _holds_a_model(path)):
            return Address(path.resolve().name, type), path
        if text and path.is_file():
            raise TabthinkError(
                "not_a_model", f"{text} is not a GGUF file.", "For any other format, give the model's folder."
            )
        if _is_surely_a_path(text) or (format_of(text) == "gguf" and not re.search(r":|\.co/", text)):
            raise TabthinkError("model_not_found", f"There is no file or folder {text}.")
        address = address_of(self.model)
        return address, self.models / address.model if self.models and address.model in names else None

    def _place(self) -> tuple[Address, Path | None]:
        """The folder is None for a model that is on the hub."""
        address, folder = self._address()
        if self.models and not folder:
            names, name = self.listed(), address.model
            advice = f"Choose one of: {', '.join(names)}." if names else "Put each model in OWNER/NAME there."
            which = f"the default model, {name}" if name == DEFAULT_MODEL and not self.model else name
            raise TabthinkError("model_not_found", f"{self.models} does not hold {which}.", advice)
        return address, folder


def _is_surely_a_path(text: str) -> bool:
    return text.startswith(".") or Path(text).is_absolute()


def _holds_a_model(folder: Path) -> bool:
    return any(next(folder.glob(name), None) for name in (*CONFIGS, "*.gguf", "*.safetensors"))
