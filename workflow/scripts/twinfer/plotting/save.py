"""Figures to files, the same bytes every time."""

import itertools
import re
from collections.abc import Collection, Iterable
from pathlib import Path

import matplotlib as mpl
from matplotlib.text import Text

from twinfer.names import DEVICE, fold
from twinfer.plotting.canvas import Sheet
from twinfer.plotting.chart import Chart
from twinfer.plotting.layout import lay_out
from twinfer.plotting.pixels import write_png, write_tiff
from twinfer.plotting.requests import honour

ENDINGS = ("svg", "pdf", "png", "tiff")
_CJK = re.compile("[\u2e80-\ufaff\uff00-\uffef]")


def finished(charts: Iterable[Chart], asked: Collection[str]) -> dict[str, Chart]:
    """As the user `asked`, laid out, and by names that are distinct and safe on any disk."""
    honour(charts := list(charts), asked)
    named: dict[str, Chart] = {}
    for chart in charts:
        lay_out(chart.figure)
        safe = re.sub(r"[^\w-]+", "_", chart.name)[:50].strip("_-") or "figure"
        safe += "_figure" * bool(DEVICE.fullmatch(safe))
        stems = itertools.chain([safe], (f"{safe}_{number}" for number in itertools.count(2)))
        named[next(stem for stem in stems if fold(stem) not in map(fold, named))] = chart
    return named


def save_figure(figure: Sheet, paths: dict[str, Path], dpi: int) -> None:
    """`paths` are by ending."""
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
