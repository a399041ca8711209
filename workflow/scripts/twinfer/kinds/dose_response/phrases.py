"""Names and estimates that the wording and the figures share."""

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.dose_response.settings import ALPHA, Settings
from twinfer.present.levels import named
from twinfer.present.sentences import quote
from twinfer.present.view import View

RATIO = Measure("EC50 ratio", "ratio", 1.0)


class Curves:
    def __init__(self, view: View[Settings]) -> None:
        self.view, self.settings = view, view.settings
        self.dose, self.outcome = view.label(view.settings.dose), view.label(view.settings.outcome)
        self.fits = {row["group"]: row for row in view.results.records("fit")}
        self.determined = [g for g, fit in self.fits.items() if fit["status"] == "determined"]
        self.tested = [group for group in self.determined if self.fits[group]["p_value"] >= 0]
        """For lack of fit, which needs replicates."""
        self.misfits = [group for group, fit in self.fits.items() if fit["p_value"] < ALPHA]
        slopes = view.results.rows("parameters", term="slope").dropna(subset="estimate")
        self.unbounded = not view.settings.fixed.slope and bool(slopes["lower"].isna().any())
        """Whether the doses leave some determined curve's slope without limits."""
        unit = view.unit(view.settings.outcome)
        self.measures = {
            "ec50": Measure("EC50", "ratio", None, view.unit(view.settings.dose)),
            "slope": Measure("Hill slope"),
            "bottom": Measure("bottom", null=None, unit=unit),
            "top": Measure("top", null=None, unit=unit),
        }
        self.ec50s: list[Estimate] = []
        """Of each curve that is determined: the classical estimate, then the Bayesian ones."""
        for group in self.determined:
            own = self.estimate(group, "ec50")
            self.ec50s += [own, *view.posteriors(f"ec50[{group}]", own.measure, group)]

    def name(self, group: str) -> str:
        return named(self.view, self.settings.group, group) if self.settings.group else self.outcome

    def estimate(self, group: str, term: str) -> Estimate:
        row = self.view.results.row("parameters", group=group, term=term).to_dict()
        return Estimate.of(row, group, measure=self.measures[term], level=self.settings.confidence)

    def ec50(self, group: str) -> str:
        """Its estimate, or why there is none."""
        fit, unit = self.fits[group], self.measures["ec50"].unit
        ends = fit["lowest_dose"], fit["highest_dose"], fit["bracket_upper"]
        low, high, past = (fmt.with_unit(fmt.exact(end, 4), unit) for end in ends)
        if group in self.misfits and fit["status"] in ("flat", "unplaced"):
            return "undetermined (the responses do not follow a log-logistic curve)"
        if fit["status"] == "steep":
            short = fmt.exact(fit["bracket_lower"], 4)
            return f"between {short} and {past} (too steep to place closer)"
        reasons = {
            "flat": "no clear response"
            + " that suits the fixed values" * (len(self.settings.free) < 4),
            "above": f"not reached by the highest dose, {high}",
            "below": f"passed by the lowest dose, {low}",
            "unplaced": "the doses do not show enough of the curve",
        }
        if reason := reasons.get(fit["status"]):
            return f"undetermined ({reason})"
        return quote(self.estimate(group, "ec50"))

    def instead(self, group: str) -> str:
        """What a table has in place of an estimate, if there is none."""
        return "" if group in self.determined else fmt.capital(self.ec50(group).split(" (")[0])
