"""Sends requests straight to dist/engine.js."""

import json
import subprocess
from dataclasses import replace

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.native.files import FolderFiles
from tests.support.extras import EXTRAS, needs, on_lavapipe
from tests.support.sync import wait
from tools.bench.engine import task_of
from tools.environment import DIST, ROOT

DRIVER = ROOT / "tools/bench/page/drive-engine.js"
DRIVE = """async (task) => {
    const { store, drive } = await import("/drive-engine.js");
    await store(task);
    return drive(task);
}"""


def compiled(path, device, **options):
    """`options` are a Target's."""
    target = replace(Target(device, 256, widen=True), **options)
    program = wait(compile_model(FolderFiles(path.parent), path.name, target))
    assert not program.problem or program.plan.states
    return program


def run(page, site, folder, program, device, requests, **opening):
    """Opens a program whose files are in `folder`, sends all `requests` without waiting, and returns their answers."""
    site.mounts |= {"/files/": folder, "/drive-engine.js": DRIVER}
    if not page.url.startswith(site.url):
        page.goto(site.url + "/blank.html")
    return page.evaluate(DRIVE, task_of(program, device, requests, **opening))


def run_on_lavapipe(folder, program, requests, **opening):
    """As `run`, but in Node, on a software GPU that keeps compiled kernels on disk from one test to the next."""
    needs("node_modules/webgpu")
    script = (ROOT / "tests/support/engine-in-node.js").read_text("utf-8")
    command = ["node", "--input-type=module", "-e", script, DIST / "engine.js", folder, DRIVER]
    task = json.dumps(task_of(program, "webgpu", requests, **opening))
    answers = subprocess.check_output(command, input=task, text=True, cwd=EXTRAS, env=on_lavapipe())
    return json.loads(answers)


def drive(page, site, path, device, requests, **options):
    """As `run`, for the model whose weights are at `path`."""
    return run(page, site, path.parent, compiled(path, device, **options), device, requests)
