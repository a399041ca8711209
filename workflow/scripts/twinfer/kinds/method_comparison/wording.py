"""A comparison of methods in words."""

from collections.abc import Iterator
from dataclasses import replace

from twinfer import formatting as fmt
from twinfer.estimates import Estimate, Measure
from twinfer.kinds.method_comparison.facts import ALPHA, MOST_RESAMPLED, SUBSET, SUBSETS, Ratings
from twinfer.kinds.method_comparison.phrases import METHODS, RATED, Comparison, rated
from twinfer.kinds.method_comparison.settings import Settings
from twinfer.present.compose import compose
from twinfer.present.outliers import outlier_check
from twinfer.present.section import Check, Section, Table
from twinfer.present.sentences import posterior_sentence, quote
from twinfer.present.tables import column, side_by_side, table
from twinfer.present.view import View

_REFERENCES = (
    "Passing H, Bablok W (1983). A new biometrical procedure for testing the equality of "
    "measurements from two different analytical methods. Journal of Clinical Chemistry and "
    "Clinical Biochemistry 21, 709–720.",
    "Linnet K (1990). Estimation of the linear relationship between the measurements of two "
    "methods with proportional errors. Statistics in Medicine 9, 1463–1473.",
    "Bland JM, Altman DG (1986). Statistical methods for assessing agreement between two methods "
    "of clinical measurement. Lancet 1, 307–310.",
)
_VERDICTS = {
    "within": "was within",
    "beyond": "exceeded",
    "inconclusive": "could not be shown to be either within or beyond",
}
_ADVISED_PAIRS = 40


def write(view: View[Settings]) -> Section:
    if view.results.has(Ratings):
        return _ratings(view)
    c = Comparison(view)
    mean, *limits = c.agreement(c.found.scale)
    ends = [fmt.with_unit(x, mean.measure.unit) for x, *_ in fmt.alike([e.span for e in limits])]
    biases = [f"{quote(e)} {e.term.removeprefix('bias ')}" for e in c.bias]
    terms = ["slope", "intercept", *(f"bias[{row['level']:.12g}]" for row in c.rows)]
    like = dict(zip(terms, [*c.line, *c.bias], strict=True))
    posteriors = [p for term, e in like.items() for p in view.posteriors(term, e.measure, e.term)]
    methods = view.results["regression"]["method"].unique()
    every = [e for method in methods for e in c.regression(method) + c.biases(method)]
    agreement = {"Term": [fmt.capital(e.term) for e in (mean, *limits)]}
    for scale in c.found.spread_p:
        agreement |= column(c.agreement(scale))
    model = f"slope ({METHODS[c.found.sampled]} model)"
    return compose(
        view,
        question=f"Does {c.candidate} agree with {c.reference}?",
        finding=f"{c.name} regression of {c.candidate} on {c.reference} had {c.equation}",
        further=[
            f"The bias was {fmt.listing(biases)}.",
            *_verdicts(c),
            f"The mean difference was {quote(mean)}, with 95% limits of agreement from "
            f"{ends[0]} to {ends[1]}.",
        ],
        paragraphs=[posterior_sentence(model, [e for e in posteriors if e.term == "slope"])],
        methods=_methods(c),
        conventions=[
            "Passing–Bablok coefficients had that method's rank-based limits or the bootstrap's, "
            "whichever were wider, and Deming coefficients the jackknife's. "
            "Limits of agreement were the mean difference ± 1.96 SD, "
            "with exact intervals; percentages were of each pair's mean. Linearity was checked by "
            "a recalibrated cusum test, and outliers by the generalised ESD test."
        ],
        tables=[
            _bias_table(c),
            table("regression", "Regressions compared", side_by_side(every + posteriors, "Term")),
            table("agreement", f"Agreement: {c.candidate} minus {c.reference}", agreement),
        ],
        checks=_checks(c),
        references=_REFERENCES,
        posterior={term: e.term for term, e in like.items()},
    )


def _verdicts(c: Comparison) -> Iterator[str]:
    sizes = [size.words(c.unit) for size in c.view.settings.allowable or ()]
    limit = f"the allowable {fmt.listing(sizes, 'or')}{' (whichever is greater)' * bool(sizes[1:])}"
    for verdict, verb in _VERDICTS.items():
        if levels := [fmt.exact(row["level"]) for row in c.rows if row.get("verdict") == verdict]:
            yield f"At {fmt.with_unit(fmt.listing(levels), c.unit)} it {verb} {limit}."
            limit = "that limit"


def _bias_table(c: Comparison) -> Table:
    unit, percent = f", {c.unit}" * bool(c.unit), Measure("bias", unit="%")
    spans = [(row["percent"], row["percent_lower"], row["percent_upper"]) for row in c.rows]
    columns = {f"Level{unit}": [fmt.exact(row["level"]) for row in c.rows]}
    columns |= column([replace(e, method="") for e in c.bias])
    columns |= column([Estimate("", *own, measure=percent, level=c.bias[0].level) for own in spans])
    notes = [f"{fmt.capital(c.name)} regression, with {c.equation}; {c.view.sizes}."]
    if c.view.settings.allowable:
        columns[f"Allowable{unit}"] = [f"±{fmt.exact(row['allowable'], 4)}" for row in c.rows]
        columns["Verdict"] = [fmt.capital(row["verdict"]) for row in c.rows]
        notes.append("A bias is within or beyond the allowable only if its whole interval is.")
    return table("bias", f"Bias of {c.candidate} against {c.reference}", columns, notes)


def _methods(c: Comparison) -> Iterator[str]:
    settings, found = c.view.settings, c.found
    why = {
        "deming": "the scatter suited a constant SD",
        "weighted_deming": "the scatter suited a constant CV",
        "passing_bablok": "the scatter suited neither a constant SD nor a constant CV",
    }
    reason = "there were outliers" if found.outliers else why[found.method]
    yield (
        f"{fmt.capital(c.candidate)} was compared with {c.reference} by Bland–Altman analysis and "
        f"{c.name} regression" + ("." if settings.method else f", chosen as {reason}.")
    )
    yield (
        "Deming regression took the ratio of the error variances, reference to candidate, as "
        f"{fmt.exact(settings.error_ratio)}. The bias at "
        f"{'each decision level' if settings.decision_levels else 'the rounded quartiles'} was "
        f"read from the line, with percentile limits from {fmt.count(settings.resamples)} "
        "bootstrap resamples, expanded to allow for the sample's size."
    )
    if c.view.n > MOST_RESAMPLED:
        yield (
            f"The bootstrap and the jackknife used {SUBSETS} random subsets of {SUBSET} pairs, "
            "and their spread was rescaled to the whole sample."
        )
    if settings.sampled:
        weights = " and the classical fit's weights" * (found.sampled != "deming")
        yield f"The Bayesian model was Deming's, with normal true values{weights}."


def _checks(c: Comparison) -> Iterator[Check]:
    found, n = c.found, c.view.n
    if found.linearity_p is None:
        yield Check("Linearity", None, "Too few points lie off the line for the cusum test.")
    else:
        bent, p = found.linearity_p < ALPHA, fmt.p_equals(found.linearity_p)
        text = f"The cusum test found {'a' if bent else 'no clear'} departure from a line ({p})."
        advice = " The bias may be wrong in part of the range: compare each part with `where`."
        yield Check("Linearity", not bent, text + advice * bent)
    scale = "in percent" if found.scale == "percent" else "in the results' unit"
    faults = {
        f"change with concentration ({fmt.p_equals(found.trend_p)})": found.trend_p < ALPHA,
        "have a spread that changes with concentration": found.spread_p[found.scale] < ALPHA,
        "do not look normal": not found.normal,
    }
    shown = fmt.listing([fault for fault, present in faults.items() if present])
    text = f"{shown}, so the limits of agreement are only a rough guide" * bool(shown)
    steady = "show no clear trend, change of spread or departure from normality"
    yield Check("Limits of agreement", not shown, f"The differences {scale} {text or steady}.")
    yield outlier_check(c.view.results, "pair", "the line")
    low, high = found.span
    if outside := [c.level(row["level"]) for row in c.rows if not low <= row["level"] <= high]:
        text = f"The samples do not reach {fmt.listing(outside)}, where bias is extrapolated."
        yield Check("Range", False, text)
    if any(e.estimate in e.span[1:] for e in c.line) or any(e.lower == e.upper for e in c.bias):
        text = (
            "Results tie so often that a coefficient lies on its own limit. Rounding then holds "
            "the line, and may narrow its intervals. Use unrounded results, or `method: deming`."
        )
        yield Check("Ties", False, text)
    if n < _ADVISED_PAIRS:
        text = f"With {n} pairs the limits are rough. CLSI EP09 asks for {_ADVISED_PAIRS}."
        yield Check("Number of samples", False, text)


def _ratings(view: View[Settings]) -> Section:
    found, estimates = view.results.fact(Ratings), rated(view)
    reference, candidate = view.label(view.settings.reference), view.label(view.settings.candidate)
    posteriors = rated(view, "posterior") if view.settings.sampled else []
    agreed = fmt.count(view.results.row("agreement", term="overall")["agreed"])
    others = fmt.listing([f"{e.term} was {quote(e)}" for e in estimates[1:]])
    counts = {
        f"{fmt.capital(candidate)}: {level}": [fmt.count(row[at]) for row in found.counts]
        for at, level in enumerate(found.levels)
    }
    return compose(
        view,
        question=f"Does {candidate} agree with {reference}?",
        finding=f"{candidate} agreed with {reference} in {agreed}, or {quote(estimates[0])}",
        further=[f"{fmt.capital(others)}."],
        methods=[
            f"{fmt.capital(candidate)} and {reference} were compared as categories, by the share "
            "that agreed, with Wilson's interval, and by Cohen's kappa, with its large-sample one.",
            f"Weighted kappa had linear weights, in the order {', '.join(found.levels)}."
            * found.ordered,
            f"Positive and negative agreement were shares of those so rated by {reference}."
            * (found.positive is not None),
        ],
        tables=[
            table("agreement", "Agreement", side_by_side(estimates + posteriors, "Measure")),
            table("counts", "Pairs of ratings", {fmt.capital(reference): found.levels} | counts),
        ],
        references=[
            "Cohen J (1960). A coefficient of agreement for nominal scales. Educational and "
            "Psychological Measurement 20, 37–46."
        ],
        posterior=RATED,
    )
