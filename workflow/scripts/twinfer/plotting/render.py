"""Drawing a figure as SVG and as pixels in one pass over its parts, which is most of the cost."""

from typing import Any, TextIO

import numpy as np
from matplotlib.backend_bases import GraphicsContextBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedPath

from twinfer.plotting.lettering import LETTERING, Ruler
from twinfer.plotting.style import POINTS_PER_INCH


def render(figure: Figure, svg: TextIO, dpi: int) -> np.ndarray:
    """Write the SVG, and give the pixels as (height, width, RGBA)."""
    both = _Both(*figure.bbox.size, svg, dpi)
    figure.draw(both)
    both.vector.finalize()
    pixels = np.asarray(both.raster.buffer_rgba())
    # The figure's texts keep their renderer until the garbage collector comes for them.
    del both.raster
    return pixels


class _Both(Ruler):
    """The figure is in points, as SVG wants it, so only the raster's share is scaled."""

    def __init__(self, width: float, height: float, svg: TextIO, dpi: int) -> None:
        super().__init__()
        self.width, self.height, self.scale = width, height, dpi / POINTS_PER_INCH
        self.to_pixels = Affine2D().scale(self.scale)
        self.raster = RendererAgg(int(width * self.scale), int(height * self.scale), dpi)
        self.vector = RendererSVG(width, height, svg, metadata={"Date": None, "Creator": None})
        self.vector._text2path = LETTERING

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.width, self.height

    def open_group(self, s: str, gid: str | None = None) -> None:
        self.vector.open_group(s, gid)

    def close_group(self, s: str) -> None:
        self.vector.close_group(s)

    def _in_pixels(self, gc: GraphicsContextBase) -> GraphicsContextBase:
        scaled = self.new_gc()
        scaled.copy_properties(gc)
        if box := gc.get_clip_rectangle():
            scaled.set_clip_rectangle(Bbox(box.get_points() * self.scale))
        clip: Any = gc.get_clip_path()
        path, transform = clip
        if path is not None:
            scaled.set_clip_path(TransformedPath(path, transform + self.to_pixels))
        return scaled

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        self.vector.draw_path(gc, path, transform, rgbFace)
        self.raster.draw_path(self._in_pixels(gc), path, transform + self.to_pixels, rgbFace)

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        self.vector.draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
        shape, place = marker_trans + self.to_pixels, trans + self.to_pixels
        self.raster.draw_markers(self._in_pixels(gc), marker_path, shape, path, place, rgbFace)

    def draw_path_collection(self, gc: GraphicsContextBase, *parts: Any, **named: Any) -> None:
        self.vector.draw_path_collection(gc, *parts, **named)
        shape, paths, sizes, offsets, place, *looks = parts
        shape, place = shape + self.to_pixels, place + self.to_pixels
        self.raster.draw_path_collection(
            self._in_pixels(gc), shape, paths, sizes, offsets, place, *looks, **named
        )

    def draw_quad_mesh(self, gc: GraphicsContextBase, *parts: Any) -> None:
        self.vector.draw_quad_mesh(gc, *parts)
        shape, across, down, corners, offsets, place, *looks = parts
        shape, place = shape + self.to_pixels, place + self.to_pixels
        self.raster.draw_quad_mesh(
            self._in_pixels(gc), shape, across, down, corners, offsets, place, *looks
        )

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        self.vector.draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        if ismath:
            vertices, codes = LETTERING.get_text_path(prop, s, ismath)
            outline = Path(vertices, codes)
        else:
            outline = LETTERING.line(s, prop).outline
        place = Affine2D().scale(prop.get_size_in_points() / LETTERING.FONT_SCALE)
        place.rotate_deg(angle).translate(x, self.height - y).scale(self.scale)
        ink = self._in_pixels(gc)
        ink.set_linewidth(0)
        ink.set_snap(False)
        self.raster.draw_path(ink, outline, place, gc.get_rgb())
