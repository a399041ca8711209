"""The figures and wording of an analysis in memory, made as a study's are."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from twinfer import __version__, kinds
from twinfer.config.analysis import AnalysisSettings
from twinfer.config.figures import FigureSettings
from twinfer.config.lineage import Datasets
from twinfer.config.study import StudySettings
from twinfer.errors import UserError
from twinfer.formatting import smallest_p
from twinfer.outcomes import figures as many_figures
from twinfer.outcomes import wording as many_wording
from twinfer.outcomes.fit import Family
from twinfer.outcomes.listing import Listing
from twinfer.pipeline.colour import coloured
from twinfer.pipeline.fingerprint import version
from twinfer.pipeline.plan import naming
from twinfer.plotting.canvas import Sheet
from twinfer.plotting.chart import Chart
from twinfer.plotting.save import ENDINGS, finished, save_figure
from twinfer.plotting.style import house_style
from twinfer.present.rows import rows_sentence
from twinfer.present.section import Section
from twinfer.present.view import View
from twinfer.report.document import Document, Entry, Picture, without_observations
from twinfer.report.page import section_html
from twinfer.results import Results
from twinfer.tables.match import find_column
from twinfer.tables.select import analysis_data
from twinfer.tables.table import TypedTable

_SCREEN_DPI = 200
_PIXELS_PER_INCH = 112


@dataclass(frozen=True, repr=False)
class Drawing:
    """A finished figure. A notebook shows it by itself."""

    figure: Sheet
    caption: str
    role: str
    style: FigureSettings

    def save(self, path: str | Path, dpi: int | None = None) -> None:
        """Write the file that a study would. Its ending chooses SVG, PDF, PNG or TIFF."""
        if (ending := Path(path).suffix[1:].lower()) not in ENDINGS:
            raise UserError(f"{path} should end in .svg, .pdf, .png or .tiff.")
        with house_style(**self.style.model_dump()):
            save_figure(self.figure, {ending: Path(path)}, dpi or self.style.dpi)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        with tempfile.TemporaryDirectory() as scratch:
            self.save(path := Path(scratch, "figure.png"), _SCREEN_DPI)
            return path.read_bytes(), {"width": int(self.figure.get_figwidth() * _PIXELS_PER_INCH)}

    def __repr__(self) -> str:
        return f"<Drawing: {self.caption}>"


class Presentation:
    def __init__(
        self,
        results: Results,
        name: str,
        settings: AnalysisSettings,
        seed: int,
        datasets: Datasets,
        table: TypedTable,
        family: Family | None,
    ) -> None:
        self.seed, self.style = seed, settings.figure.within(FigureSettings())
        self.view = _view(name, settings, datasets, table, results)
        self._draw: Callable[[], Iterable[Chart]]
        self._write: Callable[[], Section]
        if family:
            together = replace(self.view, load_data=family.together)
            listing = Listing(together, family.members, family.data)
            self.view, self._write = listing.view, partial(many_wording.write, listing)
            self._draw = lambda: [many_figures.draw(listing)]
        else:
            self._write = partial(kinds.load(settings.kind, "wording").write, self.view)
            self._draw = lambda: kinds.load(settings.kind, "figures").draw(self._coloured(table))

    def _coloured(self, table: TypedTable) -> View:
        return coloured(self.view, table, self.style.colour) if self.style.colour else self.view

    @contextmanager
    def _styled(self) -> Iterator[None]:
        with smallest_p(StudySettings().smallest_p), house_style(**self.style.model_dump()):
            yield

    @cached_property
    def section(self) -> Section:
        with self._styled():
            return without_observations(self._write())

    @cached_property
    def figures(self) -> dict[str, Drawing]:
        with self._styled():
            charts = finished(self._draw(), self.view.settings.figure.given)
        ordered = sorted(charts.items(), key=lambda named: named[1].role != "main")
        return {stem: Drawing(c.figure, c.whole_caption, c.role, self.style) for stem, c in ordered}

    @cached_property
    def html(self) -> str:
        view = self.view
        versions = {"twinfer": __version__, "python": "{}.{}".format(*sys.version_info)}
        versions |= {name: version(name) for name in ("numpy", "scipy", "emcee", "statsmodels")}
        with tempfile.TemporaryDirectory() as scratch:
            pictures = []
            for stem, drawing in self.figures.items():
                drawing.save(path := Path(scratch, f"{stem}.png"), _SCREEN_DPI)
                inches = drawing.figure.get_size_inches().tolist()
                pictures.append(Picture(drawing.caption, drawing.role, inches, None, path))
            rows = rows_sentence(view)
            entry = Entry(view.name, view.settings.title, "", self.section, rows, pictures)
            return section_html(Document("", self.seed, [entry], [], versions))


def _view(
    name: str, settings: AnalysisSettings, datasets: Datasets, table: TypedTable, results: Results
) -> View:
    columns = {
        own: {"name": own, "label": table.labels.get(own), "unit": table.units.get(own)}
        | {"notes": column.notes}
        for own, column in table.columns.items()
    }
    wanted = [*settings.columns_read(table.names, table.id), settings.figure.colour or ""]
    used = [columns[own] for each in wanted if each and (own := find_column(each, list(columns)))]
    names = naming(datasets, settings.data, {"columns": columns.values()}, used)
    return View(name, settings, results, partial(analysis_data, table, settings), **names)
