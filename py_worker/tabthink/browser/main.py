"""Puts the browser's worker together."""

import json
from collections.abc import Callable

import tabthink_host as host

from tabthink.browser import benchmark, chats, library, remote
from tabthink.browser.runtime import BrowserRuntime
from tabthink.handlers.bare import BareReplies
from tabthink.protocol.codec import encode
from tabthink.worker import Worker


def start() -> Callable[[str], None]:
    """Returns the function that takes each message, as JSON text."""
    worker = Worker(lambda event: host.post(json.dumps(encode(event))))
    runtime = BrowserRuntime()
    BareReplies(worker)
    library.attach(worker, runtime)
    chats.attach(worker)
    remote.attach(worker)
    benchmark.attach(worker, runtime)
    return worker.receive_json
