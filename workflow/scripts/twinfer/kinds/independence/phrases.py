"""A screen's estimates and names, which its figures and its text share."""

from dataclasses import replace
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import ODDS_RATIO, OF_TWO_RISKS, Estimate, Measure
from twinfer.kinds.independence.facts import SIMULATIONS, Layout
from twinfer.kinds.independence.settings import SPARSE_BELOW, Settings
from twinfer.names import fold
from twinfer.present.levels import adds_nothing, named
from twinfer.present.view import View

RATE = Measure("rate", "share", None)
CRAMERS_V = Measure("Cramér's V", null=None)
_WITHIN_STRATA = replace(ODDS_RATIO, name="odds ratio within strata")
MEASURES = OF_TWO_RISKS | {"common_odds_ratio": _WITHIN_STRATA}
_MOST_LEVELS = 12
_MOST_LEADING = 6


class Screen:
    """`tests` is ranked by V, and marks as `found` what passes the false discovery rate."""

    def __init__(self, view: View[Settings]) -> None:
        settings, tests = view.settings, view.results["tests"]
        self.view, self.layout = view, view.results.fact(Layout)
        self.outcome, self.alpha = view.label(settings.outcome), 1 - settings.confidence
        self.strata = fmt.listing([view.label(name) for name in settings.adjust_for or []])
        self.discovery_rate = f"a false discovery rate of {fmt.level_percent(self.alpha)}"
        self.tests = tests.assign(
            # Where no stratum allows a comparison, the adjusted p ignores the strata.
            found=(tests["p_adjusted"] <= self.alpha) & (tests["n_conditional"] != 0),
            sparse=tests["min_expected"] < SPARSE_BELOW,
        )
        ordered = self.tests.sort_values("found", ascending=False, kind="stable")
        self.leading, self.leader = ordered[:_MOST_LEADING], ordered.iloc[0]

    def names(self, tests: pd.DataFrame, most: int | None = None) -> str:
        return fmt.listing([self.view.label(name) for name in tests["feature"]], most=most)

    def name(self, feature: str, level: str) -> str:
        return named(self.view, feature, level, quoted=True)

    def cells(self, feature: str) -> pd.DataFrame:
        """A feature's cells. Of many levels, those furthest from independence."""
        cells = self.view.results.rows("cells", feature=feature)
        furthest = cells["residual"].abs().groupby(cells["level"], sort=False).max()
        return cells[cells["level"].isin(furthest.nlargest(_MOST_LEVELS).index)]

    def rates(self, feature: str) -> pd.DataFrame:
        """The cells of one outcome: the event, or else the outcome with the largest residual."""
        cells = self.cells(feature)
        outcome = self.layout.event or cells["outcome"].iloc[cells["residual"].argmax()]
        return cells[cells["outcome"] == outcome]

    def rate_estimates(self, cells: pd.DataFrame) -> dict[str | None, list[Estimate]]:
        """These cells' rates, named by level: under None as observed, then by set of priors."""
        tables: dict[Any, pd.DataFrame] = {None: cells.assign(estimate=cells["rate"])}
        if self.view.settings.sampled:
            drawn = cells[["feature", "level", "outcome"]].merge(self.view.results["posterior"])
            tables |= dict(list(drawn.groupby("prior", sort=False)))
        level = self.view.settings.confidence
        return {
            prior: [
                Estimate.of(row, row["level"], measure=RATE, level=level, method="Observed")
                for row in rows.to_dict("records")
            ]
            for prior, rows in tables.items()
        }

    def effects(self, feature: str) -> dict[str, Estimate]:
        """For a 2 × 2 table, by measure. The term is `“b” against “a”`."""
        return {
            row["measure"]: Estimate.of(
                row,
                " against ".join(self.name(feature, row[side]) for side in ("other", "reference")),
                measure=MEASURES[row["measure"]],
                level=self.view.settings.confidence,
            )
            for row in self.view.results.records("effects", feature=feature)
        }

    def strength(self, test: Any) -> Estimate:
        span = test.cramers_v, test.lower, test.upper
        label, level = self.view.label(test.feature), self.view.settings.confidence
        return Estimate(label, *span, measure=CRAMERS_V, level=level)

    def share_with(self, outcome: str) -> str:
        """`rate of survival` for the 1 or yes of a labelled column, else `share with grade 3`."""
        labelled = fold(self.view.settings.outcome) in self.view.labels
        if labelled and (
            outcome == self.layout.evident_event
            or (not outcome.isdigit() and adds_nothing(outcome, self.outcome))
        ):
            return f"rate of {self.outcome}"
        return f"share with {self.outcome} {outcome if outcome.isdigit() else f'“{outcome}”'}"


def p_text(test: Any, column: str = "", *, equals: bool = True) -> str:
    """One of a test's p-values. By default Pearson's, or Fisher's if the table is sparse."""
    column = column or ("p_exact" if test.min_expected < SPARSE_BELOW else "p_value")
    # A simulation that met no table as extreme gives only a bound.
    simulated = column == "p_exact" and test.exact_method == "simulated"
    return (fmt.p_equals if equals else fmt.p_value)(
        getattr(test, column),
        log10=getattr(test, f"log10_{column}"),
        floor=1 / SIMULATIONS if simulated else 1e-300,
    )


def expected_text(count: float) -> str:
    return fmt.number(count, min(max(count / 100, min(10 * count, 1.0)), 10.0))
