"""A comparison's estimates and names, which its figures and its text share."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import DIFFERENCE, OF_TWO_RISKS, RATIO, RISK, Estimate, Measure
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present.levels import event_words, named
from twinfer.present.margins import Verdict
from twinfer.present.posterior import under
from twinfer.present.rows import meeting
from twinfer.present.tables import series_name
from twinfer.present.view import View
from twinfer.results import Losses

METHODS = {
    "welch": "Welch's t test",
    "student": "Student's t test",
    "mann_whitney": "Mann–Whitney test",
    "permutation": "permutation test",
    "paired": "paired t test",
    "wilcoxon": "Wilcoxon signed-rank test",
    "chi_square": "Pearson's chi-square test",
    "fisher": "Fisher's exact test",
    "mcnemar": "McNemar's exact test",
}
UNSETTLED = "These data do not settle which {} is higher; nor do they show that they are equal."
_ADVERBS = ("before", "after", "Before", "After")
_SPAN = "(min(ute)?|h(our)?|day|week|month|year|visit)s?"
_TIME = re.compile(
    rf"(?i)before|after|baseline|follow-up|admission|discharge|{_SPAN} [\d.]+|[\d.]+ ?{_SPAN}"
)


class Comparison:
    """`key` is the leading term of the posterior, and `groups` has the reference's row first."""

    def __init__(self, view: View[Settings], key: str, measure: Measure, groups: str) -> None:
        settings, self.groups = view.settings, view.results.records(groups)
        self.view, self.settings, self.key, self.measure = view, settings, key, measure
        self.outcome, self.paired = view.label(settings.outcome), settings.pair_by is not None
        self.levels = [row.get("level") or row["group"] for row in self.groups]
        self.sizes = [row["n"] for row in self.groups]
        self.names = [named(view, settings.group, level) for level in self.levels]
        self.reference, self.other = self.names
        self.timed = all(map(_TIME.fullmatch, self.names))
        self.both = fmt.listing(self.names if self.timed else self.names[::-1])
        sign = "/" if measure.scale == "ratio" else "−"
        self.contrast = f"{measure.name}, {self.other} {sign} {self.reference}"
        self.posteriors = view.posteriors(key, measure, measure.name)
        tests = {found.term: found for found in view.estimates("tests", measure, "test")}
        self.tests = {
            name: replace(found, term=METHODS[name])
            for name, found in tests.items()
            if name in METHODS and not math.isnan(found.p_value)
        }
        self.verdicts = [
            Verdict(claim, tests[claim.test], self.other, self.reference)
            for claim in settings.claims
        ]

    @property
    def title(self) -> str:
        """A subgroup's table and figure must not pass for everyone's."""
        whom = meeting(self.view, self.settings.where)
        title = f"{self.outcome} by {self.view.label(self.settings.group)}"
        return f"{title}, among {self.view.subjects} {whom}" if whom else title

    @property
    def pairs(self) -> str:
        """`17 patients` if each has both values, else `17 pairs`; nothing if there are none."""
        results, n = self.view.results, self.sizes[0]
        whole = results.fact(Losses).people == n + sum(results.excluded.values())
        noun = self.view.subjects.replace("observations", "pairs") if whole else "pairs"
        return f"{n:,} {noun}" * self.paired

    def when(self, text: str) -> str:
        """Where the groups are times: `at week 4`, and `after` alone."""
        for name in self.names if self.timed else ():
            text = text.replace(f"for {name}", name if name in _ADVERBS else f"at {name}")
        return text

    def with_posteriors(self, *classical: Estimate) -> list[Estimate]:
        """Every answer, with its method as its term."""
        return [*classical, *(replace(own, term=series_name(own)) for own in self.posteriors)]

    def by_group(self, term: str, label: str) -> dict[str, str]:
        """Labels for a term of the posterior that each group has. `{}` stands for the group."""
        names = zip(self.levels, self.names, strict=True)
        return {f"{term}[{level}]": label.replace("{}", name, 1) for level, name in names}

    def chances(self, quantity: str, lower: bool) -> Iterator[str]:
        """For each set of priors, the probability of each claim. `lower` turns the first around."""
        claims = {
            "greater": f"that {quantity} is {'lower' if lower else 'higher'} for {self.other}",
            "non_inferior": f"that {self.other} is non-inferior",
            "equivalent": "that the two are equivalent",
        }
        by_prior = self.view.results["probabilities"].groupby("prior", sort=False)
        for prior, rows in by_prior:
            chances = dict(zip(rows["event"], rows["probability"], strict=True))
            chances["greater"] = abs(lower - chances["greater"])
            each = [f"{fmt.probability(own)} {claims[event]}" for event, own in chances.items()]
            lead = f"{fmt.capital(under(str(prior)))}, the" if len(by_prior) > 1 else "The"
            yield self.when(f"{lead} probability was {fmt.listing(each)}.")


class Means(Comparison):
    def __init__(self, view: View[Settings]) -> None:
        self.log, unit = view.settings.on_ratio_scale, view.unit(view.settings.outcome)
        measure = RATIO if self.log else replace(DIFFERENCE, unit=unit)
        super().__init__(view, "difference", measure, "groups")
        self.centre = Measure("geometric mean" if self.log else "mean", null=None, unit=unit)
        self.means = view.estimates("groups", self.centre, "level")
        self.leading = self.tests["paired" if self.paired else "welch"]
        self.leading_name = "the " * self.paired + self.leading.term
        values = "{:,} and {:,} values".format(*self.sizes)
        self.counted = self.pairs or values
        self.by_method = self.with_posteriors(*self.tests.values())

    def summaries(self, *names: str) -> list[list[str]]:
        """For each group, these columns of `groups`, rounded alike unless one is far finer."""
        reaches = [(row["upper"] - row["lower"]) / 2 for row in self.groups]
        precisions = [min(max(reaches), 5 * own or math.inf) for own in reaches]
        each = zip(self.groups, precisions, strict=True)
        return [[fmt.number(row[name], precision) for name in names] for row, precision in each]

    def term_labels(self) -> dict[str, str]:
        """The posterior's terms, with the difference first."""
        unit = f" ({self.measure.unit})" if self.measure.unit else ""
        labels, scale = {"difference": self.contrast + unit}, " (log scale)" if self.log else unit
        if self.paired:
            return labels | {"sd": f"SD of the differences{scale}"}
        labels |= self.by_group("mean", "mean, {}" + scale)
        return labels | self.by_group("sd", "SD, {}" + scale)


class Risks(Comparison):
    def __init__(self, view: View[Settings]) -> None:
        key, level = view.settings.measure or "risk_difference", view.settings.confidence
        super().__init__(view, key, OF_TWO_RISKS[key], "risks")
        self.facts, self.risks = view.results.fact(Events), view.estimates("risks", RISK, "group")
        self.outcome = event_words(self.outcome, self.facts.event)
        rows = {row["measure"]: row for row in view.results.records("effects")}
        self.effects = {
            name: Estimate.of(rows[name], measure.name, measure=measure, level=level)
            for name, measure in OF_TWO_RISKS.items()
        }
        self.leading, self.leading_name = self.effects[key], METHODS[self.facts.test]
        self.counted = self.pairs or fmt.count(sum(self.sizes))
        self.by_method = self.with_posteriors(replace(self.leading, term="classical"))

    def observed(self, side: int, joint: str = " of ") -> str:
        """`27 of 295 (9.2%)`."""
        events, n = self.groups[side]["events"], self.sizes[side]
        return f"{fmt.count(events)}{joint}{fmt.count(n)} ({fmt.percent(events / n, 1)})"

    def term_labels(self) -> dict[str, str]:
        """The posterior's terms, with the leading one first."""
        labels = {key: OF_TWO_RISKS[key].name for key in (self.key, *OF_TWO_RISKS)}
        return labels | self.by_group("risk", "risk, {}")


def compared(view: View[Settings]) -> Means | Risks:
    return Risks(view) if view.results.has(Events) else Means(view)
