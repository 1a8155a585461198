"""Ask each file, in a browser: `python build.py bench extraction DIR --model NAME --fields A,B,C --out FILE`.

It asks the folder, times Stop, and then asks `--copies` of the folder together. Every cell, quotation and time goes to
FILE as JSON. In a packed folder on a GPU host, run it as `python -m tools.bench.extraction`.
"""

import argparse
import json
import re
from pathlib import Path
from typing import Any

from tools.bench.host import Figures, Host
from tools.bench.pack import packed


def _score(table: dict[str, Any], right: dict[str, list[tuple[str, int]]]) -> str:
    """A cell is right if its value has the expected words, and its quotation is on the expected page."""
    good = total = unmarked = 0
    for row in (row for row in table["rows"] if row.get("cells")):
        for cell, (words, page) in zip(row["cells"], right[Path(row["name"]).name], strict=True):
            holds = bool(re.search(rf"(?<![\w,]){re.escape(words)}(?!\w|,\d)", cell["value"], re.IGNORECASE))
            good += holds and cell.get("citation", {}).get("page") == page
            unmarked += not holds and cell["state"] == "found"
            total += 1
    return f"{good} of {total} cells right; {unmarked} wrong, with a true quotation"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python build.py bench extraction", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR")
    add("--models", type=Path, metavar="DIR", required=True, help="holds the model's folder")
    add("--model", required=True, help="owner/name within that")
    add("--file", help="a GGUF file in the model's folder")
    add("--fields", action="append", required=True, help="with commas between; repeat it for other wordings")
    add("--copies", type=int, default=10)
    add("--right", type=Path, metavar="FILE", help="JSON: for each file's name, [words, page] for each field")
    add("--out", type=Path, metavar="FILE", required=True)
    add("--load", type=json.loads, default={}, metavar="JSON", help="more for the worker's `load`")
    add("--browser", default="chromium")
    add("--vulkan", action="store_true", help="the flags that headless Linux needs for a GPU")
    add(
        "--timeout", type=float, default=540, metavar="SECONDS", help="what has been measured by then is kept"
    )
    options, figures = parser.parse_args(), Figures()
    with Host(
        packed(), options.models, options.browser, vulkan=options.vulkan, timeout=options.timeout
    ) as host:
        host.isolated, host.mounts["/files/"] = True, options.folder
        settings = {
            "scenario": "extraction",
            "choice": {"model": options.model, "file": options.file, "hub": host.url + "/hub"} | options.load,
            "names": sorted(path.name for path in options.folder.iterdir()),
            "fields": [each.split(",") for each in options.fields],
            "copies": options.copies,
        }
        host.run(settings, figures)
    options.out.write_text(json.dumps(figures, ensure_ascii=False), encoding="utf-8")
    right = options.right and json.loads(options.right.read_bytes())
    for run in figures.get("runs", []):
        score = _score(run["table"], right) if right and run.get("table") else ""
        print(f"{run['name']}, {run['files']} files: {run['seconds']:.2f} s, {run['state']}. {score}")
    print(*figures.get("errors", []), sep="\n")


if __name__ == "__main__":
    main()
