"""Reads safetensors, whole or in shards, with the config.json beside them."""

import math
import re
import struct
from dataclasses import dataclass
from typing import Any

from tabthink.decoder.tensors import Tensors
from tabthink.decoder.weights import BLOCK_TYPES, FLOATS, Weight, stored_bytes
from tabthink.engine.plan import Span
from tabthink.files import Readable
from tabthink.formats.refusal import damaged, foreign, unsupported
from tabthink.nesting import parse_json

SINGLE, INDEX = "model.safetensors", "model.safetensors.index.json"
MAX_HEADER = 16 << 20
#: A tensor takes about eight.
_MOST_VALUES = 500_000
#: In the metadata of a file that Tabthink has quantised: this key holds the format's version, and each quantised
#: tensor's name holds its block type. Such a tensor is listed as bytes, a row for each of the matrix's.
VERSION_KEY, VERSION = "tabthink", "1"

_PREFIX = re.compile(r"^(model\.)?(language_model\.)?(model\.)?")
#: What a text model does not use: other senses, multi-token prediction, and tables that are computed anyway.
_UNUSED = re.compile(
    r"(vision_\w+|visual|audio_\w+|embed_vision|embed_audio|multi_modal_projector|mtp)\..*|.*\.rotary_emb\.inv_freq"
)


@dataclass(slots=True)
class Entry:
    """A tensor as its file lists it. Its offset counts from the start of the file."""

    name: str
    type: str
    shape: tuple[int, ...]
    offset: int
    length: int


def short_name(name: str) -> str | None:
    """The name that families know the tensor by; None if it is no part of the text model."""
    short = _PREFIX.sub("", name)
    return None if _UNUSED.fullmatch(short) else short


def shards_of(index: bytes) -> list[str]:
    """The files that an index lists, less those that hold nothing of the text model."""
    try:
        places = parse_json(index, _MOST_VALUES)["weight_map"].items()
        shards = sorted({str(path) for name, path in places if short_name(name)})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(INDEX, "an index of shards", f"it has no `weight_map` ({error})") from None
    if odd := next((shard for shard in shards if not re.fullmatch(r"[^/\\]+\.safetensors", shard)), None):
        raise damaged(INDEX, "an index of shards", f"{odd[:200]} is no safetensors file beside it")
    return shards


async def read_entries(files: Readable, path: str) -> list[Entry]:
    """In the order in which they lie in the file."""
    start = await files.read(path, 0, 8)
    size = struct.unpack("<Q", start)[0] if len(start) == 8 else math.inf
    if size > MAX_HEADER:
        raise damaged(path, "safetensors", foreign(start))
    if 8 + size > files.size(path):
        raise damaged(path, "safetensors", "it is cut short")
    try:
        listed = parse_json(await files.read(path, 8, int(size)), _MOST_VALUES)
        metadata = listed.pop("__metadata__", None) or {}
        own = metadata if metadata.get(VERSION_KEY) == VERSION else {}
        entries = [_entry(name, fields, own.get(name), 8 + int(size)) for name, fields in listed.items()]
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, "safetensors", f"its header is broken ({str(error)[:120]})") from None
    entries.sort(key=lambda entry: (entry.offset, entry.length))
    end = 8 + size
    for entry in entries:
        if entry.offset < end:
            raise damaged(path, "safetensors", "its tensors overlap")
        end = entry.offset + entry.length
    if end > files.size(path):
        raise damaged(path, "safetensors", "it is cut short")
    return entries


def _entry(name: str, fields: dict[str, Any], block_type: str | None, start: int) -> Entry:
    (first, end), shape = map(int, fields["data_offsets"]), tuple(map(int, fields["shape"]))
    if block_type:
        block = BLOCK_TYPES[block_type]
        shape = (shape[0], shape[1] // block.size * block.weights)
    entry = Entry(name, block_type or str(fields["dtype"]), shape or (1,), start + first, end - first)
    fits = min(entry.shape) > 0 and len(shape) <= 8 and _is_known(entry.type)
    fits = fits and entry.length == stored_bytes(entry.type, math.prod(entry.shape))
    if entry.length < 0 or (_is_known(entry.type) and short_name(name) and not fits):
        raise ValueError(f"`{name[:80]}` has the wrong size")
    return entry


async def read_tensors(files: Readable, path: str) -> Tensors:
    """`path` is the one file, or the index of the shards."""
    config = text_config(await files.read("config.json"))
    tensors = Tensors(config, {})
    for shard in shards_of(await files.read(path)) if path.endswith(".json") else [path]:
        if not files.has(shard):
            raise damaged(path, "an index of shards", f"{shard[:200]} is missing")
        for entry in await read_entries(files, shard):
            if name := short_name(entry.name):
                tensors.named[name] = Weight(
                    entry.type, entry.shape, [Span(shard, entry.offset, entry.length)]
                )
    odd = next(
        (w.type for w in tensors.named.values() if isinstance(w, Weight) and not _is_known(w.type)), None
    )
    if odd is not None and not config.get("quantization_config"):
        raise unsupported(
            f"it has tensors of the type {odd[:20]}", "Choose the original model, or a GGUF file of it."
        )
    return tensors


def _is_known(type: str) -> bool:
    return type in FLOATS or type in BLOCK_TYPES


def text_config(data: bytes) -> dict[str, Any]:
    """The config of the text model. A model that also sees or hears has that inside its own."""
    try:
        config = dict(parse_json(data))
        kept = {name: config.get(name) for name in ("model_type", "quantization_config")}
        # The outer config can tie the head to the embedding, whatever the inner one says.
        tied = {"tie_word_embeddings": True} if config.get("tie_word_embeddings") else {}
        return kept | config["text_config"] | tied if config.get("text_config") else config
    except (TypeError, ValueError) as error:
        raise damaged("config.json", "a JSON object", str(error)) from None
