"""The embedding model, which lets a search of files go by meaning."""

from dataclasses import dataclass
from typing import Literal

from tabthink.protocol.message import Command, Event


@dataclass(slots=True)
class EmbeddingModel(Command):
    """Answered by `embedding_state`, and during a download by many. Only `download` contacts the hub."""

    type = "embedding_model"
    action: Literal["look", "download", "pause", "delete"] = "look"
    hub: str | None = None


@dataclass(slots=True)
class EmbeddingState(Event):
    status = "embedding_state"
    state: Literal["absent", "downloading", "stored"]
    model: str
    #: Where it would come from.
    host: str
    size: int
    loaded: int
