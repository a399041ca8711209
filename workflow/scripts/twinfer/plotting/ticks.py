"""Ticks that fit their axis, and the artist that draws them. Lengths are in points."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib import markers, ticker
from matplotlib.artist import Artist
from matplotlib.axis import Axis, XAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.transforms import Bbox

from twinfer.formatting import RAISED
from twinfer.plotting.canvas import columns, full_width, sheet
from twinfer.plotting.lettering import Label, letter
from twinfer.plotting.style import INK
from twinfer.plotting.text import LEADING, small, text_height, text_width, widest_word, wrap

_ROUND_STEPS = [1, 2, 5, 10]
_SMALLEST_TEXT = 6
_MARK, _PAD = 3.5, 2.5
_ALIGNED = {0: ("center", "top"), 45: ("right", "top"), 90: ("right", "center")}


class Ruler(Artist):
    """Draws an axis in its stead, by its locator, formatter and `tick_params`.

    matplotlib's own makes five artists for each tick, and measures them all for each format.
    """

    zorder = 2.5

    def __init__(self, axis: Axis) -> None:
        super().__init__()
        self.axis, self.across = axis, isinstance(axis, XAxis)
        self.side = "bottom" if self.across else "left"
        axes: Any = axis.axes
        self.place = axes.get_xaxis_transform() if self.across else axes.get_yaxis_transform()
        self.font = FontProperties(size=small())
        self.locator = axis.get_major_locator()
        """The one that the plot chose, which each fitting starts from."""
        axis.set_visible(False)
        axes.add_artist(self).set_clip_on(False)

    def _ticks(self) -> list[tuple[float, float, str]]:
        values, scale = np.asarray(self.axis.get_majorticklocs()), self.axis.get_transform()
        start, end = scale.transform(self.axis.get_view_interval())
        shares = (scale.transform(values) - start) / (end - start)
        return [
            (value, 0, text) if self.across else (0, value, text)
            for value, text, share in zip(values, _texts(self.axis, values), shares, strict=True)
            if abs(share - 0.5) < 0.5001
        ]

    def labels(self) -> list[Label]:
        given = self.axis.get_tick_params()
        angle, away = given.get("rotation", 0), -_PAD - _MARK * given[self.side]
        ha, va = _ALIGNED.get(angle, _ALIGNED[45]) if self.across else ("right", "center_baseline")
        shift = (0, away) if self.across else (away, 0)
        place = sheet(self.axis.axes).moved(self.place, *shift)
        look: dict[str, Any] = {"font": self.font, "transform": place, "figure": self.figure}
        ticks = self._ticks() if given[f"label{self.side}"] else []
        return [Label(*tick, ha=ha, va=va, rotation=angle, color=INK, **look) for tick in ticks]

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        """So that a figure saved with a tight box keeps its labels."""
        texts = *self.labels(), self.axis.label
        return Bbox.union([text.get_window_extent(renderer) for text in texts])

    def draw(self, renderer: RendererBase) -> None:
        if self.axis.get_tick_params()[self.side] and (ticks := self._ticks()):
            x, y, _ = zip(*ticks, strict=True)
            marks = Line2D(x, y, linestyle="", color=INK, markersize=_MARK, markeredgewidth=0.8)
            marks.set(marker=markers.TICKDOWN if self.across else markers.TICKLEFT)
            marks.set(transform=self.place, figure=self.figure)
            marks.draw(renderer)
        for text in (*self.labels(), self.axis.label):
            letter(text, renderer)


def _texts(axis: Axis, values: np.ndarray) -> list[str]:
    formatter = axis.get_major_formatter()
    if isinstance(formatter, ticker.ScalarFormatter | ticker.LogFormatter):
        return _numbers(values, axis.get_scale() == "log")
    return formatter.format_ticks(values.tolist())


def _choices(axis: Axis, locator: ticker.Locator, length: float) -> Iterator[np.ndarray]:
    """Sets of round values, from many to few."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high / 8 > low:
        powers = np.arange(max(math.floor(math.log10(low)), -307), min(math.log10(high), 307))
        for leading in ([1, 2, 5], [1, 3]):
            yield np.outer(10.0**powers, leading).ravel()
        for stride in (1, 2, 3, 5, 10, 20, 50, 100, 200):
            yield 10.0 ** powers[powers % stride == 0]
    elif axis.get_scale() == "log" or isinstance(locator, ticker.AutoLocator):
        for bins in range(int(np.clip(length / (2.5 * small()), 4, 8)), 0, -1):
            yield np.asarray(ticker.MaxNLocator(bins, steps=_ROUND_STEPS).tick_values(low, high))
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


def fit_numbers(ruler: Ruler, length: float) -> None:
    """The most round values, up to nine, that leave space between their labels."""
    axis, locator, across = ruler.axis, ruler.locator, ruler.across
    scale = axis.get_transform().transform
    start, end = np.sort(scale(axis.get_view_interval()))

    def places(values: np.ndarray) -> np.ndarray:
        return length * (scale(values) - start) / (end - start)

    choices = [v[abs(places(v) / length - 0.5) < 0.5001] for v in _choices(axis, locator, length)]
    fewest = next((values for values in reversed(choices) if len(values) > 1), choices[0])
    thinned = [fewest[::stride] for stride in range(2, len(fewest) + 1)]
    for values in [*(v for v in choices if 1 < len(v) <= 9), fewest, *thinned]:
        texts = _texts(axis, values)
        sizes = np.array([text_width(t, small()) if across else LEADING * small() for t in texts])
        gaps = np.diff(places(values)) - (sizes[1:] + sizes[:-1]) / 2
        if (gaps > (1 if across and len(values) > 3 else 0.5) * small()).all():
            break
    axis.set_major_locator(ticker.FixedLocator(values.tolist()))


def fit_names(ruler: Ruler, names: list[str], length: float) -> None:
    """Level if every word fits under its group, else slanted, and upright as a last resort."""
    axes: Any = ruler.axes
    slot = length * min(np.diff(axes.get_xticks()), default=1) / np.ptp(axes.get_xlim())
    widest = max(widest_word(name, 1) for name in names) or 1
    size = min(small(), slot / (widest + 0.7))
    texts = [wrap(name, slot - 0.69 * size, size) for name in names]
    angle = 0
    if size < min(small(), max(_SMALLEST_TEXT, 0.8 * small())) or _depth(texts, size) > 6.5 * size:
        size = small()
        room = max(0.45 * full_width() / columns(axes), widest * size)
        texts = [wrap(name, room, size) for name in names]
        angle = 45
        if _depth(texts, size) > 0.7 * slot or text_width(texts[0], size) > full_width() / 2:
            if _depth(texts, size) > slot:
                texts = [wrap(name, 30 * size, size) for name in names]
            size *= min(1, slot / (_depth(texts, size) - 0.2 * size))
            angle = 90
    axes.xaxis.set_major_formatter(ticker.FixedFormatter(texts))
    axes.xaxis.set_tick_params(labelrotation=angle)
    ruler.font.set_size(size)


def _depth(texts: list[str], size: float) -> float:
    return max(text_height(text, size) for text in texts)
