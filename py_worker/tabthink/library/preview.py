"""Reads a model's headers, before its weights are fetched, as loading it would."""

from dataclasses import replace

from tabthink.backends.compile import read_decoder
from tabthink.backends.onnx.products import loaded_bytes
from tabthink.decoder.operations import Convolve, Decoder, DeltaRule, Embed, KeyValues
from tabthink.families import decoder_of, from_gguf
from tabthink.formats.gguf.header import read_header
from tabthink.formats.gguf.text import check_tokenizer
from tabthink.formats.onnx.preview import preview as preview_graph
from tabthink.formats.safetensors import read_entries, shards_of
from tabthink.library.footprint import Footprint, Room, window_bytes
from tabthink.library.quantising import AsKept, recipe_for
from tabthink.library.selection import Listing, Selection, lacking, no_template


async def preview(model: str, files: Listing, found: Selection, room: Room, *, may_shrink: bool) -> Selection:
    """`found`, with what the headers add to it. With `may_shrink`, safetensors take 4 bits if 8 do not fit."""
    path = found.variant.weights
    if found.variant.format == "gguf":
        return await _gguf(model, files, found)
    if found.variant.format == "onnx":
        sizes = {each: files.size(each) for each in found.small + found.large}
        contents = {each: await files.read(each) for each in (found.small[0], path)}
        holds = await preview_graph(path, sizes, contents)
        return replace(found, holds=holds if found.variant.is_unnamed else None)

    is_index = path.endswith(".json")
    shards = shards_of(await files.read(path)) if is_index else [path]
    if missing := [shard for shard in shards if not files.has(shard)]:
        raise lacking(model, missing[0][:200])
    await files.measure(shards)
    layers = len((await read_decoder(files, path)).layers)
    entries = {shard: await read_entries(files, shard) for shard in shards}
    for dtype in (found.variant.dtype, "q4") if may_shrink else (found.variant.dtype,):
        recipes = {shard: recipe for shard in shards if (recipe := recipe_for(entries[shard], dtype, layers))}
        footprint = footprint_of(await read_decoder(AsKept(files, recipes), path))
        if room.fits(footprint):
            break
    small = [*found.small, path] if is_index else found.small
    return Selection(replace(found.variant, dtype=dtype), small, shards, footprint, recipes)


async def _gguf(model: str, files: Listing, found: Selection) -> Selection:
    header = await read_header(files, found.variant.weights)
    footprint = footprint_of(decoder_of(from_gguf(header)))
    check_tokenizer(header)
    if not isinstance(header.metadata.get("tokenizer.chat_template"), str):
        raise no_template(model)
    return replace(found, footprint=footprint, holds=header.type if found.variant.is_unnamed else None)


def footprint_of(decoder: Decoder) -> Footprint:
    cached = state = 0
    for operation in decoder.operations:
        if isinstance(operation, KeyValues) and not operation.window:
            cached += 2 * operation.width
        elif isinstance(operation, KeyValues):
            state += window_bytes(operation.width, min(operation.window, decoder.context))
        elif isinstance(operation, Convolve):
            state += 4 * operation.width * (operation.taps - 1)
        elif isinstance(operation, DeltaRule):
            state += 4 * operation.width * operation.key_size
    tables = sum(loaded_bytes(each.table) for each in decoder.operations if isinstance(each, Embed))
    loaded = tables + sum(map(loaded_bytes, decoder.matrices))
    fastest = tables + sum(matrix.count for matrix in decoder.matrices)
    return Footprint(decoder.stored_bytes, cached, state, decoder.context, loaded, fastest)
