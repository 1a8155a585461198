"""The bases of commands and events, and their names on the wire."""

from contextvars import ContextVar
from dataclasses import Field, dataclass, field
from typing import Any, ClassVar, TypeVar

RequestId = str | int
#: The `requestId` of the command being handled, if its sender gave one.
current_request: ContextVar[RequestId | None] = ContextVar("current_request", default=None)


@dataclass(slots=True)
class Command:
    """A message to the worker: `{type, data, requestId?}`, with the fields inside `data`."""

    type: ClassVar[str]
    #: The fields stand beside `type`, not inside `data`.
    flat: ClassVar[bool] = False


@dataclass(slots=True)
class Event:
    """A message from the worker: `{status, ...fields}`."""

    status: ClassVar[str]
    #: That of the command which this event answers.
    request_id: RequestId | None = field(default=None, kw_only=True)


@dataclass(slots=True)
class Handled(Event):
    """A command with a `requestId` has ended with no error, or was called off. Its other answers came first."""

    status = "handled"


E = TypeVar("E", bound=Event)


def answer(event: E) -> E:
    """Marks `event` as the answer to the command being handled."""
    event.request_id = current_request.get()
    return event


def wire_name(owner: type, field: Field[Any]) -> str:
    """Fields are camelCase on the wire, unless their class, or their own metadata, sets `snake_case`."""
    if getattr(owner, "snake_case", False) or field.metadata.get("snake_case"):
        return field.name
    first, *rest = field.name.split("_")
    return first + "".join(word.title() for word in rest)
