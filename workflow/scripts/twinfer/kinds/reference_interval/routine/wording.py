"""What the report says about limits from routine results."""

from collections.abc import Iterator
from typing import Any

from twinfer import formatting as fmt
from twinfer.kinds.reference_interval import tables
from twinfer.kinds.reference_interval.phrases import IF_REJECTED, MOST_NAMED, Intervals
from twinfer.kinds.reference_interval.routine import criteria
from twinfer.kinds.reference_interval.routine.criteria import LOW_SHARE, REASONS, TOLERANCE
from twinfer.present.compose import compose
from twinfer.present.section import Check, Section, Table

_REFERENCES = [
    "Jones GRD, Haeckel R, Loh TP, Sikaris K, Streichert T, Katayev A, Barth JH, Ozarda Y (2019). "
    "Indirect methods for reference interval determination: review and recommendations. Clinical "
    "Chemistry and Laboratory Medicine 57, 20–29.",
    "Ozarda Y, Ichihara K, Jones G, Streichert T, Ahmadian R (2021). Comparison of reference "
    "intervals derived by direct and indirect methods based on compatible datasets obtained in "
    "Turkey. Clinica Chimica Acta 520, 186–195.",
]


def write(c: Intervals) -> Section:
    question = f"What is the reference interval of {c.label}, from routine results?"
    finding = c.established(REASONS.get(c.headline[0].reason, ""))
    fitted = [group for group in c.headline if group.method]
    further = [_share_sentence(c, fitted), *_refusals(c)] if fitted else []
    if c.verdicts:
        question = f"Does the existing reference interval of {c.label} fit these routine results?"
        finding, further = c.verified(_judged), [f"Locally, {finding}.", *further]
    compared = bool(c.verdicts or c.advice)
    partitioning = c.partitioning(
        separate=f": limits differ by over {TOLERANCE} SD",
        combine=f"the limits are within {TOLERANCE} SD of each other",
    )
    return compose(
        c.view,
        question=question,
        finding=finding,
        further=further,
        methods=_methods(c),
        conventions=_conventions(compared),
        paragraphs=[partitioning, c.detection],
        tables=_tables(c),
        checks=_checks(c, fitted),
        references=_REFERENCES[: 1 + compared],
    )


def _share(group: Any) -> tuple[str, str]:
    if not group.method:
        return fmt.ABSENT, ""
    shares = group.healthy_share, group.healthy_share_lower, group.healthy_share_upper
    estimate, lower, upper = (f"{fmt.count(round(100 * share))}%" for share in shares)
    return estimate, f"{lower} to {upper}"


def _share_sentence(c: Intervals, fitted: list[Any]) -> str:
    if len(fitted) > MOST_NAMED:
        fitted = sorted(fitted, key=lambda group: group.healthy_share)
        held = f"{_share(fitted[0])[0]} to {_share(fitted[-1])[0]} of each group's results"
    else:
        each: list[str] = []
        for group in fitted:
            (estimate, bounds), of = _share(group), "" if each else " of the results"
            whose = c.whose([group]) * (group is not c.everyone)
            each.append(f"{estimate} ({c.bounds} {bounds}){of}{whose}")
        held = fmt.listing(each)
    return f"This is an indirect estimate, from the part taken to be healthy, which held {held}."


def _refusals(c: Intervals) -> Iterator[str]:
    for reason, text in REASONS.items():
        if own := [group for group in c.headline if group.reason == reason]:
            yield f"No limits are given{c.whose(own)}, because {text}."


def _judged(row: Any) -> tuple[str, str]:
    off = [
        f"its {side} limit {fmt.number(abs(gap), 0.1)} SD too {'high' if gap > 0 else 'low'}"
        for side, gap in (("lower", row.lower_difference), ("upper", row.upper_difference))
        if row.verdict == "rejected" and abs(gap) > TOLERANCE
    ]
    return row.verdict.replace("undetermined", "neither verified nor rejected"), fmt.listing(off)


def _checks(c: Intervals, fitted: list[Any]) -> Iterator[Check]:
    low = [group for group in fitted if group.healthy_share < LOW_SHARE]
    texts = [*_refusals(c)]
    if low:
        texts.append(
            f"Under {fmt.percent(LOW_SHARE)} of the results were taken to be healthy"
            f"{c.whose(low)}, so see in the figure that this is the right part."
        )
    advice = (
        " Leave out wards and clinics where most are ill with `where`, partition by sex or age if "
        "healthy people differ by them, or add results."
    )
    text = " ".join(texts) + advice if texts else "One part clearly holds most of the results."
    yield Check("Healthy part", not texts, text)
    if not fitted:
        return
    poor = [group for group in fitted if group.dispersion > criteria.POOR_FIT]
    text = (
        f"The mixture fits poorly{c.whose(poor)}, and the intervals were widened for that. "
        "Look in the figure for favoured values, or for a change of method or unit."
    )
    yield Check("Fit", not poor, text if poor else "The mixture fits the histogram.")
    wide = [group for group in fitted if group.widest > 4 * TOLERANCE]
    text = (
        f"A credible interval spans over {4 * TOLERANCE} SD of the healthy{c.whose(wide)}, so "
        "treat the limits as provisional. More results, or fewer from ill people, would narrow it."
    )
    narrow = f"No credible interval spans over {4 * TOLERANCE} SD of the healthy."
    yield Check("Precision", not wide, text if wide else narrow)
    if verdicts := {row.verdict for row in c.verdicts}:
        text = "The existing limits agree with the local ones."
        if "rejected" in verdicts:
            text = IF_REJECTED
        elif "undetermined" in verdicts:
            text = "The local limits are not known well enough to judge the existing ones."
        yield Check("Verification", verdicts == {"verified"}, text)


def _tables(c: Intervals) -> Iterator[Table]:
    def gaps(name: str) -> tables.Columns:
        sides = {f"Difference of {s} limits, SD": f"{s}_difference" for s in c.settings.shares}
        return tables.numbers(c.results[name], lambda gap: fmt.number(gap, 0.1), sides)

    scale = "in SDs of the transformed healthy results."
    if c.verdicts:
        note = f"The existing limit minus the local one, {scale}"
        yield tables.of_verdicts(c, gaps("verification"), [note])
    cells = [f"{share} ({ends})" if ends else share for share, ends in map(_share, c.groups)]
    yield tables.reported(c, {f"Healthy share ({c.bounds})": cells})
    if c.advice:
        note = f"The second group's limit minus the first's, {scale}"
        yield tables.of_pairs(c, "Partitioning", gaps("partition"), [note])


def _methods(c: Intervals) -> Iterator[str]:
    yield (
        f"{c.definition} of healthy people, and estimated indirectly from routine "
        f"results, with {c.confidence} credible intervals (CrI)."
    )
    if c.results.excluded:
        yield "Of each person's results, the first in the file was used."
    if c.settings.partition_by:
        yield f"Each level of {c.by} was also fitted by itself."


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
