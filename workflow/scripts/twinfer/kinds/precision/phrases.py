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
        self.outcome = view.label(view.settings.outcome)
        self.unit = view.unit(view.settings.outcome)
        self.means = dict(view.results["samples"][["group", "mean"]].to_numpy())
        self.relative = bool(view.results.rows("components", source=TOTAL)["cv"].notna().all())
        """Whether CVs lead, as they do unless a result is below 0."""
        self.nested = view.settings.nested or []
        within = view.results.records("anova", source=WITHIN)
        self.within = {row["group"]: row["mean_square"] for row in within}
        """The variance of replicates, for the samples that have any."""
        self.claims = view.results.records("claims") if "claims" in view.results.tables else []
        self.headline = [WITHIN] * bool(self.within) + [TOTAL] * bool(self.nested)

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
        like = self.sd(group, source)
        found = self.view.posteriors(f"{source}[{group}]", like.measure, like.term)
        return [self.as_led(group, own) for own in found]
