"""Measures the native side: `python build.py bench native MODELS [decode|clients|memory|mixed]`.

MODELS is a folder from `python build.py models`.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.environment import ROOT

sys.path.insert(1, str(ROOT / "py_worker"))

import numpy as np
import psutil

from tabthink.library.variants import GRAPHS
from tabthink.model.model import Model
from tabthink.native.source import Source
from tabthink.protocol.generation import Options
from tabthink.protocol.loading import Dtype
from tabthink.reply.pieces import Finished
from tabthink.reply.request import Control, Message, Prefix, Request

CONTEXTS = (32, 2048)
CLIENTS = 50
#: The share of the machine that other programs may use in a round.
QUIET = 0.05
_TYPES = {"tensor(int64)": np.int64, "tensor(float)": np.float32, "tensor(float16)": np.float16}


class PlainLoop:
    """Greedy decoding as it is usually written: default options, the untouched graph, a cache that grows."""

    def __init__(self, graph: Path) -> None:
        import onnxruntime

        self._session = onnxruntime.InferenceSession(str(graph), providers=["CPUExecutionProvider"])
        self._inputs = {given.name: given for given in self._session.get_inputs()}
        self._pasts = [name for name in self._inputs if name.startswith("past")]
        self._outputs = ["logits", *(name.replace("past_key_values", "present") for name in self._pasts)]

    def prefill(self, length: int) -> None:
        """In one pass: the exported mask is square, so several tokens cannot follow cached ones."""
        pasts = [self._inputs[name] for name in self._pasts]
        empty = [np.zeros((1, past.shape[1], 0, past.shape[3]), _TYPES[past.type]) for past in pasts]
        self._length = length
        self._token, self._cache = self._run([100 + n % 100 for n in range(length)], 0, empty)

    def speed(self, tokens: int) -> float:
        token, cache, started = self._token, self._cache, time.perf_counter()
        for step in range(tokens - 1):
            token, cache = self._run([token], self._length + step, cache)
        return (tokens - 1) / (time.perf_counter() - started)

    def _run(self, ids: list[int], start: int, cache: list[np.ndarray]) -> tuple[int, list[np.ndarray]]:
        end = start + len(ids)
        values = {
            "input_ids": [ids],
            "attention_mask": np.ones((1, end)),
            "position_ids": [range(start, end)],
        }
        feeds = {name: np.array(value, np.int64) for name, value in values.items() if name in self._inputs}
        logits, *cache = self._session.run(self._outputs, feeds | dict(zip(self._pasts, cache, strict=True)))
        return int(logits[0, -1].argmax()), cache


async def _reply(model: Model, begun: str, tokens: int, control: Control) -> Finished:
    """The product's whole path: the engine's thread, the token loop, and the text."""
    messages = [Message("system", "Count."), Message("user", "Go on.")]
    options = Options(temperature=0, max_new_tokens=tokens, guess_ahead=False)
    request = Request(messages, options, Prefix(answer=begun))
    *_, end = [piece async for piece in model.generate(request, control)]
    assert isinstance(end, Finished)
    return end


async def _counting(model: Model, length: int) -> str:
    """The start of a reply that a model will not end, and that makes the context about `length` tokens."""
    begun, number = "1,", 1
    while (await _reply(model, begun, 1, Control(stop="interrupted"))).prompt_tokens < length:
        number += 1
        begun += f" {number},"
    return begun


def _foreign_seconds() -> float:
    """The processor time that other programs have used."""
    machine = psutil.cpu_times()
    return machine.user + machine.nice + machine.system - time.process_time()


async def decode(models: Path, name: str, dtype: Dtype, rounds: int, tokens: int, patience: float) -> None:
    """Prints medians over the calmest `rounds`. For up to `patience` seconds, disturbed rounds are run again."""
    model = await Source(name, models, dtype).open()
    plain = PlainLoop(models / name / "onnx" / GRAPHS[dtype])
    for context in CONTEXTS:
        begun = await _counting(model, context)
        first = await _reply(model, begun, tokens, Control())
        if first.tokens < tokens:
            sys.exit(f"{name} ended its reply after {first.tokens} tokens: ask for fewer with --tokens.")
        plain.prefill(first.prompt_tokens)
        turns: list[tuple[float, float, float]] = []
        deadline = time.monotonic() + patience
        while len(turns) < rounds or (sorted(turns)[rounds - 1][0] > QUIET and time.monotonic() < deadline):
            before = _foreign_seconds(), time.perf_counter()
            # The sides take turns, and each waits for the other's threads to stop spinning.
            await asyncio.sleep(0.1)
            theirs = plain.speed(tokens)
            await asyncio.sleep(0.1)
            ours = (await _reply(model, begun, tokens, Control())).tps
            load = (
                (_foreign_seconds() - before[0]) / (time.perf_counter() - before[1]) / (os.cpu_count() or 1)
            )
            turns.append((load, ours, theirs))
        calm = [(*turn, turn[1] / turn[2]) for turn in sorted(turns)[:rounds]]
        load, ours, theirs, ratio = map(statistics.median, zip(*calm, strict=True))
        figures = f"{ours:.1f} | {theirs:.1f} | {ratio:.2f} | {max(load, 0):.0%}"
        print(f"| {name} | {dtype} | {first.prompt_tokens} | {figures} |", flush=True)
    model.close()


def _ask(url: str, client: int) -> str | None:
    """The answer, or None for a 429. A prompt of its own makes each client's answer its own."""
    message = {"role": "user", "content": f"Tell me about the number {client}."}
    body = {"messages": [message], "options": {"temperature": 0, "max_new_tokens": 16}}
    try:
        with urllib.request.urlopen(url + "generate", json.dumps(body).encode()) as response:
            *events, done = [line[6:] for line in response if line.startswith(b"data: ")]
    except urllib.error.HTTPError as error:
        if error.code != 429:
            raise
        return None
    *updates, end = map(json.loads, events)
    text = "".join(update.get("output", "") for update in updates)
    if done.strip() != b"[DONE]" or end.get("output") != [text]:
        sys.exit(f"Client {client} got a broken answer: {end}")
    return text


@contextmanager
def _serving(models: Path, name: str, *more: str) -> Iterator[tuple[str, psutil.Process]]:
    flags = ["serve", "--port", "0", "--no-open", "--models", str(models), "--model", name, *more]
    env = os.environ | {"PYTHONPATH": str(ROOT / "py_worker"), "TABTHINK_API_KEY": ""}
    with subprocess.Popen(
        [sys.executable, "-m", "tabthink", *flags], stdout=subprocess.PIPE, env=env
    ) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().split()[-1].decode(), psutil.Process(server.pid)
        finally:
            server.terminate()


def _update_times(url: str, client: int, tokens: int) -> list[float]:
    query = f"generate?prompt=Write+a+long+story+about+cat+{client}&temperature=0&max_new_tokens={tokens}"
    query += "&guess_ahead=false"
    with urllib.request.urlopen(url + query) as response:
        return [time.perf_counter() for line in response if line.startswith(b"event: update")]


def clients(models: Path, name: str, rounds: int, tokens: int) -> None:
    """Counts the updates that come while all the clients are streaming. It fails if they never all are."""
    print("| Clients | Tokens/s in all |\n|---|---|")
    with _serving(models, name) as (url, _), ThreadPoolExecutor(8) as pool:
        for count in (1, 4, 8):
            speeds = []
            for _round in range(rounds):
                times = list(pool.map(_update_times, [url] * count, range(count), [2 * tokens] * count))
                start, end = max(each[0] for each in times), min(each[-1] for each in times)
                if end <= start:
                    sys.exit(f"{count} clients were never all streaming at once.")
                speeds.append(sum(start < moment <= end for each in times for moment in each) / (end - start))
            print(f"| {count} | {statistics.median(speeds):.1f} |", flush=True)


def memory(models: Path, name: str, rounds: int) -> None:
    with _serving(models, name) as (url, process):
        alone = [_ask(url, client) for client in range(CLIENTS)]
        print("| Round | Own answer | 429 | Another answer | Resident MB |\n|---|---|---|---|---|")
        print(f"| One at a time | {CLIENTS} | 0 | 0 | {process.memory_info().rss / 1e6:.1f} |")
        for number in range(1, rounds + 1):
            with ThreadPoolExecutor(CLIENTS) as pool:
                answers = list(pool.map(_ask, [url] * CLIENTS, range(CLIENTS)))
            own, refused = sum(a == b for a, b in zip(answers, alone, strict=True)), answers.count(None)
            counts = f"{own} | {refused} | {CLIENTS - own - refused}"
            print(f"| {number} | {counts} | {process.memory_info().rss / 1e6:.1f} |", flush=True)


def _complete(url: str, words: int, client: int, **more: object) -> int:
    """The tokens of the prompt. Its words are the client's own, so that no other shares them."""
    prompt = f"List {client}:" + " pear" * words + "\nTell a story."
    body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 32, "seed": client} | more
    with urllib.request.urlopen(url + "v1/chat/completions", json.dumps(body).encode()) as response:
        return int(json.load(response)["usage"]["prompt_tokens"])


def mixed(models: Path, name: str) -> None:
    """Memory after a long prompt, and then clients of all sizes. It fails if any of them is refused."""
    kinds = [(8, {}), (8, {"n": 8}), (300, {}), (8, {"attempts": 16}), (1000, {}), (60, {"n": 3})]
    stages: dict[str, list[tuple[int, dict[str, Any]]]] = {
        "One short request": [kinds[0]],
        "One long prompt": [(2100, {})],
        "Two with `n: 8`": [kinds[1]] * 2,
        "32 mixed clients": [kinds[client % len(kinds)] for client in range(32)],
    }
    print("| After | Longest prompt | Most resident MB | Seconds |\n|---|---|---|---|")
    with _serving(models, name, "--queue", "32") as (url, process), ThreadPoolExecutor(32) as pool:
        for stage, requests in stages.items():
            started, most = time.perf_counter(), 0
            asked = [
                pool.submit(_complete, url, words, n, **more) for n, (words, more) in enumerate(requests)
            ]
            while wait(asked, timeout=0.05).not_done:
                most = max(most, process.memory_info().rss)
            longest, seconds = max(each.result() for each in asked), time.perf_counter() - started
            print(f"| {stage} | {longest:,} | {most / 1e6:,.0f} | {seconds:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench native", description=__doc__)
    parser.add_argument("models", type=Path, metavar="MODELS")
    parser.add_argument(
        "part", nargs="?", choices=["decode", "clients", "memory", "mixed"], help="default: all"
    )
    parser.add_argument("--model", default="local/smollm2-135m")
    parser.add_argument("--dtype", action="append", choices=list(GRAPHS), help="default: each that exists")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--tokens", type=int, default=32, help="decoded in each round")
    parser.add_argument("--patience", type=float, default=60, help="seconds to go on for calm rounds")
    options = parser.parse_args()
    if options.part in (None, "decode"):
        folder = options.models / options.model / "onnx"
        print("| Model | File | Context | Tabthink, tokens/s | Plain loop | Ratio | Other load |")
        print("|---" * 7 + "|")
        for dtype in options.dtype or [dtype for dtype, graph in GRAPHS.items() if (folder / graph).exists()]:
            asyncio.run(
                decode(options.models, options.model, dtype, options.rounds, options.tokens, options.patience)
            )
    if options.part in (None, "clients"):
        clients(options.models, options.model, options.rounds, options.tokens)
    if options.part in (None, "memory"):
        memory(options.models, options.model, options.rounds)
    if options.part in (None, "mixed"):
        mixed(options.models, options.model)


if __name__ == "__main__":
    main()
