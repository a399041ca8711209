"""Starting a figure, and naming its axes and symbols. `layout` makes it all fit."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, cast

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedFormatter, FixedLocator
from matplotlib.transforms import Affine2D, ScaledTranslation, Transform

from twinfer.formatting import capital
from twinfer.plotting.lettering import Label
from twinfer.plotting.style import POINTS_PER_INCH
from twinfer.plotting.text import plain, small, text_height, text_width, widest_word, wrap

Key = dict[str, Artist]


class Sheet(Figure):
    """A figure of the user's width, whose pixels are points.

    Its title, and its n and result, go to the caption. The height follows the contents, unless
    `lines` of text set it, for a plot of unusual shape.
    """

    def __init__(self, title: str, statistics: str = "", *, lines: float | None = None) -> None:
        super().__init__(dpi=POINTS_PER_INCH)
        self.title, self.statistics, self.text_lines = capital(title), statistics, lines
        self.notes: list[str] = []
        """What the shared plots say of their symbols, which depends on the user's settings."""
        self.honoured: set[str] = set()
        """The settings that a plot has acted on."""
        self.keys: dict[tuple[Axes | None, str], Key] = {}
        """By the panel that a key is under, if not the whole figure, and by its title."""
        self.row_heights: dict[Axes, float] = {}
        """The height of each panel whose y axis lists names."""
        self.group_names: dict[Axes, list[str]] = {}
        """The names along each x axis that has them."""
        self.fixed_scale: set[Axes] = set()
        """Panels of shares, whose x axis must run from 0 to 100%."""
        self.finishing: list[Callable[[], None]] = []
        """Work that must wait until the panels have their sizes and limits."""
        self._per_point = Affine2D()
        self.page = self._per_point + self.transFigure
        """From points, right and down from the top left corner."""

    def resize(self, width: float, height: float) -> None:
        self.set_size_inches(width / POINTS_PER_INCH, height / POINTS_PER_INCH)
        self._per_point.clear().scale(1 / width, -1 / height).translate(0, 1)

    def moved(self, place: Transform, right: float, up: float) -> Transform:
        inches = right / POINTS_PER_INCH, up / POINTS_PER_INCH
        return place + ScaledTranslation(*inches, self.dpi_scale_trans)

    def write(self, x: float, y: float, text: str, **look: Any) -> None:
        self.add_artist(Label(x, y, text, **{"size": small(), "transform": self.page} | look))


def sheet(axes: Axes) -> Sheet:
    return cast(Sheet, axes.figure)


def new_plot(title: str, statistics: str = "", *, lines: float | None = None) -> tuple[Sheet, Axes]:
    """A figure of one panel."""
    figure = Sheet(title, statistics, lines=lines)
    return figure, figure.add_subplot()


def full_width() -> float:
    return POINTS_PER_INCH * mpl.rcParams["figure.figsize"][0]


def columns(axes: Axes) -> int:
    """How many panels lie side by side in this one's figure."""
    return grid.ncols if (grid := axes.get_gridspec()) else 1


def panels(
    figure: Figure, count: int, *, most: int = 3, sharey: bool = False, rows: Sequence[str] = ()
) -> list[Axes]:
    """Panels in reading order, up to `most` across if they fit beside the names of their `rows`."""
    beside = max((text_width(name, small()) for name in row_names(rows)), default=0)
    down = math.ceil(count / max(1, min(most, (full_width() - beside) // (12 * small()))))
    across = math.ceil(count / down)
    grid, made = figure.add_gridspec(down, across), list[Axes]()
    for index in range(count):
        made.append(figure.add_subplot(grid[index], sharey=made[0] if sharey and made else None))
        made[-1].tick_params(labelleft=not (sharey and index % across))
    return made


def square_panels(title: str, statistics: str, count: int) -> tuple[Sheet, list[Axes]]:
    """A figure of roughly square panels, which stack in a journal's column."""
    size = mpl.rcParams["font.size"]
    across = count if full_width() > 22 * size * count else 1
    down, side = count // across, min(full_width() / across - 6 * size, 26 * size)
    figure = Sheet(title, statistics, lines=down * (3 + side / (1.35 * size)))
    if count == 1 and (spare := full_width() - 6 * size - side) > size:
        grid = figure.add_gridspec(1, 3, width_ratios=[spare / 2, side, spare / 2])
        return figure, [figure.add_subplot(grid[1])]
    return figure, panels(figure, count, most=across)


def label_axes(axes: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Label a panel with users' text. What is left out stays as it is."""
    for setter, text in ((axes.set_xlabel, x), (axes.set_ylabel, y), (axes.set_title, title)):
        if text:
            setter(plain(capital(text)))


def write(
    axes: Axes,
    x: float,
    y: float,
    text: str,
    *,
    place: Transform | None = None,
    right: float = 0,
    up: float = 0,
    **look: Any,
) -> Label:
    """Small text, some points `right` and `up` from a point of the data or of another `place`."""
    place = place or axes.transData
    place = sheet(axes).moved(place, right, up) if right or up else place
    look = {"size": small(), "va": "center" if "\n" in text else "center_baseline", **look}
    axes.add_artist(label := Label(x, y, text, transform=place, **look))
    return label


def row_names(labels: Sequence[str], bold: bool = False, share: float = 0.36) -> list[str]:
    """Wrapped to a share of the figure, or to as much as half if that keeps every word whole."""
    texts = [plain(label) for label in labels]
    widest = max((widest_word(text, small(), bold) for text in texts), default=0)
    room = min(max(widest, share * full_width()), full_width() / 2)
    return [wrap(text, room, small(), bold) for text in texts]


def label_rows(
    axes: Axes,
    labels: Sequence[str],
    *,
    lines: float = 1.5,
    bold: Collection[int] = (),
    gap: float = 3.5,
) -> None:
    """Name rows at 0, 1, ... from the top, each at least `lines` of text high."""
    names = row_names(labels, bool(bold))
    tallest = max((text_height(name, small()) for name in names), default=0)
    pitch = max(tallest + 0.4 * small(), lines * text_height("x", small()))
    sheet(axes).row_heights[axes] = pitch * max(len(names), 1)
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    hide_y_axis(axes)
    for row, name in enumerate(names if names_rows(axes) else ()):
        look: dict[str, Any] = {"ha": "right", "weight": "bold" if row in bold else "normal"}
        write(axes, 0, row, name, place=axes.get_yaxis_transform(), right=-gap, **look)


def names_rows(axes: Axes) -> bool:
    """Panels that share their y axis label it once."""
    return axes.yaxis.get_tick_params()["labelleft"]


def hide_y_axis(axes: Axes) -> None:
    axes.yaxis.set_major_locator(FixedLocator([]))
    axes.spines["left"].set_visible(False)


def label_groups(axes: Axes, labels: Sequence[str], at: Sequence[float] = ()) -> None:
    """Name groups along x, `at` 0, 1, ... or at other places that start from 0."""
    names = sheet(axes).group_names[axes] = [plain(label) for label in labels]
    at = at or range(len(names))
    axes.xaxis.set(major_locator=FixedLocator(at), major_formatter=FixedFormatter(names))
    axes.set_xlim(-0.6, at[-1] + 0.6)


def legend(under: Sheet | Axes, entries: Mapping[str, Artist], title: str = "") -> None:
    """Add to the key under a figure or under one panel, where it hides no data."""
    figure, axes = (sheet(under), under) if isinstance(under, Axes) else (under, None)
    key = figure.keys.setdefault((axes, plain(capital(title))), {})
    key |= {plain(label): handle for label, handle in entries.items()}


def note(axes: Axes, sentence: str) -> None:
    """Add to the caption."""
    if sentence not in sheet(axes).notes:
        sheet(axes).notes.append(sentence)
