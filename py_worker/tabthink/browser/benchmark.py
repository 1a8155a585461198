"""What only the browser can measure: its kernels, and Pyodide's memory."""

import gc

import pyodide_js

from tabthink.browser.runtime import BrowserRuntime
from tabthink.handlers.benchmark import Benchmarks
from tabthink.model.benchmark import LENGTHS, TOGETHER
from tabthink.protocol.benchmark import Figure, Memory, ReadMemory
from tabthink.worker import Worker


def attach(worker: Worker, runtime: BrowserRuntime) -> None:
    async def profile() -> list[Figure]:
        if (engine := runtime.engine) is None:
            return []
        batches = await engine.batching_ready()
        passes = {f"At {length:,} tokens": ("step", 1, length) for length in (LENGTHS[0], LENGTHS[-1])}
        if batches:
            passes[f"{TOGETHER} rows at {LENGTHS[0]} tokens"] = ("step", TOGETHER, LENGTHS[0])
        passes[f"A prompt of {LENGTHS[1]:,} tokens"] = ("chunk", LENGTHS[1], LENGTHS[1] - 1)
        profiles = {title: await engine.trials.profile(*each) for title, each in passes.items()}
        figures = [
            Figure(f"{title}: {part}", seconds * 1000, "ms")
            for title, parts in profiles.items()
            for part, seconds in parts.items()
        ]
        # With a short context, the matrices are nearly all that a step reads.
        if seconds := next(iter(profiles.values())).get("whole pass"):
            figures.insert(
                0, Figure("Memory bandwidth reached", engine.trials.step_bytes / seconds / 1e9, "GB/s")
            )
        return figures

    def read_memory(_: ReadMemory) -> None:
        gc.collect()
        module = pyodide_js._module
        worker.post(Memory(module.HEAP8.length, len(gc.get_objects()), module._hiwire_num_refs()))

    Benchmarks(worker, profile)
    worker.on(ReadMemory, read_memory)
