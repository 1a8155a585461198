"""One of SymPy's plots in two dimensions, as SVG."""

import math
from collections.abc import Iterator
from html import escape
from typing import Any

WIDTH, HEIGHT = 640, 420
LEFT, RIGHT, TOP, BOTTOM = 68, 620, 36, 372
COLOURS = ["#1f6feb", "#d1500f", "#1a7f37", "#a22ba2", "#8a6d00", "#0b7c8c"]


class _Axis:
    """Maps values to pixels from `start` to `end`. A value with no place, such as a pole, maps to NaN."""

    def __init__(self, values: list[float], limits: Any, scale: str, start: int, end: int) -> None:
        self._log, self._start, self._end = scale == "log", start, end
        known = sorted(
            value for value in map(self._scaled, map(float, limits or values)) if math.isfinite(value)
        )
        low, high = (known[0], known[-1]) if known else (0, 0)
        if not limits and known:
            # Beside a pole, a few huge values would flatten all the rest.
            inner_low, inner_high = known[len(known) // 20], known[-1 - len(known) // 20]
            if high - low > 20 * (inner_high - inner_low) > 0 and inner_low < 0 < inner_high:
                low, high = max(low, 2 * inner_low), min(high, 2 * inner_high)
        margin = (0 if limits else (high - low) / 30) if high - low > 1e-12 * abs(high) else abs(high) or 1
        self._low, self._high = low - margin, high + margin

    def __call__(self, value: float) -> float:
        share = (self._scaled(value) - self._low) / (self._high - self._low)
        return (
            self._start + max(-50, min(50, share)) * (self._end - self._start)
            if math.isfinite(share)
            else math.nan
        )

    def ticks(self) -> Iterator[tuple[float, str]]:
        rough = (self._high - self._low) / 8
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10, 20) if power * times >= rough)
        step = max(1, step) if self._log and rough > 0.2 else step
        for count in range(math.ceil(self._low / step), math.floor(self._high / step) + 1):
            value = 10 ** (count * step) if self._log else count * step
            yield self(value), f"{value:.6g}"

    def _scaled(self, value: float) -> float:
        return (math.log10(value) if value > 0 else math.nan) if self._log else value


def chart(plot: Any) -> str:
    series = list(plot._series)
    if not all(each.is_2Dline or each.is_implicit for each in series):
        raise ModuleNotFoundError(
            "No module named 'matplotlib', which this kind of plot needs", name="matplotlib"
        )
    shapes = [_boxes(each) if each.is_implicit else _line(each) for each in series]
    x = _Axis([point[0] for shape in shapes for point in shape], plot.xlim, plot.xscale, LEFT, RIGHT)
    y = _Axis([point[1] for shape in shapes for point in shape], plot.ylim, plot.yscale, BOTTOM, TOP)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>']
    for at, label in x.ticks():
        parts += [_rule(f"M{at:.1f} {TOP}V{BOTTOM}", label), _text(at, BOTTOM + 18, label)]
    for at, label in y.ticks():
        parts += [_rule(f"M{LEFT} {at:.1f}H{RIGHT}", label), _text(LEFT - 6, at + 4, label, "end")]
    legend = []
    for place, (each, shape) in enumerate(zip(series, shapes, strict=True)):
        colour = escape(each.line_color) if _is_named(each.line_color) else COLOURS[place % len(COLOURS)]
        path = _path([(x(across), y(up)) for across, up in shape], dots=getattr(each, "is_point", False))
        paint = f'fill="{colour if each.is_implicit else "none"}" stroke="{colour}" stroke-width="2"'
        parts.append(f'<path d="{path}" {paint} stroke-linejoin="round" clip-path="url(#area)"/>')
        if plot.legend or len(series) > 1:
            legend.append(
                _text(RIGHT - 8, TOP + 18 * (place + 1), each.get_label(), "end", f'fill="{colour}"')
            )
    area = f'x="{LEFT}" y="{TOP}" width="{RIGHT - LEFT}" height="{BOTTOM - TOP}"'
    parts += [
        f'<clipPath id="area"><rect {area}/></clipPath><rect {area} fill="none" stroke="#777"/>',
        *legend,
    ]
    parts += [
        _text(WIDTH / 2, 22, plot.title, extra='font-size="15"'),
        _text(WIDTH / 2, HEIGHT - 10, plot.xlabel),
    ]
    parts.append(_text(-HEIGHT / 2, 16, plot.ylabel, extra='transform="rotate(-90)"'))
    size = f'width="{WIDTH}" height="{HEIGHT}" viewBox="0 0 {WIDTH} {HEIGHT}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">{"".join(parts)}</svg>'


def _line(series: Any) -> list[tuple[float, float]]:
    across, up, *_ = series.get_data()
    return [(_real(one), _real(other)) for one, other in zip(across, up, strict=True)]


def _boxes(series: Any) -> list[tuple[float, float]]:
    """The corners of each box in which a relation holds, with a gap after each box."""
    boxes, *rest = series.get_data()
    if len(rest) != 1:
        raise ModuleNotFoundError("No module named 'matplotlib', which contours need", name="matplotlib")
    points = []
    for x, y in boxes:
        points += [
            (x.start, y.start),
            (x.end, y.start),
            (x.end, y.end),
            (x.start, y.end),
            (math.nan, math.nan),
        ]
    return points


def _real(value: Any) -> float:
    return math.nan if value is None else float(value)


def _is_named(colour: object) -> bool:
    """SVG has no names of one letter."""
    return isinstance(colour, str) and len(colour) > 2


def _path(points: list[tuple[float, float]], *, dots: bool) -> str:
    steps, last = [], None
    for x, y in points:
        if math.isnan(x + y):
            last = None
            continue
        crosses_pole = last is not None and min(last, y) < TOP and max(last, y) > BOTTOM
        move = "M" if last is None or dots or crosses_pole else "L"
        steps.append(f"{move}{x:.1f} {y:.1f}" + "m-1 -1h2v2h-2z" * dots)
        last = y
    return "".join(steps)


def _rule(path: str, label: str) -> str:
    return f'<path d="{path}" stroke="{"#777" if label == "0" else "#e4e4e4"}"/>'


def _text(x: float, y: float, words: object, anchor: str = "middle", extra: str = "") -> str:
    shown = "" if words is None else escape(str(words))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{shown}</text>'
