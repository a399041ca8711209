"""A figure, and what the report says about it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from twinfer.formatting import capital
from twinfer.plotting.canvas import Sheet


@dataclass(frozen=True)
class Chart:
    name: str
    """The file's name without its ending. It may hold users' text; saving makes it safe."""
    figure: Sheet
    caption: str = ""
    """What the kind adds to the figure's title and to what the shared plots say of themselves."""
    role: Literal["main", "detail", "diagnostic"] = "detail"
    """The one main figure opens its section. Diagnostics fold away unless a check failed."""

    @property
    def whole_caption(self) -> str:
        figure = self.figure
        parts = (figure.title, *figure.notes, self.caption, capital(figure.statistics))
        return " ".join(
            part + "." * (part[-1] not in ".?") for part in map(str.strip, parts) if part
        )


def led_by_first(charts: Iterable[Chart | None]) -> Iterator[Chart]:
    """Those that exist, with the first as the main figure."""
    for index, chart in enumerate(filter(None, charts)):
        yield chart if index else replace(chart, role="main")


def first_shown(most: int, total: int, things: str = "") -> str:
    """The end of a caption, if some were left out."""
    return f" The first {most} of {total:,}{things and ' '}{things} are shown." * (total > most)
