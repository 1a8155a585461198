"""The benchmark's plan. In a packed folder, `python -m tools.bench.run` starts it with no other part of the project."""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path

from tools.bench.cuda import measure_natively, native_table
from tools.bench.host import Figures, Host
from tools.bench.llama import gguf_of, llama_table, measure_llama, shape_in
from tools.bench.pack import packed
from tools.bench.records import read_records
from tools.bench.table import table
from tools.models.shapes import SHAPES

BOTH = ("download", "visit", "speed")
OURS = (
    "long",
    "button",
    "stop",
    "schema",
    "longest",
    "plain",
    "answers",
    "among",
    "guessing",
    "return",
    "app",
    "together",
    "forks",
    "soak",
)
#: These run only when they are named: `tool` needs a trained `--model`, `tuning` a real GPU, and `same` a `--baseline`.
ON_REQUEST = ("tool", "tuning", "same")
TRAINED = "local/smollm2-135m"
NEED_TRAINED = ("answers", "among", "guessing")
ESSAYS = [
    f"Explain {topic} in detail."
    for topic in (
        "photosynthesis",
        "how a bicycle works",
        "the water cycle",
        "binary search",
        "inflation",
        "tides",
    )
]


def configure(parser: argparse.ArgumentParser, models: Path) -> None:
    parser.add_argument(
        "--models", type=Path, default=models, metavar="DIR", help="test models are made here if missing"
    )
    parser.add_argument("--model", default="local/r1-twin")
    parser.add_argument("--trained", default=TRAINED, help="for " + ", ".join(NEED_TRAINED))
    parser.add_argument(
        "--questions",
        type=Path,
        metavar="FILE",
        help="for among, guessing and same: JSON Lines of `question`",
    )
    parser.add_argument("--device", default="webgpu", choices=("webgpu", "wasm"))
    parser.add_argument("--dtype", default="q4f16")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=BOTH + OURS + ON_REQUEST,
        default=BOTH + OURS,
        metavar="SCENARIO",
        help="%(choices)s",
    )
    parser.add_argument("--no-peer", action="store_true", help="leave Transformers.js out")
    parser.add_argument("--llama", action="store_true", help="run llama.cpp too, in `speed` and `together`")
    parser.add_argument("--llama-bench", type=Path, metavar="PROGRAM", help="run native llama.cpp too")
    parser.add_argument("--isolated", action="store_true", help="isolate the pages, which allows threads")
    parser.add_argument(
        "--lengths", type=int, nargs="+", choices=(32, 2048), default=[32, 2048], help="of prompts"
    )
    parser.add_argument(
        "--baseline", type=Path, metavar="DIR", help="another build of the site, for `app` and `same`"
    )
    parser.add_argument("--counts", type=int, nargs="+", default=[1, 2, 4, 8, 16], help="of replies together")
    parser.add_argument("--runs", type=int, default=3, help="runs for each median")
    parser.add_argument("--tokens", type=int, default=512, help="new tokens in each run")
    parser.add_argument("--long-tokens", type=int, default=1000, help="the same for replies together")
    parser.add_argument("--peer-tokens", type=int, default=128, help="the same for the peers")
    parser.add_argument(
        "--peer-session",
        type=json.loads,
        default={},
        metavar="JSON",
        help="Transformers.js's `session_options`",
    )
    parser.add_argument(
        "--sampling", type=json.loads, default={}, metavar="JSON", help="options for Tabthink's replies"
    )
    parser.add_argument("--replies", type=int, default=300, help="replies in the soak")
    parser.add_argument("--browser", help="the path of Chromium")
    parser.add_argument(
        "--vulkan", action="store_true", help="add the flags that headless Linux needs for an NVIDIA GPU"
    )
    parser.add_argument("--timeout", type=float, default=600, help="seconds for each scenario")
    parser.add_argument("--json", type=Path, default=Path("bench.json"), metavar="FILE")


def measure(folder: Path, options: argparse.Namespace) -> None:
    browser = options.browser or shutil.which("chromium") or sys.exit("Name a Chromium with --browser.")
    if "same" in options.only and not options.baseline:
        sys.exit("`same` compares two builds: name the other one with --baseline.")
    if not (options.models / options.model).exists():
        from tools.models import write_models

        write_models(options.models, [options.model.removeprefix("local/")])
    native = options.models / options.trained / "answers.json"
    expected = json.loads(native.read_bytes()) if native.exists() else {}
    results: dict[str, Figures] = {
        "ours": {"nativeAnswers": list(expected.values())},
        "peer": {},
        "llama": {},
        "baseline": {},
        "native": {},
        "machine": _machine(browser),
    }
    model = options.models / options.model
    gguf = next(model.glob("*.gguf"), None)
    choice = {"model": options.model, "device": options.device}
    choice |= {"file": gguf.name} if gguf else {"dtype": options.dtype}
    shared = {
        name: getattr(options, name)
        for name in ("lengths", "counts", "runs", "tokens", "long_tokens", "replies")
    }
    shared["essays"] = _questions(options.questions) if options.questions else ESSAYS
    # Random weights soon repeat themselves, which would flatter guessing.
    shared["options"] = {"guess_ahead": False} | options.sampling
    if options.baseline:
        with Host(folder, options.models, browser, vulkan=options.vulkan, timeout=options.timeout) as host:
            host.use_site(options.baseline)
            for scenario in ("download", *(name for name in ("app", "same") if name in options.only)):
                print(f"{scenario}, baseline", flush=True)
                settings = {"scenario": scenario, "choice": choice | {"hub": host.url + "/hub"}}
                host.run(shared | settings, results["baseline"])
    with Host(folder, options.models, browser, vulkan=options.vulkan, timeout=options.timeout) as host:
        host.isolated = options.isolated
        if not gguf:
            host.list_model(options.model)
        common: dict[str, object] = {
            "choice": choice | {"hub": host.url + "/hub"},
            "trained": options.trained,
            "questions": list(expected),
            "earlier": [reply["text"] for reply in results["baseline"].get("greedy", [])],
        } | shared
        session = {"hub": host.url + "/hub", "session_options": options.peer_session}
        as_peer = {"peer": True, "tokens": options.peer_tokens, "choice": choice | session}
        lacking = () if expected else ("answers",) if native.parent.exists() else NEED_TRAINED
        for scenario in (
            name for name in BOTH + OURS + ON_REQUEST if name in options.only and name not in lacking
        ):
            for side in ("ours", "peer") if scenario in BOTH and not options.no_peer else ("ours",):
                extra = as_peer if side == "peer" else {}
                print(f"{scenario}, {side}", flush=True)
                for _ in range(options.runs if scenario in ("visit", "return") else 1):
                    peak = host.run({**common, "scenario": scenario, **extra}, results[side])
                results[side][f"renderer {scenario}"] = peak
                options.json.write_text(json.dumps(results, indent=1))
        if options.llama:
            shorter = common | {"tokens": options.peer_tokens}
            # On the GPU, threads can only help it.
            host.isolated |= options.device == "webgpu"
            measure_llama(host, model, shorter, options.only, results["llama"])
            options.json.write_text(json.dumps(results, indent=1))
    if options.llama_bench:
        results["native"] = measure_natively(
            options.llama_bench, gguf_of(model), options.tokens, options.runs
        )
        options.json.write_text(json.dumps(results, indent=1))
    ours = results["ours"] | {f"baseline {name}": value for name, value in results["baseline"].items()}
    twin = SHAPES.get(model.name.rpartition("-")[0])
    shape = twin() if twin else None if gguf else shape_in(model)
    print(
        native_table(ours, results["native"], shape, results["machine"].get("gpu", "")),
        table(ours, results["peer"]),
        llama_table(ours, results["llama"]),
        json.dumps(results["machine"]),
        sep="\n\n",
    )
    if errors := [error for figures in results.values() for error in figures.get("errors", [])]:
        sys.exit("\n".join(errors))


def _questions(file: Path) -> list[str]:
    return [record["question"] for record in read_records(file)]


def _machine(browser: str) -> Figures:
    commands = {
        "browser": [browser, "--version"],
        "gpu": ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"],
    }
    return {
        name: subprocess.run(command, capture_output=True, text=True).stdout.strip()
        for name, command in commands.items()
        if shutil.which(command[0])
    }


if __name__ == "__main__":
    here = packed()
    command_line = argparse.ArgumentParser(description="Measures Tabthink beside Transformers.js.")
    configure(command_line, here / "models")
    measure(here, command_line.parse_args())
