"""What a runtime threw, in words for a person."""

import re

from tabthink.errors import TabthinkError

_MEMORY = re.compile(
    r"out.?of.?memory|bad_alloc|MemoryError|(fail\w*|unable) to allocate|allocation failed|\bOOM\b",
    re.IGNORECASE,
)
_FREE_MEMORY = "Close other tabs and programs, or choose a smaller context or model, then retry."


def engine_failure(details: str, *, lost: bool = False) -> TabthinkError:
    if _MEMORY.search(details):
        return TabthinkError("out_of_memory", "The model ran out of memory.", _FREE_MEMORY, details=details)
    if lost:
        return TabthinkError(
            "device_lost",
            "The browser lost the GPU, as it may after sleep or a driver reset.",
            "Continue or retry, and the model starts again from disk.",
            details=details,
        )
    # WebAssembly throws the bare address of a C++ exception, or "unreachable", and says no more.
    if re.fullmatch(r"\d+|.*\bunreachable\b.*", details.strip(), re.DOTALL):
        message = "The model's runtime stopped without saying why. The likely cause is too little memory."
        return TabthinkError("engine_failed", message, _FREE_MEMORY, details=details)
    return TabthinkError(
        "engine_failed",
        "The model's runtime failed. The likely cause is a model file that it does not support on this device.",
        "Retry, or choose another model.",
        details=details,
    )


def kernels_failed(why: str) -> TabthinkError:
    """The launcher answers this by starting ONNX Runtime in their place, so no user sees it."""
    return TabthinkError("engine_failed", "Our kernels are not used.", details=why)


def not_finite() -> TabthinkError:
    return TabthinkError(
        "not_finite",
        "The model computed values that are not numbers (NaN), so its text cannot be trusted.",
        "Try the model in q4, or another model.",
    )


def engine_closed() -> TabthinkError:
    return TabthinkError("engine_closed", "The model was closed.")


def unreadable_tokenizer(details: str) -> TabthinkError:
    return TabthinkError("bad_model", "The model's tokenizer.json cannot be read.", details=details)
