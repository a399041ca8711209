"""Figures to files, the same bytes every time."""

import itertools
import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.text import Text

from twinfer.names import DEVICE, fold
from twinfer.plotting.canvas import Sheet
from twinfer.plotting.layout import lay_out
from twinfer.plotting.pixels import write_png, write_tiff

ENDINGS = ("svg", "pdf", "png", "tiff")
_CJK = re.compile("[\u2e80-\ufaff\uff00-\uffef]")


def file_stem(name: str, taken: set[str]) -> str:
    """A name that is safe on any disk and not yet in `taken`, to which it is added."""
    safe = re.sub(r"[^\w-]+", "_", name)[:50].strip("_-") or "figure"
    safe += "_figure" * bool(DEVICE.fullmatch(safe))
    candidates = itertools.chain([safe], (f"{safe}_{number}" for number in itertools.count(2)))
    stem = next(candidate for candidate in candidates if fold(candidate) not in taken)
    taken.add(fold(stem))
    return stem


def save_figure(figure: Sheet, paths: dict[str, Path], dpi: int) -> None:
    """Lay the figure out and save it. `paths` are by ending."""
    lay_out(figure)
    write_figure(figure, paths, dpi)


def write_figure(figure: Sheet, paths: dict[str, Path], dpi: int) -> None:
    if "tiff" in paths:
        write_tiff(figure, paths["tiff"], dpi)
    if "svg" in paths:
        figure.savefig(paths["svg"], metadata={"Date": None, "Creator": None})
    if "pdf" in paths:
        # Journals prefer TrueType (42) to Type 3, but the CJK font cannot be embedded as TrueType.
        texts = [text.get_text() for text in figure.findobj(Text)]
        cjk = any(map(_CJK.search, itertools.chain(texts, *figure.group_names.values())))
        with mpl.rc_context({"pdf.fonttype": 3 if cjk else 42}):
            figure.savefig(paths["pdf"], metadata={"CreationDate": None, "Creator": None})
    if "png" in paths:
        write_png(figure, paths["png"], dpi)
