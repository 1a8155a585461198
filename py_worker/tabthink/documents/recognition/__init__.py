"""Text recognition for pictures and scanned pages, with PaddleOCR's PP-OCRv6 models.

One model finds the lines of text (`lines`), and the other reads each line (`reading`). Only this file is imported
without numpy.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from numpy import float32, uint8
    from numpy.typing import NDArray

#: A picture is scaled down to this many pixels on its longer side, or for a narrow one to as many pixels in all.
LONG_SIDE = 2400


class Runtime(Protocol):
    """What decodes pictures and runs the models: the browser, or Pillow and onnxruntime."""

    async def decode(self, data: bytes, scale: float) -> "NDArray[uint8]":
        """Rows of RGB pixels on white, turned as the picture's EXIF says."""

    async def detect(self, picture: "NDArray[float32]") -> "NDArray[float32]":
        """From three planes of pixels, one that says how likely each pixel is to lie within a line of text."""

    async def read(self, line: "NDArray[float32]") -> tuple[list[int], list[float]]:
        """From three planes of pixels, the likeliest class at each step along the line, and its probability."""

    async def alphabet(self) -> str:
        """The character of each class from 1 on, one to a line."""


#: Told how much of a picture has been read, from 0 to 1.
Share = Callable[[float], Any]


def scale_for(width: float, height: float) -> float:
    return float(max(LONG_SIDE / max(width, height), (LONG_SIDE**2 * 0.7 / (width * height)) ** 0.5))
