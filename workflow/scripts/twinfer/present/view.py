"""What figures and wording are given."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from twinfer.config.analysis import AnalysisSettings
from twinfer.data import Data, LoadData
from twinfer.formatting import capital, count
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

    @cached_property
    def data(self) -> Data:
        """The rows analysed, for figures that show raw points. Wording should not need them."""
        return self.load_data()

    @property
    def n(self) -> int:
        return int(self.results.row("rows", step="analysed")["rows"])

    @property
    def sizes(self) -> str:
        """`n = 50`, or as the kind's fact `sizes` puts it, such as `n = 14 pairs`."""
        return f"n = {self.results.facts.get('sizes') or count(self.n)}"

    def label(self, column: str) -> str:
        return self.labels.get(fold(column), column)

    def unit(self, column: str) -> str:
        return self.units.get(fold(column), "")

    def axis_label(self, column: str) -> str:
        label, unit = capital(self.label(column)), self.unit(column)
        return f"{label} ({unit})" if unit else label
