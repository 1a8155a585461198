"""llama.cpp as a peer, through wllama. page/llama.js has its scenarios."""

import json
from collections.abc import Collection, Mapping
from pathlib import Path

from tools.bench.host import Figures, Host
from tools.models.gguf import write_gguf
from tools.models.shapes import shape_of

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


def write_twin(model: Path, path: Path) -> None:
    """A Q4_0 file with the shape and the tokenizer of the model in a folder."""
    config, tokenizer = (json.loads((model / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    write_gguf(path, shape_of(config), tokenizer, "Q4_0")


def measure_llama(
    host: Host, model: Path, settings: Mapping[str, object], only: Collection[str], figures: Figures
) -> None:
    """`model` is the folder of the model whose shape it runs."""
    for scenario in (name for name in SCENARIOS if name in only):
        if not (twin := model / "twin.gguf").exists():
            write_twin(model, twin)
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
