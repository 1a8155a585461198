"""The socket, and uvicorn on it."""

import ipaddress
import socket

import uvicorn
from starlette.types import ASGIApp

from tabthink.errors import TabthinkError
from tabthink.server.queue import Queue


def bind(host: str, port: int, *, public: bool) -> socket.socket:
    """A listening socket. Unless `public`, its address must be loopback."""
    if not 0 <= port <= 65535:
        raise TabthinkError("bad_option", f"The port must be between 0 and 65535, not {port}.")
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        if not public and not ipaddress.ip_address(address[0]).is_loopback:
            advice = "Set TABTHINK_API_KEY, or pass --api-key."
            raise TabthinkError(
                "key_needed", f"Other machines can reach {host}, so it needs an API key.", advice
            )
        listening = socket.create_server(address, family=family, backlog=512)
    except OSError as error:
        message = f"Port {port} of {host} cannot be used ({str(error.strerror).partition(' (')[0]})."
        raise TabthinkError("bad_address", message, "Choose another with --port or --host.") from None
    # Connections inherit it, and asyncio sets it only on sockets of its own making.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


class Listener(uvicorn.Server):
    def __init__(self, app: ASGIApp, queue: Queue) -> None:
        # No access log: the address of a GET holds its prompt.
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=3
        )
        super().__init__(config)
        self._queue = queue

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._queue.close()
        await super().shutdown(sockets)
