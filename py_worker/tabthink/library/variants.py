"""The forms in which a repository holds its model, told by the names of its files, and which of them is wanted."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from tabthink.formats import Format, format_of, parts_of
from tabthink.protocol.loading import Dtype

GRAPHS: dict[Dtype, str] = {
    "q4f16": "model_q4f16.onnx",
    "q4": "model_q4.onnx",
    "fp16": "model_fp16.onnx",
    "fp32": "model.onnx",
}
#: All weights in one file, or the index of several.
SAFETENSORS = ("model.safetensors", "model.safetensors.index.json")
#: The forms in which safetensors can be kept, best first.
KEPT_AS: tuple[Dtype, ...] = ("q8", "q4", "fp16", "fp32")
#: The types of GGUF file that can run, best first, and the `dtype` that asks for each.
GGUF_TYPES: dict[str, Dtype | None] = {
    **dict.fromkeys(("Q4_K_M", "Q4_K_S", "Q4_K", "Q4_K_L", "Q4_1", "Q4_0"), "q4"),
    **dict.fromkeys(("Q5_K_M", "Q5_K_S", "Q5_K", "Q5_K_L", "Q5_1", "Q5_0", "Q6_K", "Q6_K_L")),
    "Q8_0": "q8",
    "F16": "fp16",
    "BF16": "fp16",
    "F32": "fp32",
}
#: The type of a GGUF file whose name does not give one.
UNNAMED = "GGUF"

_TYPE = re.compile(
    r"(?<![A-Z\d])(?:[IT]?Q\d(?:_(?:\d|K|XXS|XS|XL|NL|[SML]))+|BF16|FP?16|FP?32|(?:MX|NV)FP4)(?![A-Z\d])"
)
#: GGUF files that accompany a model: its vision tower, its draft layers, statistics for quantising it, and
#: the hidden twins that macOS leaves on other disks.
_COMPANION = re.compile(r"mmproj|^mtp-|imatrix\.gguf$|^imatrix|^\.", re.IGNORECASE)


@dataclass(slots=True, frozen=True)
class Variant:
    #: The file with the weights, or the first of those, or their index.
    weights: str
    #: A `Dtype`; or for GGUF, the type in the file's name.
    dtype: str

    @property
    def format(self) -> Format:
        return format_of(self.weights)

    @property
    def kept_as(self) -> Dtype | None:
        """Its dtype, if it is of safetensors."""
        return next((each for each in KEPT_AS if each == self.dtype and self.format == "safetensors"), None)

    @property
    def is_unnamed(self) -> bool:
        """Its name does not tell its precision. Exporters write `model.onnx` whatever it holds."""
        return self.dtype == ("fp32" if self.format == "onnx" else UNNAMED)

    @property
    def may_run(self) -> bool:
        """False for GGUF's types of under 4 bits, and the others that need a table or have no kernel."""
        return self.format != "gguf" or not self.dtype.startswith(("I", "T", "M", "N", "Q1", "Q2", "Q3"))


@dataclass(slots=True, frozen=True)
class Ask:
    """What was said about the variant. A file outweighs a type, and a type outweighs a dtype."""

    #: The precisions of ONNX files that suit the device, best first.
    onnx_order: Sequence[Dtype]
    dtype: Dtype | None = None
    #: Of a GGUF file, in capitals.
    type: str | None = None
    file: str | None = None

    @classmethod
    def exactly(cls, onnx_order: Sequence[Dtype], variant: Variant) -> "Ask":
        return cls(onnx_order, variant.kept_as, file=variant.weights)

    def takes(self, variant: Variant) -> bool:
        if self.file and variant.weights != parts_of(self.file)[0]:
            return False
        if self.file and variant.format != "safetensors":
            return True
        if self.type and not self.file:
            return variant.format == "gguf" and variant.dtype == gguf_type(self.type) != UNNAMED
        if self.dtype is None:
            return True
        return self.dtype == (GGUF_TYPES.get(variant.dtype) if variant.format == "gguf" else variant.dtype)

    def rank(self, variant: Variant) -> tuple[bool, int, int, int, str]:
        """Sorts the best first. A GGUF file is a smaller download than safetensors, but `dtype` means those."""
        formats = ("onnx", "safetensors", "gguf") if self.dtype else ("onnx", "gguf", "safetensors")
        orders: dict[Format, Iterable[str]] = {
            "onnx": self.onnx_order,
            "gguf": GGUF_TYPES,
            "safetensors": KEPT_AS,
        }
        place = [*orders[variant.format], variant.dtype].index(variant.dtype)
        path = variant.weights
        return not variant.may_run, formats.index(variant.format), place, len(path), path

    def among(self, variants: Iterable[Variant]) -> list[Variant]:
        return sorted(filter(self.takes, variants), key=self.rank)


def gguf_type(name: str) -> str:
    found = _TYPE.findall(name.upper())
    return re.sub("^FP", "F", found[-1]) if found else UNNAMED


def variants_in(paths: Collection[str], file: str | None = None) -> list[Variant]:
    """`file` counts as a variant even if its name says that it is no model, so that its header can say why."""
    found = []
    for dtype, name in GRAPHS.items():
        found += [Variant(path, dtype) for path in (f"onnx/{name}", name) if path in paths][:1]
    ggufs = (path for path in paths if format_of(path) == "gguf")
    wanted = (path for path in ggufs if path == file or not _COMPANION.search(path.rpartition("/")[2]))
    found += [Variant(first, gguf_type(first)) for first in sorted({parts_of(path)[0] for path in wanted})]
    if weights := next((path for path in SAFETENSORS if path in paths), None):
        found += [Variant(weights, dtype) for dtype in KEPT_AS]
    return found


def files_of(variant: Variant, paths: Collection[str]) -> list[str]:
    """The files with its weights. For shards it is a guess from their names, as only their index knows."""
    if variant.format == "gguf":
        return parts_of(variant.weights)
    if variant.format == "onnx":
        pattern = re.escape(variant.weights) + r"[._]data(_\d+)?"
    else:
        pattern = r"model[^/]*-of-\d+\.safetensors" if variant.weights.endswith(".json") else ""
    return [variant.weights, *sorted(filter(re.compile(pattern).fullmatch, paths))]
