"""The saved results, arranged as both the figures and the wording need them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.independence.settings import SPARSE_BELOW, Settings
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.view import View

_MOST_LEVELS = 12
_MOST_LEADING = 6


@dataclass(frozen=True)
class Screen:
    view: View[Settings]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Ranked by V. `found` marks the features that pass the false discovery rate."""
        tests = self.view.results["tests"]
        passes = tests["p_adjusted"] <= 1 - self.view.settings.confidence
        # Where no stratum allows a comparison, the adjusted p ignores the strata.
        return tests.assign(found=passes & (tests["n_conditional"] != 0))

    @cached_property
    def leading(self) -> pd.DataFrame:
        """The features shown in detail: the strongest, those that pass before those that do not."""
        return self.tests.sort_values("found", ascending=False, kind="stable")[:_MOST_LEADING]

    @property
    def leader(self) -> pd.Series:
        return self.leading.iloc[0]

    @property
    def event(self) -> str | None:
        return self.view.results.facts["event"]

    @property
    def outcome(self) -> str:
        return self.view.label(self.view.settings.outcome)

    @property
    def strata(self) -> str:
        """`sex and class`, or nothing."""
        return fmt.listing([self.view.label(name) for name in self.view.settings.adjust_for or []])

    @property
    def level(self) -> str:
        return fmt.level_percent(self.view.settings.confidence)

    @property
    def discovery_rate(self) -> str:
        return f"a false discovery rate of {fmt.level_percent(1 - self.view.settings.confidence)}"

    def heading(self, feature: str) -> str:
        """A feature's label, to start a sentence or a row."""
        return fmt.capital(self.view.label(feature))

    def cells(self, feature: str) -> pd.DataFrame:
        """A feature's cells. Of many levels, those furthest from independence."""
        cells = self.view.results.rows("cells", feature=feature)
        furthest = cells["residual"].abs().groupby(cells["level"], sort=False).max()
        return cells[cells["level"].isin(furthest.nlargest(_MOST_LEVELS).index)]

    def rates(self, feature: str) -> pd.DataFrame:
        """The cells of one outcome: the event, or else the outcome with the largest residual."""
        cells = self.cells(feature)
        outcome = self.event or cells["outcome"].iloc[cells["residual"].argmax()]
        return cells[cells["outcome"] == outcome]

    def case(self, outcome: str) -> str:
        """`survival` for the 1 or yes of a labelled column, and otherwise `grade 3` or the like."""
        if self._is_presence(outcome):
            return self.outcome
        return f"{self.outcome} {outcome if outcome.isdigit() else f'“{outcome}”'}"

    def share_with(self, outcome: str) -> str:
        return f"{'rate of' if self._is_presence(outcome) else 'share with'} {self.case(outcome)}"

    def _is_presence(self, outcome: str) -> bool:
        labelled = fold(self.view.settings.outcome) in self.view.labels
        return labelled and outcome == self.view.results.facts["evident_event"]

    def name(self, feature: str, level: str) -> str:
        return named(self.view, feature, level, quoted=True)

    def p(self, test: Any, column: str, *, equals: bool = False) -> str:
        """One of a test's p-values. A simulation that met no table as extreme gives a bound."""
        value, log10 = getattr(test, column), getattr(test, f"log10_{column}")
        simulated = column == "p_exact" and test.exact_method == "simulated"
        floor = 1 / self.view.results.facts["simulations"] if simulated else 1e-300
        return (fmt.p_equals if equals else fmt.p_value)(value, log10=log10, floor=floor)

    def own_p(self, test: Any, *, equals: bool = True) -> str:
        """The p-value to quote before any adjustment: Fisher's if the table is sparse."""
        return self.p(test, own_p_column(test), equals=equals)

    def strength(self, test: Any) -> str:
        """`Cramér's V 0.54, 95% CI 0.48 to 0.61`."""
        v, lower, upper = _rounded(0.1, test.cramers_v, test.lower, test.upper)
        return f"Cramér's V {v}, {self.level} CI {lower} to {upper}"


def own_p_column(test: Any) -> str:
    return "p_exact" if test.min_expected < SPARSE_BELOW else "p_value"


def _rounded(precision: float, estimate: float, lower: float, upper: float) -> list[str]:
    """To the same decimals down a table, and to more only where the interval is too narrow."""
    precision = min(precision, 2 * (upper - lower)) or precision
    return [fmt.number(value, precision) for value in (estimate, lower, upper)]


def v_text(test: Any) -> str:
    return "{} ({} to {})".format(*_rounded(0.1, test.cramers_v, test.lower, test.upper))


def percentage(estimate: float, lower: float, upper: float, unit: str = "%", kind: str = "") -> str:
    """`74.2% (69.1 to 78.7)`. `kind` names the interval, as in `95% CI`."""
    value, low, high = _rounded(1.0, 100 * estimate, 100 * lower, 100 * upper)
    return f"{fmt.with_unit(value, unit)} ({f'{kind} {low}'.strip()} to {high})"


def expected_text(count: float) -> str:
    return fmt.number(count, min(max(count / 100, min(10 * count, 1.0)), 10.0))
