"""What the report says about a reference interval."""

from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases
from twinfer.kinds.reference_interval.diagnostics import checks
from twinfer.kinds.reference_interval.report_tables import VERDICTS, tables
from twinfer.kinds.reference_interval.settings import SMALLEST_SAMPLE, Settings
from twinfer.present.section import Section
from twinfer.present.view import View

_REFERENCES = {
    "always": "Clinical and Laboratory Standards Institute (2010). Defining, Establishing, and "
    "Verifying Reference Intervals in the Clinical Laboratory, 3rd edition. EP28-A3c.",
    "robust": "Horn PS, Pesce AJ, Copeland BE (1998). A robust approach to reference interval "
    "estimation and evaluation. Clinical Chemistry 44, 622–631.",
    "box_cox": "Box GEP, Cox DR (1964). An analysis of transformations. Journal of the Royal "
    "Statistical Society B 26, 211–252.",
    "partition": "Harris EK, Boyd JC (1990). On dividing reference data into subgroups to produce "
    "separate reference ranges. Clinical Chemistry 36, 265–270.",
}
_WHY = {
    "enough_for_ranks": "it assumes no distribution, and there are enough values for it",
    "normal": "the values look normal",
    "normal_after_transforming": "it allows for skewness, which a small sample can hide, and the "
    "transformed values look normal",
    "ranks_only": "no other method suits the shape of the values",
    "symmetric": "the values look symmetric, and no normal model was found to suit them",
    "skewed": "the values are skewed; even transformed they do not look normal, so the limits are "
    "approximate",
    "none": "no method suits the shape of the values",
}


def write(view: View[Settings]) -> Section:
    label, topics = (
        view.label(view.settings.outcome),
        {*view.settings.methods, *view.results.tables},
    )
    question, answer = f"What is the reference interval of {label}?", _established(view)
    paragraphs = [*_reasons(view), *_partitioning(view), *_detection(view)]
    if view.settings.verify:
        question = f"Does the existing reference interval of {label} fit these values?"
        answer, paragraphs = _verified(view), [answer, *paragraphs]
    return Section(
        question=question,
        answer=answer,
        methods=_methods(view),
        paragraphs=paragraphs,
        tables=list(tables(view)),
        checks=list(checks(view)),
        references=[text for topic, text in _REFERENCES.items() if topic in {"always", *topics}],
    )


def _with_bounds(view: View[Settings], group: Any) -> str:
    text, limits = phrases.interval(view, group), phrases.leading(view, group)
    known = {side: limit.bounds for side, limit in limits.items() if limit.bounds != fmt.ABSENT}
    level = fmt.level_percent(view.settings.confidence)
    if len(known) == 2:
        return f"{text} ({level} CIs {known['lower']} and {known['upper']})"
    for side, bounds in known.items():
        return f"{text} ({level} CI of the {side} limit {bounds})"
    return text


def _established(view: View[Settings]) -> str:
    settings, headline = view.settings, phrases.headline_groups(view)
    subject = phrases.subject(view)
    if not any(group.method for group in headline):
        values = fmt.count(phrases.groups(view)[0].n, "value")
        needed = view.results.facts["fewest_for_limit"]
        more = f"; nonparametric limits need {needed:,}" if headline[0].n < needed else ""
        return f"No {subject} can be set from these {values}{more}."
    if headline[0].Index == 0:
        return f"The {subject} was {_with_bounds(view, headline[0])}."
    if len(headline) > 3:
        by, overall = view.label(str(settings.partition_by)), phrases.groups(view)[0]
        return (
            f"The {subject} differed by {by}, so the table gives each group's; overall it was "
            f"{_with_bounds(view, overall)}."
        )
    each = [
        f"{_with_bounds(view, group)} for {phrases.level(view, group.group)}" for group in headline
    ]
    return f"The {subject} was {fmt.listing(each)}."


def _verified(view: View[Settings]) -> str:
    everyone, *levels = view.results["verification"].itertuples()
    subject = (
        f"The existing interval for {view.label(view.settings.outcome)}, {phrases.existing(view)},"
    )
    if len(levels) > 3:
        passed = sum(row.verdict == "verified" for row in levels)
        return f"{subject} was verified in {passed} of {len(levels)} groups."
    each = [
        f"{VERDICTS[row.verdict]}{f' for {phrases.level(view, row.group)}' if levels else ''} "
        f"({row.below + row.above:,} of {fmt.count(row.n, 'value')} outside)"
        for row in levels or [everyone]
    ]
    return f"{subject} was {fmt.listing(each)}."


def _reasons(view: View[Settings]) -> Iterator[str]:
    """Why each group's method leads, with groups that share a reason taken together."""
    groups, by_text = phrases.groups(view), dict[str, list[str]]()
    for group in groups:
        by_text.setdefault(_reason(view, group), []).append(phrases.level(view, group.group))
    for text, names in by_text.items():
        yield text if len(by_text) == 1 else f"{fmt.capital(fmt.listing(names))}: {text}"


def _reason(view: View[Settings], group: Any) -> str:
    for_limit = view.results.facts["fewest_for_limit"]
    for_interval = view.results.facts["fewest_for_interval"]
    why = _WHY[group.reason]
    if group.below_detection and group.reason in ("ranks_only", "none"):
        why = "values below the detection limit can only be ranked"
    elif group.reason == "none" and group.n < SMALLEST_SAMPLE:
        why = f"no method is reliable with under {SMALLEST_SAMPLE} values"
    lead = f"The {phrases.METHODS[group.method]} method is" if group.method else "No limits are"
    sentences = [f"{lead} reported, because {why}."]
    if group.method and not group.interval:
        sentences.append("Its confidence intervals would be unreliable here, so none is given.")
    elif group.method in ("parametric", "box_cox"):
        sentences.append("Were the tails heavier than that, the intervals would be too narrow.")
    if "nonparametric" not in view.settings.methods:
        sentences.append("Only the methods listed under `methods` were considered.")
    elif group.n < for_limit:
        sentences.append(f"Nonparametric limits need at least {for_limit:,} values.")
    elif group.n < for_interval:
        sentences.append(
            f"Nonparametric confidence intervals need at least {for_interval:,} values."
        )
    return " ".join(sentences)


def _partitioning(view: View[Settings]) -> Iterator[str]:
    if not view.settings.partition_by:
        return
    by = view.label(view.settings.partition_by)
    if "partition" not in view.results.tables:
        yield f"These rows have only one level of {by}, so there is nothing to partition."
        return
    pairs = view.results["partition"]
    advice, found = set(pairs["advice"]), ""
    if len(pairs) == 1 and pairs["statistic"].notna().all():
        z, critical, ratio = (
            fmt.number(pairs[c].iloc[0]) for c in ("statistic", "critical", "sd_ratio")
        )
        found = f" (z = {z} against a critical {critical}; SD ratio {ratio} against 1.5)"
    elif "separate" in advice:
        found = f" in {(pairs['advice'] == 'separate').sum():,} of {len(pairs):,} pairs of groups"
    if "separate" in advice:
        yield f"Separate intervals by {by} are advised: Harris and Boyd's criteria were met{found}."
    elif "uncertain" in advice:
        yield f"There are too few values to say whether to partition by {by}{found}."
    else:
        yield (
            f"One interval can serve for every level of {by}, unless there is a clinical reason to "
            f"separate them: Harris and Boyd's criteria were not met{found}."
        )


def _detection(view: View[Settings]) -> Iterator[str]:
    if (everyone := phrases.groups(view)[0]).below_detection:
        floor = fmt.with_unit(fmt.exact(everyone.detection_limit), view.unit(view.settings.outcome))
        yield (
            f"Of {everyone.n:,} values, {everyone.below_detection:,} were below the highest "
            f"detection limit, {floor}. They were used by rank. A limit or bound that rests on one "
            "of them is not determined, and is shown with <."
        )


def _methods(view: View[Settings]) -> str:
    settings, groups = view.settings, phrases.groups(view)
    level = fmt.level_percent(settings.confidence)
    centiles = fmt.listing([fmt.level_percent(share) for share in settings.shares.values()])
    two = len(settings.shares) == 2
    sentences = [
        f"The {'central' if two else 'one-sided'} {phrases.subject(view)} was defined by the "
        f"{centiles} quantile{'s' if two else ''}, following CLSI EP28-A3c."
    ]
    used: dict[tuple[str, str], list[Any]] = {}
    for group in groups:
        if group.method:
            used.setdefault((group.method, group.interval), []).append(group)
    for (method, interval), own in used.items():
        names = [phrases.level(view, group.group) for group in own]
        whose = f" for {fmt.listing(names)}" if len(own) < len(groups) else ""
        bounds = (
            f", with {level} {phrases.INTERVALS[interval]} confidence intervals" if interval else ""
        )
        sentences.append(f"Limits{whose} were estimated {_how(method, own)}{bounds}.")
    if any(method != "nonparametric" for method, _ in used):
        sentences.append(
            "Normality was judged by the Anderson–Darling test, allowing for rounding."
        )
    return " ".join([*sentences, *_other_methods(view)])


def _how(method: str, groups: list[Any]) -> str:
    if method == "box_cox":
        powers = fmt.listing([fmt.number(group.power, 0.1) for group in groups], most=4)
        return f"as mean ± z SD after a maximum-likelihood Box–Cox transformation (λ = {powers})"
    return {
        "nonparametric": "nonparametrically, at rank p(n + 1) with linear interpolation",
        "parametric": "as mean ± z SD",
        "robust": "by the biweight method of Horn, Pesce and Copeland",
    }[method]


def _other_methods(view: View[Settings]) -> Iterator[str]:
    settings, results = view.settings, view.results
    removing = settings.outliers == "remove"
    after = " after a Box–Cox transformation" if results.facts["never_negative"] else ""
    fate = "removed" if removing else "flagged but kept"
    yield f"Values beyond Tukey's fences{after} were {fate}."
    yield (
        f"Bootstrap intervals used {settings.resamples:,} resamples"
        + (", in each of which the removal was repeated." if removing else ".")
    )
    if results.facts["pooled"]:
        yield (
            "As an approximation for so large a sample, neighbouring values were resampled in "
            "narrow pools; the limits themselves use every value as measured."
        )
    if "partition" in results.tables:
        scale = {
            "linear": "",
            "log": " on the log scale",
            "ranks": " on normal scores of the ranks",
        }
        yield (
            f"Partitioning by {view.label(str(settings.partition_by))} was judged by the criteria "
            f"of Harris and Boyd{scale[results['partition']['scale'].iloc[0]]}."
        )
    if settings.verify:
        yield (
            "The existing interval was taken as verified if at most "
            f"{fmt.level_percent(2 * (1 - settings.coverage))} of {SMALLEST_SAMPLE} or more "
            "values were outside it, and as rejected if a one-sided binomial test gave p < 0.01."
        )
