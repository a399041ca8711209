"""A bootstrap's estimates and names, which its figure and its text share."""

from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Measure
from twinfer.kinds.bootstrap.facts import Resampling
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.levels import named
from twinfer.present.sentences import in_unit
from twinfer.present.view import View

_STATISTICS = {"sd": "standard deviation", "cv": "coefficient of variation"}


class Resampled:
    """Its `statistic` is `median`, `quantity` `median mass`, `subject` that or its difference."""

    def __init__(self, view: View[Settings]) -> None:
        settings, outcome = view.settings, view.label(view.settings.outcome)
        self.view, self.settings, self.facts = view, settings, view.results.fact(Resampling)
        self.statistic = _STATISTICS.get(settings.statistic, settings.statistic)
        if settings.p:
            self.statistic = f"{fmt.ordinal(100 * settings.p)} percentile"
        of = " of" * (settings.statistic not in ("mean", "median"))
        self.quantity = f"{self.statistic}{of} {outcome}"
        if settings.second:
            self.quantity = f"correlation between {outcome} and {view.label(settings.second)}"
        self.subject = "difference in the " * bool(settings.group) + self.quantity
        unit = "" if settings.unitless else view.unit(settings.outcome)
        share = settings.statistic == "cv"
        own = Measure(self.statistic, "share" if share else "linear", None, unit)
        measure = replace(own, name="difference", null=0.0) if settings.group else own
        found = view.estimates("intervals", measure, lambda r: r["interval"].replace("bca", "BCa"))
        self.intervals = [each for each in found if each.term != "none"]
        self.leading = found[view.results["intervals"]["leads"].to_numpy().argmax()]
        self.needs = view.results.row("intervals", leads=True)["note"]
        """What a reliable interval needs, if none leads."""
        self.groups: list[tuple[str, str, int]] = []
        """The reference and the other: its name, its statistic rounded as the difference is, n."""
        if settings.group:
            limits, sizes = in_unit(self.leading).span[1:], view.results["groups"]["n"]
            groups = map(in_unit, view.estimates("groups", own, "level"))
            for each, n in zip(groups, sizes, strict=True):
                text = fmt.with_unit(fmt.point(each.estimate, *limits), each.measure.unit)
                self.groups.append((named(view, settings.group, each.term), text, n))
        self.contrast = " minus ".join(name for name, *_ in self.groups[::-1])
