"""Decides the type that each tensor of a safetensors file is kept as."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tabthink.decoder.weights import BLOCK_TYPES, FLOATS, stored_bytes
from tabthink.files import Readable
from tabthink.formats.safetensors import VERSION, VERSION_KEY, Entry, short_name
from tabthink.library.recipe import Recipe, Step

#: Matrices with over so many times more columns than rows, such as gates, take next to no room.
_NARROW = 16
_DOWN = re.compile(r"layers\.(\d{1,6})\.(?:mlp\.down_proj|feed_forward\.w2)\.weight")


def _is_sensitive(name: str, layers: int) -> bool:
    """Whether rounding this matrix costs a model so much that it keeps 8 bits.

    The MLPs of the first layers and of the last write the few very large values of the residual stream.
    """
    if down := _DOWN.fullmatch(name):
        return int(down[1]) < layers / 8 or int(down[1]) == layers - 1
    return name in ("embed_tokens.weight", "lm_head.weight") or name.endswith(".v_proj.weight")


def _kept_type(entry: Entry, dtype: str, layers: int) -> str:
    if entry.type not in FLOATS or len(entry.shape) != 2:
        return entry.type
    rows, columns = entry.shape
    # An engine may round other floats to gain speed, but never float32.
    if dtype == "fp32":
        return "F32"
    if dtype == "fp16":
        return "F16" if entry.type == "F32" else entry.type
    if columns % BLOCK_TYPES["Q8_0"].weights:
        return entry.type
    keeps_8 = dtype == "q8" or rows * _NARROW < columns or _is_sensitive(short_name(entry.name) or "", layers)
    return "Q8_0" if keeps_8 else "Q4_1"


def recipe_for(entries: Sequence[Entry], dtype: str, layers: int) -> Recipe | None:
    """None if the file is kept as it is. Otherwise, what is no part of the text model is left out."""
    kept = [(entry, _kept_type(entry, dtype, layers)) for entry in entries if short_name(entry.name)]
    if all(entry.type == into for entry, into in kept):
        return None
    metadata, listed, end = {VERSION_KEY: VERSION}, dict[str, Any](), 0
    for entry, into in kept:
        length = stored_bytes(into, math.prod(entry.shape))
        listed[entry.name] = {"dtype": into, "shape": entry.shape, "data_offsets": (end, end := end + length)}
        if into in BLOCK_TYPES:
            metadata[entry.name] = into
            listed[entry.name] |= {"dtype": "U8", "shape": (entry.shape[0], length // entry.shape[0])}
    header = json.dumps({"__metadata__": metadata, **listed}, separators=(",", ":"))
    header += " " * (-len(header) % 8)
    steps = [Step(entry.offset, entry.length, entry.type, into) for entry, into in kept]
    return Recipe(header, steps, 8 + len(header) + end)


@dataclass(slots=True)
class AsKept:
    """`Readable` over the headers that `files` will have once the recipes have been followed."""

    files: Readable
    recipes: Mapping[str, Recipe]

    def has(self, path: str) -> bool:
        return self.files.has(path)

    def size(self, path: str) -> int:
        return self.recipes[path].size if path in self.recipes else self.files.size(path)

    async def read(self, path: str, offset: int = 0, length: int | None = None) -> bytes:
        if path in self.recipes:
            return self.recipes[path].start[offset:][:length]
        return await self.files.read(path, offset, length)
