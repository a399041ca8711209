"""Text as outlines, shaped once rather than for each measurement and format."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from matplotlib.backend_bases import RendererBase
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import FT2Font
from matplotlib.path import Path
from matplotlib.textpath import TextToPath

Glyphs = dict[str, tuple[np.ndarray, np.ndarray]]
"""Vertices and path codes, by a name that tells the font."""


@dataclass(frozen=True)
class Line:
    """One line of text, at the size `TextToPath.FONT_SCALE`."""

    places: list[tuple[str, float, float, float]]
    glyphs: Glyphs

    @cached_property
    def outline(self) -> Path:
        if not self.places:
            return Path(np.empty((0, 2)))
        vertices = [self.glyphs[name][0] + (x, y) for name, x, y, _ in self.places]
        codes = [self.glyphs[name][1] for name, *_ in self.places]
        return Path(np.concatenate(vertices), np.concatenate(codes))

    @cached_property
    def size(self) -> np.ndarray:
        """Its width, height and descent."""
        points = np.asarray(self.outline.vertices)
        low, high = points.min(axis=0, initial=0), points.max(axis=0, initial=0)
        return np.append(high - low, -low[1])


class Lettering(TextToPath):
    def __init__(self) -> None:
        super().__init__()
        self._glyphs: Glyphs = {}
        self._fonts: dict[FontProperties, FT2Font] = {}
        self._shaped = lru_cache(4096)(self._shape)

    def _get_font(self, prop: FontProperties) -> FT2Font:
        if (font := self._fonts.get(prop)) is None:
            font = self._fonts[prop.copy()] = super()._get_font(prop)  # type: ignore[misc]
        return font

    def _shape(self, font: FT2Font, text: str) -> Line:
        font.set_size(self.FONT_SCALE, self.DPI)
        places, new, _ = super().get_glyphs_with_font(font, text, self._glyphs, True)
        self._glyphs |= new
        return Line(places, {name: self._glyphs[name] for name, *_ in places})

    def line(self, text: str, prop: FontProperties) -> Line:
        return self._shaped(self._get_font(prop), text)

    def get_glyphs_with_font(  # type: ignore[override]
        self, font: FT2Font, s: str, glyph_map: Glyphs, **_: Any
    ) -> tuple[list[tuple[str, float, float, float]], Glyphs, list[Any]]:
        """The glyphs' places, and those glyphs that an SVG file has yet to define."""
        line = self._shaped(font, s)
        new = {name: glyph for name, glyph in line.glyphs.items() if name not in glyph_map}
        return line.places, new, []


LETTERING = Lettering()


@lru_cache
def _heights(font: FT2Font) -> tuple[float, float, float]:
    table: Any = font.get_sfnt_table("OS/2")
    heights = table["sTypoAscender"], -table["sTypoDescender"], table["sTypoLineGap"]
    return tuple(height / font.units_per_EM for height in heights)


class Ruler(RendererBase):
    """Measures text in points, and draws nothing."""

    def get_text_width_height_descent(
        self, s: str, prop: FontProperties, ismath: Any
    ) -> tuple[float, float, float]:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        scale = prop.get_size_in_points() / LETTERING.FONT_SCALE
        return tuple((scale * LETTERING.line(s, prop).size).tolist())

    def _get_font_height_metrics(self, prop: FontProperties) -> list[float]:
        # Without this, matplotlib searches for the font and reads its tables at each measurement.
        size = prop.get_size_in_points()
        return [size * height for height in _heights(LETTERING._get_font(prop))]
