"""From a model's files to what an engine runs."""

from tabthink.backends.kernels.launches import Unsuited
from tabthink.backends.kernels.plan import kernel_plan
from tabthink.backends.onnx.fast import fast_graph
from tabthink.backends.onnx.mask import generalise_mask
from tabthink.backends.onnx.plain import plain_graph
from tabthink.backends.onnx.unfuse import unfuse_head_norms
from tabthink.backends.target import Target
from tabthink.decoder.operations import Decoder
from tabthink.engine.plan import Program
from tabthink.families import decoder_of, from_gguf
from tabthink.files import Readable
from tabthink.formats import format_of, safetensors
from tabthink.formats.gguf.header import read_header
from tabthink.formats.onnx import reader
from tabthink.formats.onnx.flow import NotUnderstood
from tabthink.formats.onnx.scan import scan
from tabthink.formats.onnx.signature import configured_head_size, signature


async def read_decoder(files: Readable, path: str) -> Decoder:
    """Of GGUF or safetensors. It reads no weights, so it also tells whether a model on a hub could run."""
    if format_of(path) == "gguf":
        return decoder_of(from_gguf(await read_header(files, path)))
    return decoder_of(await safetensors.read_tensors(files, path))


async def compile_model(files: Readable, path: str, target: Target) -> Program:
    """`path` is the file with the weights, or the first of them, or their index."""
    if format_of(path) != "onnx":
        return compile_decoder(await read_decoder(files, path), target)
    outline = await scan(files, path)
    head_size = await configured_head_size(files)
    found, problem = signature(outline.model, head_size), ""
    if not target.plain:
        try:
            return compile_decoder(decoder_of(reader.read_tensors(outline, found)), target)
        except NotUnderstood as error:
            problem = str(error)
        except Exception as error:
            # A graph odd enough to trip the reader is not understood either, and may well run as it is.
            problem = f"reading it raised {error!r}"
    generalise_mask(outline, found)
    unfuse_head_norms(outline.model.graph)
    context = target.context or target.least_context
    return Program(*plain_graph(outline, context=context, widen=target.widen, head_size=head_size), problem)


def compile_decoder(decoder: Decoder, target: Target) -> Program:
    cached = sum(2 * cache.width for cache in decoder.caches if not cache.window)
    decoder.context = min(decoder.context, target.context_for(decoder.stored_bytes, cached))
    # A window that holds the whole context changes nothing, and pages are cheaper than a state.
    if len({(cache.heads, cache.size) for cache in decoder.caches}) == 1:
        for cache in decoder.caches:
            cache.window = 0 if cache.window >= decoder.context else cache.window
    if target.kernels:
        try:
            return Program(*kernel_plan(decoder, target))
        except Unsuited as reason:
            return Program(*fast_graph(decoder, target), str(reason))
    return Program(*fast_graph(decoder, target))
