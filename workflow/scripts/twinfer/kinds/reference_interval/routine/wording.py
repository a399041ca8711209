"""What the report says about limits from routine results."""

import math
from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import phrases, tables
from twinfer.kinds.reference_interval.phrases import MOST_NAMED
from twinfer.kinds.reference_interval.routine import criteria
from twinfer.kinds.reference_interval.routine.criteria import (
    LOW_SHARE,
    POOR_FIT,
    REASONS,
    TOLERANCE,
)
from twinfer.kinds.reference_interval.settings import EVERYONE, Settings
from twinfer.present.compose import compose
from twinfer.present.section import Check, Section, Table
from twinfer.present.tables import table
from twinfer.present.view import View

_REFERENCES = [
    "Jones GRD, Haeckel R, Loh TP, Sikaris K, Streichert T, Katayev A, Barth JH, Ozarda Y (2019). "
    "Indirect methods for reference interval determination: review and recommendations. Clinical "
    "Chemistry and Laboratory Medicine 57, 20–29.",
    "Ozarda Y, Ichihara K, Jones G, Streichert T, Ahmadian R (2021). Comparison of reference "
    "intervals derived by direct and indirect methods based on compatible datasets obtained in "
    "Turkey. Clinica Chimica Acta 520, 186–195.",
]


def write(view: View[Settings]) -> Section:
    label, headline = view.label(view.settings.outcome), phrases.headline_groups(view)
    fitted = [group for group in headline if group.method]
    question = f"What is the reference interval of {label}, from routine results?"
    finding = f"no {phrases.subject(view)} can be set, because {REASONS.get(headline[0].reason)}"
    further = []
    if fitted:
        finding = phrases.established(view)
        further = [_share_sentence(view, fitted), *_refusals(view, headline)]
    if view.settings.verify:
        question = f"Does the existing reference interval of {label} fit these routine results?"
        finding, further = phrases.verified(view, _judged), [f"Locally, {finding}.", *further]
    compared = bool(view.settings.verify) or "partition" in view.results.tables
    return compose(
        view,
        question=question,
        finding=finding,
        further=further,
        methods=_methods(view),
        conventions=_conventions(compared),
        paragraphs=[_partitioning(view), _detection(view)],
        tables=[_verification(view), _limits(view), _partition(view)],
        checks=_checks(view, headline, fitted),
        references=_REFERENCES[: 1 + compared],
    )


def _names(view: View[Settings], groups: list[Any]) -> str:
    """` for women and men`, or nothing if there are no groups to tell apart."""
    names = fmt.listing([phrases.level(view, group.group) for group in groups], most=8)
    return f" for {names}" if view.settings.partition_by else ""


def _share(group: Any) -> tuple[str, str]:
    if not group.method:
        return fmt.ABSENT, ""
    shares = group.healthy_share, group.healthy_share_lower, group.healthy_share_upper
    estimate, lower, upper = (f"{fmt.count(round(100 * share))}%" for share in shares)
    return estimate, f"{lower} to {upper}"


def _share_sentence(view: View[Settings], fitted: list[Any]) -> str:
    if len(fitted) > MOST_NAMED:
        fitted = sorted(fitted, key=lambda group: group.healthy_share)
        held = f"{_share(fitted[0])[0]} to {_share(fitted[-1])[0]} of each group's results"
    else:
        each: list[str] = []
        for group in fitted:
            (estimate, bounds), of = _share(group), "" if each else " of the results"
            whose = _names(view, [group]) * (group.group != EVERYONE)
            each.append(f"{estimate} ({phrases.bounds_name(view)} {bounds}){of}{whose}")
        held = fmt.listing(each)
    return f"This is an indirect estimate, from the part taken to be healthy, which held {held}."


def _refusals(view: View[Settings], groups: list[Any]) -> Iterator[str]:
    for reason, text in REASONS.items():
        if own := [group for group in groups if group.reason == reason]:
            yield f"No limits are given{_names(view, own)}, because {text}."


def _judged(row: Any) -> tuple[str, str]:
    off = [
        f"its {side} limit {fmt.number(abs(gap), 0.1)} SD too {'high' if gap > 0 else 'low'}"
        for side, gap in (("lower", row.lower_difference), ("upper", row.upper_difference))
        if row.verdict == "rejected" and abs(gap) > TOLERANCE
    ]
    return row.verdict.replace("undetermined", "neither verified nor rejected"), fmt.listing(off)


def _partitioning(view: View[Settings]) -> str:
    if "partition" not in view.results.tables:
        return ""
    by, advice = phrases.partitioned_by(view), set(view.results["partition"]["advice"])
    if "separate" in advice:
        return f"Separate intervals by {by} are advised: limits differ by over {TOLERANCE} SD."
    if "uncertain" in advice:
        return f"These results cannot settle whether to partition by {by}."
    return (
        f"One interval can serve for every level of {by}, unless there is a clinical reason to "
        f"separate them: the limits are within {TOLERANCE} SD of each other."
    )


def _detection(view: View[Settings]) -> str:
    everyone = phrases.groups(view)[0]
    return (
        f"Of {everyone.n:,} results, {everyone.below_detection:,} lay below a detection limit, "
        "and counted only as such. No limit or bound is extrapolated below it."
    ) * bool(everyone.below_detection)


def _checks(view: View[Settings], headline: list[Any], fitted: list[Any]) -> Iterator[Check]:
    low = [group for group in fitted if group.healthy_share < LOW_SHARE]
    texts = [*_refusals(view, headline)]
    if low:
        texts.append(
            f"Under {fmt.percent(LOW_SHARE)} of the results were taken to be healthy"
            f"{_names(view, low)}, so see in the figure that this is the right part."
        )
    advice = (
        " Leave out wards and clinics where most are ill with `where`, partition by sex or age if "
        "healthy people differ by them, or add results."
    )
    text = " ".join(texts) + advice if texts else "One part clearly holds most of the results."
    yield Check("Healthy part", not texts, text)
    if not fitted:
        return
    poor = [group for group in fitted if group.dispersion > POOR_FIT]
    text = (
        f"The mixture fits poorly{_names(view, poor)}, and the intervals were widened for that. "
        "Look in the figure for favoured values, or for a change of method or unit."
    )
    yield Check("Fit", not poor, text if poor else "The mixture fits the histogram.")
    wide = [group for group in fitted if group.widest > 4 * TOLERANCE]
    text = (
        f"A credible interval spans over {4 * TOLERANCE} SD of the healthy{_names(view, wide)}, so "
        "treat the limits as provisional. More results, or fewer from ill people, would narrow it."
    )
    narrow = f"No credible interval spans over {4 * TOLERANCE} SD of the healthy."
    yield Check("Precision", not wide, text if wide else narrow)
    if view.settings.verify:
        verdicts = set(phrases.verdicts(view)["verdict"])
        text = "The existing limits agree with the local ones."
        if "rejected" in verdicts:
            text = phrases.IF_REJECTED
        elif "undetermined" in verdicts:
            text = "The local limits are not known well enough to judge the existing ones."
        yield Check("Verification", verdicts == {"verified"}, text)


def _limits(view: View[Settings]) -> Table:
    shares = [_share(group) for group in phrases.groups(view)]
    cells = [f"{share} ({bounds})" if bounds else share for share, bounds in shares]
    return tables.reported(view, {f"Healthy share ({phrases.bounds_name(view)})": cells})


def _gap_columns(view: View[Settings], name: str) -> dict[str, list[str]]:
    return {
        f"Difference of {side} limits, SD": [
            fmt.ABSENT if math.isnan(gap) else fmt.number(gap, 0.1)
            for gap in view.results[name][f"{side}_difference"]
        ]
        for side in view.settings.shares
    }


def _verification(view: View[Settings]) -> Table | None:
    if not view.settings.verify:
        return None
    rows = view.results["verification"]
    columns = tables.group_column(view, rows["group"]) | {
        "Verdict": [*map(fmt.capital, rows["verdict"])],
        "n": [*map(fmt.count, rows["n"])],
        **_gap_columns(view, "verification"),
    }
    title = phrases.verification_title(view)
    note = "The existing limit minus the local one, in SDs of the transformed healthy results."
    return table("verification", title, columns, [note], words=2)


def _partition(view: View[Settings]) -> Table | None:
    if (pairs := view.results.tables.get("partition")) is None:
        return None
    columns = tables.pair_columns(view, pairs) | _gap_columns(view, "partition")
    note = "The second group's limit minus the first's, in SDs of the transformed healthy results."
    return table("partition", "Partitioning", columns, [note], words=2)


def _methods(view: View[Settings]) -> Iterator[str]:
    yield (
        f"{phrases.definition(view)} of healthy people, and estimated indirectly from routine "
        f"results, with {fmt.level_percent(view.settings.confidence)} credible intervals (CrI)."
    )
    if view.results.excluded:
        yield "Of each person's results, the first in the file was used."
    if view.settings.partition_by:
        yield f"Each level of {phrases.partitioned_by(view)} was also fitted by itself."


def _conventions(compared: bool) -> Iterator[str]:
    yield (
        f"Routine results were counted in up to {criteria.MOST_BINS} bins that respect their "
        "rounding, and modelled as a Bayesian mixture of healthy people, normal after a Box–Cox "
        "transformation, ill people on either side, and rare gross errors."
    )
    yield (
        "The ill were either healthy people shifted by a skewed random amount, or a normal or "
        "skewed population of their own, each with or without smooth departures from that shape. "
        "The posterior was averaged over these by Laplace's approximation, and limits are its "
        "medians. To allow for imperfect models, n results had the weight of "
        f"n / (1 + n/{criteria.MOST_WEIGHT:,})."
    )
    if compared:
        yield (
            f"Two indirect limits, or one and an existing limit, were taken to differ if they were "
            f"over {TOLERANCE} SD of the healthy apart and the credible interval of the gap "
            f"excluded 0, and to agree if they were closer and it lay within ±{2 * TOLERANCE} SD."
        )
