"""Checking the device, and fetching, opening and managing models."""

from dataclasses import dataclass, field
from typing import Literal

from tabthink.protocol.conversation import ChatFailure
from tabthink.protocol.generation import Options
from tabthink.protocol.message import Command, Event

BrowserDevice = Literal["webgpu", "wasm"]
Dtype = Literal["q4f16", "q4", "q8", "fp16", "fp32"]
Use = Literal["maths", "general", "chat", "basic"]
#: `tight` may not fit in the device's memory. The last two are refused.
Fit = Literal["fits", "tight", "too_large", "unsupported"]
Stage = Literal["listing", "other_tab", "downloading", "retrying", "queued", "opening"]


@dataclass(slots=True)
class Check(Command):
    """Answered by `checked`, and then by an `error` if there is no WebGPU."""

    type = "check"


@dataclass(slots=True)
class LocalFile:
    """A file of a folder on disk: its path in the folder, and a `blob:` URL that reads it."""

    path: str
    url: str
    size: int
    modified: str = ""


@dataclass(slots=True)
class Choice:
    """Which model to run, and how. What is left out is chosen for the device."""

    #: `owner/name`, `owner/name:TYPE` for a GGUF file, or an address on the hub.
    model: str | None = None
    hub: str | None = None
    #: The path in the repository of the file with the weights, or of their index.
    file: str | None = None
    device: BrowserDevice | None = None
    dtype: Dtype | None = None
    context: int | None = None
    path: Literal["fast", "plain"] | None = None
    #: Copy the model from these files. Its hub is then `folder`.
    files: list[LocalFile] | None = None
    #: Comes back in `offer` or `ready`, to tell choices apart.
    ticket: int | None = None


@dataclass(slots=True)
class Load(Choice, Command):
    """Ends in `ready`, `load_stopped` or `error`. It replaces, in silence, a load that still downloads."""

    type = "load"


@dataclass(slots=True)
class Survey(Choice, Command):
    """Asks what the same `load` would download. Only the newest is answered, by `offer` or `error`."""

    type = "survey"
    #: List the repository's files even if the model is stored.
    browse: bool | None = None


@dataclass(slots=True)
class StopLoad(Command):
    """Stops a download. What has arrived is kept for the next `load`."""

    type = "stop_load"


@dataclass(slots=True)
class ListModels(Command):
    type = "list_models"


@dataclass(slots=True)
class DeleteModel(Command):
    """Stops the model's download or unloads it, and removes its files. Answered by `models`."""

    type = "delete_model"
    id: str


@dataclass(slots=True)
class KeepModel(Command):
    """Calls off a `delete_model` that still waits for the model's replies to end."""

    type = "keep_model"
    id: str


@dataclass(slots=True)
class Checked(Event):
    """What the browser offers."""

    status = "checked"
    webgpu: bool = False
    adapter: str = ""
    #: The adapter imitates a GPU on the CPU.
    software: bool = False
    f16: bool = False
    #: The largest buffer that a shader can bind, in bytes.
    max_buffer: int = 0
    jspi: bool = False
    #: The page is on HTTPS or loopback. Elsewhere a browser hides WebGPU and storage.
    secure: bool = True
    #: The device's memory in bytes, roughly. 0 where the browser does not say.
    memory: int = 0
    #: A phone or a tablet, whose system ends a tab that takes much memory.
    phone: bool = False


@dataclass(slots=True)
class OfferedFile:
    """One form of a model. A choice with its `file` and its `dtype` takes it."""

    file: str
    #: Only for safetensors.
    dtype: Dtype | None
    format: Literal["onnx", "gguf", "safetensors"]
    #: Its precision, or its type of GGUF.
    label: str
    #: The bytes to download, and about those that it takes in memory at the shortest default context.
    size: int
    memory: int
    fit: Fit
    chosen: bool


@dataclass(slots=True)
class Offer(Event):
    status = "offer"
    id: str
    model: str
    hub: str
    device: BrowserDevice
    total: int
    #: Bytes already in this browser.
    loaded: int
    #: Loading it needs no network.
    complete: bool
    ticket: int | None = None
    #: The bytes that are stored in the end, if the weights are quantised as they arrive.
    kept: int | None = None
    #: The repository's forms of the model, if it was listed.
    files: list[OfferedFile] | None = None
    #: The longest context that the model was trained for, if that is known.
    longest: int | None = None


@dataclass(slots=True)
class Loading(Event):
    status = "loading"
    data: str
    stage: Stage


@dataclass(slots=True)
class Initiate(Event):
    status = "initiate"
    file: str
    progress: float
    loaded: int
    total: int


@dataclass(slots=True)
class Progress(Event):
    status = "progress"
    file: str
    progress: float
    loaded: int
    total: int
    #: Bytes a second, and the time left for all files, once they can be told.
    rate: float | None = None
    seconds_left: float | None = None


@dataclass(slots=True)
class Done(Event):
    status = "done"
    file: str
    progress: float
    loaded: int
    total: int


@dataclass(slots=True)
class LoadStopped(Event):
    status = "load_stopped"


@dataclass(slots=True)
class Ready(Event):
    """Posted after the warm-up, and again whenever one of its fields changes."""

    status = "ready"
    model: str
    device: BrowserDevice
    #: What the weights are kept as: a `Dtype`, or a type of GGUF.
    dtype: str
    path: Literal["fast", "plain"]
    #: Why the path is plain; empty on the fast path.
    reason: str
    context: int
    warnings: list[str]
    #: What was chosen and why, for diagnostics.
    notes: dict[str, str]
    hub: str
    #: The model's id in `models`.
    id: str
    ticket: int | None = None
    #: What a reply gets if its options do not say.
    sampling: Options | None = None
    #: The `warnings` with their codes, for wording them in another language.
    cautions: list[ChatFailure] | None = None
    #: As in `offer`.
    longest: int | None = None


@dataclass(slots=True)
class Unloaded(Event):
    """The model of the last `ready` has left memory."""

    status = "unloaded"


@dataclass(slots=True)
class CatalogModel:
    model: str
    title: str
    licence: str
    #: The size of the weights that this device would download.
    size: int
    thinks: bool
    #: Small enough for the CPU.
    small: bool
    #: This project has run the published file.
    tested: bool
    good_for: Use = "chat"
    #: The context that it gets on this device, about the bytes that it takes once that is full, and whether the
    #: device can spare them.
    context: int = 0
    memory: int = 0
    fits: bool = True
    #: By published scores, it is clearly stronger than the default model.
    stronger: bool = False


@dataclass(slots=True)
class StoredModel:
    id: str
    model: str
    hub: str
    #: As in `ready`.
    dtype: str
    #: The bytes of its download, and those that have arrived.
    total: int
    loaded: int
    complete: bool
    #: With its model and its hub, and its dtype for safetensors, a choice of this `file` takes it.
    file: str = ""
    #: The bytes on disk.
    size: int = 0


@dataclass(slots=True)
class Models(Event):
    status = "models"
    #: The hub that the catalog is on.
    hub: str
    #: Bytes that the browser says this site may still store. Chromium gives a constant, so the page does not show it.
    free: int
    catalog: list[CatalogModel] = field(default_factory=list)
    stored: list[StoredModel] = field(default_factory=list)
    #: The catalog's strongest model that suits this device.
    recommended: str = ""
