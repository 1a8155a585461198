"""Finds the lines of text in a picture, and cuts each out straight."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabthink.documents.recognition import Runtime

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]

#: How many pixels the finding model is given. Fewer lose small print, and more take longer.
_SEARCHED = 1_250_000
#: The probability from which a pixel counts as text, and the least mean of a line's pixels.
_INK, _LEAST_SCORE = 0.3, 0.5
#: The model marks only the core of a line. This is how far the line reaches beyond it, by PaddleOCR's rule.
_UNCLIP = 1.6
#: The height of a line as the reading model takes it, and the most width.
HEIGHT, _WIDEST = 48, 4096


@dataclass(slots=True)
class Line:
    centre: NDArray[np.float64]
    #: Of the way that it runs, in radians from the x axis towards the y axis.
    angle: float
    length: float
    height: float
    #: A polynomial that says how far its middle strays from straight, as on the curved page of a book.
    bend: NDArray[np.float64]

    @property
    def is_long(self) -> bool:
        """Whether its angle can be trusted."""
        return self.length > 3 * self.height

    def cut_from(self, picture: Pixels) -> Floats:
        width = int(np.clip(HEIGHT * self.length / self.height, 16, _WIDEST))
        # Large letters are sampled finely and then averaged, so that thin strokes are not skipped.
        fine = int(np.clip(self.height / HEIGHT + 0.5, 1, 3))
        along = np.linspace(-self.length / 2, self.length / 2, width * fine, dtype=np.float32)
        across = np.linspace(-self.height / 2, self.height / 2, HEIGHT * fine, dtype=np.float32)[:, None]
        across = across + np.polyval(self.bend, along).astype(np.float32)
        cos, sin = float(np.cos(self.angle)), float(np.sin(self.angle))
        x, y = float(self.centre[0]), float(self.centre[1])
        cut = _sample(picture, x + along * cos - across * sin, y + along * sin + across * cos)
        return _planes(_shrunk(cut, fine))


async def lines_in(picture: Pixels, runtime: Runtime) -> list[Line]:
    rows, columns = picture.shape[:2]
    scale = min(2, (_SEARCHED / (rows * columns)) ** 0.5)
    # A long screenshot or a receipt must stay wide enough to read.
    scale = max(scale, min(1, 640 / min(rows, columns)))
    height, width = (max(1, round(side * scale / 32)) * 32 for side in (rows, columns))
    step = max(1, int(0.2 + 1 / scale))
    small = _shrunk(picture, step)
    xs = (np.arange(width, dtype=np.float32) + 0.5) * (columns / step / width) - 0.5
    ys = (np.arange(height, dtype=np.float32) + 0.5) * (rows / step / height) - 0.5
    found = await runtime.detect(_planes(_sample(small, xs[None, :], ys[:, None])))
    stretch = np.array([columns / width, rows / height])
    lines = []
    for blob in _blobs(found > _INK):
        if len(blob) >= 12 and found[blob[:, 1], blob[:, 0]].mean() >= _LEAST_SCORE:
            lines.append((blob + 0.5) * stretch - 0.5)
    fitted = [_fit(points, None, stretch.mean()) for points in lines]
    # A short line, such as one digit, is taken to run as the long ones do.
    long = [line.angle for line in fitted if line.is_long]
    usual = float(np.median(long)) if long else 0.0
    return [
        line if line.is_long else _fit(points, usual, stretch.mean())
        for line, points in zip(fitted, lines, strict=True)
    ]


def _fit(points: NDArray[np.float64], angle: float | None, pixel: float) -> Line:
    """The line around a blob's pixels, along their main axis unless `angle` is given."""
    mean = points.mean(axis=0)
    x, y = (points - mean).T
    if angle is None:
        angle = float(np.arctan2(2 * (x * y).mean(), (x * x - y * y).mean()) / 2)
        # Upright lines all point downwards, whichever way they lean.
        angle += np.pi * (angle < -np.pi / 4)
    way = np.array([np.cos(angle), np.sin(angle)])
    along, across = x * way[0] + y * way[1], y * way[0] - x * way[1]
    middle = (along.max() + along.min()) / 2
    along -= middle
    length = np.ptp(along) + 2 * pixel
    bend = np.polyfit(along, across, 2) if length > 8 * np.ptp(across) and len(points) > 100 else np.zeros(1)
    across -= np.polyval(bend, along)
    low, high = np.percentile(across, [0.5, 99.5])
    bend[-1] += (low + high) / 2
    height = high - low + 2 * pixel
    margin = _UNCLIP * length * height / (length + height)
    return Line(mean + middle * way, angle, float(length + margin), float(height + margin), bend)


def _blobs(mask: NDArray[np.bool_]) -> list[NDArray[np.int64]]:
    """The x and y of the pixels of each connected area. Runs within a row are joined to those that they touch."""
    edges = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(np.int8))
    rows, starts = (each.tolist() for each in np.nonzero(edges == 1))
    ends = np.nonzero(edges == -1)[1].tolist()
    parents = list(range(len(rows)))

    def root(run: int) -> int:
        while parents[run] != run:
            parents[run] = parents[parents[run]]
            run = parents[run]
        return run

    first = 0
    for run, row in enumerate(rows):
        while rows[first] < row - 1 or (rows[first] == row - 1 and ends[first] < starts[run]):
            first += 1
        above = first
        while rows[above] == row - 1 and starts[above] <= ends[run]:
            parents[root(above)] = root(run)
            above += 1
    labels = np.repeat(
        np.array([root(run) for run in range(len(rows))], np.int64), np.subtract(ends, starts).astype(np.intp)
    )
    order = np.argsort(labels, kind="stable")
    points = np.argwhere(mask)[order, ::-1]
    return np.split(points, np.flatnonzero(np.diff(labels[order])) + 1)


def _shrunk(picture: Pixels | Floats, step: int) -> Pixels | Floats:
    if step == 1:
        return picture
    rows, columns = (side // step * step for side in picture.shape[:2])
    parts = (
        picture[y:rows:step, x:columns:step].astype(np.float32) for y in range(step) for x in range(step)
    )
    return np.asarray(sum(parts) / step**2, np.float32)


def _sample(picture: Pixels | Floats, x: Floats, y: Floats) -> Floats:
    """Bilinear. Beyond the picture, its edge goes on."""
    rows, columns = picture.shape[:2]
    x, y = np.clip(x, 0, columns - 1), np.clip(y, 0, rows - 1)
    left, top = x.astype(np.intp), y.astype(np.intp)
    right, bottom = np.minimum(left + 1, columns - 1), np.minimum(top + 1, rows - 1)
    across, down = (x - np.floor(x))[..., None], (y - np.floor(y))[..., None]
    upper = picture[top, left] * (1 - across) + picture[top, right] * across
    lower = picture[bottom, left] * (1 - across) + picture[bottom, right] * across
    return np.asarray(upper * (1 - down) + lower * down, np.float32)


def _planes(picture: Pixels | Floats) -> Floats:
    """As the models take it: blue, green and red, each from -1 to 1."""
    return np.ascontiguousarray(picture[:, :, ::-1].transpose(2, 0, 1) / 127.5 - 1, np.float32)
