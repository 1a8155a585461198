"""Reads an ONNX file's structure, stepping over the bytes of its weights."""

import math
import posixpath
from collections.abc import AsyncIterator
from dataclasses import dataclass

from google.protobuf.message import DecodeError

from tabthink.engine.plan import Span
from tabthink.errors import TabthinkError
from tabthink.files import Readable
from tabthink.formats.onnx.schema import EXTERNAL, Model, Proto

_GRAPH, _INITIALIZER, _VALUE_INFO = 7, 5, 13
#: float_data and raw_data: both are little-endian elements, back to back.
_DATA = (4, 9)
_SIZED = 2
_FIXED_WIDTHS = {1: 8, 5: 4}
_WINDOW = 16_384
#: Tensors of up to so many elements are shapes and scalars, which a runtime wants inside the graph.
_SMALL = 16
MAX_STRUCTURE = 64 << 20


@dataclass(slots=True)
class Outline:
    """A model without `value_info`, whose shapes exporters get wrong, and with its weights left in their files."""

    model: Proto
    weights: dict[str, Span]


@dataclass(slots=True)
class _Field:
    number: int
    start: int
    body: int
    end: int


class _Reader:
    def __init__(self, files: Readable, path: str) -> None:
        self._files, self._path = files, path
        self._offset, self._window = 0, b""
        self._kept = 0

    async def _read(self, start: int, end: int) -> bytes:
        if start < self._offset or end > self._offset + len(self._window):
            self._offset = start
            self._window = await self._files.read(self._path, start, max(end - start, _WINDOW))
        return self._window[start - self._offset : end - self._offset]

    async def whole(self, field: _Field) -> bytes:
        self._kept += field.end - field.start
        if self._kept > MAX_STRUCTURE:
            raise DecodeError(f"its structure, without weights, is over {MAX_STRUCTURE >> 20} MB")
        return await self._read(field.start, field.end)

    async def fields(self, start: int, end: int) -> AsyncIterator[_Field]:
        while start < end:
            head = await self._read(start, min(start + 20, end))
            tag, body = _varint(head, 0)
            if (kind := tag & 7) == _SIZED:
                length, body = _varint(head, body)
            elif kind == 0:
                length = _varint(head, body)[1] - body
            elif (length := _FIXED_WIDTHS.get(kind, 0)) == 0:
                raise DecodeError("it is in another format")
            field = _Field(tag >> 3 if kind == _SIZED else 0, start, start + body, start + body + length)
            if field.end > end:
                raise DecodeError("it is cut short")
            yield field
            start = field.end


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index, byte in enumerate(data[start:]):
        value |= (byte & 127) << (7 * index)
        if byte < 128:
            return value, start + index + 1
    raise DecodeError("it is cut short")


async def scan(files: Readable, path: str) -> Outline:
    outline, reader = Outline(Model(), {}), _Reader(files, path)
    try:
        async for part in reader.fields(0, files.size(path)):
            if part.number != _GRAPH:
                outline.model.MergeFromString(await reader.whole(part))
                continue
            async for field in reader.fields(part.body, part.end):
                if field.number == _INITIALIZER:
                    await _scan_tensor(outline, reader, field, files, path)
                elif field.number != _VALUE_INFO:
                    outline.model.graph.MergeFromString(await reader.whole(field))
        if not outline.model.graph.node:
            raise DecodeError("it holds no graph")
        # Protobuf gives a string that is not UTF-8 as bytes.
        graph = outline.model.graph
        names = [each.name for each in (*graph.input, *graph.output, *graph.initializer)]
        if any(isinstance(name, bytes) for name in names + [node.op_type for node in graph.node]):
            raise DecodeError("it has a name that is no text")
    except (DecodeError, TypeError, ValueError) as error:
        raise TabthinkError("bad_model", f"{path} cannot be read as an ONNX model: {error}.") from None
    return outline


async def _scan_tensor(outline: Outline, reader: _Reader, whole: _Field, files: Readable, path: str) -> None:
    tensor, span = outline.model.graph.initializer.add(), None
    async for field in reader.fields(whole.body, whole.end):
        if field.number in _DATA:
            span = Span(path, field.body, field.end - field.body)
        else:
            tensor.MergeFromString(await reader.whole(field))
    if tensor.data_location == EXTERNAL:
        span = _external_span(tensor, files, path)
        tensor.ClearField("data_location")
        tensor.ClearField("external_data")
    if span and math.prod(tensor.dims) <= _SMALL:
        tensor.raw_data = await files.read(span.path, span.offset, span.length)
    elif span:
        outline.weights[tensor.name] = span


def _external_span(tensor: Proto, files: Readable, graph: str) -> Span:
    entries = {entry.key: entry.value for entry in tensor.external_data}
    path = posixpath.normpath(posixpath.join(posixpath.dirname(graph), entries.get("location", "")))
    if path.startswith(("/", "../")) or not files.has(path):
        raise TabthinkError(
            "bad_model", f"{graph} keeps its weights in {path}, which is not among the model's files."
        )
    offset = int(entries.get("offset", 0))
    span = Span(path, offset, int(entries.get("length", files.size(path) - offset)))
    if span.offset + span.length > files.size(path):
        raise TabthinkError("bad_model", f"{path} is cut short.", "Delete the model and download it again.")
    return span
