"""The estimates and names of a comparison of risks."""

from twinfer import formatting as fmt
from twinfer.estimates import RISK, Estimate
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import MEASURES, Settings
from twinfer.names import fold
from twinfer.present.levels import named
from twinfer.present.margins import Verdict
from twinfer.present.view import View

TESTS = {
    "chi_square": "Pearson's chi-square test",
    "fisher": "Fisher's exact test",
    "mcnemar": "McNemar's exact test",
}


class Risks:
    def __init__(self, view: View[Settings]) -> None:
        settings, rows = view.settings, view.results["risks"]
        self.view, self.settings, self.paired = view, settings, settings.pair_by is not None
        self.facts, self.outcome = view.results.fact(Events), view.label(settings.outcome)
        if fold(self.facts.event) not in ("1", "yes", "true"):
            self.outcome += f" “{self.facts.event}”"
        self.levels, self.events, self.sizes = (rows[c].tolist() for c in ("group", "events", "n"))
        self.reference, self.other = (named(view, settings.group, level) for level in self.levels)
        self.risks = view.estimates("risks", RISK, "group")
        self.effects = {name: self.estimates("effects", name, "measure")[0] for name in MEASURES}
        self.key: str = settings.measure or "risk_difference"
        self.leading, self.leading_name = self.effects[self.key], TESTS[self.facts.test]
        self.measure = self.leading.measure
        self.tests = {found.term: found for found in view.estimates("tests", self.measure, "test")}
        self.verdicts = [
            Verdict(claim, self.tests[claim.test], self.other, self.reference)
            for claim in settings.claims
        ]
        self.posteriors = self.bayesian(self.key)

    def estimates(self, table: str, key: str, column: str) -> list[Estimate]:
        rows = self.view.results.rows(table, **{column: key}).to_dict("records")
        measure, level = MEASURES[key], self.settings.confidence
        return [Estimate.of(row, measure.name, measure=measure, level=level) for row in rows]

    def bayesian(self, key: str) -> list[Estimate]:
        return self.estimates("posterior", key, "term") if self.settings.sampled else []

    def observed(self, side: int, joint: str = " of ") -> str:
        """`27 of 295 (9.2%)`."""
        events, n = self.events[side], self.sizes[side]
        return f"{fmt.count(events)}{joint}{fmt.count(n)} ({fmt.percent(events / n, 1)})"

    @property
    def counted(self) -> str:
        return fmt.count(self.sizes[0], "pair") if self.paired else fmt.count(sum(self.sizes))

    @property
    def contrast(self) -> str:
        sign = "/" if self.measure.scale == "ratio" else "−"
        return f"{self.measure.name}, {self.other} {sign} {self.reference}"

    def term_labels(self) -> dict[str, str]:
        """The posterior's terms, with the leading one first."""
        labels = {key: MEASURES[key].name for key in (self.key, *MEASURES)}
        names = zip(self.levels, (self.reference, self.other), strict=True)
        return labels | {f"risk[{level}]": f"risk, {name}" for level, name in names}
