"""Text recognition in the browser, which decodes the pictures and runs the models (web/worker/reader/recogniser.ts)."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyodide.ffi import JsException, to_js

from tabthink.documents.limits import refusal


class HostedRuntime:
    def __init__(self, host: Any) -> None:
        self._host = host

    async def decode(self, data: bytes, scale: float) -> NDArray[np.uint8]:
        picture = await self._host.decode(to_js(data), scale)
        return np.frombuffer(picture.data.to_bytes(), np.uint8).reshape(picture.height, picture.width, 4)[
            :, :, :3
        ]

    async def detect(self, picture: NDArray[np.float32]) -> NDArray[np.float32]:
        with _running():
            found = await self._host.detect(to_js(picture.ravel()), *picture.shape[1:])
        return np.frombuffer(found.to_bytes(), np.float32).reshape(picture.shape[1:])

    async def read(self, line: NDArray[np.float32]) -> tuple[list[int], list[float]]:
        with _running():
            classes, probabilities = (await self._host.read(to_js(line.ravel()), *line.shape[1:])).to_py()
        return classes, probabilities

    async def alphabet(self) -> str:
        return str(self._host.alphabet)


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except JsException:
        message = "could not be read by text recognition, which may need more memory than there is."
        raise refusal("recognition", message, "Close other tabs, and try again.") from None
