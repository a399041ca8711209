"""A screen of features in words."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.bayes.prior_spec import JEFFREYS
from twinfer.estimates import RISK_DIFFERENCE
from twinfer.kinds.independence.checks import checks, disagreement
from twinfer.kinds.independence.facts import SIMULATIONS
from twinfer.kinds.independence.phrases import Screen, p_text
from twinfer.kinds.independence.settings import Settings
from twinfer.kinds.independence.tables import tables
from twinfer.present import posterior as bayes
from twinfer.present.compose import compose
from twinfer.present.gaps import gaps_sentence
from twinfer.present.references import BENJAMINI_HOCHBERG, KOOPMAN, NEWCOMBE, RISK_INTERVALS
from twinfer.present.section import Section
from twinfer.present.sentences import named_quote, quote
from twinfer.present.view import View

_REFERENCES = {
    "Benjamini and Hochberg": BENJAMINI_HOCHBERG,
    "Bergsma": "Bergsma W (2013). A bias-correction for Cramér's V and Tschuprow's T. Journal of "
    "the Korean Statistical Society 42, 323–328.",
    "Koopman": KOOPMAN,
    "Cochran": "Landis JR, Heyman ER, Koch GG (1978). Average partial association in three-way "
    "contingency tables: a review and discussion of alternative tests. International Statistical "
    "Review 46, 237–254.",
    "Newcombe": NEWCOMBE,
}


def write(view: View[Settings]) -> Section:
    screen = Screen(view)
    if len(screen.tests) == 1:
        subject, (finding, further) = f"Is {screen.names(screen.tests)}", _one_feature(screen)
    else:
        subject = f"Which of {fmt.count(len(screen.tests))} features are"
        finding, further = _several_features(screen)
    methods, conventions = list(_methods(screen)), list(_conventions(screen))
    cited = " ".join(methods + conventions)
    # Where a screen finds nothing, its leader is only the luckiest feature.
    singled_out = len(screen.tests) == 1 or screen.leader.found
    details = [_leader(screen), _bayesian(screen)] if singled_out else []
    return compose(
        view,
        question=f"{subject} associated with {screen.outcome}{_given(screen)}?",
        finding=finding,
        further=[further, _borderline(screen), _reversals(screen), *_left_out(screen)],
        paragraphs=[_unsettled(screen), _adjustment(screen), *details],
        tables=tables(screen),
        checks=checks(screen),
        methods=methods,
        conventions=conventions,
        references=[source for author, source in _REFERENCES.items() if author in cited],
    )


def _given(screen: Screen) -> str:
    return f" after adjustment for {screen.strata}" if screen.strata else ""


def _one_feature(screen: Screen) -> tuple[str, str]:
    test = screen.leader
    column = test.adjusted_from
    clearly = "" if test[column] <= screen.alpha else "not clearly "
    claim = f"{screen.names(screen.tests)} was {clearly}associated with {screen.outcome}"
    if test.n_conditional > 0:
        return (
            f"{claim}{_given(screen)} ({p_text(test, column)}): {_adjusted(screen, test)}",
            f"Without adjustment ({p_text(test)}), {_crude(screen, test)}.",
        )
    unadjusted = f"This is not adjusted, as no stratum of {screen.strata} allowed a comparison."
    return f"{claim} ({p_text(test)}): {_crude(screen, test)}", unadjusted * bool(screen.strata)


def _several_features(screen: Screen) -> tuple[str, str]:
    test, found = screen.leader, screen.tests[screen.tests["found"]]
    total, name = fmt.count(len(screen.tests)), screen.view.label(test.feature)
    claim = f"associated with {screen.outcome}{_given(screen)}, at {screen.discovery_rate}"
    if found.empty:
        return (
            f"{'neither' if total == '2' else 'none'} of {total} features was clearly {claim}",
            "",
        )
    tally = f"{fmt.count(len(found))} of {total} features {'was' if len(found) == 1 else 'were'}"
    if len(found) == len(screen.tests):
        tally = "both features were" if total == "2" else f"all {total} features were"
    finding = f"{tally} {claim}: {screen.names(found, most=8)}"
    if screen.strata:
        each = [(screen.view.label(own.feature), own) for own in found[:3].itertuples()]
        return finding, " ".join(f"For {name}, {_adjusted(screen, own)}." for name, own in each)
    lead = f"The strongest was {name}:" if len(found) > 1 else f"For {name},"
    return finding, f"{lead} {_crude(screen, test)}."


def _rate(screen: Screen, cell: Any) -> str:
    counted = f"{fmt.count(cell.observed)} of {fmt.count(cell.n)} ({fmt.percent(cell.rate, 1)})"
    return f"{counted} for {screen.name(cell.feature, cell.level)}"


def _two_levels(rates: pd.DataFrame) -> list[int]:
    """The reference last, or else those furthest from independence, so that no tiny one leads."""
    return [1, 0] if len(rates) == 2 else rates["residual"].argsort().iloc[[-1, 0]].tolist()


def _crude(screen: Screen, test: Any) -> str:
    rates, effects = screen.rates(test.feature), screen.effects(test.feature)
    shown = rates.iloc[_two_levels(rates)]
    each = fmt.listing([_rate(screen, cell) for cell in shown.itertuples()])
    size = named_quote(effects["odds_ratio"] if effects else screen.strength(test))
    return f"the {screen.share_with(rates['outcome'].iloc[0])} was {each}; {size}"


def _adjusted(screen: Screen, test: Any) -> str:
    """The odds ratio within strata, or else the rate that the strata explain worst."""
    if ratio := screen.effects(test.feature).get("common_odds_ratio"):
        event = screen.share_with(screen.layout.event or "").split(" ", 2)[-1]
        return f"the odds ratio of {event} was {quote(ratio)} for {ratio.term}"
    rates = screen.rates(test.feature)
    excess = (rates["observed"] - rates["expected_conditional"]) / rates["n"] ** 0.5
    cell = rates.iloc[excess.abs().argmax()]
    return (
        f"the {screen.share_with(cell.outcome)} was {_rate(screen, cell)}, where {screen.strata} "
        f"alone would give {fmt.percent(cell.expected_conditional / cell.n, 1)}"
    )


def _borderline(screen: Screen) -> str:
    test, effects = screen.leader, screen.effects(screen.leader.feature)
    ratio = effects.get("common_odds_ratio" if test.n_conditional > 0 else "odds_ratio")
    if len(screen.tests) > 1 or not ratio or math.isnan(ratio.lower):
        return ""
    text = "This is borderline: the test and the odds ratio's interval come down differently."
    return text if bool(ratio.direction) != (test[test.adjusted_from] <= screen.alpha) else ""


def _reversals(screen: Screen) -> str:
    """Where the counts depart from independence one way overall, and the other within strata."""
    cells, tests = screen.view.results["cells"], screen.tests.dropna(subset="p_conditional")
    crude, within = (cells["observed"] - cells[by] for by in ("expected", "expected_conditional"))
    alike = (crude * within / cells["expected"]).groupby(cells["feature"]).sum()
    # Two directions that chance could both explain are no reversal.
    clear = tests[["p_value", "p_conditional"]].min(axis=1) <= screen.alpha
    names = screen.names(tests[clear & (tests["feature"].map(alike) < -1e-9)])
    which = f" for {names}" if len(screen.tests) > 1 else ""
    return f"Adjustment reversed the direction of the association{which}." if names else ""


def _left_out(screen: Screen) -> Iterator[str]:
    """The columns and rows that the answer does not speak for."""
    tests = screen.tests
    if aside := len(screen.view.results["set_aside"]):
        yield f"Of the other columns, {aside:,} could not be tested."
    if len(tests) > 1 and (untested := int((tests["n_conditional"] == 0).sum())):
        yield f"Within strata, {fmt.count(untested, 'feature')} could not be tested."
    yield gaps_sentence(screen.view)


def _unsettled(screen: Screen) -> str:
    rest = screen.tests[~screen.tests["found"]]
    if screen.strata or rest.empty:
        return ""
    widest = screen.strength(rest.iloc[rest["upper"].argmax()])
    return (
        f"Lack of evidence does not show independence: for {widest.term}, the data allow a "
        f"Cramér's V as high as {fmt.point(widest.upper, widest.lower, widest.upper)}."
    )


def _adjustment(screen: Screen) -> str:
    tested = screen.tests.dropna(subset="p_conditional")
    if len(tested) < 2:
        return ""
    test = tested.iloc[(tested["log10_p_conditional"] - tested["log10_p_value"]).abs().argmax()]
    return (
        f"The evidence changed most for {screen.view.label(test.feature)}: alone, {p_text(test)}; "
        f"within strata, {p_text(test, 'p_conditional')}."
    )


def _leader(screen: Screen) -> str:
    test = screen.leader
    text = (
        f"For {screen.view.label(test.feature)}{' alone' * bool(screen.strata)}, Pearson's test "
        f"gave χ²({test.df}, n = {fmt.count(test.n)}) = {fmt.number(test.statistic, 1.0)}, "
        f"{p_text(test, 'p_value')}"
    )
    if test.exact_method:
        text += f", and Fisher's {test.exact_method} test {p_text(test, 'p_exact')}"
    if effects := screen.effects(test.feature):
        each = [named_quote(effects[name]) for name in ("risk_difference", "risk_ratio")]
        text += f". For {effects['risk_ratio'].term}: {', '.join(each)}"
        if test.p_exact > screen.alpha and effects["risk_difference"].direction:
            text += ". These limits are approximate: the exact test does not show a difference"
    return f"{text}."


def _bayesian(screen: Screen) -> str:
    if not screen.view.settings.sampled:
        return ""
    feature, cells = screen.leader.feature, screen.rates(screen.leader.feature)
    observed, *posteriors = screen.rate_estimates(cells).values()
    quoted = [posteriors[0][at] for at in _two_levels(cells)]
    rates = fmt.listing([f"{quote(rate)} for {screen.name(feature, rate.term)}" for rate in quoted])
    prior = quoted[0].prior or ""
    text = (
        f"{fmt.capital(bayes.under(prior))}{', and ignoring the strata' * bool(screen.strata)}, "
        f"the Bayesian {screen.share_with(cells['outcome'].iloc[0])} was {rates}"
    )
    keys: dict[str, Any] = {"prior": prior, "feature": feature, "level": ""}
    for difference in screen.view.estimates("posterior", RISK_DIFFERENCE, **keys):
        text += f", a difference of {quote(difference)}"
    if apart := disagreement([(own, observed) for own in posteriors]):
        return f"{text}. The Bayesian and classical answers differ, {apart}."
    return f"{text}. The classical estimates and intervals are nearly the same."


def _methods(screen: Screen) -> Iterator[str]:
    view, tests, event = screen.view, screen.tests, screen.layout.event
    subject = screen.names(tests) if len(tests) <= 12 else f"each of {len(tests):,} features"
    yield (
        f"Association of {screen.outcome} with {subject} was tested by Pearson's chi-square test "
        "without continuity correction."
    )
    if tests["sparse"].any():
        simulated = f", from {SIMULATIONS:,} simulated tables if they were too many to list"
        simulated *= bool((tests["exact_method"] == "simulated").any())
        yield f"Where an expected count was under 5, Fisher's exact test was used{simulated}."
    if screen.layout.cuts:
        groups = f"{view.settings.bins} groups, as nearly as ties allowed"
        yield f"Numeric features with many values were cut at quantiles into {groups}."
    if screen.strata:
        strata = fmt.count(screen.layout.strata, "stratum", "strata")
        pooled = ", with the Mantel–Haenszel odds ratio" * bool(event and min(tests["levels"]) == 2)
        yield (
            f"Association within the {strata} of {screen.strata} was tested by the uncorrected "
            f"Cochran–Mantel–Haenszel test of general association{pooled}."
        )
    if len(tests) > 1:
        yield (
            f"P-values{' within strata' * bool(screen.strata)} were adjusted for the false "
            "discovery rate over all features, by the method of Benjamini and Hochberg."
        )
    if view.settings.sampled:
        priors = view.settings.under_priors(lambda own: own.rate or JEFFREYS)
        each = [bayes.prior_words(p) + f" (“{n}”)" * (len(priors) > 1) for n, p in priors.items()]
        yield (
            f"The Bayesian model gave the rates at each level independent {fmt.listing(each, 'or')}"
            " priors; it is conjugate, so their posterior summaries are exact."
        )


def _conventions(screen: Screen) -> Iterator[str]:
    yield (
        "Cramér's V has Bergsma's correction for bias, and limits from the noncentral chi-square "
        "distribution, widened for rare levels by the delta method and, in sparse tables, to take "
        "in those of a Dirichlet posterior."
    )
    two_by_two = len(screen.view.results["effects"])
    yield RISK_INTERVALS if two_by_two else "Rates have Wilson's confidence intervals."
    if screen.view.settings.sampled:
        yield bayes.SUMMARIES
