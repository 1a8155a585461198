"""Text recognition on the CPU: Pillow decodes pictures, and onnxruntime runs the models that the site holds."""

import io
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from PIL import Image, ImageOps

from tabthink.errors import TabthinkError


class NativeRecognition:
    """The Runtime of tabthink.documents.recognition."""

    def __init__(self, site: Path | None) -> None:
        self._detection, self._reading = (
            onnxruntime.InferenceSession(_part(site, job), providers=["CPUExecutionProvider"])
            for job in ("detection", "reading")
        )
        self._alphabet = _part(site, "alphabet").read_text(encoding="utf-8")

    async def decode(self, data: bytes, scale: float) -> NDArray[np.uint8]:
        with Image.open(io.BytesIO(data)) as opened:
            longest = max(1, round(max(opened.size) * scale))
            # A JPEG can be decoded at a fraction of its size, in as much less memory.
            opened.draft(None, (round(opened.width * scale) or 1, round(opened.height * scale) or 1))
            ImageOps.exif_transpose(opened, in_place=True)
            picture = opened.point(lambda value: value / 256) if opened.mode == "I;16" else opened
            picture = picture if picture.mode in ("RGB", "L") else picture.convert("RGBA")
            picture.thumbnail((longest, longest))
            paper = Image.new("RGB", picture.size, "white")
            paper.paste(picture, mask=picture if picture.mode == "RGBA" else None)
        return np.asarray(paper)

    async def detect(self, picture: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.asarray(self._detection.run(None, {"x": picture[None]})[0][0, 0])

    async def read(self, line: NDArray[np.float32]) -> tuple[list[int], list[float]]:
        steps = self._reading.run(None, {"x": line[None]})[0][0]
        return steps.argmax(axis=1).tolist(), steps.max(axis=1).tolist()

    async def alphabet(self) -> str:
        return self._alphabet


def _part(site: Path | None, job: str) -> Path:
    part = next(site.glob(f"runtime/on-demand/text-{job}-*"), None) if site else None
    if part is None:
        message = "The models that recognise text are part of the site, which is not built."
        raise TabthinkError("documents_unavailable", message, "Run `python build.py`.")
    return part
