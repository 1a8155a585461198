"""Sends requests straight to dist/engine.js."""

import base64

from tabthink.graph.rewrite import rewrite
from tabthink.native.files import FolderFiles
from tabthink.protocol.codec import encode
from tests.support.sync import wait

DRIVE = """async ({ file, graph, requests }) => {
    const root = await navigator.storage.getDirectory();
    const handle = await root.getFileHandle(file, { create: true });
    await (await fetch(`files/${file}`)).body.pipeTo(await handle.createWritable());
    const worker = new Worker("engine.js", { type: "module" });
    const answers = [];
    const bytes = Uint8Array.from(atob(graph), (character) => character.charCodeAt(0));
    const masks = requests.map(({ rows }) => rows?.map?.(({ draw }) => draw.mask && Uint8Array.from(draw.mask)));
    let count = requests.filter(({ op }) => op === "abandon").length;
    // Nothing is awaited, but for the kernels to compile.
    const send = (id) => {
        worker.postMessage({ request: JSON.stringify({ id, ...requests[id] }), buffers: id ? masks[id] : [bytes] });
        if (id + 1 < requests.length && requests[id].op !== "compile") send(id + 1);
    };
    send(0);
    await new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => {
            const { id, value, error } = JSON.parse(data);
            if (error) reject(error);
            answers[id] = value ?? null;
            if (requests[id]?.op === "compile") send(id + 1);
            if (++count === requests.length) resolve();
        };
    });
    worker.terminate();
    return answers;
}"""


def drive(page, site, path, device, requests, **options):
    """Opens the ONNX file at `path`, sends all `requests` without waiting, and returns their answers."""
    graph, plan, problem = wait(rewrite(FolderFiles(path.parent), path.name, context=256, **options))
    assert not problem or plan.states
    site.mounts["/files/"] = path.parent
    page.goto(site.url + "/blank.html")
    requests = [{"op": "open", "plan": plan, "device": device}, *requests]
    task = {"file": path.name, "graph": base64.b64encode(graph).decode(), "requests": encode(requests)}
    return page.evaluate(DRIVE, task)[1:]
