"""The house style."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib import font_manager

from twinfer.config.figures import FigureSettings

# Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES = ("-", "--", "-.", ":")
INK = "#222222"
MUTED = "#6B6B6B"
FAINT = "#D9D9D9"
CLASSICAL = INK
BAYESIAN = PALETTE[0]
ALERT = PALETTE[1]
POINTS_PER_INCH = 72

_OPTIONS: ContextVar[FigureSettings] = ContextVar("options")


def options() -> FigureSettings:
    """The user's settings, inside `house_style`."""
    return _OPTIONS.get()


def colour(index: int) -> str:
    return PALETTE[index % len(PALETTE)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def dash(index: int) -> Any:
    return DASHES[index % len(DASHES)]


@cache
def _register_cjk_font() -> str:
    path = str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf")
    fonts = font_manager.fontManager
    fonts.addfont(path)
    # It has no bold face, and matplotlib would warn of that for every heading.
    fonts.ttflist.append(replace(fonts.ttflist[-1], weight=700))
    return "Noto Sans CJK JP"


@contextmanager
def house_style(width: float = 170, font_size: float = 9, **others: Any) -> Iterator[None]:
    """Draw and save inside this, which takes the settings of `figures`.

    It starts from matplotlib's defaults, not the user's rc file.
    """
    settings: dict[Any, Any] = {
        **{key: value for key, value in mpl.rcParamsDefault.items() if key != "backend"},
        "figure.figsize": (width / 25.4, width / 25.4 * 0.6),
        "font.family": ["DejaVu Sans", _register_cjk_font()],
        "font.size": font_size,
        "text.color": INK,
        # Unhinted text has one width at every resolution, so one layout serves every format.
        "text.hinting": "no_hinting",
        # Users' text is never mathematics.
        "text.parse_math": False,
        "axes.facecolor": "none",
        "axes.edgecolor": INK,
        "axes.labelcolor": INK,
        "axes.linewidth": 0.7,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        "axes.titlelocation": "left",
        # A fixed height spares matplotlib measuring every tick to place the title.
        "axes.titley": 1.0,
        "axes.titlepad": 4,
        "lines.linewidth": 1.3,
        "lines.markersize": 5,
        "svg.hashsalt": "twinfer",
    }
    token = _OPTIONS.set(FigureSettings(width=width, font_size=font_size, **others))
    try:
        with mpl.rc_context(settings):
            yield
    finally:
        _OPTIONS.reset(token)
