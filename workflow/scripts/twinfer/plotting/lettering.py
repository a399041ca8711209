"""Plain text, placed from its font's known height. Lengths are in points.

matplotlib measures every text again for each format, which costs more than drawing it.
"""

import math
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox

from twinfer.plotting.glyphs import outline, shaped_width

# Those of DejaVu Sans, as shares of its size.
_ASCENT, _LINE_GAP = 0.76, 0.2
_ALONG = {"left": 0, "center": 0.5, "right": 1}


class Label(Text):
    """Text with no mathematics, box or clipping, which turns about its anchor."""

    def __init__(self, x: float, y: float, text: str, **look: Any) -> None:
        super().__init__(x, y, text, rotation_mode="anchor", clip_on=False, **look)

    def draw(self, renderer: RendererBase) -> None:
        letter(self, renderer)


def letter(text: Text, renderer: RendererBase) -> None:
    if not (text.get_visible() and text.get_text() and np.isfinite(text.get_position()).all()):
        return
    pen = renderer.new_gc()
    pen.set_foreground(text.get_color())
    pen.set_linewidth(0)
    pen.set_snap(False)
    lines, size, bold = text.get_text().split("\n"), float(text.get_fontsize()), _bold(text)
    along, (top, pitch, ascent) = _ALONG[text.get_horizontalalignment()], _heights(text)
    starts = [
        (-along * size * shaped_width(line, bold), top - ascent - row * pitch)
        for row, line in enumerate(lines)
    ]
    scale, angle = np.asarray(renderer.points_to_pixels(1)).item(), text.get_rotation()
    for line, (x, y) in zip(lines, _on_page(text, np.multiply(starts, scale)), strict=True):
        # For pixels, filling a kept outline takes a tenth of the time. Other formats keep text.
        if isinstance(renderer, RendererAgg) and (shape := outline(line, bold)):
            place = Affine2D().scale(scale * size).rotate_deg(angle).translate(x, y)
            renderer.draw_path(pen, shape, place, pen.get_rgb())
        else:
            y = renderer.get_canvas_width_height()[1] - y if renderer.flipy() else y
            renderer.draw_text(pen, x, y, line, text.get_fontproperties(), angle)
    pen.restore()


def extent(text: Text) -> Bbox:
    """On a figure whose pixels are points."""
    lines, size = text.get_text().split("\n"), float(text.get_fontsize())
    width = size * max(shaped_width(line, _bold(text)) for line in lines)
    left, (top, pitch, _) = -_ALONG[text.get_horizontalalignment()] * width, _heights(text)
    corners = [(x, y) for x in (left, left + width) for y in (top, top - pitch * len(lines))]
    placed = _on_page(text, np.array(corners))
    return Bbox([placed.min(axis=0), placed.max(axis=0)])


def _bold(text: Text) -> bool:
    return text.get_fontweight() == "bold"


def _heights(text: Text) -> tuple[float, float, float]:
    """How far the top is above the anchor, a line's height, and how much is above its baseline."""
    size, breaks = float(text.get_fontsize()), text.get_text().count("\n")
    gap = _LINE_GAP * bool(breaks)
    pitch, ascent = size * (1 + gap), size * (_ASCENT + gap / 2)
    whole, base = pitch * (breaks + 1), pitch * breaks + ascent
    tops = {"bottom": whole, "center": whole / 2, "baseline": base, "center_baseline": base / 2}
    return tops.get(text.get_verticalalignment(), 0), pitch, ascent


def _on_page(text: Text, offsets: np.ndarray) -> np.ndarray:
    angle = math.radians(text.get_rotation())
    turn = [[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]]
    return text.get_transform().transform(text.get_position()) + offsets @ turn
