"""Sends requests straight to dist/engine.js."""

import base64
import json
import os
import subprocess
from dataclasses import replace

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.native.files import FolderFiles
from tabthink.protocol.codec import encode
from tests.support.extras import EXTRAS, needs
from tests.support.sync import wait
from tools.environment import DIST, ROOT

STORE = """async (files) => {
    const root = await navigator.storage.getDirectory();
    for (const file of files) {
        const handle = await root.getFileHandle(file, { create: true });
        await (await fetch(`files/${file}`, { cache: "no-store" })).body.pipeTo(await handle.createWritable());
    }
}"""
DRIVE = """async ({ graph, requests }) => {
    const worker = new Worker("engine.js", { type: "module" });
    const answers = [];
    const bytes = Uint8Array.from(atob(graph), (character) => character.charCodeAt(0));
    const masks = requests.map(({ rows }) => rows?.map?.(({ draw }) => draw.mask && Uint8Array.from(draw.mask)));
    let count = requests.filter(({ op }) => op === "abandon").length;
    // Nothing is awaited, but for the kernels to compile.
    const waits = (id) => requests[id]?.op.startsWith("compile");
    const send = (id) => {
        if (id === requests.length) return;
        worker.postMessage({ request: JSON.stringify({ id, ...requests[id] }), buffers: id ? masks[id] : [bytes] });
        if (!waits(id)) send(id + 1);
    };
    send(0);
    await new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => {
            const { id, value, error } = JSON.parse(data);
            if (error || (waits(id) && value)) reject(error ?? value);
            answers[id] = value ?? null;
            if (waits(id)) send(id + 1);
            if (++count === requests.length) resolve();
        };
    });
    worker.terminate();
    return answers;
}"""


def compiled(path, device, **options):
    """`options` are a Target's."""
    target = replace(Target(device, 256, widen=True), **options)
    program = wait(compile_model(FolderFiles(path.parent), path.name, target))
    assert not program.problem or program.plan.states
    return program


def _task(program, device, requests, opening):
    requests = [{"op": "open", "plan": program.plan, "device": device, **opening}, *requests]
    return {"graph": base64.b64encode(program.graph).decode(), "requests": encode(requests)}


def run(page, site, folder, program, device, requests, **opening):
    """Opens a program whose files are in `folder`, sends all `requests` without waiting, and returns their answers."""
    site.mounts["/files/"] = folder
    if not page.url.startswith(site.url):
        page.goto(site.url + "/blank.html")
    page.evaluate(STORE, sorted({span.path for spans in program.plan.data.values() for span in spans} - {""}))
    return page.evaluate(DRIVE, _task(program, device, requests, opening))[1:]


def run_on_lavapipe(folder, program, requests, **opening):
    """As `run`, but in Node, on a software GPU that keeps compiled kernels on disk from one test to the next."""
    needs("node_modules/webgpu")
    driver = {
        "VK_DRIVER_FILES": str(needs("share/vulkan/icd.d/lvp_icd.*.json")),
        "LD_LIBRARY_PATH": str(EXTRAS / "lib"),
    }
    # Compiling is nearly all of these tests' time.
    driver |= {"GALLIVM_PERF": "nopt", "LP_NATIVE_VECTOR_WIDTH": "128"}
    script = (ROOT / "tests/support/engine-in-node.js").read_text("utf-8")
    command = ["node", "--input-type=module", "-e", script, DIST / "engine.js", folder, DRIVE]
    task = json.dumps(_task(program, "webgpu", requests, opening))
    answers = subprocess.check_output(command, input=task, text=True, cwd=EXTRAS, env=os.environ | driver)
    return json.loads(answers)[1:]


def drive(page, site, path, device, requests, **options):
    """As `run`, for the model whose weights are at `path`."""
    return run(page, site, path.parent, compiled(path, device, **options), device, requests)
