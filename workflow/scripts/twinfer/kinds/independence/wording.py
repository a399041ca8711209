"""The report's section on a screen of features."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.independence.methods import methods
from twinfer.kinds.independence.posterior_wording import bayesian, sensitivity
from twinfer.kinds.independence.reading import Screen, own_p_column, percentage
from twinfer.kinds.independence.report_tables import tables
from twinfer.kinds.independence.settings import SPARSE_BELOW, Settings
from twinfer.present.section import Check, Section
from twinfer.present.view import View


def write(view: View[Settings]) -> Section:
    screen = Screen(view)
    given = f", given {screen.strata}" if screen.strata else ""
    if len(screen.tests) == 1:
        subject = f"Is {view.label(screen.leader.feature)}"
    else:
        subject = f"Which of {fmt.count(len(screen.tests))} features are"
    answer = _one_answer if len(screen.tests) == 1 else _screen_answer
    paragraphs = [_discoveries, _adjustment, _leader, bayesian, _gaps]
    text, references = methods(screen)
    return Section(
        question=f"{subject} associated with {screen.outcome}{given}?",
        answer=" ".join(filter(None, [answer(screen), _reversals(screen), _left_out(screen)])),
        paragraphs=[paragraph for write in paragraphs if (paragraph := write(screen))],
        tables=tables(screen),
        checks=list(_checks(screen)),
        methods=text,
        references=references,
    )


def _contrast(screen: Screen, feature: str) -> str:
    """The levels furthest above and below independence, so that no tiny level leads."""
    rates = screen.rates(feature)
    high, low = rates.iloc[rates["residual"].argmax()], rates.iloc[rates["residual"].argmin()]
    share = f"the {screen.share_with(high.outcome)} was {fmt.percent(high.rate, 1)}"
    if high.level == low.level:
        return f"{share} at every level"
    highest, lowest = screen.name(feature, high.level), screen.name(feature, low.level)
    return f"{share} for {highest} and {fmt.percent(low.rate, 1)} for {lowest}"


def _verdict(screen: Screen, p: float) -> str:
    name = screen.view.label(screen.leader.feature)
    if p <= 1 - screen.view.settings.confidence:
        return f"{name} was associated with {screen.outcome}"
    return f"the data do not settle whether {name} is associated with {screen.outcome}"


def _one_answer(screen: Screen) -> str:
    test = screen.leader
    result = f"{screen.strength(test)}; {screen.own_p(test)}"
    if screen.strata and test.n_conditional:
        within = screen.p(test, "p_conditional", equals=True)
        return (
            f"Given {screen.strata}, {_verdict(screen, test.p_conditional)} ({within}): "
            f"{_adjusted_contrast(screen, test.feature)}. Without adjustment, "
            f"{_contrast(screen, test.feature)} ({result})."
        )
    alone = f"{_verdict(screen, test[own_p_column(test)])} ({result})"
    if screen.strata:
        return f"No stratum of {screen.strata} allowed a comparison. Without adjustment, {alone}."
    return f"{fmt.capital(alone)}: {_contrast(screen, test.feature)}."


def _adjusted_contrast(screen: Screen, feature: str) -> str:
    """The odds ratio within strata, or else the rate that the strata explain worst."""
    for row in screen.view.results.rows(
        "effects", feature=feature, measure="common_odds_ratio"
    ).itertuples():
        level = screen.view.settings.confidence
        ratio = fmt.estimate(row.estimate, row.lower, row.upper, level=level, ratio=True)
        return (
            f"the odds ratio of {screen.case(screen.event or '')} within strata was {ratio} for "
            f"{screen.name(feature, row.other)} against {screen.name(feature, row.reference)}"
        )
    rates = screen.rates(feature)
    excess = (rates["observed"] - rates["expected_conditional"]) / rates["n"] ** 0.5
    cell = rates.iloc[excess.abs().argmax()]
    return (
        f"for {screen.name(feature, cell.level)}, the {screen.share_with(cell.outcome)} was "
        f"{fmt.percent(cell.rate, 1)}, where its mix of {screen.strata} alone would give "
        f"{fmt.percent(cell.expected_conditional / cell.n, 1)}"
    )


def _is_reversed(screen: Screen, test: Any) -> bool:
    """Whether the counts depart from independence one way overall, and the other within strata.

    Two directions that chance could both explain are no reversal.
    """
    if not min(test.p_value, test.p_conditional) <= 1 - screen.view.settings.confidence:
        return False
    cells = screen.view.results.rows("cells", feature=test.feature)
    crude, within = (cells["observed"] - cells[by] for by in ("expected", "expected_conditional"))
    return bool((crude * within / cells["expected"]).sum() < -1e-9)


def _reversals(screen: Screen) -> str:
    tested = screen.tests.dropna(subset="p_conditional").itertuples()
    names = [screen.view.label(test.feature) for test in tested if _is_reversed(screen, test)]
    which = f" for {fmt.listing(names)}" if len(screen.tests) > 1 else ""
    return f"Adjustment reversed the direction of the association{which}." if names else ""


def _screen_answer(screen: Screen) -> str:
    test, found = screen.leader, int(screen.tests["found"].sum())
    name, total = screen.view.label(test.feature), fmt.count(len(screen.tests))
    association = f"associated with {screen.outcome}"
    if screen.strata:
        association += f" given {screen.strata},"
    strength = f"{screen.strength(test)}{', before adjustment' * bool(screen.strata)}"
    if not found:
        return f"None of {total} features was clearly {association} at {screen.discovery_rate}."
    tally = f"Of {total} features, {fmt.count(found)} {'was' if found == 1 else 'were'}"
    if found == len(screen.tests):
        tally = "Both features were" if found == 2 else f"All {total} features were"
    first = f", most strongly {name}" if found > 1 else f": {name}"
    contrast = (_adjusted_contrast if screen.strata else _contrast)(screen, test.feature)
    return f"{tally} {association} at {screen.discovery_rate}{first} ({strength}); {contrast}."


def _left_out(screen: Screen) -> str:
    """The columns and rows that the answer does not speak for."""
    tests, sentences = screen.tests, []
    if aside := len(screen.view.results["set_aside"]):
        sentences.append(f"{fmt.count(aside, 'other column')} could not be tested.")
    if len(tests) > 1 and (untested := int((tests["n_conditional"] == 0).sum())):
        sentences.append(f"{fmt.count(untested, 'feature')} could not be tested within strata.")
    if gapped := int((tests["missing"] > 0).sum()):
        worst = tests.iloc[tests["missing"].argmax()]
        several = f"{fmt.count(gapped)} features, most for " * (gapped > 1)
        sentences.append(
            f"Values were missing for {several}{screen.view.label(worst.feature)} "
            f"({fmt.count(worst.missing)} of {fmt.count(worst.n + worst.missing, 'row')})."
        )
    return " ".join(sentences)


def _discoveries(screen: Screen) -> str:
    tests = screen.tests
    found = [screen.view.label(name) for name in tests["feature"][tests["found"]]]
    text = f"From the strongest down, these were {fmt.listing(found)}." if len(found) > 1 else ""
    rest = tests[~tests["found"]]
    if screen.strata or rest.empty:
        return text
    widest = rest.iloc[rest["upper"].argmax()]
    return (
        f"{text} A large p does not show independence: for {screen.view.label(widest.feature)}, "
        f"the data allow a V as high as {fmt.number(widest.upper, min(0.1, 10 * widest.upper))}."
    ).strip()


def _adjustment(screen: Screen) -> str:
    tested = screen.tests.dropna(subset="p_conditional")
    if tested.empty:
        return ""
    test = tested.iloc[(tested["log10_p_conditional"] - tested["log10_p_value"]).abs().argmax()]
    name, rates = screen.view.label(test.feature), screen.rates(test.feature)
    cell = rates.iloc[rates["residual"].abs().argmax()]
    strata = fmt.count(screen.view.results.facts["strata"], "stratum", "strata")
    lead = f"{fmt.capital(name)} changed most on adjustment. " if len(tested) > 1 else ""
    text = (
        f"{lead}Within the {strata} of {screen.strata}, "
        f"χ² for {name} went from {fmt.number(test.statistic, 1.0)} "
        f"({screen.p(test, 'p_value', equals=True)}) to "
        f"{fmt.number(test.statistic_conditional, 1.0)} "
        f"({screen.p(test, 'p_conditional', equals=True)}). "
        f"For {screen.name(test.feature, cell.level)}, the "
        f"{screen.share_with(cell.outcome)} was {fmt.percent(cell.rate, 1)}, against "
        f"{fmt.percent(cell.expected / cell.n, 1)} overall; its mix of {screen.strata} alone would "
        f"give {fmt.percent(cell.expected_conditional / cell.n, 1)}"
    )
    excess, explained = cell.observed - cell.expected, cell.expected_conditional - cell.expected
    if test.p_value < 0.05 and 0 < explained / excess <= 1:
        text += f", which accounts for {fmt.percent(explained / excess)} of the gap"
    return f"{text}. The test can miss an association that changes direction between strata."


def _leader(screen: Screen) -> str:
    test, confidence = screen.leader, screen.view.settings.confidence
    text = (
        f"For {screen.view.label(test.feature)}{' alone' * bool(screen.strata)}, Pearson's test "
        f"gave χ²({test.df}, n = {fmt.count(test.n)}) = {fmt.number(test.statistic, 1.0)}, "
        f"{screen.p(test, 'p_value', equals=True)}"
    )
    if not math.isnan(test.p_exact):
        kind = "simulated" if test.exact_method == "simulated" else "exact"
        text += f", and Fisher's {kind} test {screen.p(test, 'p_exact', equals=True)}"
    if test.min_expected < SPARSE_BELOW:
        text += ", which is the one to quote because an expected count is under 5"
    effects = screen.view.results.rows("effects", feature=test.feature)
    if effects.empty:
        return f"{text}."
    found = {row.measure: (row.estimate, row.lower, row.upper) for row in effects.itertuples()}
    difference = percentage(
        *found.pop("risk_difference"), "percentage points", f"{screen.level} CI"
    )
    ratios = {
        name: fmt.estimate(*values, level=confidence, ratio=True) for name, values in found.items()
    }
    levels = effects[["other", "reference"]].iloc[0]
    other, reference = (screen.name(test.feature, level) for level in levels)
    text += (
        f". For {other} against {reference}, the {screen.share_with(screen.event or '')} differed "
        f"by {difference}; the odds ratio was {ratios['odds_ratio']} and the risk ratio "
        f"{ratios['risk_ratio']}."
    )
    if common := ratios.get("common_odds_ratio"):
        text += f" Within strata, the odds ratio was {common}."
    return text


def _gaps(screen: Screen) -> str:
    tests = screen.tests[screen.tests["missing"] > 0]
    gaps = [
        f"{screen.view.label(test.feature)} ({fmt.count(test.missing, 'row')})"
        for test in tests.sort_values("missing", ascending=False, kind="stable").itertuples()
    ]
    if not gaps:
        return ""
    listed = fmt.listing(gaps, most=6)
    return f"Values were missing for {listed}. Each feature was tested on the rows that have it."


def _checks(screen: Screen) -> Iterator[Check]:
    view = screen.view
    for feature, reason in view.results["set_aside"].to_numpy():
        if feature in view.results.facts["unreadable"]:
            yield Check(f"{screen.heading(feature)} could not be read", False, reason)
    cut = screen.tests[screen.tests["feature"].isin(view.results.facts["cuts"])]
    if len(few := cut[cut["n"] < 2 * SPARSE_BELOW * cut["levels"]]):
        yield Check(
            "Few rows",
            False,
            f"With so few rows, cutting numbers into groups hides all but the largest effects "
            f"({fmt.count(len(few), 'feature')}). Compare the numbers themselves between the "
            "outcome's levels, with two_groups or a linear_model.",
        )
    if screen.strata:
        yield from _strata_checks(screen)
    if view.settings.sampled:
        yield from sensitivity(screen)


def _strata_checks(screen: Screen) -> Iterator[Check]:
    tests = screen.tests

    def names(rows: pd.DataFrame) -> str:
        return fmt.listing([screen.view.label(name) for name in rows["feature"]], most=5)

    thin = tests[tests["n_conditional"] < tests["n"] / 4]
    text = (
        "For every feature, at least a quarter of the rows lie in strata that allow a comparison."
    )
    if len(thin):
        text = (
            f"For {names(thin)}, under a quarter of the rows lie in strata where both the feature "
            "and the outcome vary. If `adjust_for` holds a measurement or many columns, use fewer "
            "and coarser ones, or a `logistic_model`."
        )
    if len(untested := tests[tests["n_conditional"] == 0]):
        text += f" For {names(untested)} there is none, so no test within strata exists."
    yield Check("Information within strata", thin.empty, text)
    sparse = tests[tests["found"] & (tests["min_expected"] < SPARSE_BELOW)]
    if len(sparse := sparse.dropna(subset="p_conditional")):
        yield Check(
            "Sparse tables",
            False,
            f"For {names(sparse)}, an expected count is under 5, so the p-value within strata is "
            "only approximate. Merge or leave out the rare levels before relying on it.",
        )
