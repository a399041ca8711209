"""What the report says about a bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.bootstrap.checks import checks
from twinfer.kinds.bootstrap.facts import Resampling
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.levels import named
from twinfer.present.section import Section, Table
from twinfer.present.sentences import comparison, in_unit, quote
from twinfer.present.tables import column, table
from twinfer.present.view import View

_STATISTICS = {"sd": "standard deviation", "cv": "coefficient of variation"}
_SCHEMES = {
    "ordinary": "drawn with replacement",
    "balanced": "balanced so that each observation was drawn equally often in all",
    "smoothed": "drawn with replacement and smoothed with normal noise that preserves the variance",
    "parametric": "drawn from a normal distribution fitted to the data",
}
_DEFINITIONS = {
    "quantile": "Bootstrapped percentiles were interpolated linearly between the ordered values.",
    "correlation": "Correlations are Pearson's.",
    "cv": "A coefficient of variation is the standard deviation as a percentage of the mean.",
}
_LONG_TAIL = "a t interval of the logarithm, with an allowance for a tail beyond the sample"
_FORMULAS = {
    "mean": "a t interval that allows for skewness",
    "sd": _LONG_TAIL,
    "cv": _LONG_TAIL,
    "correlation": "Fisher's z interval with a standard error that allows for long tails",
}
_IN_POOLS = "values of nearly equal influence were resampled in pools, and outlying ones singly"
_BY_RANKS = "each resample's rank was drawn from the normal distribution that this scheme gives it"
_REFERENCE = (
    "Davison AC, Hinkley DV (1997). Bootstrap Methods and their Application. Cambridge "
    "University Press."
)


def write(view: View[Settings]) -> Section:
    what, lead = quantity(view), leading(view)
    question, finding = f"What is the {what}?", f"the {what} was {quote(lead)}"
    further = []
    if view.settings.group:
        reference, other = _groups(view)
        question = f"How does the {what} differ between {other.term} and {reference.term}?"
        finding = comparison(f"the {what} was", other.term, reference.term, lead)
        if math.isnan(lead.lower):
            finding = f"the difference in the {what}, {contrast(view)}, was {quote(lead)}"
        sizes = view.results["groups"]["n"][::-1]
        each = [
            f"{_beside(own, lead)} for {own.term} (n = {n:,})"
            for own, n in zip((other, reference), sizes, strict=True)
        ]
        further = [f"The {statistic_name(view.settings)} was {fmt.listing(each)}."]
    if math.isnan(lead.lower):
        needs = view.results.row("intervals", leads=True)["note"]
        further.append(f"No confidence interval is given, because a reliable one needs {needs}.")
    return compose(
        view,
        question=question,
        finding=finding,
        further=further,
        methods=_methods(view),
        conventions=[_DEFINITIONS.get(view.settings.statistic, "")],
        tables=[_reported(view), _all_intervals(view)],
        checks=checks(view),
        references=[_REFERENCE],
    )


def statistic_name(settings: Settings) -> str:
    if settings.p:
        return f"{fmt.ordinal(100 * settings.p)} percentile"
    return _STATISTICS.get(settings.statistic, settings.statistic)


def quantity(view: View[Settings]) -> str:
    """`median body mass`."""
    settings, outcome = view.settings, view.label(view.settings.outcome)
    if settings.second:
        return f"correlation between {outcome} and {view.label(settings.second)}"
    of = "" if settings.statistic in ("mean", "median") else " of"
    return f"{statistic_name(settings)}{of} {outcome}"


def _measure(view: View[Settings]) -> Measure:
    settings = view.settings
    unit = "" if settings.unitless else view.unit(settings.outcome)
    share = settings.statistic == "cv"
    return Measure(statistic_name(settings), "share" if share else "linear", None, unit)


def intervals(view: View[Settings], **keys: Any) -> list[Estimate]:
    measure = _measure(view)
    if view.settings.group:
        measure = replace(measure, name="difference", null=0.0)
    return view.estimates(
        "intervals", measure, lambda row: row["interval"].replace("bca", "BCa"), **keys
    )


def leading(view: View[Settings]) -> Estimate:
    return intervals(view, leads=True)[0]


def _groups(view: View[Settings]) -> list[Estimate]:
    """The reference, then the other."""
    by = str(view.settings.group)
    return view.estimates("groups", _measure(view), lambda row: named(view, by, row["level"]))


def contrast(view: View[Settings]) -> str:
    reference, other = _groups(view)
    return f"{other.term} minus {reference.term}"


def _beside(own: Estimate, difference: Estimate) -> str:
    """A group's statistic, rounded as the difference is."""
    own = in_unit(own)
    return fmt.with_unit(fmt.point(own.estimate, *in_unit(difference).span[1:]), own.measure.unit)


def _reported(view: View[Settings]) -> Table:
    lead, what = leading(view), quantity(view)
    columns = {"Statistic": [fmt.capital(what)], "n": [fmt.count(view.n)]}
    if view.settings.group:
        del columns["n"]
        for own, n in zip(_groups(view), view.results["groups"]["n"], strict=True):
            columns[f"{fmt.capital(own.term)} (n = {n:,})"] = [_beside(own, lead)]
    note = f"The difference is {contrast(view)}." if view.settings.group else ""
    return table("estimate", what, columns | column([lead]), [note])


def _all_intervals(view: View[Settings]) -> Table:
    rows, lead = view.results["intervals"], leading(view)
    found = [own for own in intervals(view) if own.term != "none"]
    names = [fmt.capital(own.term) + " (reported)" * (own.term == lead.term) for own in found]
    shown = in_unit(replace(lead, estimate=rows["bias"].iloc[0]))
    error, bias = (
        fmt.number(value, shown.std_error) for value in (shown.std_error, shown.estimate)
    )
    notes = [
        f"The bootstrap standard error is {error} and the estimated bias {bias}.",
        *(f"{name}: {note}" for name, note in zip(names, rows["note"], strict=False) if note),
        "The intervals not reported are for comparison. In small or long-tailed samples they cover "
        "less often than stated, and the normal and basic ones can reach impossible values.",
    ]
    if failed := view.results.fact(Resampling).failed:
        notes.append(f"The statistic did not exist in {fmt.count(failed, 'resample')}.")
    return table("intervals", "Every interval", {"Interval": names} | column(found), notes)


def _methods(view: View[Settings]) -> Iterator[str]:
    settings, facts, what = view.settings, view.results.fact(Resampling), quantity(view)
    what = f"difference in the {what} ({contrast(view)})" if settings.group else what
    within = [settings.group if facts.groups_are_strata else None, settings.strata]
    labels = fmt.listing([view.label(by) for by in dict.fromkeys(within) if by])
    yield (
        f"The {what} was recomputed in {settings.resamples:,} bootstrap resamples, "
        f"{_SCHEMES[settings.scheme]}{f', within each level of {labels}' if labels else ''}."
    )
    if settings.cluster:
        by = view.label(settings.cluster)
        yield f"The {facts.units:,} clusters defined by {by} were drawn whole."
    if facts.approximated:
        way = _BY_RANKS if settings.quantile else _IN_POOLS
        yield f"As an approximation for so large a sample, {way}."
    how = {
        "rank": "was taken from the ordered values by the binomial distribution"
        + (", allowing for the clusters" if settings.cluster else ""),
        "percentile": "is the percentile bootstrap interval",
        "BCa": "is half a rounding step either side of the value at which the resamples tied",
        "widened": "spans the studentized bootstrap interval (or, where that is unstable, the "
        f"bias-corrected and accelerated one) and {_FORMULAS.get(settings.statistic)}",
    }.get(leading(view).term)
    if how:
        yield f"The {fmt.level_percent(settings.confidence)} confidence interval {how}."
