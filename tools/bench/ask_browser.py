"""Puts the questions of `bench accuracy --export` to a browser. It runs in a packed folder, on a GPU host."""

import argparse
import json
import sys
from pathlib import Path

from tools.bench.host import Figures, Host


def main() -> None:
    here = Path(__file__).resolve().parents[2]
    parser = argparse.ArgumentParser(prog="python -m tools.bench.ask_browser", description=__doc__)
    parser.add_argument("asked", type=Path, help="from `bench accuracy --export`")
    parser.add_argument("replies", type=Path, help="for `bench accuracy --replies`")
    parser.add_argument("--models", type=Path, default=here / "models")
    parser.add_argument("--model", required=True)
    parser.add_argument("--context", type=int, default=4096)
    parser.add_argument("--browser", default="chromium")
    parser.add_argument("--vulkan", action="store_true")
    parser.add_argument("--timeout", type=float, default=3600)
    options = parser.parse_args()
    figures: Figures = {}
    with Host(here, options.models, options.browser, vulkan=options.vulkan, timeout=options.timeout) as host:
        host.mounts["/asked.json"] = options.asked.resolve()
        choice = {"model": options.model, "hub": host.url + "/hub", "context": options.context}
        host.run({"scenario": "accuracy", "choice": choice}, figures)
    if errors := figures.get("errors"):
        sys.exit("\n".join(errors))
    options.replies.write_text(json.dumps(figures["replies"]), encoding="utf-8")


if __name__ == "__main__":
    main()
