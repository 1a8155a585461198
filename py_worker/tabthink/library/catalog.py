"""The models that are offered by name."""

from dataclasses import dataclass

from tabthink.library.footprint import Footprint
from tabthink.library.variants import GRAPHS, Ask, Variant
from tabthink.protocol.generation import Options
from tabthink.protocol.loading import Use

DEFAULT_HUB = "https://huggingface.co"


@dataclass(slots=True, frozen=True)
class Counts:
    """How many numbers a model has: in all, in its embedding, and in its cache for each token."""

    weights: int
    embedding: int
    cache: int
    #: The bytes of its windows and running states.
    state: int = 0
    #: The longest context that it was trained for, as far as that is under the longest default one.
    context: int = 32_768


@dataclass(slots=True, frozen=True)
class Entry:
    #: Its owner on the hub is who made the files.
    model: str
    title: str
    licence: str
    #: Bytes of weights, for the variants whose size is known. The first is the one that is taken by default.
    sizes: dict[Variant, int]
    #: The makers' advice.
    sampling: Options
    good_for: Use
    counts: Counts
    thinks: bool = False
    #: Its layers are of a family that the fast path knows.
    fast: bool = True
    #: This project has run the published file.
    tested: bool = False

    def footprint(self, variant: Variant) -> Footprint:
        counts, stored = self.counts, self.sizes[variant]
        # On wasm, matrices take a byte for each weight, and ONNX's embedding is widened to float32.
        fastest = counts.weights + counts.embedding * (4 if variant.format == "onnx" else 1)
        return Footprint(stored, counts.cache, counts.state, counts.context, fastest=fastest * self.fast)

    @property
    def smallest(self) -> Footprint:
        return self.footprint(min(self.sizes, key=self.sizes.__getitem__))

    def known(self, ask: Ask) -> tuple[Variant, int, Footprint] | None:
        """The variant that `ask` would get from the hub and its size, if that can be told without the hub."""
        for variant in ask.among(self.sizes)[:1]:
            # The hub may have an ONNX file that suits the device better.
            if variant.format != "onnx" or ask.file or variant.dtype == (ask.dtype or ask.onnx_order[0]):
                return variant, self.sizes[variant], self.footprint(variant)
        return None


def _onnx(**sizes: int) -> dict[Variant, int]:
    return {Variant(f"onnx/{name}", dtype): sizes[dtype] for dtype, name in GRAPHS.items() if dtype in sizes}


_QWEN3_THINKING = Options(temperature=0.6, top_p=0.95, top_k=20)

R1 = Entry(
    "onnx-community/DeepSeek-R1-Distill-Qwen-1.5B-ONNX",
    "DeepSeek-R1 Distill Qwen 1.5B",
    "MIT",
    _onnx(q4f16=1_369_397_579),
    Options(temperature=0.6, top_p=0.95),
    "maths",
    Counts(1_780_000_000, 151_936 * 1536, 28 * 2 * 256),
    thinks=True,
)
SMALL_QWEN3 = Entry(
    "onnx-community/Qwen3-0.6B-ONNX",
    "Qwen3 0.6B",
    "Apache 2.0",
    _onnx(q4f16=570_000_000),
    _QWEN3_THINKING,
    "chat",
    Counts(600_000_000, 151_936 * 1024, 28 * 2 * 1024),
    thinks=True,
)
SMOLLM2 = Entry(
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "SmolLM2 360M",
    "Apache 2.0",
    _onnx(q4f16=273_000_000, q4=388_000_000),
    Options(temperature=0.2, top_p=0.9),
    "basic",
    Counts(360_000_000, 49_152 * 960, 32 * 2 * 320, context=8192),
)
CATALOG = (
    R1,
    Entry(
        "RASMUS/MiniCPM5-2B-ONNX",
        "MiniCPM5 2B",
        "Apache 2.0",
        _onnx(q4f16=1_830_000_000),
        Options(temperature=1.0, top_p=0.95),
        "general",
        Counts(2_520_000_000, 130_560 * 2048, 42 * 2 * 256),
        thinks=True,
    ),
    Entry(
        "onnx-community/Qwen3-1.7B-ONNX",
        "Qwen3 1.7B",
        "Apache 2.0",
        _onnx(q4f16=1_426_000_000),
        _QWEN3_THINKING,
        "general",
        Counts(1_720_000_000, 151_936 * 2048, 28 * 2 * 1024),
        thinks=True,
    ),
    Entry(
        "onnx-community/Llama-3.2-1B-Instruct-ONNX",
        "Llama 3.2 1B",
        "Llama 3.2 Community License",
        _onnx(q4f16=1_090_000_000),
        Options(temperature=0.6, top_p=0.9),
        "chat",
        Counts(1_240_000_000, 128_256 * 2048, 16 * 2 * 512),
    ),
    Entry(
        "LiquidAI/LFM2.5-1.2B-Thinking-ONNX",
        "LFM2.5 1.2B Thinking",
        "LFM Open License 1.0",
        _onnx(q4f16=760_000_000, q4=850_000_000),
        Options(temperature=0.05, top_k=50),
        "maths",
        Counts(1_170_000_000, 65_536 * 2048, 6 * 2 * 512),
        thinks=True,
        fast=False,
    ),
    SMALL_QWEN3,
    SMOLLM2,
)
DEFAULT_MODEL = R1.model


def entry_of(model: str) -> Entry | None:
    return next((entry for entry in CATALOG if entry.model.lower() == model.lower()), None)
