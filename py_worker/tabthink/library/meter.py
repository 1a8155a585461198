"""A download as events: bytes that never go back, a rate and the time left."""

import time
from collections import deque
from collections.abc import Callable

from tabthink.library.manifest import Manifest
from tabthink.protocol.loading import Done, Initiate, Progress
from tabthink.protocol.message import Event

#: The rate is the mean over this many seconds.
WINDOW = 5.0


class Meter:
    def __init__(self, post: Callable[[Event], None], clock: Callable[[], float] = time.monotonic) -> None:
        self._post = post
        self._clock = clock
        self._totals: dict[str, int] = {}
        self._loaded: dict[str, int] = {}
        self._done: set[str] = set()
        self._samples: deque[tuple[float, int]] = deque()

    def start(self, manifest: Manifest, sizes: dict[str, int]) -> None:
        """Announces each file once, however often it is called."""
        for file in manifest.files:
            known = file.path in self._totals
            self._totals[file.path] = file.size
            if known:
                self.advance(file.path, sizes[file.path])
            else:
                self._loaded[file.path] = sizes[file.path]
                self._post(Initiate(*self._fields(file.path)))

    def advance(self, path: str, loaded: int) -> bool:
        """Whether the file got further than ever before."""
        loaded = min(loaded, self._totals[path])
        if loaded <= self._loaded[path]:
            return False
        self._loaded[path] = loaded
        now, so_far = self._clock(), sum(self._loaded.values())
        self._samples.append((now, so_far))
        while len(self._samples) > 2 and now - self._samples[1][0] > WINDOW:
            self._samples.popleft()
        then, before = self._samples[0]
        event = Progress(*self._fields(path))
        if now - then >= 0.5 and so_far > before:
            event.rate = (so_far - before) / (now - then)
            event.seconds_left = (sum(self._totals.values()) - so_far) / event.rate
        self._post(event)
        return True

    def finish(self) -> None:
        """Ends the files that are still open."""
        for path in self._totals:
            self.done(path)

    def done(self, path: str) -> None:
        if path not in self._done:
            self._done.add(path)
            self._loaded[path] = self._totals[path]
            self._post(Done(*self._fields(path)))

    def _fields(self, path: str) -> tuple[str, float, int, int]:
        loaded, total = self._loaded[path], self._totals[path]
        return path, 100 * loaded / total if total else 100.0, loaded, total
