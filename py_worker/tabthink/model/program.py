"""What an engine runs for a model, compiled on its first start and recalled on later ones."""

import json

from tabthink.backends.target import Target
from tabthink.engine.plan import Plan, Program
from tabthink.files import Files
from tabthink.model.derived import keep, recall
from tabthink.model.runtime import Runtime
from tabthink.protocol.codec import decode, encode


async def load_program(files: Files, runtime: Runtime, weights: str, target: Target) -> Program:
    if kept := await recall(files, "program", (weights, target)):
        header, _, graph = kept.partition(b"\n")
        plan, problem = json.loads(header)
        return Program(graph, decode(Plan, plan), problem)
    await runtime.require("graph")
    from tabthink.backends.compile import compile_model

    program = await compile_model(files, weights, target)
    header = json.dumps([encode(program.plan), program.problem]).encode()
    await keep(files, "program", (weights, target), header + b"\n" + program.graph)
    return program
