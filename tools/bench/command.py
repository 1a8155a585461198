"""`build.py bench`: gathers the site, the bench page and Transformers.js in one folder, then runs it or leaves it."""

import argparse
import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

from tabthink.backends.target import Target
from tabthink.model.model import Model
from tabthink.model.setup import Setup
from tabthink.native.files import FolderFiles
from tabthink.native.runtime import NativeRuntime
from tabthink.protocol.generation import Options
from tabthink.reply.pieces import Delta
from tabthink.reply.request import Control, Message, Request
from tools import site
from tools.bench import run
from tools.bench.pack import gather
from tools.environment import CACHE, ROOT, call, chromium
from tools.models import write_models

QUESTIONS = [
    "What is the capital of France?",
    "Name the planet that we live on.",
    "What colour is the sky on a clear day?",
    "Who wrote Romeo and Juliet?",
    "Count from one to ten.",
    # Some 4,500 tokens: more tiles of attention than a workgroup merges at once.
    " ".join(f"Box {box} holds {box * 7 % 90 + 10} apples." for box in range(100, 480))
    + " What do the boxes hold?",
]


#: Benchmarks that need no GPU, each a module beside this one.
SUITES = (
    "arrival",
    "shell",
    "drawing",
    "marks",
    "checking",
    "coverage",
    "native",
    "accuracy",
    "documents",
    "folders",
    "extraction",
    "reading",
    "scans",
    "guessing",
    "perplexity",
)


def main(arguments: list[str]) -> None:
    if arguments and arguments[0] in SUITES:
        site.build()
        os.environ["PYTHONPATH"] = str(ROOT / "py_worker")
        return call(sys.executable, "-m", f"tools.bench.{arguments[0]}", *arguments[1:])
    parser = argparse.ArgumentParser(
        prog="build.py bench",
        description="Measures Tabthink beside Transformers.js and llama.cpp.",
        epilog=f"Other benchmarks: build.py bench {'|'.join(SUITES)}",
    )
    parser.add_argument(
        "--pack", type=Path, metavar="DIR", help="only write a new folder that runs on a GPU host"
    )
    run.configure(parser, CACHE / "bench")
    parser.set_defaults(browser=chromium())
    options = parser.parse_args(arguments)
    if options.pack and options.pack.exists():
        parser.error(f"{options.pack} exists already: name a new folder")
    site.build()
    if {*run.NEED_TRAINED} & {*options.only}:
        _write_answers(options.models)
    folder = gather(options.pack) if options.pack else gather()
    if not options.pack:
        return run.measure(folder, options)
    if {*run.NEED_TRAINED} & {*options.only}:
        shutil.copytree(
            options.models / run.TRAINED,
            folder / "models" / run.TRAINED,
            ignore=shutil.ignore_patterns("*q4.onnx"),
        )
    return print(
        f"In {folder}, run `python -m tools.bench.run`. To make r1-twin there, it needs numpy and onnx."
    )


def _write_answers(models: Path) -> None:
    """Native onnxruntime's greedy answers from the file's own nodes, kept beside the model."""
    folder = models / run.TRAINED
    if not folder.exists():
        write_models(models, [folder.name])

    async def answers() -> dict[str, str]:
        setup = Setup(run.TRAINED, "onnx/model_q4f16.onnx", Target("cpu", plain=True))
        model = await Model.open(FolderFiles(folder), NativeRuntime(), setup)
        texts = {}
        for question in QUESTIONS:
            request = Request([Message("user", question)], Options(temperature=0, max_new_tokens=32))
            texts[question] = "".join(
                [p.text async for p in model.generate(request, Control()) if isinstance(p, Delta)]
            )
        return texts

    (folder / "answers.json").write_text(json.dumps(asyncio.run(answers())))
