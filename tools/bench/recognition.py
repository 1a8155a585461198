"""How long the site takes to recognise a page: `python -m tools.bench.recognition`.

The page is A4 at 150 dpi with 36 lines of prose. The figures name the device that was used: without `--vulkan`,
headless Linux has no GPU, and it is the CPU.
"""

import argparse
import json

from tools.bench.host import Figures, Host
from tools.bench.pack import packed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--browser", default="chromium")
    parser.add_argument("--vulkan", action="store_true", help="the flags that headless Linux needs for a GPU")
    parser.add_argument("--pages", type=int, default=3, help="to be timed after the first")
    parser.add_argument("--timeout", type=float, default=600, metavar="SECONDS")
    options, folder = parser.parse_args(), packed()
    figures: Figures = {}
    with Host(folder, folder, options.browser, vulkan=options.vulkan, timeout=options.timeout) as host:
        # As the site is from its second visit on.
        host.isolated = True
        host.run({"scenario": "recognition", "pages": options.pages}, figures)
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
