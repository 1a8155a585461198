"""The place of the model in use."""

import asyncio
from collections.abc import Callable

from tabthink.errors import TabthinkError
from tabthink.model.reply import Replier


class Slot:
    """Holds the replier. Hold `turn` while generating or replacing it; waiters are served in order."""

    def __init__(self) -> None:
        self.turn = asyncio.Lock()
        self.replier: Replier | None = None
        #: Called after each `replace`.
        self.watchers: list[Callable[[], None]] = []

    def require(self) -> Replier:
        if self.replier is None:
            raise TabthinkError("not_loaded", "No model is loaded.", "Load one, and wait until it is ready.")
        return self.replier

    def replace(self, replier: Replier | None) -> None:
        """Closes the old replier. Pass None before opening a new model, so that two never share the GPU."""
        if self.replier is not None:
            self.replier.close()
        self.replier = replier
        for watcher in self.watchers:
            watcher()
