"""Using an OpenAI-compatible server in place of a model in the tab."""

from dataclasses import dataclass

from tabthink.protocol.message import Command, Event


@dataclass(slots=True)
class UseServer(Command):
    """Ends in `server_ready`, `server_models` or `error`. A newer one replaces it, in silence.

    Afterwards every reply is written by that server, which is sent the conversation.
    """

    type = "use_server"
    url: str
    #: May be left out if the server has only one.
    model: str | None = None
    key: str | None = None
    #: Ask the server now whether it is there. Without this, nothing is sent before the first reply.
    verify: bool = True
    #: Comes back in `server_ready`, to tell choices apart.
    ticket: int | None = None


@dataclass(slots=True)
class CancelServer(Command):
    """Calls off a `use_server` that is still connecting, or waiting for replies to end."""

    type = "cancel_server"


@dataclass(slots=True)
class LeaveServer(Command):
    """Answered by `server_left`, once the replies that were already asked for have ended."""

    type = "leave_server"


@dataclass(slots=True)
class ServerModels(Event):
    """The server has several models: send `use_server` again with one."""

    status = "server_models"
    models: list[str]


@dataclass(slots=True)
class ServerReady(Event):
    status = "server_ready"
    #: The base URL, such as http://127.0.0.1:8000/v1.
    url: str
    model: str
    ticket: int | None = None


@dataclass(slots=True)
class ServerLeft(Event):
    """Nothing more goes to the server: it was left, or a `load` replaced it."""

    status = "server_left"
