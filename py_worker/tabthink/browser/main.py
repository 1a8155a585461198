"""Puts the browser's worker together."""

from collections.abc import Callable

from tabthink.browser import benchmark, chats, core, remote


def start() -> Callable[[str], None]:
    """Returns the function that takes each message, as JSON text."""
    worker, runtime, embedding = core.assemble()
    chats.attach(worker, embedding)
    remote.attach(worker)
    benchmark.attach(worker, runtime)
    return worker.receive_json
