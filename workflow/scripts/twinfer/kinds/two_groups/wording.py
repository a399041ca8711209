"""A comparison of two groups in words."""

import math
from collections.abc import Iterator

from twinfer import formatting as fmt
from twinfer.estimates import Measure
from twinfer.kinds.two_groups import tables
from twinfer.kinds.two_groups.binary import wording as binary
from twinfer.kinds.two_groups.checks import checks
from twinfer.kinds.two_groups.facts import Events, Exactness
from twinfer.kinds.two_groups.phrases import METHODS, UNSETTLED, Means
from twinfer.kinds.two_groups.settings import Settings
from twinfer.present import posterior as bayes
from twinfer.present.compose import compose
from twinfer.present.section import Section
from twinfer.present.sentences import comparison, posterior_sentence, quote
from twinfer.present.view import View

_BONETT = (
    "Bonett DG (2008). Confidence intervals for standardized linear contrasts of means. "
    "Psychological Methods 13, 99–109."
)
_WELCH = (
    "Welch BL (1947). The generalization of ‘Student's’ problem when several different population "
    "variances are involved. Biometrika 34, 28–35."
)
_JANSSEN = (
    "Janssen A (1997). Studentized permutation tests for non-i.i.d. hypotheses and the generalized "
    "Behrens–Fisher problem. Statistics & Probability Letters 36, 9–21."
)
_EFFECT_SIZE = (
    "Standardised differences (Cohen's d) divide by the root mean square of the two groups' SDs, "
    "and have Bonett's interval."
)


def write(view: View[Settings]) -> Section:
    if view.results.has(Events):
        return binary.write(view)
    c = Means(view)
    quantity = f"{c.centre.name} {c.outcome} was"
    return compose(
        view,
        question=f"Does {c.outcome} differ between {c.both}?",
        finding=c.when(comparison(quantity, c.other, c.reference, c.leading)),
        further=[_means(c), *(verdict.answer() for verdict in c.verdicts), _caveat(c)],
        counted=c.pairs,
        paragraphs=[_size(c), *(verdict.explanation() for verdict in c.verdicts), _bayesian(c)],
        tables=[tables.groups(c), tables.tests(c)],
        checks=checks(c),
        methods=_methods(c),
        conventions=[_EFFECT_SIZE],
        references=[_WELCH * (not c.paired), _JANSSEN * ("permutation" in c.tests), _BONETT],
        posterior=c.term_labels(),
        leading={"difference": f"the {c.measure.name}"},
        null=c.measure.null,
    )


def _means(c: Means) -> str:
    each = []
    for (mean, sd), n, name in zip(c.summaries("estimate", "sd"), c.sizes, c.names, strict=True):
        details = [f"SD {sd}"] * (not c.log) + [f"n = {n:,}"] * (not c.paired)
        text = f"{fmt.with_unit(mean, c.centre.unit)} for {name}"
        each.append(f"{text} ({'; '.join(details)})" if details else text)
    return c.when(f"The {c.centre.name} was {fmt.listing(each[::-1])}.")


def _caveat(c: Means) -> str:
    """Where no method that is free of normality can give an interval."""
    if any(math.isnan(test.df) and not math.isnan(test.lower) for test in c.tests.values()):
        return ""
    return f"This rests on normality, which {c.counted} are too few to check."


def _size(c: Means) -> str:
    d = c.view.estimates("effect_sizes", Measure("Cohen's d"))[0]
    text = f"The standardised difference (Cohen's d{' of the logarithms' * c.log}) was {quote(d)}."
    if c.leading.direction or c.settings.equivalence:
        return text
    return f"{UNSETTLED.format('mean')} {text}"


def _bayesian(c: Means) -> str:
    if not c.settings.sampled:
        return ""
    results, subject = c.view.results, c.measure.name
    sentences = [posterior_sentence(subject, c.posteriors)]
    sentences += c.chances(f"the {c.centre.name}", c.leading.estimate < (c.measure.null or 0))
    leading, named = {"difference": results["tests"].iloc[0]}, {"difference": f"the {subject}"}
    sentences.append(bayes.classical_agreement(results, leading, named, c.measure.null))
    return " ".join(sentences)


def _methods(c: Means) -> Iterator[str]:
    exact, pair_by = c.view.results.fact(Exactness), c.settings.pair_by
    scale = ", on the log scale so that estimates are ratios of geometric means," * c.log
    design = "which does not assume equal variances"
    if pair_by:
        design = f"with values paired by {c.view.label(pair_by)}"
    yield (
        f"{fmt.capital(c.outcome)} was compared between {c.both}{scale} by "
        f"{c.leading_name}, {design}."
    )
    how = "exact" if exact.ranks else "normal approximation with continuity correction"
    rank = METHODS["wilcoxon" if c.paired else "mann_whitney"]
    beside = [METHODS["student"]] * (not c.paired)
    beside.append(f"the {rank} ({how}; Hodges–Lehmann estimate)")
    if exact.arrangements:
        drawn = ("all {}" if exact.permutation else "{} random").format(f"{exact.arrangements:,}")
        beside.append(f"a permutation test of Welch's t ({drawn} arrangements; Janssen 1997)")
    yield f"Sensitivity to the method was examined with {fmt.listing(beside)}."
    yield from (verdict.method() for verdict in c.verdicts)
    if c.settings.sampled:
        modelled = "the paired differences" if c.paired else "each group"
        own = ", with its own mean and SD" * (not c.paired)
        yield f"The Bayesian model took {modelled} as normal{' on the log scale' * c.log}{own}."
