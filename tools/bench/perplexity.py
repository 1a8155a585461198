"""What the CPU's forms of the matrices cost in accuracy: `python build.py bench perplexity TEXT_FILE`.

The browser reads the text a token at a time. The file's own figure is native onnxruntime's, on the untouched graph.
"""

import argparse
import asyncio
import base64
import importlib
import math
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from playwright.sync_api import sync_playwright

from tabthink.engine.plan import Plan
from tabthink.graph.rewrite import rewrite
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeTokenizer
from tabthink.protocol.codec import encode
from tools.environment import CACHE, DIST, chromium
from tools.models import write_models
from tools.static import StaticServer

#: Gives minus the logarithm of the chance of each token after the first.
SURPRISES = """async ({ file, graph, plan, ids }) => {
    const handle = await (await navigator.storage.getDirectory()).getFileHandle(file, { create: true });
    await (await fetch(`files/${file}`)).body.pipeTo(await handle.createWritable());
    const worker = new Worker("engine.js", { type: "module" });
    const ask = (request, graph) => new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => (({ error, value }) => error ? reject(error) : resolve(value))(JSON.parse(data));
        worker.postMessage({ request: JSON.stringify({ id: 0, ...request }), buffers: graph && [graph] });
    });
    await ask({ op: "open", plan, device: "wasm" }, Uint8Array.from(atob(graph), (byte) => byte.charCodeAt(0)));
    const surprises = [];
    for (const [position, next] of ids.slice(1).entries()) {
        await ask({ op: "prefill", slot: 0, ids: [ids[position]], position });
        const logits = await ask({ op: "logits" });
        surprises.push(Math.log(logits.reduce((sum, logit) => sum + Math.exp(logit - logits[next]), 0)));
    }
    return surprises;
}"""


def own_perplexity(path: Path, ids: list[int]) -> float:
    untouched = importlib.import_module("tests.support.forward").Untouched(onnx.load(path))
    logits = untouched.logits(ids[:-1]).astype(np.float64)
    logits -= logits[np.arange(len(logits)), ids[1:], None]
    return math.exp(np.log(np.exp(logits).sum(axis=1)).mean())


def browser_perplexity(path: Path, graph: bytes, plan: Plan, ids: list[int]) -> float:
    task = {"file": path.name, "graph": base64.b64encode(graph).decode(), "plan": encode(plan), "ids": ids}
    with StaticServer({"/": DIST, "/files/": path.parent}) as server, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium()).new_page()
        page.goto(f"{server.url}/licenses.txt")
        return math.exp(np.mean(page.evaluate(SURPRISES, task)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench perplexity", description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--models", type=Path, default=CACHE / "bench", metavar="DIR")
    parser.add_argument("--model", default="local/smollm2-135m")
    parser.add_argument("--dtype", default="q4")
    parser.add_argument("--tokens", type=int, default=512)
    parser.add_argument("--memory", type=int, nargs="+", default=[2000], help="MB for the weights")
    options = parser.parse_args()
    if not (folder := options.models / options.model).exists():
        write_models(options.models, [folder.name])
    path = folder / f"onnx/model_{options.dtype}.onnx"
    ids = NativeTokenizer(str(folder / "tokenizer.json")).encode(options.text.read_text("utf-8"))
    ids = ids[: options.tokens]
    own = own_perplexity(path, ids)
    print(f"The file's own, over {len(ids)} tokens: {own:.3f}", flush=True)
    for memory in options.memory:
        rewriting = rewrite(FolderFiles(path.parent), path.name, context=len(ids), memory=memory * 10**6)
        graph, plan, _ = asyncio.run(rewriting)
        forms = Counter(conversion.into for conversion in plan.conversions)
        found = browser_perplexity(path, graph, plan, ids)
        print(f"In {memory} MB, {dict(forms)}: {found:.3f} ({found / own - 1:+.2%})", flush=True)


if __name__ == "__main__":
    main()
