"""What the report says about a bootstrap."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.kinds.bootstrap import phrases
from twinfer.kinds.bootstrap.settings import WIDEST_STUDENTIZED, Settings
from twinfer.present.section import Check, Section, Table
from twinfer.present.view import View

_FEW_UNITS = 10
_SMALL_STRATUM = 5
_TAIL_RESAMPLES = 25
_SCHEMES = {
    "ordinary": "drawn with replacement",
    "balanced": "balanced so that each observation was drawn equally often in all",
    "smoothed": "drawn with replacement and smoothed with normal noise that preserves the variance",
    "parametric": "drawn from a normal distribution fitted to the data",
}
_REFERENCES = [
    "Davison AC, Hinkley DV (1997). Bootstrap Methods and their Application. Cambridge "
    "University Press.",
    "Efron B (1987). Better bootstrap confidence intervals. Journal of the American Statistical "
    "Association 82, 171–185.",
]


def write(view: View[Settings]) -> Section:
    quantity = phrases.quantity(view)
    if view.settings.group:
        (reference, other), lead = phrases.groups(view), phrases.leading(view)
        question = f"How does the {quantity} differ between {other} and {reference}?"
        answer = (
            f"The {quantity} was {'higher' if lead.estimate > 0 else 'lower'} for {other} than for "
            f"{reference}: the difference was {phrases.result(view)}."
        )
        if lead.lower <= 0 <= lead.upper:
            answer = (
                f"The difference in the {quantity}, {phrases.contrast(view)}, was "
                f"{phrases.result(view)}, which leaves its direction open."
            )
    else:
        question = f"What is the {quantity}, and how sure is it?"
        answer = f"The {quantity} was {phrases.result(view)}."
    return Section(
        question=question,
        answer=answer,
        methods=_methods(view),
        paragraphs=list(_paragraphs(view)),
        tables=[_table(view)],
        checks=list(_checks(view)),
        references=_REFERENCES,
    )


def _paragraphs(view: View[Settings]) -> Iterator[str]:
    settings, lead, unit = view.settings, phrases.leading(view), phrases.unit(view)
    if settings.group:
        each = [
            f"{fmt.with_unit(fmt.point(row.estimate, lead.lower, lead.upper), unit)} for "
            f"{name} (n = {row.n:,})"
            for name, row in zip(
                phrases.groups(view), view.results["groups"].itertuples(), strict=True
            )
        ]
        yield f"The {phrases.quantity(view)} was {fmt.listing(each[::-1])}."
    error, bias = (fmt.number(value, lead.std_error) for value in (lead.std_error, lead.bias))
    yield (
        f"The bootstrap standard error was {fmt.with_unit(error, unit)} and the estimated bias "
        f"{fmt.with_unit(bias, unit)}."
    )


def _why_reported(view: View[Settings]) -> str:
    if (leading := view.results.facts["leading"]) != "bca":
        return f"For such a statistic, the {leading} interval covers best in twinfer's simulations."
    if view.settings.quantile:
        return "The BCa interval is reported, because the percentile interval has no width."
    if math.isnan(view.results.row("intervals", interval="studentized").lower):
        return "The BCa interval is reported, because there is no studentized interval."
    return (
        f"The BCa interval is reported, because the studentized one is over {WIDEST_STUDENTIZED} "
        "times as wide: a few values dominate its standard errors."
    )


def _table(view: View[Settings]) -> Table:
    intervals, lead, unit = view.results["intervals"], phrases.leading(view), phrases.unit(view)
    names = [fmt.capital(phrases.INTERVALS[name]) for name in intervals["interval"]]
    rows = [
        [
            name + (" (reported)" if row.interval == lead.interval else ""),
            fmt.point(row.estimate, lead.lower, lead.upper),
            fmt.ABSENT
            if math.isnan(row.lower)
            else " to ".join(
                fmt.point(end, lead.lower, lead.upper) for end in (row.lower, row.upper)
            ),
        ]
        for name, row in zip(names, intervals.itertuples(), strict=True)
    ]
    notes = [f"{name}: {note}" for name, note in zip(names, intervals["note"], strict=True) if note]
    if not view.settings.group and _strays(view):
        notes.append("The normal and basic intervals can reach values that the statistic cannot.")
    estimate = "Difference" if view.settings.group else "Estimate"
    level = fmt.level_percent(view.settings.confidence)
    header = ["Interval", f"{estimate} ({unit})" if unit else estimate, f"{level} CI"]
    return Table("Bootstrap intervals", header, rows, " ".join([_why_reported(view), *notes]))


def _strays(view: View[Settings]) -> bool:
    possible = {"correlation": (-1, 1), "sd": (0, math.inf), "cv": (0, math.inf)}
    low, high = possible.get(view.settings.statistic, (-math.inf, math.inf))
    intervals = view.results["intervals"]
    return intervals["lower"].min() < low or intervals["upper"].max() > high


def _checks(view: View[Settings]) -> Iterator[Check]:
    settings, facts = view.settings, view.results.facts
    noun = "cluster" if settings.cluster else "row"
    yield _sample_size(view, noun)
    if not settings.quantile and facts["fewest_units"] >= _FEW_UNITS:
        share, line = facts["largest_share"], facts["largest_line"]
        text = f"Of the variance, {fmt.percent(share)} comes from one {noun} (line {line:,})."
        advice = " Check it. If it is right, the interval may be too narrow; more data would help."
        yield Check("Influence", share < 0.5, text + ("" if share < 0.5 else advice))
    if "looks_normal" in facts:
        text = (
            "The values look normal by the Anderson–Darling test, as the parametric scheme assumes."
        )
        if not facts["looks_normal"]:
            text = (
                "The values do not look normal by the Anderson–Darling test, so intervals from the "
                "parametric scheme may be wrong. Use `scheme: ordinary`."
            )
        yield Check("Normal distribution", facts["looks_normal"], text)
    if facts["failed"]:
        few = facts["failed"] < 0.01 * settings.resamples
        text = (
            f"The statistic did not exist in {fmt.count(facts['failed'], 'resample')} of "
            f"{settings.resamples:,}, which had no spread or lacked a group and were left out."
        )
        yield Check(
            "Resamples", few, text + ("" if few else " That biases the intervals: add data.")
        )
    if settings.resamples < (needed := round(2 * _TAIL_RESAMPLES / (1 - settings.confidence))):
        text = (
            f"Under {_TAIL_RESAMPLES} resamples lie beyond each bound, so the bounds depend on the "
            f"seed. Raise `resamples` to {needed:,} or more."
        )
        yield Check("Number of resamples", False, text)


def _sample_size(view: View[Settings], noun: str) -> Check:
    settings, facts = view.settings, view.results.facts
    place = "The smaller group" if settings.group else "The sample"
    found = f"{place} has {fmt.count(facts['fewest_units'], noun)}."
    if facts["fewest_units"] < _FEW_UNITS:
        text = f"{found} With so few, any bootstrap interval is only a rough guide. Add data."
        return Check("Sample size", False, text)
    if p := settings.quantile:
        needed = math.ceil(math.log((1 - settings.confidence) / 2) / math.log(max(p, 1 - p)))
        if facts["fewest_rows"] < needed:
            text = (
                f"{found} The true quantile may well lie beyond the most extreme of them, where no "
                f"resample reaches, so the interval is too narrow. It needs {needed:,} rows."
            )
            return Check("Sample size", False, text)
        if facts["units"] < _SMALL_STRATUM * facts["strata"]:
            text = (
                f"Strata average under {_SMALL_STRATUM} {noun}s, which makes the interval too "
                "narrow. Merge them, or use `cluster` if they are matched sets."
            )
            return Check("Sample size", False, text)
    return Check("Sample size", True, found)


def _methods(view: View[Settings]) -> str:
    settings, facts = view.settings, view.results.facts
    what = phrases.quantity(view)
    what = f"difference ({phrases.contrast(view)}) in the {what}" if settings.group else what
    within = [settings.group if facts["groups_are_strata"] else None, settings.strata]
    labels = [view.label(column) for column in dict.fromkeys(within) if column]
    sentences = [
        f"The uncertainty of the {what} was estimated from {settings.resamples:,} bootstrap "
        f"resamples, {_SCHEMES[settings.scheme]}"
        + (f", separately within each level of {fmt.listing(labels)}." if labels else ".")
    ]
    if settings.cluster:
        by = view.label(settings.cluster)
        sentences.append(f"The {facts['units']:,} clusters defined by {by} were drawn whole.")
    if facts["pooled"]:
        sentences.append(
            "As an approximation for so large a sample, observations of nearly equal influence "
            "were resampled in pools, and outlying ones singly."
        )
    if settings.quantile:
        sentences.append("Quantiles follow R's default definition (type 7).")
    elif settings.second:
        sentences.append("The correlation is Pearson's.")
    elif settings.statistic == "cv":
        sentences.append("The coefficient of variation is the ratio of the SD to the mean.")
    scales = {"sd": "the log scale", "cv": "the log scale", "correlation": "Fisher's z scale"}
    scale = None if settings.group else scales.get(settings.statistic)
    interval = {
        "percentile": "percentile interval",
        "bca": "bias-corrected and accelerated (BCa) interval",
        "studentized": "studentized (bootstrap-t) interval, with delta-method standard errors"
        + (f" on {scale}" if scale else ""),
    }[facts["leading"]]
    level = fmt.level_percent(settings.confidence)
    return " ".join([*sentences, f"The {level} confidence interval is the {interval}."])
