"""Dose–response curves in words."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.dose_response.phrases import RATIO, Curves
from twinfer.kinds.dose_response.settings import ALPHA, Settings
from twinfer.present.compose import compose
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import posterior_sentence, quote
from twinfer.present.tables import column, side_by_side, table
from twinfer.present.view import View

_MOST_QUOTED = 5
_COVERED = 0.8


def write(view: View[Settings]) -> Section:
    c = Curves(view)
    (first, *others), sampled = c.fits, "posterior" in view.results.tables
    ratios = view.estimates("ratios", RATIO, "group") if others else []
    known = [e for e in ratios if e.estimate > 0]
    labels = {
        f"{term}[{group}]": measure.name + f", {group}" * bool(c.settings.group)
        for group in c.fits
        for term, measure in (c.measures | {"ratio": RATIO}).items()
    }
    further = []
    if 0 < len(known) < _MOST_QUOTED:
        each = [f"{quote(e, p=len(others) == 1)} for {c.name(e.term)}" for e in known]
        further.append(f"Relative to {c.name(first)}, the EC50 ratio was {fmt.listing(each)}.")
    elif not others and c.determined:
        bottom, top, slope = (c.estimate(first, term) for term in ("bottom", "top", "slope"))
        verb, ends = ("rose", (bottom, top)) if slope.estimate > 0 else ("fell", (top, bottom))
        start, end = (own[0] for own in fmt.alike([e.span for e in ends], signed=False))
        span = f"from {start} to {fmt.with_unit(end, top.measure.unit)}"
        doubt = ", though any steeper one fits about as well" * c.unbounded
        further.append(f"The curve {verb} {span}, with a Hill slope of {quote(slope)}{doubt}.")
    ec50s = side_by_side(c.ec50s if sampled and others else [], "Group")
    both = table("ec50", "EC50 by both methods", ec50s)
    known += [e for g in others for e in view.posteriors(f"ratio[{g}]", RATIO, g)]
    return compose(
        view,
        question=f"How does {c.outcome} depend on {c.dose}?",
        finding=_finding(c),
        further=further,
        paragraphs=[] if others else [posterior_sentence("EC50", c.ec50s[1:])],
        methods=_methods(c, sampled),
        conventions=[
            "The EC50 was the dose halfway between a curve's plateaus, and was undetermined "
            "unless the doses clearly bracketed it. Its interval was Wald's on the log scale, "
            "extended where curves beyond it fitted about as well.",
            "Lack of fit was tested against the scatter of replicates." * bool(c.tested),
        ],
        tables=[_parameters(c), _ratios(c, known) if known else None, both],
        checks=_checks(c),
        posterior=labels,
        leading={term: label for term, label in labels.items() if term.startswith("ec50")},
    )


def _finding(c: Curves) -> str:
    lead = f"the {c.dose} with a half-maximal effect on {c.outcome} (EC50)"
    if len(c.fits) == 1:
        return f"{lead} was {c.ec50(*c.fits)}"
    if len(c.fits) <= _MOST_QUOTED or len(c.determined) < 2:
        return f"{lead} was " + fmt.listing([f"{c.ec50(g)} for {c.name(g)}" for g in c.fits])
    low, *_, high = sorted(c.determined, key=lambda group: c.estimate(group, "ec50").estimate)
    return (
        f"{lead} was determined in {len(c.determined)} of {len(c.fits)} groups, and ranged from "
        f"{c.ec50(low)} for {c.name(low)} to {c.ec50(high)} for {c.name(high)}"
    )


def _parameters(c: Curves) -> Table:
    by = c.settings.group
    columns = {fmt.capital(c.view.label(by)): list(c.fits)} if by else {}
    columns["n"] = [fmt.count(fit["n"]) for fit in c.fits.values()]
    for term in c.measures:
        if getattr(c.settings.fixed, term, None) is None:
            [(heading, texts)] = column([c.estimate(group, term) for group in c.fits]).items()
            columns[heading] = [
                (term == "ec50" and c.instead(group)) or text
                for group, text in zip(c.fits, texts, strict=True)
            ]
    if c.tested:
        columns["Lack of fit, p"] = [fmt.p_value(fit["p_value"]) for fit in c.fits.values()]
    title = f"Curves of {c.outcome} against {c.dose}"
    steep = "Where a slope has no interval, any steeper one fits about as well." * c.unbounded
    return table("parameters", title, columns, [_fixed(c), steep], words=bool(by))


def _ratios(c: Curves, ratios: list[Estimate]) -> Table:
    columns = side_by_side([replace(e, term=c.name(e.term)) for e in ratios], "Group")
    if len(c.fits) > 2:
        adjusted = c.view.results["ratios"]["p_adjusted"].dropna()
        columns["Holm's p"] = [fmt.p_value(p) for p in adjusted]
    title = f"EC50 relative to {c.name(next(iter(c.fits)))}"
    return table("ratios", title, columns, ["A ratio above 1 means that a higher dose is needed."])


def _fixed(c: Curves) -> str:
    known = [f"the {term} at {fmt.exact(at)}" for term, at in c.settings.fixed if at is not None]
    return f"The fit held {fmt.listing(known)}." * bool(known)


def _methods(c: Curves, sampled: bool) -> Iterator[str]:
    each = f", for each {c.view.label(c.settings.group)}" if c.settings.group else ""
    yield (
        f"A four-parameter log-logistic curve of {c.outcome} against {c.dose} was fitted by least "
        f"squares{each}. {_fixed(c)}"
    ).strip()
    yield "EC50s were compared on the log scale by Welch's t test." * (len(c.determined) > 1)
    yield "The Bayesian model had normal errors, and its EC50 was a geometric mean." * sampled


def _checks(c: Curves) -> Iterator[Check]:
    def those(groups: list[str]) -> str:
        return fmt.listing([c.name(group) for group in groups], most=6)

    fits = {group: c.fits[group] for group in c.determined}
    if c.misfits:
        text = (
            f"For {those(c.misfits)}, the mean responses stray from the curve by more than "
            "replicates do from each other (p < 0.01). Either its shape is wrong, or the "
            "replicates are not independent; the intervals may be too narrow."
        )
        yield Check("Lack of fit", False, text)
    elif fits and c.tested == c.determined:
        yield Check("Lack of fit", True, "No curve clearly misses its mean responses.")
    else:
        text = "The test needs a determined curve, replicates, and more doses than parameters."
        yield Check("Lack of fit", None, text)
    short = [g for g, fit in fits.items() if fit["covered"] < _COVERED]
    others = {g: fit for g, fit in c.fits.items() if g not in [*fits, *c.misfits]}
    short += [g for g, fit in others.items() if fit["status"] != "flat"]
    if short:
        text = (
            f"For {those(short)}, the doses miss a plateau or the steep part of the curve, so the "
            "EC50 is undetermined or rests on extrapolation. Add doses, or fix what is known."
        )
        yield Check("Range of doses", False, text)
    if uneven := [group for group, fit in fits.items() if fit["p_spread"] < ALPHA]:
        text = f"For {those(uneven)}, the scatter changes with the response, so limits are rough."
        yield Check("Even scatter", False, text)
    ratios = c.view.results.records("ratios") if len(c.fits) > 1 else []
    if crossing := [row["group"] for row in ratios if row["p_slopes"] < ALPHA]:
        text = f"For {those(crossing)}, the slope differs from the reference's (p < 0.01), so the "
        yield Check("Parallel curves", False, text + "ratio holds only at half the response.")
