"""ONNX Runtime's result for a model's first layers, which our kernels are held to at every load."""

import asyncio
import json

from tabthink.browser.link import Link
from tabthink.engine.plan import REFERENCE_TOKENS, Reference
from tabthink.errors import TabthinkError
from tabthink.files import Files
from tabthink.model.derived import derived


async def reference_stream(files: Files, graph: bytes, reference: Reference) -> list[float | None] | None:
    """None if the runtime fails. It runs on the CPU, in a thread of its own, and only on a model's first start."""

    async def compute() -> bytes:
        link = Link()
        try:
            *_, stream = await asyncio.gather(
                link.open(files, graph, reference.plan, "wasm"),
                link.ask({"op": "prefill", "slot": 0, "ids": [*range(REFERENCE_TOKENS)], "position": 0}),
                link.ask({"op": "logits"}),
            )
        finally:
            link.close()
        return json.dumps(stream).encode()

    try:
        return list(json.loads(await derived(files, "reference", graph, compute)))
    except TabthinkError:
        return None
