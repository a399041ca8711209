"""A comparison's estimates and names, which its figures and its text share."""

import math
from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import DIFFERENCE, RATIO, Estimate, Measure
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.levels import named
from twinfer.present.margins import Verdict
from twinfer.present.posterior import under
from twinfer.present.sentences import interval_name
from twinfer.present.tables import series_name
from twinfer.present.view import View

METHODS = {
    "welch": "Welch's t test",
    "student": "Student's t test",
    "mann_whitney": "Mann–Whitney test",
    "permutation": "permutation test",
    "paired": "paired t test",
    "wilcoxon": "Wilcoxon signed-rank test",
}


class Comparison:
    def __init__(self, view: View[Settings]) -> None:
        settings, groups = view.settings, view.results["groups"]
        self.view, self.settings, self.paired = view, settings, settings.pair_by is not None
        self.log = settings.on_ratio_scale
        self.outcome, unit = view.label(settings.outcome), view.unit(settings.outcome)
        self.levels, self.sizes = groups["level"].tolist(), groups["n"].tolist()
        self.reference, self.other = (named(view, settings.group, level) for level in self.levels)
        self.measure = RATIO if self.log else replace(DIFFERENCE, unit=unit)
        self.centre = Measure("geometric mean" if self.log else "mean", null=None, unit=unit)
        self.means = view.estimates("groups", self.centre, "level")
        tests = {found.term: found for found in view.estimates("tests", self.measure, "test")}
        self.tests = {
            name: replace(found, term=METHODS[name])
            for name, found in tests.items()
            if name in METHODS and not math.isnan(found.p_value)
        }
        self.leading = self.tests["paired" if self.paired else "welch"]
        self.leading_name = "the paired t test" if self.paired else METHODS["welch"]
        self.verdicts = [
            Verdict(claim, tests[claim.test], self.other, self.reference)
            for claim in settings.claims
        ]

    @property
    def posteriors(self) -> list[Estimate]:
        """The difference under each set of priors."""
        if not self.settings.sampled:
            return []
        found = self.view.estimates("posterior", self.measure)
        return [own for own in found if own.term == "difference"]

    @property
    def by_method(self) -> list[Estimate]:
        """Every answer, with its method as its term."""
        bayesian = [replace(found, term=series_name(found)) for found in self.posteriors]
        return [*self.tests.values(), *bayesian]

    @property
    def counted(self) -> str:
        """`14 pairs`, or `23 and 27 values`."""
        if self.paired:
            return fmt.count(self.sizes[0], "pair")
        return f"{self.sizes[0]:,} and {self.sizes[1]:,} values"

    @property
    def contrast(self) -> str:
        """`difference, T − s`."""
        return f"{self.measure.name}, {self.other} {'/' if self.log else '−'} {self.reference}"

    def term_labels(self) -> dict[str, str]:
        """The posterior's terms, with the difference first."""
        unit = f" ({self.measure.unit})" if self.measure.unit else ""
        labels, scale = {"difference": self.contrast + unit}, " (log scale)" if self.log else unit
        if self.paired:
            return labels | {"sd": f"SD of the differences{scale}"}
        names = dict(zip(self.levels, (self.reference, self.other), strict=True))
        for term, word in (("mean", "mean"), ("sd", "SD")):
            labels |= {f"{term}[{level}]": f"{word}, {names[level]}{scale}" for level in names}
        return labels


def equivalence_tests(verdicts: list[Verdict]) -> list[Estimate]:
    """Named for a forest plot, since their intervals are narrower than the others."""
    tests = [verdict.test for verdict in verdicts if verdict.is_equivalence]
    return [replace(test, term=f"equivalence test ({interval_name(test)})") for test in tests]


def claim_chances(view: View, quantity: str, group: str, *, lower: bool = False) -> Iterator[str]:
    """For each set of priors, the probability of each claim. `lower` turns the first around."""
    claims = {
        "greater": f"that {quantity} is {'lower' if lower else 'higher'} for {group}",
        "non_inferior": f"that {group} is non-inferior",
        "equivalent": "that the two are equivalent",
    }
    by_prior = view.results["probabilities"].groupby("prior", sort=False)
    for prior, rows in by_prior:
        chances = dict(zip(rows["event"], rows["probability"], strict=True))
        chances["greater"] = abs(lower - chances["greater"])
        each = [f"{fmt.probability(chance)} {claims[event]}" for event, chance in chances.items()]
        lead = f"{fmt.capital(under(str(prior)))}, the" if len(by_prior) > 1 else "The"
        yield f"{lead} probability was {fmt.listing(each)}."
