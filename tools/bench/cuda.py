"""Native llama.cpp as a peer, and the share of the card that each figure reaches."""

import json
import subprocess
from pathlib import Path

from tools.bench.host import Figures
from tools.models.shapes import Shape

#: By a part of the card's name: its rated bytes a second, and float32 operations a second without tensor cores.
_CARDS = {"H200": (4.8e12, 67e12), "H100": (3.35e12, 67e12)}


def measure_natively(program: Path, weights: Path, tokens: int, runs: int) -> Figures:
    """`program` is llama-bench. It leaves out tokenizing, sampling and drawing, which our figures include."""
    sizes = ["-p", "2048", "-n", str(tokens), "-r", str(runs)]
    command = [str(program.resolve()), "-m", str(weights), "-fa", "1", "-ngl", "99", "-o", "json", *sizes]
    prompt, reply = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return {"first": 2048 / prompt["avg_ts"] * 1000, "decode": reply["avg_ts"], "backends": reply["backends"]}


def native_table(ours: Figures, native: Figures, shape: Shape | None, card: str) -> str:
    """Of the whole app. A step reads `stepBytes`, and a token of a prompt takes two operations for each weight."""
    bandwidth, arithmetic = next((rated for name, rated in _CARDS.items() if name in card), (0, 0))
    lines = [
        "| Whole app | Tabthink | Native llama.cpp | Ratio | Our share of the card |",
        "|---|---|---|---|---|",
    ]
    if speed := ours.get("app 32"):
        other, reached = native.get("decode"), speed * (ours.get("stepBytes") or 0)
        beside = f"{other:,.0f} | {speed / other:.2f}×" if other else " | "
        share = f"{reached / 1e9:,.0f} GB/s" + (f", {reached / bandwidth:.0%}" if bandwidth else "")
        lines.append(f"| Decode (tokens/s) | {speed:,.0f} | {beside} | {share if reached else ''} |")
    if wait := ours.get("appFirst 2048"):
        other, reached = native.get("first"), 2 * 2048 * (shape.layer_weights if shape else 0) / wait * 1000
        beside = f"{other:,.0f} | {other / wait:.2f}×" if other else " | "
        share = f"{reached / 1e12:,.0f} TOP/s" + (
            f", {reached / arithmetic:.0%} of float32" if arithmetic else ""
        )
        lines.append(
            f"| First token after 2,048 (ms) | {wait:,.0f} | {beside} | {share if reached else ''} |"
        )
    return "\n".join(lines)
