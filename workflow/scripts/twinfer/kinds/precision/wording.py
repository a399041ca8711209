"""A study of precision in words."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.kinds.precision.phrases import VERDICTS, Components
from twinfer.kinds.precision.settings import TOTAL, Settings
from twinfer.present.compose import compose
from twinfer.present.outliers import outlier_check
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import posterior_sentence, quote
from twinfer.present.tables import column, measure_label, side_by_side, table
from twinfer.present.view import View

_MOST_QUOTED = 4
_SATTERTHWAITE = (
    "Satterthwaite FE (1946). An approximate distribution of estimates of variance components. "
    "Biometrics Bulletin 2, 110–114."
)


def write(view: View[Settings]) -> Section:
    c = Components(view)
    pairs = [(group, source) for group in c.means for source in [*c.nested, *c.headline]]
    pairs = [pair for pair in pairs if c.sd(*pair).estimate >= 0]
    by = c.settings.by
    labels = {f"{s}[{g}]": f"{c.source(s)} SD" + f", {c.sample(g)}" * bool(by) for g, s in pairs}
    first, sampled = next(iter(c.means)), "posterior" in view.results.tables
    lead = c.cv(first, c.headline[-1])
    posteriors = c.posteriors(first, c.headline[-1]) * (len(c.means) == 1)
    nesting = " within ".join(view.label(name) for name in reversed(c.nested))
    each = f", for each {view.label(by)} separately" if by else ""
    return compose(
        view,
        question=f"How precisely is {c.outcome} measured?",
        finding=_finding(c),
        further=[_unreplicated(c), *_verdicts(c)],
        paragraphs=[posterior_sentence(f"{lead.term} {lead.measure.name}", posteriors)],
        methods=[
            f"The imprecision of {c.outcome} was estimated by analysis of variance, with "
            f"{'replicates' if c.within else 'single results'} within {nesting}{each}."
            if c.nested
            else f"The repeatability of {c.outcome} was the SD of its replicates{each}.",
            f"It was judged against {_claimed(c)}." * bool(c.claims),
            "A claim was exceeded if the estimate lay above the upper verification limit of CLSI "
            f"EP15, which allows for sampling error at 5%{' over all the samples' * bool(each)}."
            * bool(c.claims),
            "The Bayesian model had normal effects, and was fitted to the mean squares." * sampled,
        ],
        conventions=[
            "Negative variance components were set to 0, and the total was their sum. SDs had "
            "chi-square intervals on Satterthwaite's degrees of freedom, and a CV was an SD over "
            "the mean."
        ],
        tables=[_summary(c), _claims(c), _components(c, pairs)],
        checks=_checks(c),
        references=[_SATTERTHWAITE],
        posterior=labels,
        leading={term: label for term, label in labels.items() if term.startswith(TOTAL)},
    )


def _finding(c: Components) -> str:
    def told(source: str) -> str:
        found = [c.cv(group, source) for group in c.means]
        name = f"the {found[0].term} {found[0].measure.name}"
        if len(found) > _MOST_QUOTED:
            known = sorted((e for e in found if e.estimate >= 0), key=lambda e: e.estimate)
            return f"{name} ranged from {quote(known[0])} to {quote(known[-1])}"
        each = [quote(e, beside=found) if e.estimate >= 0 else "unknown" for e in found]
        return f"{name} was {fmt.listing(each)}"

    by = bool(c.settings.by)
    means = [fmt.with_unit(c.mean(g), c.unit) + f" ({c.sample(g)})" * by for g in c.means]
    at = f"at a mean {c.outcome} of {fmt.listing(means)}"
    if len(c.means) > _MOST_QUOTED:
        at = f"across {len(c.means)} samples of {c.outcome}"
    return f"{at}, " + (", and " if len(c.means) > 1 else " and ").join(map(told, c.headline))


def _unreplicated(c: Components) -> str:
    if not (lacking := [c.sample(group) for group in c.means if group not in c.within]):
        return ""
    whose = f" for {fmt.listing(lacking, most=4)}" * bool(c.within)
    return (
        f"With one result in each {c.view.label(c.nested[-1])}{whose}, repeatability cannot be "
        f"told from {c.source(c.nested[-1])} variation."
    )


def _claimed(c: Components, verdict: str = "") -> str:
    """`the total claim of 2% for low and high`: those with this verdict, or else all."""
    whose: dict[str, list[str]] = {}
    for row in (row for row in c.claims if verdict in row["verdict"]):
        size = getattr(c.settings.claim_for(row["group"]), row["source"]).words(c.unit)
        whose.setdefault(f"the {row['source']} claim of {size}", []).append(c.sample(row["group"]))
    return fmt.listing(
        [claim + f" for {fmt.listing(own)}" * bool(c.settings.by) for claim, own in whose.items()]
    )


def _verdicts(c: Components) -> Iterator[str]:
    if exceeded := _claimed(c, "exceeded"):
        yield f"Imprecision exceeded {exceeded} by more than sampling error."
    elif c.claims:
        yield "Every claim was verified."
    if near := _claimed(c, "consistent"):
        yield f"Imprecision was above {near}, but within sampling error."


def _samples(c: Components, groups: Iterable[str]) -> dict[str, list[str]]:
    by = c.settings.by
    return {fmt.capital(c.view.label(by)): list(map(fmt.capital, groups))} if by else {}


def _summary(c: Components) -> Table:
    columns = _samples(c, c.means) | {
        "n": list(map(fmt.count, c.view.results["samples"]["n"])),
        f"Mean, {c.unit}".strip(", "): list(map(c.mean, c.means)),
    }
    for source in c.headline:
        name = source.title()
        if c.relative:
            columns[f"{name} SD"] = [fmt.number(c.sd(group, source).estimate) for group in c.means]
        columns |= column([replace(c.cv(group, source), method=name) for group in c.means])
    return table("samples", f"Precision of {c.outcome}", columns, words=bool(c.settings.by))


def _claims(c: Components) -> Table:
    columns = _samples(c, [row["group"] for row in c.claims])
    columns["Component"] = [fmt.capital(row["source"]) for row in c.claims]
    # Claims that were all made as SDs are judged as SDs.
    sizes = [getattr(c.settings.claim_for(row["group"]), row["source"]) for row in c.claims]
    relative = c.relative and any(size.percent for size in sizes)
    words, like = len(columns), (c.cv if relative else c.sd)(next(iter(c.means)), TOTAL).measure
    numbers = {"Observed {}": "estimate", "Claimed {}": "claim", "Limit": "verification_limit"}
    for heading, name in numbers.items():
        found = (row[name] * (100 / c.means[row["group"]] if relative else 1) for row in c.claims)
        heading = measure_label(replace(like, name=heading.format(like.name)))
        columns[heading] = [*map(fmt.number, found)]
    columns["Verdict"] = [fmt.capital(row["verdict"]) for row in c.claims]
    return table("claims", "Verification of the claims", columns, [VERDICTS], words=words)


def _components(c: Components, pairs: list[tuple[str, str]]) -> Table:
    found = [
        replace(e, term=f"{c.sample(group)}, " * bool(c.settings.by) + e.term)
        for group, source in pairs
        for e in (c.cv(group, source), *c.posteriors(group, source))
    ]
    rows = [c.view.results.row("components", group=g, source=s) for g, s in pairs]
    columns = side_by_side(found, "Source")
    if c.relative:
        columns["SD"] = [fmt.number(row["estimate"]) for row in rows]
    columns["df"] = [fmt.number(row["df"], 1) for row in rows]
    columns["Share of variance"] = [fmt.percent(row["share"]) for row in rows]
    note = "A component with under 1 degree of freedom has no confidence interval."
    unlimited = any(not row["lower"] > 0 for row in rows)
    return table("components", "Components of imprecision", columns, [note * unlimited])


def _checks(c: Components) -> Iterator[Check]:
    yield outlier_check(c.view.results, "result", "the rest")
    if tied := [c.sample(group) for group, variance in c.within.items() if not variance]:
        text = (
            f"Replicates never differ for {fmt.listing(tied)}, so rounding hides their scatter, "
            "and an SD of 0 has no interval or posterior. Export the results with more decimals."
        )
        yield Check("Rounding", False, text)
