"""How much memory a model takes on a device, computed from its shape, and whether the device has that much."""

from dataclasses import dataclass, replace
from typing import Literal

from tabthink.backends.target import Target
from tabthink.engine.port import MAX_WINDOW_CHUNK
from tabthink.errors import TabthinkError
from tabthink.library.sizes import in_words

#: What an engine holds besides weights and cache: activations, logits and rotary tables.
OVERHEAD = 150_000_000
#: Of a state, an engine keeps as many checkpoints as fit in so many bytes, within these bounds.
_CHECKPOINT_BYTES, _FEWEST_CHECKPOINTS, _MOST_CHECKPOINTS = 128 << 20, 4, 48
HOW_TO_GET_WEBGPU = (
    "Use a current Chrome, Edge, Safari or Firefox with hardware acceleration on, "
    "or load a small model such as HuggingFaceTB/SmolLM2-360M-Instruct on the CPU."
)


def window_bytes(width: int, window: int) -> int:
    """One layer's keys and values in float16, for its window and for a chunk of the prompt."""
    return 4 * width * (window + MAX_WINDOW_CHUNK)


@dataclass(slots=True, frozen=True)
class Footprint:
    #: The bytes of its weights in their files, which is also what our kernels hold.
    stored: int
    #: The values that it caches for each token; and the bytes of its windows and running states, which do not grow.
    cached: int = 0
    state: int = 0
    #: The longest context that it was trained for.
    trained: int = 32_768
    #: The bytes of its weights in ONNX Runtime: at least, and in the form that is fastest on wasm. 0 if not known.
    loaded: int = 0
    fastest: int = 0

    def weights(self, target: Target) -> int:
        """The fewest bytes that its weights can take."""
        return self.stored if target.kernels else self.loaded or self.stored

    def context(self, target: Target) -> int:
        return min(self.trained, target.context_for(self.stored, self.cached))

    def memory(self, target: Target) -> int:
        """With its context full."""
        weights = max(self.weights(target), min(target.memory, self.fastest))
        checkpoints = min(max(_CHECKPOINT_BYTES // (self.state or 1), _FEWEST_CHECKPOINTS), _MOST_CHECKPOINTS)
        return (
            weights
            + self.state * (1 + checkpoints)
            + target.cache_bytes(self.cached * self.context(target))
            + OVERHEAD
        )

    def least_memory(self, target: Target) -> int:
        """With the context that was asked for, or else with the shortest default one."""
        return self.memory(replace(target, context=target.context or target.least_context, memory=0))

    def resized(self, stored: int) -> "Footprint":
        """An estimate for the same model in another file."""
        return replace(self, stored=stored, loaded=0)


@dataclass(slots=True, frozen=True)
class Room:
    """What a device has for a model."""

    target: Target
    #: A model fits if it takes no more bytes than this.
    spare: int
    #: Weights of more bytes are refused, for this reason.
    limit: int
    limited_by: Literal["speed", "wasm", "memory"] = "memory"

    def fits(self, footprint: Footprint) -> bool:
        return self.takes(footprint) and footprint.least_memory(self.target) <= self.spare

    def takes(self, footprint: Footprint) -> bool:
        return footprint.weights(self.target) <= self.limit

    def require(self, model: str, footprint: Footprint) -> None:
        if self.takes(footprint):
            return
        size, limit = in_words(footprint.weights(self.target)), in_words(self.limit)
        if self.limited_by == "speed":
            message = f"This browser does not offer WebGPU, and {model} ({size}) is slow without it."
            raise TabthinkError("no_webgpu", message, HOW_TO_GET_WEBGPU)
        if self.limited_by == "wasm":
            raise TabthinkError(
                "too_large",
                f"{model} takes {size}, and a tab's CPU can hold {limit}.",
                "Use WebGPU, or a smaller model.",
                params={"reason": "cpu", "model": model, "size": size, "limit": limit},
            )
        raise TabthinkError(
            "too_large",
            f"{model} takes {size} of memory, and this device can give it at most {limit}.",
            "Choose a smaller model, or a file of it with fewer bits.",
            params={"reason": "memory", "model": model, "size": size, "limit": limit},
        )
