"""Sends requests straight to the engine in a browser. web/worker/engine/messages.ts lists them."""

import base64
import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabthink.engine.plan import Program
from tabthink.protocol.codec import encode
from tools.bench.host import Figures, Host


def task_of(
    program: Program, device: str, requests: Sequence[dict[str, Any]], **opening: object
) -> dict[str, Any]:
    """What page/drive-engine.js takes. `opening` is added to the request that opens the model."""
    return {
        "files": sorted({span.path for spans in program.plan.data.values() for span in spans} - {""}),
        "graph": base64.b64encode(program.graph).decode(),
        "requests": encode([{"op": "open", "plan": program.plan, "device": device, **opening}, *requests]),
    }


def ask_engine(
    host: Host, folder: Path, program: Program, device: str, requests: Sequence[dict[str, Any]]
) -> list[Any]:
    """Opens a program whose files are in `folder`, and gives the answer to each request."""
    task = task_of(program, device, requests)
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as scratch:
        host.mounts["/files/"], host.mounts["/task.json"] = folder, Path(scratch, "task.json")
        host.mounts["/task.json"].write_text(json.dumps(task), encoding="utf-8")
        host.run({"scenario": "engine"}, figures)
    return list(figures["answers"]) if "answers" in figures else sys.exit("\n".join(figures["errors"]))
