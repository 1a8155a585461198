"""The worker with a model and nothing else: all of it in the npm package, and the start of it in the site."""

import json
from collections.abc import Callable

import tabthink_host as host

from tabthink.browser import library
from tabthink.browser.embedding import LazyEmbedding
from tabthink.browser.runtime import BrowserRuntime
from tabthink.handlers.bare import BareReplies
from tabthink.handlers.fetching import Fetches
from tabthink.protocol.codec import encode
from tabthink.worker import Worker


def assemble() -> tuple[Worker, BrowserRuntime, LazyEmbedding]:
    worker = Worker(lambda event: host.post(json.dumps(encode(event))))
    runtime = BrowserRuntime()
    BareReplies(worker)
    embedding = LazyEmbedding(worker)
    Fetches(worker, embedding.respond)
    library.attach(worker, runtime)
    return worker, runtime, embedding


def start() -> Callable[[str], None]:
    """Returns the function that takes each message, as JSON text."""
    return assemble()[0].receive_json
