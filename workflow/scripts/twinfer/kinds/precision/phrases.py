"""Names and estimates that the wording and the figures share."""

from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.precision.settings import TOTAL, WITHIN, Settings
from twinfer.present.levels import named
from twinfer.present.view import View

CV = Measure("CV", null=None, unit="%")
VERDICTS = (
    "Met: at or below the claim. Consistent: above it, but not above the upper verification "
    "limit. Both verify the claim."
)


class Components:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.settings = view, view.settings
        self.outcome, self.unit = (
            view.label(view.settings.outcome),
            view.unit(view.settings.outcome),
        )
        self.means = dict(view.results["samples"][["group", "mean"]].to_numpy())
        self.relative = bool(view.results["components"]["cv"].notna().all())
        """Whether CVs lead, as they do unless a result is below 0."""
        self.nested = view.settings.nested or []
        self.headline = [WITHIN, TOTAL] if self.nested else [WITHIN]

    def source(self, name: str) -> str:
        return name if name in (WITHIN, TOTAL) else f"between-{self.view.label(name)}"

    def sample(self, group: str) -> str:
        return named(self.view, self.settings.by, group) if self.settings.by else self.outcome

    def mean(self, group: str) -> str:
        return fmt.number(self.means[group], self.sd(group, TOTAL).estimate)

    def sd(self, group: str, source: str) -> Estimate:
        measure = Measure("SD", null=None, unit=self.unit)
        [found] = self.view.estimates("components", measure, "source", group=group, source=source)
        return replace(found, term=self.source(source))

    def cv(self, group: str, source: str) -> Estimate:
        return self.as_led(group, self.sd(group, source))

    def as_led(self, group: str, sd: Estimate) -> Estimate:
        """An SD as a CV, where those lead."""
        return replace(sd.times(100 / self.means[group]), measure=CV) if self.relative else sd

    def posteriors(self, group: str, source: str) -> list[Estimate]:
        if "posterior" not in self.view.results.tables:
            return []
        like = self.sd(group, source)
        found = self.view.estimates("posterior", like.measure)
        own = (e for e in found if e.term == f"{source}[{group}]")
        return [self.as_led(group, replace(e, term=like.term)) for e in own]
