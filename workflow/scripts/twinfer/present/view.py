"""What figures and wording are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, TypeVar

import pandas as pd

from twinfer.config.analysis import AnalysisSettings
from twinfer.config.where import Where
from twinfer.data import Data, LoadData
from twinfer.estimates import Estimate, Measure
from twinfer.formatting import capital, count, heading
from twinfer.names import fold
from twinfer.results import Results

Settings = TypeVar("Settings", bound=AnalysisSettings)


@dataclass(frozen=True)
class View(Generic[Settings]):
    """One analysis's saved results, with the names under which readers see its columns."""

    name: str
    settings: Settings
    results: Results
    """Those of the classical step and, if the analysis is sampled, of the posterior too."""
    load_data: LoadData
    labels: dict[str, str] = field(default_factory=dict)
    """By folded column name, as are the units."""
    units: dict[str, str] = field(default_factory=dict)
    subjects: str = "observations"
    """What the dataset's rows are about, in the plural: `patients`."""
    population: Sequence[Where] = ()
    """The conditions that the dataset itself puts on its rows."""
    notes: Sequence[tuple[str, str]] = ()
    """How columns were made: each a column, and `= expression` or a sentence about `{}`."""
    colour: pd.Series | None = None
    """For each row of `data`, the level of the figure setting `colour`."""

    @cached_property
    def data(self) -> Data:
        """The rows analysed, for figures that show raw points. Wording should not need them."""
        return self.load_data()

    @cached_property
    def n(self) -> int:
        return next(r["rows"] for r in self.results.records("rows") if r["step"] == "analysed")

    @property
    def sizes(self) -> str:
        return f"n = {count(self.n)}"

    def estimates(
        self,
        table: str,
        measure: Measure,
        term: str | Callable[[dict[Any, Any]], str] = "term",
        method: str = "",
        **keys: object,
    ) -> list[Estimate]:
        """A table's rows with these keys. `term` is a column or a function of a row."""
        name = term if callable(term) else lambda row: str(row.get(term, ""))
        shared = {"measure": measure, "level": self.settings.confidence, "method": method}
        rows = self.results.records(table, **keys)
        return [Estimate.of(row, name(row), **shared) for row in rows]

    def posteriors(self, term: str, measure: Measure, label: str | None = None) -> list[Estimate]:
        """A sampled term under each set of priors, or nothing if it has no posterior."""
        if "posterior" not in self.results.tables:
            return []
        found = self.estimates("posterior", measure)
        return [replace(own, term=label or term) for own in found if own.term == term]

    def label(self, column: str) -> str:
        return self.labels.get(fold(column), column)

    def unit(self, column: str) -> str:
        return self.units.get(fold(column), "")

    def axis_label(self, column: str) -> str:
        label, unit = capital(self.label(column)), self.unit(column)
        return heading(label, unit)
