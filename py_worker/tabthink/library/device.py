"""Where a model runs and in which precision, decided before anything is downloaded."""

from dataclasses import dataclass, replace

from tabthink.engine.port import Device
from tabthink.errors import TabthinkError
from tabthink.library.catalog import CPU_MODEL, entry_of
from tabthink.library.sizes import in_words
from tabthink.model.setup import DEFAULT_CONTEXT, Setup
from tabthink.protocol.loading import BrowserDevice, Checked, Dtype

#: Larger weights go to the CPU only when it is asked for by name: they write a word in several seconds.
SMALL = 800_000_000
#: WebAssembly has 4 GiB, and the runtime holds the weights twice while it starts.
WASM_LIMIT = 2_100_000_000
#: What is assumed where a browser does not say.
_PHONE_MEMORY, _COMPUTER_MEMORY = 4 << 30, 8 << 30
#: The most that weights may grow to on wasm. The rest of its 4 GiB is for the cache, and for repacking.
_WASM_WEIGHTS = 2 << 30

_HOW_TO_GET_WEBGPU = (
    "Use a current Chrome, Edge, Safari or Firefox with hardware acceleration on, "
    f"or load a small model such as {CPU_MODEL} on the CPU."
)


@dataclass(slots=True)
class Target:
    device: Device
    f16: bool = False
    max_buffer: int | None = None
    #: See `Setup.memory`.
    memory: int = 0

    def dtypes(self) -> list[Dtype]:
        """The precisions to look for, best first."""
        if self.device != "webgpu":
            return ["q4", "q4f16", "fp32", "fp16"]
        # Widened, q4f16 computes as q4 does, from a smaller download.
        return ["q4f16", "q4", "fp16", "fp32"] if self.f16 else ["q4f16", "q4", "fp32", "fp16"]

    def setup(self, model: str, graph: str, context: int = DEFAULT_CONTEXT) -> Setup:
        # A file's name does not tell its precision: onnxruntime-genai calls every graph model.onnx.
        setup = Setup(
            model,
            graph,
            self.device,
            context,
            widen=not self.f16,
            max_buffer=self.max_buffer,
            memory=self.memory,
        )
        if entry := entry_of(model):
            return replace(setup, sampling=replace(entry.sampling), self_check=True)
        return setup


def require_webgpu(browser: Checked) -> None:
    _require_secure(browser)
    if not browser.webgpu:
        raise TabthinkError("no_webgpu", "This browser does not offer WebGPU.", _HOW_TO_GET_WEBGPU)


def _require_secure(browser: Checked) -> None:
    if not browser.secure:
        raise TabthinkError(
            "insecure_page",
            "Browsers hide WebGPU and storage from a page that is served over plain HTTP.",
            "Open it over HTTPS, or at localhost.",
        )


def choose_device(browser: Checked, asked: BrowserDevice | None) -> BrowserDevice:
    _require_secure(browser)
    if asked == "webgpu":
        require_webgpu(browser)
    return asked or ("webgpu" if browser.webgpu else "wasm")


def spare_memory(browser: Checked) -> int:
    """The bytes that a tab can take without being ended, or slowing the rest of the device."""
    if browser.phone:
        return (browser.memory or _PHONE_MEMORY) // 4
    return (browser.memory or _COMPUTER_MEMORY) // 2


def target_of(browser: Checked, device: BrowserDevice) -> Target:
    if device == "webgpu":
        return Target(device, browser.f16, browser.max_buffer)
    # The runtime holds the weights twice while it starts.
    return Target(device, memory=min(spare_memory(browser) // 2, _WASM_WEIGHTS))


def require_fit(model: str, size: int, browser: Checked, asked: BrowserDevice | None) -> None:
    """Refuses a model of `size` bytes that would end on a CPU that it is too large for."""
    if asked is None and not browser.webgpu and size > SMALL:
        message = f"This browser does not offer WebGPU, and {model} ({in_words(size)}) is slow without it."
        raise TabthinkError("no_webgpu", message, _HOW_TO_GET_WEBGPU)
    if asked == "wasm" and size > WASM_LIMIT:
        raise TabthinkError(
            "too_large",
            f"{model} takes {in_words(size)}, and a tab's CPU can hold {in_words(WASM_LIMIT)}.",
            "Use WebGPU, or a smaller model.",
            params={"reason": "cpu", "model": model, "size": in_words(size), "limit": in_words(WASM_LIMIT)},
        )


def explain_choice(
    browser: Checked, asked: BrowserDevice | None, setup: Setup, dtype: Dtype
) -> dict[str, str]:
    """What was chosen and why, for diagnostics."""
    on_gpu = setup.device == "webgpu"
    found = "the browser offers WebGPU" if on_gpu else "the browser offers no WebGPU"
    notes = {"device": f"{setup.device}: {'it was asked for' if asked else found}"}
    if setup.widen and dtype in ("q4f16", "fp16"):
        lack = "the adapter has no shader-f16" if on_gpu else "the CPU has no float16"
        notes["precision"] = f"float32 from a float16 file: {lack}"
    return notes


def cautions_of(browser: Checked, device: BrowserDevice) -> list[TabthinkError]:
    if device == "webgpu" and browser.software:
        message = "This browser imitates a GPU in software, which is very slow."
        return [TabthinkError("software_gpu", message, "Turn on hardware acceleration.")]
    return []
