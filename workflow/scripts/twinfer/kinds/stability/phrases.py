"""The selections and their names, which the figures and the text share."""

import pandas as pd

from twinfer import formatting as fmt
from twinfer.formula.design import Design
from twinfer.kinds.stability.facts import OnData
from twinfer.kinds.stability.settings import Settings
from twinfer.present.terms import coefficient_label, event_name, term_label, variable_label
from twinfer.present.view import View

SCHEME_NAMES = {"bootstrap": "Bootstrap resamples", "subsample": "Half-subsamples"}
OUTCOMES = ("both", "first_only", "second_only", "neither")
_RULES = {
    "significance": "type 2 tests at p < {}",
    "backward_aic": "backward elimination with AIC",
    "backward_bic": "backward elimination with BIC",
    "backward_p": "backward elimination at p > {}",
}


class Selections:
    """`schemes` are those in which any resample was fitted. `ranked` is the bootstrap's order."""

    def __init__(self, view: View[Settings]) -> None:
        settings, results = view.settings, view.results
        self.view, self.own = view, results.fact(OnData)
        self.design = design = Design.rebuilt(settings.formula, results.facts)
        self.labels = {term.name: term_label(term, view) for term in design.formula.terms}
        self.coefficients = {
            c.name: coefficient_label(c, design, view) for c in design.coefficients
        }
        self.outcome = variable_label(design.formula.response, view)
        if self.own.event is not None:
            self.outcome = event_name(design.formula.response, self.own.event, view)
        self.rule = _RULES[settings.selection].format(fmt.exact(settings.alpha))
        self.sizes = f"{view.sizes}; {fmt.count(settings.resamples)} resamples"
        self.schemes = results["resamples"].query("fitted > 0")["scheme"].tolist()
        self.ranked = self.terms()["frequency"].sort_values(ascending=False, kind="stable")

    def terms(self, scheme: str = "bootstrap") -> pd.DataFrame:
        return self.view.results.rows("terms", scheme=scheme).set_index("term")

    def on_data(self, table: str, *, with_outliers: bool = False) -> pd.DataFrame:
        """What the procedure gives on the data themselves, by term."""
        rows = "kept" if self.view.settings.outliers and not with_outliers else "all"
        return self.view.results.rows(table, rows=rows).set_index("term")

    def named(self, terms: list[str]) -> str:
        return fmt.listing([self.labels[term] for term in terms])

    def pairs_among(self, terms: list[str]) -> pd.DataFrame:
        pairs = self.view.results.rows("pairs", scheme="bootstrap")
        return pairs[pairs["first"].isin(terms) & pairs["second"].isin(terms)]

    def model(self, name: str) -> str:
        """A model of the `models` table, in labels. A term's own name may hold a plus sign."""
        terms, rest = [], f"{name} + "
        for term in self.labels:
            if rest.startswith(f"{term} + "):
                terms.append(term)
                rest = rest.removeprefix(f"{term} + ")
        return self.named(terms) or "no term"
