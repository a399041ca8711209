"""What is wrong with a figure's layout, judged by its artists' extents as matplotlib draws them."""

import itertools
import re

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from twinfer.plotting.points import POINTS
from twinfer.plotting.ticks import Ruler

SLACK = 0.6


def tick_labels(axis):
    [ruler] = (one for one in axis.axes.findobj(Ruler) if one.axis is axis)
    return ruler.labels()


def sheet_texts(figure):
    return [artist for artist in figure.artists if isinstance(artist, Text)]


def drawn_texts(figure):
    found = sheet_texts(figure)
    for axes in figure.axes:
        found += [child for child in axes.get_children() if isinstance(child, Text)]
        for axis in (axes.xaxis, axes.yaxis):
            found += [axis.label, *tick_labels(axis)]
    return [text for text in found if text.get_visible() and text.get_text().strip()]


def outline(text):
    """The corners of a text's box, which may be slanted."""
    box, angle = text.get_window_extent(), text.get_rotation()
    if angle % 90:
        text.set_rotation(0)
        level = text.get_window_extent()
        text.set_rotation(angle)
        corners = level.padded(-SLACK).corners() - level.corners().mean(axis=0)
        corners = Affine2D().rotate_deg(angle).transform(corners) + box.corners().mean(axis=0)
    else:
        corners = box.padded(-SLACK).corners()
    return Path(corners[[0, 1, 3, 2, 0]], closed=True)


def faults(figure, words=()):
    """Call it on a figure that is laid out. None of the `words` may be divided or cut short."""
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    shapes = {text: outline(text) for text in drawn_texts(figure)}
    found = []
    for text, shape in shapes.items():
        said = text.get_text()
        if not all(figure.bbox.padded(SLACK).contains(*corner) for corner in shape.vertices):
            found.append(f"{said!r} is clipped")
        if text.get_fontsize() < 5:
            found.append(f"{said!r} is too small to read")
        divided = [w for w in words if said.replace("\n", "").count(w) > said.count(w)]
        if divided or re.search(r"\S…|…\S", said):
            found.append(f"{said!r} is cut within a word")
        for axes in figure.axes:
            own = text in axes.texts or (text in figure.artists and on_a_strip(text))
            if not own and shape.intersects_bbox(axes.bbox.padded(-SLACK)):
                found.append(f"{said!r} runs into a panel")
    for (first, one), (second, other) in itertools.combinations(shapes.items(), 2):
        if one.intersects_path(other):
            found.append(f"{first.get_text()!r} overlaps {second.get_text()!r}")
    for axes in figure.axes:
        least = 15 if figure.group_names.get(axes) == ["0"] else 36  # Before an axis's break
        if axes.bbox.width < least or axes.bbox.height < 10:
            found.append(f"a panel is only {axes.bbox.width:.0f} by {axes.bbox.height:.0f} points")
        found += hidden_by_markers(axes)
    return found


def on_a_strip(text):
    centre = text.get_window_extent().corners().mean(axis=0)
    strips = (artist for artist in text.figure.artists if isinstance(artist, Rectangle))
    return any(strip.get_window_extent().contains(*centre) for strip in strips)


def on_page(line):
    return line.get_transform().transform(line.get_xydata())


def hidden_by_markers(axes):
    """A filled marker that stands for an estimate may cover no point, nor either end of its bar."""
    points = [on_page(line) for line in axes.lines if line.get_label() == POINTS]
    points = np.concatenate([np.empty((0, 2)), *points])
    paths = [on_page(line) for line in axes.lines if line.get_linestyle() != "None"]
    bars = [
        run
        for path in paths
        for part in np.split(path, np.flatnonzero(np.isnan(path).any(axis=1)))
        if len(run := part[~np.isnan(part).any(axis=1)]) == 2 and np.ptp(run, axis=0).any()
    ]
    found = set()
    for line in axes.lines:
        solid = line.get_marker() in line.filled_markers and line.get_fillstyle() != "none"
        if not solid or line.get_label() == POINTS:
            continue
        for centre in on_page(line):
            radius = line.get_markersize() / 2
            if (np.hypot(*(points - centre).T) < radius).any():
                found.add("a marker hides a point")
            if any((np.hypot(*(bar - centre).T) < radius).all() for bar in bars):
                found.add("a marker hides its interval")
    return sorted(found)
