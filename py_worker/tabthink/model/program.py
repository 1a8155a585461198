"""The graph to run, kept beside the model so that later starts skip the rewrite."""

import json
import zlib
from dataclasses import dataclass

from tabthink.model.setup import Setup
from tabthink.ports import Files, Plan, Runtime
from tabthink.protocol.codec import decode, encode

#: Raise this with any change to what graph/ writes, or to Plan.
REWRITER_VERSION = 1


@dataclass(slots=True)
class Program:
    graph: bytes
    plan: Plan
    #: What in the file's graph was not understood, if anything.
    problem: str


async def load_program(files: Files, runtime: Runtime, setup: Setup) -> Program:
    choices = (setup.graph, setup.context, setup.widen, setup.max_buffer, setup.plain, setup.device)
    key = f"graph-{REWRITER_VERSION}-{zlib.crc32(repr(choices).encode()):08x}"
    if (kept := await files.recall(key)) and (program := _unpack(kept)):
        return program
    await runtime.require("graph")
    from tabthink.graph.rewrite import rewrite

    graph, plan, problem = await rewrite(
        files,
        setup.graph,
        context=setup.context,
        widen=setup.widen,
        max_buffer=setup.max_buffer,
        plain=setup.plain,
        kernels=setup.device == "webgpu",
    )
    await files.keep(key, zlib.compress(json.dumps([encode(plan), problem]).encode() + b"\n" + graph, 1))
    return Program(graph, plan, problem)


def _unpack(kept: bytes) -> Program | None:
    """None for a damaged copy, which zlib's checksum shows."""
    try:
        header, _, graph = zlib.decompress(kept).partition(b"\n")
    except zlib.error:
        return None
    plan, problem = json.loads(header)
    return Program(graph, decode(Plan, plan), problem)
