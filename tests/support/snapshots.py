"""Starts the site's Python workers from the memory of a Python that has booted already, which is far quicker.

A snapshot has only the modules that its worker imports as it starts, so what loads on demand still does.
"""

import json
import re
import subprocess
from functools import cache
from pathlib import Path

from filelock import FileLock

from tools.environment import CACHE, DIST, ROOT, digest, program

#: For each worker: the module that it starts with, and the groups of wheels that this needs.
WORKERS = {
    "worker.js": ("tabthink.browser.main", ["boot"]),
    "reader.js": ("tabthink.documents.entry", ["boot", "documents"]),
    "checker.js": ("tabthink.check.answers", ["boot", "maths", "checking"]),
}
SCRIPT = Path(__file__).with_name("snapshot.mjs")
LOADER = """
async function fromSnapshot(options) {
    const worker = location.pathname.slice(1);
    if (!WORKERS.includes(worker)) return REAL(options);
    const memory = await (await fetch(`/snapshots/${worker}.bin`, { cache: "no-store" })).arrayBuffer();
    const python = await REAL({ ...options, _loadSnapshot: memory });
    python.runPython("import random; random.seed()");
    return python;
}"""


@cache
def mounts():
    """Pyodide's loader, changed to take a snapshot, and the snapshots."""
    runtime = json.loads((ROOT / "web/generated/runtime.json").read_bytes())
    # The paths in it have their files' hashes.
    folder = (
        CACHE / "snapshots" / digest(json.dumps(runtime), SCRIPT.read_bytes(), Path(__file__).read_bytes())
    )
    folder.mkdir(parents=True, exist_ok=True)
    path, loader = f"{runtime['pyodide']}pyodide.mjs", folder / "pyodide.mjs"
    with FileLock(folder / "lock"):
        if not loader.exists():
            for worker, (module, groups) in WORKERS.items():
                files = [
                    runtime["stdlib"],
                    *(wheel for group in groups for wheel in runtime["groups"][group]),
                ]
                target = folder / f"{worker}.bin"
                subprocess.run(
                    [program("node"), SCRIPT, target, module, *(DIST / it for it in files)], check=True
                )
            source = (DIST / path).read_text("utf-8")
            export = re.search(r"([\w$]+) as loadPyodide", source)
            added = LOADER.replace("REAL", export[1]).replace("WORKERS", json.dumps([*WORKERS]))
            loader.write_text(source.replace(export[0], "fromSnapshot as loadPyodide") + added, "utf-8")
    return {f"/{path}": loader, "/snapshots/": folder}
