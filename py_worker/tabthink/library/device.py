"""Where a model runs and in which precision, decided before anything is downloaded."""

from dataclasses import replace

from tabthink.backends.target import Target
from tabthink.errors import TabthinkError
from tabthink.library.catalog import same_model
from tabthink.library.footprint import HOW_TO_GET_WEBGPU, OVERHEAD, Room
from tabthink.model.setup import Setup
from tabthink.protocol.loading import BrowserDevice, Checked, Dtype

#: Larger weights go to the CPU only when it is asked for by name: they write a word in several seconds.
SMALL = 800_000_000
#: WebAssembly has 4 GiB, and the runtime holds the weights twice while it starts.
WASM_LIMIT = 2_100_000_000
#: What is assumed where a browser does not say.
_PHONE_MEMORY, _COMPUTER_MEMORY = 3 << 30, 8 << 30
#: Browsers report at most one of these, however much a computer has.
_REPORTED_CAPS = (8 << 30, 32 << 30)
#: The most that weights may grow to on wasm. The rest of its 4 GiB is for the cache, and for repacking.
_WASM_WEIGHTS = 2 << 30

#: A default context is no shorter than these, even where memory is short.
_PHONE_CONTEXT, _COMPUTER_CONTEXT = 2048, 8192


def onnx_order(target: Target) -> list[Dtype]:
    """The precisions of ONNX files to look for, best first."""
    if target.device != "webgpu":
        return ["q4", "q4f16", "fp32", "fp16"]
    # Widened, q4f16 computes as q4 does, from a smaller download.
    return ["q4f16", "q4", "fp32", "fp16"] if target.widen else ["q4f16", "q4", "fp16", "fp32"]


def setup_of(model: str, weights: str, target: Target) -> Setup:
    if entry := same_model(model):
        return Setup(model, weights, target, replace(entry.sampling), self_check=True)
    return Setup(model, weights, target)


def require_webgpu(browser: Checked) -> None:
    _require_secure(browser)
    if not browser.webgpu:
        raise TabthinkError("no_webgpu", "This browser does not offer WebGPU.", HOW_TO_GET_WEBGPU)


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
    spare = spare_memory(browser)
    target = Target(
        device, spare=spare - OVERHEAD, least_context=_PHONE_CONTEXT if browser.phone else _COMPUTER_CONTEXT
    )
    if device == "webgpu":
        return replace(
            target, kernels=True, widen=not browser.f16, max_buffer=browser.max_buffer or target.max_buffer
        )
    # The runtime holds the weights twice while it starts.
    memory = min(spare // 2, _WASM_WEIGHTS)
    return replace(target, widen=True, memory=memory, spare=memory)


def room_of(browser: Checked, asked: BrowserDevice | None, target: Target) -> Room:
    spare = spare_memory(browser)
    if target.device == "wasm":
        return Room(target, spare, WASM_LIMIT, "wasm") if asked else Room(target, spare, SMALL, "speed")
    return Room(target, spare, _most_memory(browser))


def _most_memory(browser: Checked) -> int:
    """Weights beyond this cannot fit. It errs on the high side, since no browser tells a GPU's own memory."""
    if browser.phone:
        return browser.memory or _PHONE_MEMORY
    if not browser.memory or browser.memory in _REPORTED_CAPS:
        return 4 * (browser.memory or _COMPUTER_MEMORY)
    # The figure is rounded to a power of two.
    return browser.memory * 3 // 2


def explain_choice(asked: BrowserDevice | None, device: BrowserDevice) -> dict[str, str]:
    """What was chosen and why, for diagnostics."""
    found = "the browser offers WebGPU" if device == "webgpu" else "the browser offers no WebGPU"
    return {"device": f"{device}: {'it was asked for' if asked else found}"}


def cautions_of(browser: Checked, device: BrowserDevice) -> list[TabthinkError]:
    if device == "webgpu" and browser.software:
        message = "This browser imitates a GPU in software, which is very slow."
        return [TabthinkError("software_gpu", message, "Turn on hardware acceleration.")]
    return []
