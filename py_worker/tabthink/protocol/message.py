"""The bases of commands and events, and their names on the wire."""

from dataclasses import Field, dataclass
from typing import Any, ClassVar


@dataclass(slots=True)
class Command:
    """A message to the worker: `{type, data}`, with the fields inside `data`."""

    type: ClassVar[str]
    #: The fields stand beside `type`, not inside `data`.
    flat: ClassVar[bool] = False


@dataclass(slots=True)
class Event:
    """A message from the worker: `{status, ...fields}`."""

    status: ClassVar[str]


def wire_name(owner: type, field: Field[Any]) -> str:
    """Fields are camelCase on the wire, unless their class sets `snake_case`."""
    if getattr(owner, "snake_case", False):
        return field.name
    first, *rest = field.name.split("_")
    return first + "".join(word.title() for word in rest)
