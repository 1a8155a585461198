"""The graph to run, kept beside the model so that later starts skip the rewrite."""

import json
import zlib
from dataclasses import dataclass
from functools import cache
from importlib import resources

from tabthink.engine.plan import Plan
from tabthink.files import Files
from tabthink.model.runtime import Runtime
from tabthink.model.setup import Setup
from tabthink.protocol.codec import decode, encode

_REWRITER = ("engine", "graph", "graph/families")


@cache
def rewriter_version() -> int:
    """A checksum of the code that writes a program, as source or as bytecode. A changed rewriter starts afresh."""
    package = resources.files("tabthink")
    code = [
        file
        for folder in _REWRITER
        for file in package.joinpath(*folder.split("/")).iterdir()
        if file.is_file()
    ]
    return zlib.crc32(b"".join(file.read_bytes() for file in sorted(code, key=lambda file: file.name)))


@dataclass(slots=True)
class Program:
    graph: bytes
    plan: Plan
    #: What in the file's graph was not understood, if anything.
    problem: str


async def load_program(files: Files, runtime: Runtime, setup: Setup) -> Program:
    choices = (
        setup.graph,
        setup.context,
        setup.widen,
        setup.max_buffer,
        setup.plain,
        setup.device,
        setup.memory,
    )
    key = f"graph-{rewriter_version():08x}-{zlib.crc32(repr(choices).encode()):08x}"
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
        memory=setup.memory,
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
