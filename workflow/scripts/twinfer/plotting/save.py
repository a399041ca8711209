"""Figures to files, the same bytes every time."""

import itertools
import re
from pathlib import Path

from matplotlib.figure import Figure

from twinfer.names import fold
from twinfer.plotting.png import write_png
from twinfer.plotting.render import render


def file_stem(name: str, taken: set[str]) -> str:
    """A name that is safe on any disk and not yet in `taken`, to which it is added."""
    safe = re.sub(r"[^\w-]+", "_", name)[:50].strip("_-") or "figure"
    candidates = itertools.chain([safe], (f"{safe}_{number}" for number in itertools.count(2)))
    stem = next(candidate for candidate in candidates if fold(candidate) not in taken)
    taken.add(fold(stem))
    return stem


def save_figure(figure: Figure, paths: dict[str, Path], dpi: int) -> None:
    """`paths` are by ending: `svg` and `png`, and `pdf` if that is wanted."""
    # Left alone, matplotlib would lay the figure out again for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    with paths["svg"].open("w", encoding="utf-8") as svg:
        write_png(render(figure, svg, dpi), dpi, paths["png"])
    if "pdf" in paths:
        figure.savefig(paths["pdf"], metadata={"CreationDate": None, "Creator": None})
