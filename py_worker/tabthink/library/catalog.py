"""The models that are offered by name."""

from dataclasses import dataclass

from tabthink.library.footprint import Footprint, window_bytes
from tabthink.library.variants import GRAPHS, Ask, Variant, gguf_type
from tabthink.protocol.generation import Options
from tabthink.protocol.loading import Use

DEFAULT_HUB = "https://huggingface.co"


@dataclass(slots=True, frozen=True)
class Counts:
    """How many numbers a model has: in all, in its embedding, and in its cache for each token."""

    weights: int
    embedding: int
    cache: int
    #: The longest context that it was trained for.
    context: int
    #: The bytes of its windows and running states.
    state: int = 0


@dataclass(slots=True, frozen=True)
class Entry:
    #: Its owner on the hub is who made the files.
    model: str
    title: str
    licence: str
    #: Bytes of weights, for the variants whose size is known.
    sizes: dict[Variant, int]
    #: The makers' advice.
    sampling: Options
    good_for: Use
    counts: Counts
    thinks: bool = True
    #: Other repositories of the same model. They get its sampling and its self-check too.
    also: tuple[str, ...] = ()
    #: This project has run the published file.
    tested: bool = False

    def footprint(self, variant: Variant) -> Footprint:
        counts = self.counts
        # On wasm, a matrix is fastest with a byte for each weight, and ONNX's embedding is widened to float32.
        fastest = counts.weights + counts.embedding * (4 if variant.format == "onnx" else 1)
        return Footprint(self.sizes[variant], counts.cache, counts.state, counts.context, fastest=fastest)

    def known(self, ask: Ask) -> Variant | None:
        """The variant that `ask` would get from the hub, if that can be told without the hub."""
        best = next(iter(ask.among(self.sizes)), None)
        if best is None:
            return None
        # The hub may have an ONNX file that suits the device better.
        return best if best.format == "gguf" or best.dtype == (ask.dtype or ask.onnx_order[0]) else None


def _onnx(**sizes: int) -> dict[Variant, int]:
    return {Variant(f"onnx/{name}", dtype): sizes[dtype] for dtype, name in GRAPHS.items() if dtype in sizes}


def _gguf(file: str, size: int) -> dict[Variant, int]:
    return {Variant(file, gguf_type(file)): size}


def _delta_states(layers: int, heads: int) -> int:
    """Of Qwen3.5: a matrix for each value head, and the last three tokens' queries, keys and values."""
    return layers * 4 * 128 * (heads * 128 + 3 * (heads + 32))


_APACHE, _LIQUID = "Apache 2.0", "LFM Open License 1.0"
_R1_SAMPLING = Options(temperature=0.6, top_p=0.95)
_QWEN3_5_SAMPLING = Options(temperature=1.0, top_p=0.95, top_k=20, presence_penalty=1.5)
_GEMMA_SAMPLING = Options(temperature=1.0, top_p=0.95, top_k=64)
_LFM3 = Counts(
    1_730_000_000, 128_000 * 2048, 6 * 2 * 512, 262_144, 5 * window_bytes(512, 256) + 13 * 4 * 2048 * 6
)

R1 = Entry(
    "onnx-community/DeepSeek-R1-Distill-Qwen-1.5B-ONNX",
    "DeepSeek-R1 Distill Qwen 1.5B",
    "MIT",
    _onnx(q4f16=1_369_397_579),
    _R1_SAMPLING,
    "maths",
    Counts(1_780_000_000, 151_936 * 1536, 28 * 2 * 256, 131_072),
    also=("deepseek-ai/DeepSeek-R1-Distill-Qwen-1.5B",),
)
SMOLLM2 = Entry(
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "SmolLM2 360M",
    _APACHE,
    _onnx(q4f16=273_000_000, q4=388_000_000),
    Options(temperature=0.2, top_p=0.9),
    "basic",
    Counts(360_000_000, 49_152 * 960, 32 * 2 * 320, 8192),
    thinks=False,
)
#: The strongest first, by published scores on GPQA.
CATALOG = (
    Entry(
        "unsloth/Qwen3.5-9B-GGUF",
        "Qwen3.5 9B",
        _APACHE,
        _gguf("Qwen3.5-9B-Q4_K_M.gguf", 5_680_522_464),
        _QWEN3_5_SAMPLING,
        "general",
        Counts(8_950_000_000, 248_320 * 4096, 8 * 2 * 1024, 262_144, _delta_states(24, 32)),
        also=("Qwen/Qwen3.5-9B",),
    ),
    Entry(
        "unsloth/Qwen3.5-4B-GGUF",
        "Qwen3.5 4B",
        _APACHE,
        _gguf("Qwen3.5-4B-Q4_K_M.gguf", 2_740_937_888),
        _QWEN3_5_SAMPLING,
        "general",
        Counts(4_210_000_000, 248_320 * 2560, 8 * 2 * 1024, 262_144, _delta_states(24, 32)),
        also=("Qwen/Qwen3.5-4B", "ggml-org/Qwen3.5-4B-GGUF"),
    ),
    Entry(
        "openbmb/MiniCPM5-2B-GGUF",
        "MiniCPM5 2B",
        _APACHE,
        _gguf("MiniCPM5-2B-Q4_K_M.gguf", 1_561_318_368),
        Options(temperature=1.0, top_p=0.95),
        "general",
        Counts(2_520_000_000, 130_560 * 2048, 42 * 2 * 256, 131_072),
        also=("openbmb/MiniCPM5-2B", "RASMUS/MiniCPM5-2B-ONNX"),
    ),
    Entry(
        "LiquidAI/LFM3-1.7B-GGUF",
        "LFM3 1.7B",
        _LIQUID,
        _gguf("LFM3-1.7B-Q4_K_M.gguf", 1_099_627_808),
        Options(temperature=0.1, top_k=50, repetition_penalty=1.1),
        "general",
        _LFM3,
        also=("LiquidAI/LFM3-1.7B",),
    ),
    Entry(
        "unsloth/DeepSeek-R1-0528-Qwen3-8B-GGUF",
        "DeepSeek-R1 0528 Qwen3 8B",
        "MIT",
        _gguf("DeepSeek-R1-0528-Qwen3-8B-Q4_K_M.gguf", 5_027_785_216),
        _R1_SAMPLING,
        "maths",
        Counts(8_190_000_000, 151_936 * 4096, 36 * 2 * 1024, 131_072),
        also=("deepseek-ai/DeepSeek-R1-0528-Qwen3-8B",),
    ),
    Entry(
        "google/gemma-4-E4B-it-qat-q4_0-gguf",
        "Gemma 4 E4B",
        _APACHE,
        _gguf("gemma-4-E4B_q4_0-it.gguf", 5_154_941_280),
        _GEMMA_SAMPLING,
        "general",
        Counts(7_460_000_000, 262_144 * 2560, 4 * 2 * 1024, 131_072, 20 * window_bytes(512, 512)),
        also=("google/gemma-4-E4B-it",),
    ),
    Entry(
        "bartowski/DeepSeek-R1-Distill-Qwen-7B-GGUF",
        "DeepSeek-R1 Distill Qwen 7B",
        "MIT",
        _gguf("DeepSeek-R1-Distill-Qwen-7B-Q4_K_M.gguf", 4_683_073_504),
        _R1_SAMPLING,
        "maths",
        Counts(7_620_000_000, 152_064 * 3584, 28 * 2 * 512, 131_072),
        also=("deepseek-ai/DeepSeek-R1-Distill-Qwen-7B",),
    ),
    Entry(
        "unsloth/Qwen3.5-2B-GGUF",
        "Qwen3.5 2B",
        _APACHE,
        _gguf("Qwen3.5-2B-Q4_K_M.gguf", 1_280_835_840),
        _QWEN3_5_SAMPLING,
        "general",
        Counts(1_880_000_000, 248_320 * 2048, 6 * 2 * 512, 262_144, _delta_states(18, 16)),
        also=("Qwen/Qwen3.5-2B",),
    ),
    Entry(
        "google/gemma-4-E2B-it-qat-q4_0-gguf",
        "Gemma 4 E2B",
        _APACHE,
        _gguf("gemma-4-E2B_q4_0-it.gguf", 3_349_516_256),
        _GEMMA_SAMPLING,
        "general",
        Counts(4_630_000_000, 262_144 * 1536, 3 * 2 * 512, 131_072, 12 * window_bytes(256, 512)),
        also=("google/gemma-4-E2B-it",),
    ),
    Entry(
        "ggml-org/SmolLM3-3B-GGUF",
        "SmolLM3 3B",
        _APACHE,
        _gguf("SmolLM3-Q4_K_M.gguf", 1_915_305_312),
        Options(temperature=0.6, top_p=0.95),
        "general",
        Counts(3_080_000_000, 128_256 * 2048, 36 * 2 * 512, 65_536),
        also=("HuggingFaceTB/SmolLM3-3B",),
    ),
    Entry(
        "LiquidAI/LFM2.5-1.2B-Thinking-GGUF",
        "LFM2.5 1.2B Thinking",
        _LIQUID,
        _gguf("LFM2.5-1.2B-Thinking-Q4_K_M.gguf", 730_895_360),
        Options(temperature=0.05, top_k=50),
        "maths",
        Counts(1_170_000_000, 65_536 * 2048, 6 * 2 * 512, 32_768, 10 * 4 * 2048 * 2),
        also=("LiquidAI/LFM2.5-1.2B-Thinking", "LiquidAI/LFM2.5-1.2B-Thinking-ONNX"),
    ),
    R1,
    Entry(
        "Qwen/Qwen3-0.6B-GGUF",
        "Qwen3 0.6B",
        _APACHE,
        _gguf("Qwen3-0.6B-Q8_0.gguf", 639_446_688),
        Options(temperature=0.6, top_p=0.95, top_k=20),
        "chat",
        Counts(600_000_000, 151_936 * 1024, 28 * 2 * 1024, 40_960),
        also=("Qwen/Qwen3-0.6B", "onnx-community/Qwen3-0.6B-ONNX"),
    ),
    SMOLLM2,
)
#: These lead the default model by 20 points or more on GPQA.
CLEARLY_STRONGER = CATALOG[:6]
DEFAULT_MODEL = R1.model


def entry_of(model: str) -> Entry | None:
    """The entry whose own repository this is."""
    return next((entry for entry in CATALOG if entry.model.lower() == model.lower()), None)


def same_model(model: str) -> Entry | None:
    """The entry of the model that this repository holds, in whatever format."""
    return entry_of(model) or next(
        (each for each in CATALOG if model.lower() in map(str.lower, each.also)), None
    )
