"""A comparison of two groups in words and tables."""

from twinfer import formatting as fmt
from twinfer.kinds.two_groups.diagnostics import assumptions
from twinfer.kinds.two_groups.phrases import METHODS, Comparison
from twinfer.kinds.two_groups.settings import Settings
from twinfer.kinds.two_groups.tables import tables
from twinfer.kinds.two_groups.verdicts import verdicts
from twinfer.present import posterior as bayes
from twinfer.present.section import Section
from twinfer.present.view import View

_BONETT = (
    "Bonett DG (2008). Confidence intervals for standardized linear contrasts of means. "
    "Psychological Methods 13, 99–109."
)
_UNPAIRED = (
    "Welch BL (1947). The generalization of ‘Student's’ problem when several different population "
    "variances are involved. Biometrika 34, 28–35.",
    "Janssen A (1997). Studentized permutation tests for non-i.i.d. hypotheses and the generalized "
    "Behrens–Fisher problem. Statistics & Probability Letters 36, 9–21.",
)


def write(view: View[Settings]) -> Section:
    c, settings = Comparison(view), view.settings
    claims = dict(verdicts(c))
    references = [*(() if settings.pair_by else _UNPAIRED), _BONETT]
    return Section(
        question=f"Does {c.outcome} differ between {c.other_named} and {c.reference_named}?",
        answer=" ".join([_answer(c), *claims, *_caveat(c)]),
        paragraphs=[_classical(c), *claims.values(), _bayesian(c) if settings.sampled else ""],
        tables=list(tables(c)),
        checks=list(assumptions(c)),
        methods=_methods(c),
        references=references + (list(bayes.REFERENCES) if settings.sampled else []),
    )


def _answer(c: Comparison) -> str:
    row, level = c.leading, fmt.level_percent(c.settings.confidence)
    size = c.point(
        row["estimate"] if c.settings.log else abs(row["estimate"]), row["lower"], row["upper"]
    )
    limits = f"{c.interval(row['lower'], row['upper'])}; {fmt.p_equals(row['p_value'])}"
    if c.settings.log:
        return (
            f"The geometric mean of {c.outcome} was {size} times as high for {c.other_named} as "
            f"for {c.reference_named} ({level} CI {limits})."
        )
    if not row["estimate"]:
        return (
            f"Mean {c.outcome} was the same for {c.other_named} as for {c.reference_named} "
            f"({level} CI of the difference {limits})."
        )
    direction = "lower" if row["estimate"] < 0 else "higher"
    return (
        f"Mean {c.outcome} was {fmt.with_unit(size, c.unit)} {direction} for {c.other_named} than "
        f"for {c.reference_named} ({level} CI of the difference {limits})."
    )


def _caveat(c: Comparison) -> list[str]:
    """Where no method that is free of normality can give an interval."""
    if c.methods["lower"][c.methods["df"].isna()].notna().any():
        return []
    sizes = c.view.results.facts["sizes"] + " values" * (not c.settings.pair_by)
    return [f"This rests on normality, which {sizes} are too few to check."]


def _classical(c: Comparison) -> str:
    row, unit = c.leading, c.view.unit(c.settings.outcome)
    centres = [
        f"{fmt.with_unit(fmt.point(group.estimate, group.lower, group.upper), unit)} for "
        f"{c.named(group.level)} ("
        + ("" if c.settings.log else f"SD {fmt.point(group.sd, group.lower, group.upper)}, ")
        + f"n = {fmt.count(group.n)})"
        for group in c.view.results["groups"].itertuples()
    ]
    effect = c.view.results.row("effect_sizes", measure="cohens_d")
    standardised = fmt.estimate(
        *effect[["estimate", "lower", "upper"]], level=c.settings.confidence
    )
    open_question = (
        f" The interval includes {fmt.exact(c.null)}, so these data do not settle the direction of "
        f"the {c.measure}; nor do they show that there is none."
    )
    return (
        f"The {'geometric ' * c.settings.log}mean was {fmt.listing(centres)}. "
        f"The {c.measure}, {c.contrast}, was {c.estimate(row)}; "
        f"t({fmt.exact(round(row['df'], 1))}) = {fmt.number(row['statistic'])}, "
        f"{fmt.p_equals(row['p_value'])}. The standardised difference (Cohen's d"
        f"{', of the logarithms' * c.settings.log}) was {standardised}."
        + open_question
        * bool(row["lower"] <= c.null <= row["upper"] and not c.settings.equivalence)
    )


def _bayesian(c: Comparison) -> str:
    results = c.view.results
    events = {
        "greater": f"that {c.other_named} is higher",
        "non_inferior": "that it is non-inferior",
        "equivalent": "that the two are equivalent",
    }
    sentences = []
    for prior in bayes.prior_names(results):
        row = results.row("posterior", prior=prior, term="difference")
        chances = [
            f"{fmt.probability(claim.probability)} {events[claim.event]}"
            for claim in results.rows("probabilities", prior=prior).itertuples()
        ]
        size = bayes.credible(row, c.settings.confidence, c.unit, ratio=c.settings.log)
        sentences.append(
            f"{fmt.capital(bayes.under(prior))}, the {c.measure} was {size}, with a probability of "
            f"{fmt.listing(chances)}."
        )
    named = {"difference": f"the {c.measure}"}
    sentences.append(bayes.classical_agreement(results, {"difference": c.leading}, named, c.null))
    return " ".join(sentences)


def _methods(c: Comparison) -> str:
    settings, facts = c.settings, c.view.results.facts
    scale = (
        " on the log scale, so that estimates are ratios of geometric means,"
        if settings.log
        else ""
    )
    rank = "wilcoxon" if settings.pair_by else "mann_whitney"
    how = "exact" if rank in facts["exact"] else "normal approximation with continuity correction"
    beside = [f"the {METHODS[rank]} ({how}) with the Hodges–Lehmann estimate"]
    if settings.pair_by:
        leading = f"the paired t test, pairing rows by {c.view.label(settings.pair_by)}"
        model = "The Bayesian model took the paired differences as normal."
    else:
        leading = "Welch's t test, which does not assume equal variances"
        model = "The Bayesian model took each group as normal, with its own mean and SD."
        beside.insert(0, METHODS["student"])
        if arrangements := facts["arrangements"]:
            which = "all {}" if "permutation" in facts["exact"] else "{} random"
            drawn = which.format(fmt.count(arrangements))
            beside.append(f"a permutation test of Welch's statistic ({drawn} arrangements)")
    sentences = [
        f"{fmt.capital(c.outcome)} was compared between {c.other_named} and "
        f"{c.reference_named}{scale} by {leading}. The result was compared with that of "
        f"{fmt.listing(beside)}.",
        "The standardised difference uses the root mean square of the two SDs, with Bonett's "
        "interval.",
    ]
    if settings.margin is not None or settings.equivalence:
        sentences.append("Tests against a margin used the leading t test's standard error.")
    if settings.sampled:
        sentences += [model, bayes.methods(c.view.results)]
    return " ".join(sentences)
