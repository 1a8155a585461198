"""llama.cpp as a peer, through wllama. page/llama.js has its scenarios."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from tools.bench.host import Figures, Host
from tools.models.gguf import write_gguf
from tools.models.shapes import Shape, shape_of

SCENARIOS = ("speed", "together")
#: Figure, title, and whether more is better.
_COMPARED = [
    *(
        row
        for length in (32, 2048)
        for row in (
            (f"decode {length}", f"Decode after {length:,} tokens, default sampling (tokens/s)", True),
            (f"greedy {length}", f"Decode after {length:,} tokens, greedy (tokens/s)", True),
            (f"first {length}", f"First token after {length:,} tokens (ms)", False),
        )
    ),
    *((f"together {count}", f"{count} at once (tokens/s in all)", True) for count in (1, 4, 8)),
]


def gguf_of(model: Path) -> Path:
    """The GGUF file in a model's folder; or else a Q4_0 twin beside the folder, with its shape and its tokenizer."""
    if own := next(model.glob("*.gguf"), None):
        return own
    if not (twin := model.with_name(f"{model.name}.gguf")).exists():
        write_gguf(twin, shape_in(model), json.loads((model / "tokenizer.json").read_bytes()), "Q4_0")
    return twin


def shape_in(model: Path) -> Shape:
    return shape_of(json.loads((model / "config.json").read_bytes()))


def measure_llama(
    host: Host, model: Path, settings: Mapping[str, object], only: Collection[str], figures: Figures
) -> None:
    """`model` is the folder of the model whose shape it runs."""
    for scenario in (name for name in SCENARIOS if name in only):
        host.mounts["/twin.gguf"] = gguf_of(model)
        print(f"{scenario}, llama.cpp", flush=True)
        host.run({**settings, "scenario": scenario, "peer": "llama"}, figures)


def llama_table(ours: Figures, llama: Figures) -> str:
    lines = ["| Measure | Tabthink | llama.cpp | Ratio |", "|---|---|---|---|"]
    for name, title, more in _COMPARED:
        if (own := ours.get(name)) and (other := llama.get(name)):
            lines.append(
                f"| {title} | {own:,.1f} | {other:,.1f} | {own / other if more else other / own:.1f}× |"
            )
    return "\n".join(lines) if llama else ""
