"""What it takes to bring a model into the browser: `python build.py bench arrival FOLDER`.

The folder is served as a hub on loopback, so its weights are hashed, and safetensors are quantised. The run ends
once the model is stored, or with `--open`, once it has written a reply's first tokens.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tools.bench.host import Figures, Host
from tools.bench.pack import packed
from tools.environment import chromium


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench arrival", description=__doc__)
    parser.add_argument("folder", type=Path, help="a model's own")
    parser.add_argument("--dtype")
    parser.add_argument("--open", action="store_true")
    parser.add_argument("--browser", help="the path of Chromium")
    parser.add_argument("--vulkan", action="store_true", help="the flags that headless Linux needs for a GPU")
    parser.add_argument("--timeout", type=float, default=800, metavar="SECONDS")
    options, figures, folder = parser.parse_args(), Figures(), packed()
    browser = options.browser or chromium() or "chromium"
    with tempfile.TemporaryDirectory() as hub:
        Path(hub, "model").symlink_to(options.folder.resolve())
        with Host(folder, Path(hub), browser, vulkan=options.vulkan, timeout=options.timeout) as host:
            host.list_model("model")
            choice = {"model": "model", "hub": f"{host.url}/hub", "dtype": options.dtype}
            peak = host.run({"scenario": "arrival", "choice": choice, "open": options.open}, figures)
    print(json.dumps(figures | {"renderer peak (MB)": round(peak)}, indent=2))


if __name__ == "__main__":
    main()
