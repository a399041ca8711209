"""Ticks that fit their axis. Lengths are in points."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import (
    AutoLocator,
    FixedFormatter,
    FixedLocator,
    Formatter,
    Locator,
    LogFormatter,
    MaxNLocator,
    NullLocator,
    ScalarFormatter,
)

from twinfer.formatting import RAISED
from twinfer.plotting.canvas import columns, full_width
from twinfer.plotting.text import LEADING, small, text_height, text_width, widest_word, wrap

_ROUND_STEPS = [1, 2, 5, 10]
_SMALLEST_TEXT = 6


def _choices(axis: Axis, locator: Locator, length: float) -> Iterator[np.ndarray]:
    """Sets of round values, from many to few."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high / 8 > low:
        powers = np.arange(max(math.floor(math.log10(low)), -307), min(math.log10(high), 307))
        for leading in ([1, 2, 5], [1, 3]):
            yield np.outer(10.0**powers, leading).ravel()
        for stride in (1, 2, 3, 5, 10, 20, 50, 100, 200):
            yield 10.0 ** powers[powers % stride == 0]
    elif axis.get_scale() == "log" or isinstance(locator, AutoLocator):
        for bins in range(int(np.clip(length / (2.5 * small()), 4, 8)), 0, -1):
            yield np.asarray(MaxNLocator(bins, steps=_ROUND_STEPS).tick_values(low, high))
    else:
        yield np.asarray(locator.tick_values(low, high), dtype=float)


def _numbers(values: np.ndarray, log: bool) -> list[str]:
    """On a linear scale, all with the same decimals."""
    step = np.diff(values).min(initial=np.abs(values).max(initial=0))
    values = np.where((np.abs(values) < 1e-9 * step) & (not log), 0, values)
    sizes = np.abs(values[values != 0])
    if ((sizes < 1e-4) | (sizes >= 1e9)).any() and (log or step > 1e-3 * sizes.max()):
        return [_scientific(value) for value in values]
    texts = [np.format_float_positional(value, 12, fractional=False) for value in values]
    decimals = [len(text.partition(".")[2].rstrip("0")) for text in texts]
    comma = "," if sizes.max(initial=0) >= 10_000 else ""
    return [
        f"{value:{comma}.{own if log else max(decimals)}f}".replace("-", "−")
        for value, own in zip(values, decimals, strict=True)
    ]


def _scientific(value: float) -> str:
    mantissa, exponent = f"{value:.3e}".split("e")
    mantissa = f"{float(mantissa):g}"
    text = f"{mantissa} × 10{str(int(exponent)).translate(RAISED)}" if int(exponent) else mantissa
    return text.removeprefix("1 × ").replace("-", "−")


def fit_numbers(axis: Axis, length: float, locator: Locator, formatter: Formatter) -> None:
    """The most round values, up to nine, that leave space between their labels."""
    scale = axis.get_transform().transform
    start, end = np.sort(scale(axis.get_view_interval()))

    def places(values: np.ndarray) -> np.ndarray:
        return length * (scale(values) - start) / (end - start)

    choices = [v[abs(places(v) / length - 0.5) < 0.5001] for v in _choices(axis, locator, length)]
    fewest = next((values for values in reversed(choices) if len(values) > 1), choices[0])
    thinned = [fewest[::stride] for stride in range(2, len(fewest) + 1)]
    for values in [*(v for v in choices if 1 < len(v) <= 9), fewest, *thinned]:
        if isinstance(formatter, ScalarFormatter | LogFormatter):
            texts = _numbers(values, axis.get_scale() == "log")
        else:
            texts = formatter.format_ticks(values.tolist())
        across = isinstance(axis, XAxis)
        sizes = np.array([text_width(t, small()) if across else LEADING * small() for t in texts])
        gaps = np.diff(places(values)) - (sizes[1:] + sizes[:-1]) / 2
        if (gaps > (1 if across and len(values) > 3 else 0.5) * small()).all():
            break
    axis.set_major_locator(FixedLocator(values.tolist()))
    axis.set_major_formatter(FixedFormatter(texts))
    axis.set_minor_locator(NullLocator())


def fit_names(axes: Axes, names: list[str], length: float) -> None:
    """Level if every word fits under its group, else slanted, and upright as a last resort."""
    slot = length / np.ptp(axes.get_xlim())
    widest = max(widest_word(name, 1) for name in names) or 1
    size = min(small(), slot / (widest + 0.7))
    texts = [wrap(name, slot - 0.69 * size, size) for name in names]
    style: dict[str, Any] = {"rotation": 0, "ha": "center", "va": "top"}
    if size < min(small(), max(_SMALLEST_TEXT, 0.8 * small())) or _depth(texts, size) > 6.5 * size:
        size = small()
        room = max(0.45 * full_width() / columns(axes), widest * size)
        texts = [wrap(name, room, size) for name in names]
        style = {"rotation": 45, "ha": "right", "va": "top"}
        if _depth(texts, size) > 0.7 * slot or text_width(texts[0], size) > full_width() / 2:
            if _depth(texts, size) > slot:
                texts = [wrap(name, 30 * size, size) for name in names]
            size *= min(1, slot / (_depth(texts, size) - 0.2 * size))
            style = {"rotation": 90, "ha": "right", "va": "center"}
    axes.set_xticks(range(len(names)), texts, size=size, rotation_mode="anchor", **style)


def _depth(texts: list[str], size: float) -> float:
    return max(text_height(text, size) for text in texts)
