"""Whatever is done to a header, its reader gives a model or a clear error: soon, and in little memory."""

import asyncio
import json
import re
import struct
import time
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.files import InMemory
from tabthink.library.footprint import Room
from tabthink.library.selection import select
from tabthink.library.variants import Ask
from tools.models.tiny import FIXTURES
from tools.models.weights import skeleton

TEXT = {"tokenizer.json": b"{}", "chat_template.jinja": b"x"}
EXAMPLES = 30
MOST_MEMORY, MOST_SECONDS = 150 << 20, 20
EXTREMES = [0, 1, 3, 127, 255, 2**16, 2**26 - 1, 2**31 - 1, 2**32 - 1, 2**40, 2**63, 2**64 - 1]
VALUES = [
    *EXTREMES,
    -1,
    0.5,
    1e308,
    float("nan"),
    10**30,
    None,
    True,
    "",
    "x",
    [],
    [2**40],
    [[]],
    {},
    {"a": 1},
]


class Files(InMemory):
    @property
    def paths(self):
        return self.contents.keys()

    async def measure(self, paths):
        pass


def outcome(contents):
    """The error's code, or None if the model is taken."""
    room, started = Room(Target("webgpu", kernels=True), 1 << 32, 1 << 34), time.process_time()
    tracemalloc.start()
    try:
        asyncio.run(select("a/b", Files(TEXT | contents), Ask(["q4f16"]), room))
    except TabthinkError as error:
        assert len(str(error)) < 700
        return error.code
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (peak < MOST_MEMORY, time.process_time() - started < MOST_SECONDS) == (True, True)


@st.composite
def spoiled(draw, data, places):
    """`data`, cut at one of `places`, or with extreme numbers written at some."""
    if draw(st.integers(0, 7)) == 0:
        return data[: draw(st.sampled_from(places))]
    for at in draw(st.lists(st.sampled_from(places), min_size=1, max_size=2)):
        size = draw(st.sampled_from([1, 4, 8]))
        data = data[:at] + struct.pack("<Q", draw(st.sampled_from(EXTREMES)))[:size] + data[at + size :]
    return data


@st.composite
def changed(draw, value):
    """A JSON value, with one of its parts replaced or left out."""
    if not value or not isinstance(value, dict | list):
        return draw(st.sampled_from(VALUES))
    key, copy = (
        draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value)))),
        value.copy(),
    )
    match draw(st.integers(0, 9)):
        case 0:
            del copy[key]
        case 1:
            copy[key] = draw(st.sampled_from(VALUES))
        case _:
            copy[key] = draw(changed(value[key]))
    return copy


def gguf_places(data):
    """Where the header has a count, a type, a setting's value, or a tensor's size or offset."""
    names = re.finditer(rb"[a-z][a-z\d_]*\.[a-z\d_.]{4,}", data[: data.rindex(b".weight") + 8])
    return [4, 8, 16, 24, *(name.end() + step for name in names for step in (0, 4, 8, 12, 20, 24))]


@pytest.mark.parametrize("family", ["llama", "qwen3.5"])
def test_gguf(family):
    data, seen = (FIXTURES / family / "model.gguf").read_bytes(), set()

    @settings(max_examples=EXAMPLES)
    @given(spoiled(data, gguf_places(data)))
    def check(false):
        seen.add(outcome({"model.gguf": false}))

    check()
    assert {"bad_model", "unsupported_model"} <= seen


@pytest.mark.parametrize("family", ["llama", "lfm3"])
def test_safetensors(family):
    data, seen = (FIXTURES / family / "model.safetensors").read_bytes(), set()
    end = 8 + struct.unpack_from("<Q", data)[0]
    header, config = json.loads(data[8:end]), json.loads((FIXTURES / family / "config.json").read_bytes())

    def with_header(listed):
        return struct.pack("<Q", len(text := json.dumps(listed).encode())) + text + data[end:]

    weights = spoiled(data, range(0, end, 7)) | changed(header).map(with_header)

    @settings(max_examples=EXAMPLES)
    @given(st.tuples(weights, st.just(config)) | st.tuples(st.just(data), changed(config)))
    def check(false):
        seen.add(outcome({"model.safetensors": false[0], "config.json": json.dumps(false[1]).encode()}))

    check()
    assert {None, "bad_model"} <= seen


def test_onnx():
    data, seen = skeleton("lfm2").SerializeToString(), set()

    @settings(max_examples=EXAMPLES)
    @given(spoiled(data, [*range(40), *range(40, len(data), 13)]))
    def check(false):
        seen.add(outcome({"config.json": b"{}", "model.onnx": false, "model.onnx.data": b""}))

    check()
    assert "bad_model" in seen


def gguf(*settings, tensors=0):
    entries = (struct.pack("<Q", len(key)) + key + value for key, value in settings)
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, len(settings)) + b"".join(entries)


@pytest.mark.parametrize(
    "start",
    [
        gguf((b"bytes", struct.pack("<IIQ", 9, 0, 60 << 20))),
        gguf((b"floats", struct.pack("<IIQ", 9, 6, 15 << 20))),
        gguf((b"strings", struct.pack("<IIQ", 9, 8, 7 << 20))),
        gguf((b"text", struct.pack("<IQ", 8, 2**40))),
        gguf(tensors=2**40),
        gguf(tensors=1) + struct.pack("<QI", 0, 7 << 20),
        b"GGUF" + struct.pack("<IQQ", 3, 0, 2**40),
    ],
    ids=range(7),
)
def test_a_large_gguf_file_whose_counts_are_false(start):
    assert outcome({"model.gguf": start + bytes(70 << 20)}) == "bad_model"


def test_a_safetensors_header_of_millions_of_values():
    header = b'{"a":[' + b"[]," * 5_000_000 + b"[]]}"
    files = {"model.safetensors": struct.pack("<Q", len(header)) + header}
    assert outcome(files | {"config.json": (FIXTURES / "llama/config.json").read_bytes()}) == "bad_model"
