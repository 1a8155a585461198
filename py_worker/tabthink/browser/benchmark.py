"""What only the browser can measure: its kernels, and Pyodide's memory."""

import gc

import pyodide_js

from tabthink.browser.runtime import BrowserRuntime
from tabthink.handlers.benchmark import Benchmarks
from tabthink.model.benchmark import LENGTHS
from tabthink.protocol.benchmark import Figure, Memory, ReadMemory
from tabthink.worker import Worker


def attach(worker: Worker, runtime: BrowserRuntime) -> None:
    async def profile() -> list[Figure]:
        return [
            Figure(f"At {length:,} tokens: {part}", seconds * 1000, "ms")
            for length in (LENGTHS[0], LENGTHS[-1])
            if runtime.engine
            for part, seconds in (await runtime.engine.profile(length)).items()
        ]

    def read_memory(_: ReadMemory) -> None:
        gc.collect()
        module = pyodide_js._module
        worker.post(Memory(module.HEAP8.length, len(gc.get_objects()), module._hiwire_num_refs()))

    Benchmarks(worker, profile)
    worker.on(ReadMemory, read_memory)
