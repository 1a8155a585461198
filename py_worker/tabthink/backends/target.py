"""What a model is compiled for."""

from dataclasses import dataclass

from tabthink.engine.port import Device

#: The contexts that a model may get when none is asked for.
DEFAULT_CONTEXTS = (32768, 16384, 8192, 4096, 2048)


@dataclass(slots=True, frozen=True)
class Target:
    device: Device
    #: The most tokens that are wanted; 0 for as many as fit in `spare`. A model may have been trained for fewer.
    context: int = 0
    #: The bytes that the device can spare for the model and its cache, and the context to take even if that is too few.
    spare: int = 0
    least_context: int = 8192
    #: Use our own kernels, where the model suits them. Only WebGPU has them.
    kernels: bool = False
    #: Run an ONNX file's own nodes, whatever they are.
    plain: bool = False
    #: The device has no float16, so ONNX Runtime gets such weights as float32.
    widen: bool = False
    #: A matrix that is larger than so many bytes is cut into parts.
    max_buffer: int = 1 << 30
    #: On wasm, the bytes that the weights may grow to, in forms that are faster there.
    memory: int = 0

    def cache_bytes(self, values: int) -> int:
        """The memory that so many cached values take."""
        # ONNX Runtime in a browser makes the cache anew in each pass, and so holds it twice.
        return values * (2 if self.kernels else 4 if self.device == "cpu" else 8)

    def context_for(self, weights: int, cached: int) -> int:
        """For a model whose weights take so many bytes, and that caches so many values for each token."""
        per_token = self.cache_bytes(cached)
        fitting = (each for each in DEFAULT_CONTEXTS if weights + each * per_token <= self.spare)
        return self.context or max(next(fitting, 0), self.least_context)
