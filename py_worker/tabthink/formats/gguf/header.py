"""Reads a GGUF file's header: its settings, and where each tensor lies."""

import math
import struct
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from tabthink.decoder.weights import BLOCK_TYPES, FLOATS, Weight, stored_bytes
from tabthink.engine.plan import Span
from tabthink.files import Readable
from tabthink.formats import parts_of
from tabthink.formats.refusal import damaged, foreign, unsupported

MAX_HEADER = 64 << 20
#: Of the values in all its lists, and of its settings and tensors. Gemma's vocabulary has 1.3 million values.
_MOST_VALUES, _MOST_ENTRIES = 3 << 20, 1 << 15
_MOST_DIMENSIONS = 4
_FIRST_READ = 1 << 20
_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
#: Types of tensor by number. Those that cannot run are here so that a refusal can name them.
_TYPES = {0: "F32", 1: "F16", 2: "Q4_0", 3: "Q4_1", 6: "Q5_0", 7: "Q5_1", 8: "Q8_0", 10: "Q2_K", 11: "Q3_K"}
_TYPES |= {12: "Q4_K", 13: "Q5_K", 14: "Q6_K", 16: "IQ2_XXS", 17: "IQ2_XS", 18: "IQ3_XXS", 19: "IQ1_S"}
_TYPES |= {20: "IQ4_NL", 21: "IQ3_S", 22: "IQ2_S", 23: "IQ4_XS", 29: "IQ1_M", 30: "BF16", 39: "MXFP4"}
_MIXTURES = {"14": "Q4_K_S", "15": "Q4_K_M", "16": "Q5_K_S", "17": "Q5_K_M"}
#: The one tensor that is needed before any weight is: what each rotary frequency is divided by.
ROTARY_DIVISORS = "rope_freqs.weight"


@dataclass(slots=True)
class Header:
    metadata: dict[str, Any]
    tensors: dict[str, Weight]
    rotary_divisors: list[float] = field(default_factory=list)

    @property
    def architecture(self) -> str:
        return str(self.metadata.get("general.architecture"))

    @property
    def type(self) -> str:
        """The file's type as llama.cpp names it: that of most of its bytes, unless it is a known mixture."""
        sizes = Counter[str]()
        for weight in self.tensors.values():
            sizes[weight.type] += weight.length
        return _MIXTURES.get(str(self.metadata.get("general.file_type"))) or sizes.most_common(1)[0][0]

    def __getitem__(self, key: str) -> Any:
        """One of the architecture's own settings, such as `block_count`."""
        return self.metadata[f"{self.architecture}.{key}"]

    def get(self, key: str, default: Any = None) -> Any:
        return self.metadata.get(f"{self.architecture}.{key}", default)


async def read_header(files: Readable, path: str) -> Header:
    """Of all parts of a split model together. A vocabulary's strings stay as bytes."""
    header = Header({}, {})
    for part in parts_of(path):
        if not files.has(part):
            raise damaged(path, "GGUF", f"its part {part} is missing")
        metadata, tensors = await _Reader(files, part).read()
        header.metadata = metadata | header.metadata
        header.tensors |= tensors
    if isinstance(count := header.metadata.get("split.tensors.count"), int) and len(header.tensors) < count:
        raise damaged(
            path, "GGUF", "it is one part of a split model, without the others under their own names"
        )
    if (divisors := header.tensors.pop(ROTARY_DIVISORS, None)) and divisors.type == "F32":
        (span,) = divisors.spans
        if span.length > _FIRST_READ:
            raise damaged(path, "GGUF", f"`{ROTARY_DIVISORS}` has an impossible shape")
        data = await files.read(span.path, span.offset, span.length)
        header.rotary_divisors = [number for (number,) in struct.iter_unpack("<f", data)]
    return header


class _Reader:
    def __init__(self, files: Readable, path: str) -> None:
        self._files, self._path, self._size = files, path, files.size(path)
        self._data, self._at, self._values = b"", 0, 0

    async def read(self) -> tuple[dict[str, Any], dict[str, Weight]]:
        if await self._bytes(min(4, self._size)) != b"GGUF":
            raise self._damaged(foreign(self._data[:8]))
        version, tensor_count, entry_count = await self._numbers("IQQ")
        if version not in (2, 3):
            raise self._damaged("it is big-endian" if version > 0xFFFF else f"it is of version {version}")
        if max(tensor_count, entry_count) > _MOST_ENTRIES:
            raise self._damaged("it claims an impossible number of tensors or settings")
        metadata = {}
        for _ in range(entry_count):
            key = await self._text()
            metadata[key] = await self._value(*await self._numbers("I"))
        listed = []
        for _ in range(tensor_count):
            name, (rank,) = await self._text(), await self._numbers("I")
            if rank > _MOST_DIMENSIONS:
                raise self._damaged(f"`{name[:80]}` has an impossible shape")
            *sizes, kind, offset = await self._numbers(f"{rank}QIQ")
            listed.append((name, tuple(reversed(sizes)), kind, offset))
        alignment = metadata.get("general.alignment", 32)
        if not isinstance(alignment, int) or alignment < 1:
            raise self._damaged("its alignment is not a positive number")
        start = self._at + -self._at % alignment
        return metadata, {
            name: self._tensor(name, shape, kind, start + offset) for name, shape, kind, offset in listed
        }

    def _tensor(self, name: str, shape: tuple[int, ...], number: int, offset: int) -> Weight:
        kind = _TYPES.get(number, f"number {number}")
        if kind not in FLOATS and kind not in BLOCK_TYPES:
            advice = "Choose a file of the type Q4_K_M, Q5_K_M, Q6_K, Q8_0 or Q4_0."
            raise unsupported(
                f"{self._path} has tensors of the type {kind}",
                advice,
                {"reason": "type", "file": self._path, "name": kind},
            )
        if not shape or 0 in shape or (kind in BLOCK_TYPES and shape[-1] % BLOCK_TYPES[kind].weights):
            raise self._damaged(f"`{name[:80]}` has an impossible shape")
        length = stored_bytes(kind, math.prod(shape))
        if offset + length > self._size:
            raise self._damaged("it is cut short")
        return Weight(kind, shape, [Span(self._path, offset, length)])

    async def _value(self, kind: int) -> Any:
        if kind == _STRING:
            return await self._text()
        if kind != _ARRAY:
            return (await self._numbers(self._format(kind)))[0]
        kind, count = await self._numbers("IQ")
        self._values += count
        if self._values > _MOST_VALUES:
            raise self._damaged("it has a list of an impossible length")
        if kind != _STRING:
            return await self._numbers(f"{count}{self._format(kind)}")
        # A vocabulary has several hundred thousand strings, so this loop awaits only when it runs out of bytes.
        strings, length_at = list[bytes](), struct.Struct("<Q").unpack_from
        while len(strings) < count:
            strings.append(await self._bytes(*await self._numbers("Q")))
            data, at, end = self._data, self._at, len(self._data) - 8
            for _ in range(count - len(strings)):
                if at > end or (after := at + 8 + length_at(data, at)[0]) > end:
                    break
                strings.append(data[at + 8 : after])
                at = after
            self._at = at
        return strings

    def _format(self, kind: int) -> str:
        if kind not in _NUMBERS:
            raise self._damaged(f"it has a setting of the unknown type {kind}")
        return _NUMBERS[kind]

    async def _text(self) -> str:
        return (await self._bytes(*await self._numbers("Q"))).decode(errors="replace")

    async def _numbers(self, format: str) -> list[Any]:
        return [*struct.unpack(f"<{format}", await self._bytes(struct.calcsize(f"<{format}")))]

    async def _bytes(self, count: int) -> bytes:
        start, self._at = self._at, self._at + count
        if self._at > len(self._data):
            if self._at > MAX_HEADER and self._at <= self._size:
                raise self._damaged(f"its header is over {MAX_HEADER >> 20} MB")
            if self._at <= self._size:
                wanted = max(self._at, _FIRST_READ, 2 * len(self._data)) - len(self._data)
                self._data += await self._files.read(self._path, len(self._data), wanted)
            if self._at > len(self._data):
                raise self._damaged("it is cut short")
        return self._data[start : self._at]

    def _damaged(self, cause: str) -> Exception:
        return damaged(self._path, "GGUF", cause)
