"""What it takes to bring a model into the browser: `python build.py bench arrival FOLDER`.

The folder is served as a hub on loopback, so its weights are hashed, and safetensors are quantised. The run ends
once the model is stored, or with `--open`, once it has written a reply's first tokens.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tools.bench.host import Figures, Host


def main() -> None:
    parser = argparse.ArgumentParser(prog="build.py bench arrival", description=__doc__)
    parser.add_argument("folder", type=Path, help="a model's own")
    parser.add_argument("--dtype")
    parser.add_argument("--open", action="store_true")
    parser.add_argument("--browser", help="the path of Chromium")
    parser.add_argument("--vulkan", action="store_true", help="the flags that headless Linux needs for a GPU")
    parser.add_argument("--timeout", type=float, default=800, metavar="SECONDS")
    options, root, figures = parser.parse_args(), Path(__file__).resolve().parents[2], Figures()
    with tempfile.TemporaryDirectory() as scratch:
        place, browser = Path(scratch), options.browser
        # A packed folder has the site, and none of the tools that would find a browser.
        if not (is_packed := (root / "site").exists()):
            from tools.environment import chromium

            browser = browser or chromium()
        (place / "site").symlink_to(root / ("site" if is_packed else "dist"))
        (place / "page").symlink_to(root / ("page" if is_packed else "tools/bench/page"))
        (place / "model").symlink_to(options.folder.resolve())
        with Host(place, place, browser or "chromium", vulkan=options.vulkan, timeout=options.timeout) as host:
            host.list_model("model")
            choice = {"model": "model", "hub": f"{host.url}/hub", "dtype": options.dtype}
            peak = host.run({"scenario": "arrival", "choice": choice, "open": options.open}, figures)
    print(json.dumps(figures | {"renderer peak (MB)": round(peak)}, indent=2))


if __name__ == "__main__":
    main()
