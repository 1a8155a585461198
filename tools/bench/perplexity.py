"""A model's perplexity on a text, in each way that Tabthink computes: `python build.py bench perplexity`.

The method is `llama-perplexity`'s, so that the figures can be compared: the text is cut into runs of 512 tokens, and the
second half of each is scored. In a browser, each scored token is read again as a prompt, so that all that a token
attends to has gone the way of a prompt.
"""

import argparse
import asyncio
import math
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers

from tabthink.backends.compile import compile_model
from tabthink.backends.target import Target
from tabthink.engine.port import PAGE, Adjustments, Draw, Row
from tabthink.model.text_files import read_text_files
from tabthink.native.files import FolderFiles
from tools.bench.engine import ask_engine
from tools.bench.host import Host
from tools.bench.pack import packed
from tools.environment import chromium

RUN, UNSCORED = 512, 256
#: `chunk` and `rounded chunk` are our kernels, in float32 and with packed products.
WAYS = ("native", "wasm", "chunk", "rounded chunk")


def runs_of(weights: Path, text: str, count: int) -> list[list[int]]:
    source = asyncio.run(read_text_files(FolderFiles(weights.parent), weights.name)).tokenizer
    definition = source.decode() if isinstance(source, bytes) else Path(source).read_text("utf-8")
    ids = tokenizers.Tokenizer.from_str(definition).compile().encode(text, add_special_tokens=False).ids
    return [ids[start : start + RUN] for start in range(0, len(ids) - RUN + 1, RUN)][:count]


def natively(weights: Path, runs: list[list[int]]) -> list[float]:
    """The log-probability of each scored token."""
    from tabthink.native.forward import Run, open_forward

    files, found = FolderFiles(weights.parent), list[float]()
    program = asyncio.run(compile_model(files, weights.name, Target("cpu", RUN, widen=True)))
    forward = open_forward(files, program.graph, program.plan)
    for ids in runs:
        forward([Run(0, ids[:UNSCORED], 0)])
        logits = forward([Run(0, ids[UNSCORED:-1], UNSCORED)], RUN - UNSCORED - 1)[0].astype(np.float64)
        logits -= logits[np.arange(len(logits)), ids[UNSCORED + 1 :], None]
        found += list(-np.log(np.exp(logits).sum(axis=1)))
    return found


def in_a_browser(host: Host, weights: Path, runs: list[list[int]], way: str) -> list[float]:
    target = Target("wasm", RUN, memory=2 * 10**9) if way == "wasm" else Target("webgpu", RUN, kernels=True)
    program = asyncio.run(compile_model(FolderFiles(weights.parent), weights.name, target))
    pages = [*range(RUN // PAGE)]
    requests: list[dict[str, Any]] = [{"op": "grow", "pages": len(pages)}]
    if target.kernels:
        requests += [{"op": "choose_chunk", "kind": way}, {"op": "compile", "kind": "step", "rows": 1}]
    for ids in runs:
        requests.append({"op": "arrange", "slot": 0, "pages": pages, "source": 0, "length": 0})
        requests.append({"op": "prefill", "slot": 0, "ids": ids[:UNSCORED], "position": 0})
        for at in range(UNSCORED, RUN - 1):
            # The bias makes the engine pick the text's token. It reports the log-probability without the bias.
            forced = Draw(adjustments=Adjustments(biased=[ids[at + 1]], biases=[1e4], alternatives=0))
            requests.append({"op": "step", "rows": [Row(0, at, ids[at], forced)]})
            if target.kernels:
                requests.append({"op": "prefill", "slot": 0, "ids": [ids[at]], "position": at})
    answers = ask_engine(host, weights.parent, program, target.device, requests)
    return [answer[0]["logprobs"][0] for answer in answers if isinstance(answer, list)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench perplexity", description=__doc__)
    parser.add_argument(
        "weights", type=Path, help="a GGUF file, safetensors or their index, of a model with no state"
    )
    parser.add_argument("text", type=Path)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=["native"])
    parser.add_argument("--runs", type=int, default=16, help="as llama-perplexity's --chunks")
    parser.add_argument("--browser", default=chromium())
    parser.add_argument("--vulkan", action="store_true")
    options = parser.parse_args()
    runs = runs_of(options.weights, options.text.read_text("utf-8"), options.runs)
    for way in options.ways:
        if way == "native":
            found = natively(options.weights, runs)
        else:
            folder = packed()
            with Host(folder, folder, options.browser, vulkan=options.vulkan, timeout=3600) as host:
                found = in_a_browser(host, options.weights, runs, way)
        print(f"{way}: {math.exp(-np.mean(found)):.4f} over {len(found):,} tokens", flush=True)


if __name__ == "__main__":
    main()
