"""The models that are offered by name."""

from dataclasses import dataclass

from tabthink.protocol.generation import Options
from tabthink.protocol.loading import Dtype

DEFAULT_HUB = "https://huggingface.co"


@dataclass(slots=True, frozen=True)
class Entry:
    model: str
    title: str
    licence: str
    #: Bytes of weights, for the precisions whose size is known.
    sizes: dict[Dtype, int]
    #: The makers' advice.
    sampling: Options
    thinks: bool = False
    #: This project has run the published file.
    tested: bool = False


_QWEN3_THINKING = Options(temperature=0.6, top_p=0.95, top_k=20)

CATALOG = (
    Entry(
        "onnx-community/DeepSeek-R1-Distill-Qwen-1.5B-ONNX",
        "DeepSeek-R1 Distill Qwen 1.5B",
        "MIT",
        {"q4f16": 1_369_397_579},
        Options(temperature=0.6, top_p=0.95),
        thinks=True,
    ),
    Entry(
        "onnx-community/Qwen3-0.6B-ONNX",
        "Qwen3 0.6B",
        "Apache 2.0",
        {"q4f16": 570_000_000},
        _QWEN3_THINKING,
        thinks=True,
    ),
    Entry(
        "onnx-community/Qwen3-1.7B-ONNX",
        "Qwen3 1.7B",
        "Apache 2.0",
        {"q4f16": 1_426_000_000},
        _QWEN3_THINKING,
        thinks=True,
    ),
    Entry(
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "SmolLM2 360M",
        "Apache 2.0",
        {"q4f16": 273_000_000, "q4": 388_000_000},
        Options(temperature=0.2, top_p=0.9),
    ),
    Entry(
        "onnx-community/Llama-3.2-1B-Instruct-ONNX",
        "Llama 3.2 1B",
        "Llama 3.2 Community License",
        {"q4f16": 1_090_000_000},
        Options(temperature=0.6, top_p=0.9),
    ),
)
DEFAULT_MODEL = CATALOG[0].model
#: What is offered to a browser without WebGPU.
CPU_MODEL = CATALOG[3].model


def entry_of(model: str) -> Entry | None:
    return next((entry for entry in CATALOG if entry.model.lower() == model.lower()), None)
