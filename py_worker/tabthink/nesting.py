"""The shape of foreign JSON, measured before it is parsed.

In the browser, deep nesting raises no RecursionError: it overflows the stack and kills Python.
"""

import json
import re
from array import array
from itertools import accumulate
from typing import Any

#: Real files nest about 15 deep.
DEPTH_LIMIT = 100

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
#: Brackets as signed bytes: one level in, or one out.
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_NO_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))


def shape_of(text: str) -> tuple[int, int]:
    """About how many values the JSON holds, and how deep they nest."""
    skeleton = _STRING.sub("", text).encode()
    steps = skeleton.translate(_STEPS, _NO_BRACKETS)
    return skeleton.count(b",") + len(steps) // 2, max(accumulate(array("b", steps)), default=0)


def parse_json(data: bytes, most_values: int | None = None) -> Any:
    """As `json.loads`, with a ValueError for nesting past the limit, or for too many values."""
    text = data.decode(json.detect_encoding(data))
    values, depth = shape_of(text)
    if most_values and values > most_values:
        raise ValueError(f"it has over {most_values:,} values")
    if depth > DEPTH_LIMIT:
        raise ValueError(f"it nests more than {DEPTH_LIMIT} levels deep")
    return json.loads(text)
