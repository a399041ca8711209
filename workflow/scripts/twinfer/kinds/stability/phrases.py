"""Names and phrases that the figures and the wording share."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.design import Design
from twinfer.kinds.stability.settings import Settings
from twinfer.present.terms import coefficient_label, event_name, term_label, variable_label
from twinfer.present.view import View

SCHEME_NAMES = {"bootstrap": "Bootstrap resamples", "subsample": "Half-subsamples"}
OUTCOMES = ("both", "first_only", "second_only", "neither")


@dataclass(frozen=True)
class Reading:
    view: View[Settings]

    @cached_property
    def design(self) -> Design:
        return Design.rebuilt(self.view.settings.formula, self.view.results.facts)

    @cached_property
    def labels(self) -> dict[str, str]:
        return {term.name: term_label(term, self.view) for term in self.design.formula.terms}

    @cached_property
    def coefficients(self) -> dict[str, str]:
        labels = (coefficient_label(c, self.design, self.view) for c in self.design.coefficients)
        return dict(zip(self.design.names, map(fmt.capital, labels), strict=True))

    @property
    def outcome(self) -> str:
        response, event = self.design.formula.response, self.facts["event"]
        if event is None:
            return variable_label(response, self.view)
        return event_name(response, event, self.view)

    @property
    def facts(self) -> dict:
        return self.view.results.facts

    @property
    def rule(self) -> str:
        alpha = fmt.exact(self.view.settings.alpha)
        return {
            "significance": f"type 2 tests at p < {alpha}",
            "backward_aic": "backward elimination by AIC",
            "backward_bic": "backward elimination by BIC",
            "backward_p": f"backward elimination at p > {alpha}",
        }[self.view.settings.selection]

    @property
    def sizes(self) -> str:
        resamples = fmt.count(self.view.settings.resamples)
        return f"n = {fmt.count(self.view.n)}; {resamples} resamples"

    @cached_property
    def schemes(self) -> list[str]:
        """Those in which any resample could be fitted."""
        table = self.view.results["resamples"]
        return list(table["scheme"][table["fitted"] > 0])

    def terms(self, scheme: str = "bootstrap") -> pd.DataFrame:
        return self.view.results.rows("terms", scheme=scheme).set_index("term")

    @cached_property
    def ranked(self) -> pd.Series:
        """Bootstrap frequencies by term, highest first."""
        return self.terms()["frequency"].sort_values(ascending=False, kind="stable")

    def on_data(self, table: str, *, with_outliers: bool = False) -> pd.DataFrame:
        """What the procedure gives on the data themselves, by term."""
        rows = "kept" if self.view.settings.outliers and not with_outliers else "all"
        return self.view.results.rows(table, rows=rows).set_index("term")

    def named(self, terms: list[str], conjunction: str = "and") -> str:
        return fmt.listing([self.labels[term] for term in terms], conjunction, most=6)

    def pairs_among(self, terms: list[str], scheme: str = "bootstrap") -> pd.DataFrame:
        pairs = self.view.results.rows("pairs", scheme=scheme)
        return pairs[pairs["first"].isin(terms) & pairs["second"].isin(terms)]

    def model(self, name: str) -> str:
        """A model of the `models` table, in labels. A term's own name may hold a plus sign."""
        labels, rest = [], f"{name} + "
        for term, label in self.labels.items():
            if rest.startswith(f"{term} + "):
                labels.append(label)
                rest = rest.removeprefix(f"{term} + ")
        return " + ".join(labels) if labels and not rest else name
