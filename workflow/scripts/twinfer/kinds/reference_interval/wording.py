"""What the report says about a reference interval."""

import math
from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import checks
from twinfer.kinds.reference_interval.phrases import METHODS, MOST_NAMED, Intervals
from twinfer.kinds.reference_interval.routine import wording as indirect
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE, TAIL_VALUES, Settings
from twinfer.kinds.reference_interval.tables import PARTITION, VERDICTS, tables
from twinfer.present.compose import compose
from twinfer.present.section import Section
from twinfer.present.view import View

_REFERENCES = {
    "limits": "Clinical and Laboratory Standards Institute (2010). Defining, Establishing, and "
    "Verifying Reference Intervals in the Clinical Laboratory, 3rd edition. EP28-A3c.",
    "robust": "Horn PS, Pesce AJ, Copeland BE (1998). A robust approach to reference interval "
    "estimation and evaluation. Clinical Chemistry 44, 622–631.",
    "box_cox": "Box GEP, Cox DR (1964). An analysis of transformations. Journal of the Royal "
    "Statistical Society B 26, 211–252.",
    "tail": "Breiman L, Stone CJ, Kooperberg C (1990). Robust confidence bounds for extreme upper "
    "quantiles. Journal of Statistical Computation and Simulation 37, 127–149.",
    "partition": "Harris EK, Boyd JC (1990). On dividing reference data into subgroups to produce "
    "separate reference ranges. Clinical Chemistry 36, 265–270.",
}
_WHY = {
    "enough_for_ranks": "it assumes no distribution, and there are enough values for it",
    "normal": "the values look normal",
    "normal_after_transforming": "it allows for skewness, which a small sample can hide, and the "
    "transformed values look normal",
    "ranks_only": "no other method suits the values",
    "symmetric": "the values look symmetric, and no normal model was found to suit them",
    "skewed": "no other method suits the values; even transformed they do not look normal, so the "
    "limits are approximate",
    "none": "no method suits the shape of the values",
}
_HOW = {
    "nonparametric": "nonparametrically, at rank p(n + 1) with linear interpolation",
    "parametric": "as mean ± z SD",
    "box_cox": "as mean ± z SD after a maximum-likelihood Box–Cox transformation",
    "robust": "by the biweight method of Horn, Pesce and Copeland",
}
_BOUNDS = {
    "rank": "from the ranks, by the binomial distribution",
    "tail": "from the ranks or, for an outer bound beyond the sample, from an exponential tail "
    f"fitted to the {TAIL_VALUES} most extreme values (as logarithms, if all were positive)",
}


def write(view: View[Settings]) -> Section:
    c = Intervals(view)
    if view.settings.routine:
        return indirect.write(c)
    question = f"What is the reference interval of {c.label}?"
    finding = c.established(_why(c.everyone))
    paragraphs, further = [*_reasons(c), _partitioning(c), c.detection], []
    if c.verdicts:
        question = f"Does the existing reference interval of {c.label} fit these values?"
        finding, paragraphs = c.verified(_judged), [f"Locally, {finding}.", *paragraphs]
        further += [f"It may be too wide: {wide}."] if (wide := checks.too_wide(c)) else []
    quoted = c.headline if len(c.headline) <= MOST_NAMED else [c.everyone]
    if c.settings.outliers == "remove" and (removed := sum(g.outliers for g in quoted)):
        further.append(f"This is after the removal of {fmt.count(removed, 'outlier')}.")
    doubt = ", but the values look like a mixture of healthy and ill people" * bool(checks.mixed(c))
    further.append(f"This assumes that all were healthy{doubt}.")
    topics = {*c.results.tables, *(part for g in c.groups for part in (g.method, g.interval))}
    return compose(
        view,
        question=question,
        finding=finding,
        further=further,
        methods=_methods(c),
        conventions=_conventions(c),
        paragraphs=paragraphs,
        tables=tables(c),
        checks=checks.checks(c),
        references=[text for topic, text in _REFERENCES.items() if topic in topics],
    )


def _judged(row: Any) -> tuple[str, str]:
    outside = f"{row.below + row.above:,} of {fmt.count(row.n, 'value')} outside"
    if not math.isnan(row.outside_first_set):
        outside += f" in the second set, after {row.outside_first_set:.0f} in the first"
    return VERDICTS[row.verdict], outside


def _why(group: Any) -> str:
    if group.reason == "none" and group.n < SMALLEST_SAMPLE:
        return f"no method is reliable with under {SMALLEST_SAMPLE} values"
    if group.below_detection and group.reason in ("ranks_only", "none"):
        too_few = ", and there are too few for ranks" if group.reason == "none" else ""
        return f"values below the detection limit can only be ranked{too_few}"
    return _WHY[group.reason]


def _reasons(c: Intervals) -> Iterator[str]:
    """Why each group's method leads, with groups that share a reason taken together."""
    by_text: dict[str, list[str]] = {}
    for group in c.groups:
        lead = f"the {METHODS[group.method]} method is" if group.method else "no limits are"
        text = f"{lead} reported, because {_why(group)}."
        if group.method and not any(end.bounds for end in c.leading(group).values()):
            text += " Too few values were measured for a reliable confidence interval."
        elif group.interval == "tail" and group.method != "nonparametric":
            text += " Its confidence intervals allow for heavier tails than it assumes."
        by_text.setdefault(text, []).append(c.level(group.group))
    for text, names in by_text.items():
        yield fmt.capital(text) if len(by_text) == 1 else f"For {fmt.listing(names)}, {text}"


def _partitioning(c: Intervals) -> str:
    pairs, found = c.results.records("partition") if c.advice else [], ""
    if len(pairs) == 1 and pairs[0]["statistic"] >= 0:
        z, critical, ratio = (fmt.number(pairs[0][name]) for name in PARTITION.values())
        found = f" (z = {z} against a critical {critical}; SD ratio {ratio} against 1.5)"
    elif apart := c.advice.count("separate"):
        found = f" in {apart:,} of {len(pairs):,} pairs of groups"
    return c.partitioning(
        separate=f" by Harris and Boyd's criteria{found}",
        uncertain=found,
        combine=f"Harris and Boyd's criteria were not met{found}",
    )


def _methods(c: Intervals) -> Iterator[str]:
    settings, groups = c.settings, c.groups
    yield f"{c.definition}, following CLSI EP28-A3c."
    for part, texts, subject in (
        ("method", _HOW, "Limits{} were estimated"),
        ("interval", _BOUNDS, f"The {c.confidence} confidence intervals{{}} were found"),
    ):
        for key, text in texts.items():
            if own := [group for group in groups if getattr(group, part) == key]:
                powers = fmt.listing([fmt.number(group.power, 0.1) for group in own])
                whose = f" for {c.listed(own, None)}" * (len(own) < len(groups))
                yield f"{subject.format(whose)} {text}{f' (λ = {powers})' * (key == 'box_cox')}."
    if settings.outliers == "remove":
        yield (
            "Where there were enough values for nonparametric limits, the intervals span their "
            f"percentile bootstrap intervals, from {settings.resamples:,} resamples, in "
            "each of which the removal of outliers was repeated."
        )
    after = " after a Box–Cox transformation" * c.recording.never_negative
    fate = "removed" if settings.outliers == "remove" else "flagged but kept"
    yield f"Values beyond Tukey's fences{after} were {fate}."
    if c.advice:
        scales = {"log": " on the log scale", "ranks": " on normal scores of the ranks"}
        yield (
            f"Partitioning by {c.by} was judged by the criteria "
            f"of Harris and Boyd{scales.get(c.results['partition']['scale'].iloc[0], '')}."
        )


def _conventions(c: Intervals) -> Iterator[str]:
    if any(group.reason.startswith("normal") for group in c.groups):
        yield "The normality of reference values was judged by the Anderson–Darling test."
    if c.settings.verify:
        yield (
            "An existing interval was rejected if a one-sided binomial test of the values outside "
            "it gave p < 0.01, and otherwise verified if at most "
            f"{fmt.level_percent(2 * (1 - c.settings.coverage))} of {SMALLEST_SAMPLE} or more were "
            "outside. Failing both, a second set of 20 values decided alone."
        )
