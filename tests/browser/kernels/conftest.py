"""Two GPUs made of software: SwiftShader in Chromium for float32, and lavapipe in Node for float16."""

import base64
import json
import os
import subprocess

import numpy as np
import pytest

from tabthink.protocol.codec import encode
from tests.support.extras import EXTRAS, needs
from tools.environment import ROOT
from tools.static import StaticServer

BUNDLE = """
import { build } from "vite";
const lib = { entry: "tests/support/kernel-runner.js", formats: ["es"], fileName: () => "runner.mjs" };
await build({ configFile: false, logLevel: "error", build: { lib, outDir: process.argv[1], emptyOutDir: false } });
"""
IN_PAGE = """async (task) => {
    const { run } = await import("./runner.mjs");
    const read = async (name) => (await fetch(name, { cache: "no-store" })).arrayBuffer();
    const written = {};
    await run(navigator.gpu, task, read, async (name, bytes) => {
        const reader = new FileReader();
        await new Promise((resolve) => Object.assign(reader, { onload: resolve }).readAsDataURL(new Blob([bytes])));
        written[name] = reader.result.split(",")[1];
    });
    return written;
}"""
IN_NODE = """
import { readFileSync, writeFileSync } from "node:fs";
import { create, globals } from "webgpu";
const folder = process.argv[1];
const { run } = await import(`${folder}/runner.mjs`);
Object.assign(globalThis, globals, { provider: create([]) });
const read = (name) => new Uint8Array(readFileSync(`${folder}/${name}`)).buffer;
const write = (name, bytes) => writeFileSync(`${folder}/${name}`, Buffer.from(bytes));
await run(provider, JSON.parse(readFileSync(0)), read, write);
process.exit();
"""


class Gpu:
    def __init__(self, kind, folder, start):
        self.type, self.stored, self._folder, self._start = kind, np.dtype(kind), folder, start

    def run(self, plan, buffers, wanted, steps):
        """For each of `steps`, the `wanted` buffers after it, shaped as they were given."""
        for name, array in buffers.items():
            (self._folder / name).write_bytes(array.tobytes() + bytes(-array.nbytes % 4))
        self._start(
            encode({"type": self.type, "plan": plan, "given": [*buffers], "wanted": wanted, "steps": steps})
        )
        return [
            {name: self._read(f"{name}.{index}", buffers[name]) for name in wanted}
            for index in range(len(steps))
        ]

    def _read(self, name, like):
        return np.fromfile(self._folder / name, like.dtype, like.size).reshape(like.shape)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("kernels")
    subprocess.run(["node", "--input-type=module", "-e", BUNDLE, made], cwd=ROOT, check=True)
    (made / "index.html").write_text("<!doctype html><title>Kernels</title>")
    return made


@pytest.fixture(scope="module")
def swiftshader(folder, browser):
    with StaticServer({"/": folder}) as server, browser.new_page() as page:
        page.goto(server.url + "/")

        def start(task):
            for name, data in page.evaluate(IN_PAGE, task).items():
                (folder / name).write_bytes(base64.b64decode(data))

        yield Gpu("float32", folder, start)


@pytest.fixture(scope="module")
def lavapipe(folder):
    driver = needs("share/vulkan/icd.d/lvp_icd.*.json")
    needs("node_modules/webgpu")
    environment = os.environ | {"VK_DRIVER_FILES": str(driver), "LD_LIBRARY_PATH": str(EXTRAS / "lib")}

    def start(task):
        command = ["node", "--input-type=module", "-e", IN_NODE, folder]
        subprocess.run(command, input=json.dumps(task), text=True, cwd=EXTRAS, env=environment, check=True)

    return Gpu("float16", folder, start)


@pytest.fixture(params=["swiftshader", "lavapipe"])
def gpu(request):
    return request.getfixturevalue(request.param)
