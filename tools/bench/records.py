"""The benchmarks' outside data, which comes as JSON Lines."""

import json
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def read_records(file: Path) -> list[Record]:
    # Not `splitlines`, which also splits at characters that a JSON string may hold.
    lines = file.read_text(encoding="utf-8-sig").split("\n")
    return [json.loads(line) for line in lines if line.strip()]
