"""What the report says about a bootstrap."""

import math
from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap.checks import checks
from twinfer.kinds.bootstrap.phrases import Resampled
from twinfer.kinds.bootstrap.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.section import Section, Table
from twinfer.present.sentences import comparison, in_unit, quote
from twinfer.present.tables import column, table
from twinfer.present.view import View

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
    r, further = Resampled(view), []
    question, finding = f"What is the {r.quantity}?", f"the {r.quantity} was {quote(r.leading)}"
    if r.groups:
        (reference, *_), (other, *_) = r.groups
        question = f"How does the {r.quantity} differ between {other} and {reference}?"
        finding = comparison(f"the {r.quantity} was", other, reference, r.leading)
        if math.isnan(r.leading.lower):
            finding = f"the {r.subject}, {r.contrast}, was {quote(r.leading)}"
        each = [f"{value} for {name} (n = {n:,})" for name, value, n in r.groups[::-1]]
        further.append(f"The {r.statistic} was {fmt.listing(each)}.")
    if math.isnan(r.leading.lower):
        further.append(f"No confidence interval is given, because a reliable one needs {r.needs}.")
    return compose(
        view,
        question=question,
        finding=finding,
        further=further,
        methods=_methods(r),
        conventions=[_DEFINITIONS.get(view.settings.statistic, "")],
        tables=[_reported(r), _all_intervals(r)],
        checks=checks(r),
        references=[_REFERENCE],
    )


def _reported(r: Resampled) -> Table:
    groups = {f"{fmt.capital(name)} (n = {n:,})": [value] for name, value, n in r.groups}
    columns = {"Statistic": [fmt.capital(r.quantity)]} | (groups or {"n": [fmt.count(r.view.n)]})
    note = f"The difference is {r.contrast}." * bool(groups)
    return table("estimate", r.quantity, columns | column([r.leading]), [note])


def _all_intervals(r: Resampled) -> Table:
    rows, lead, found = r.view.results["intervals"], r.leading, r.intervals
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
    if failed := r.facts.failed:
        notes.append(f"The statistic did not exist in {fmt.count(failed, 'resample')}.")
    return table("intervals", "Every interval", {"Interval": names} | column(found), notes)


def _methods(r: Resampled) -> Iterator[str]:
    view, settings, facts, what = r.view, r.settings, r.facts, fmt.heading(r.subject, r.contrast)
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
    }.get(r.leading.term)
    if how:
        yield f"The {fmt.level_percent(settings.confidence)} confidence interval {how}."
