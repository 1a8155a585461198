"""A throttle that always makes the trailing call."""

import asyncio
from collections.abc import Callable


class Throttle:
    """After each `ask`, runs `action`: at once, or as soon as `interval` has passed since it last ran."""

    def __init__(self, interval: float, action: Callable[[], None]) -> None:
        self.interval = interval
        self._action = action
        self._due = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def ask(self) -> None:
        loop = asyncio.get_running_loop()
        if loop.time() >= self._due:
            self._run()
        elif self._timer is None:
            self._timer = loop.call_later(max(0.0, self._due - loop.time()), self._run)

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._timer = None

    def _run(self) -> None:
        self.cancel()
        self._due = asyncio.get_running_loop().time() + self.interval
        self._action()
