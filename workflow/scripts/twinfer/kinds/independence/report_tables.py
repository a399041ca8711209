"""The tables in the report's section on a screen."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.independence.reading import (
    Screen,
    expected_text,
    own_p_column,
    percentage,
    v_text,
)
from twinfer.present.posterior import prior_names
from twinfer.present.section import Table

_MOST_FEATURES = 25
_MOST_CELLS = 60


def tables(screen: Screen) -> list[Table]:
    makers = [_ranking, _within_strata, _effects, _cells, _all_tests, _cuts, _set_aside]
    return [table for make in makers if (table := make(screen)).rows]


def _shown(screen: Screen) -> pd.DataFrame:
    """The strongest features, and any leading one that ranks lower."""
    tests = screen.tests
    return tests[(tests.index < _MOST_FEATURES) | tests.index.isin(screen.leading.index)]


def _notes(*sentences: tuple[object, str]) -> str:
    return " ".join(sentence for applies, sentence in sentences if applies)


def _ranking(screen: Screen) -> Table:
    shown, several = _shown(screen), len(screen.tests) > 1 and not screen.strata
    marks = {"p_value": "", "p_exact": "*"}
    rows = [
        [
            screen.heading(test.feature),
            fmt.count(test.n),
            fmt.count(test.missing),
            v_text(test),
            fmt.number(test.correlation, 0.1 if test.n < 10_000 else 0.01),
            f"{fmt.number(test.statistic, 1.0)} ({test.df})",
            screen.own_p(test, equals=False) + marks[own_p_column(test)],
            *[screen.p(test, "p_adjusted")] * several,
        ]
        for test in shown.itertuples()
    ]
    symbol, event = "r" if screen.event else "η", screen.case(screen.event or "")
    header = ["Feature", "n", "Missing", f"Cramér's V ({screen.level} CI)", symbol, "χ² (df)", "p"]
    note = _notes(
        (True, "V is corrected for bias, and runs from 0 (independence) to 1."),
        (screen.event, f"r: correlation of the feature with {event}."),
        (not screen.event, "η: correlation ratio of the feature, by outcome."),
        (
            shown["correlation"].notna().any(),
            f"With two levels, χ² = n{symbol}². For numbers, {symbol} sees only a shift in the "
            "mean, whereas V and the test see any pattern.",
        ),
        (shown["correlation"].isna().any(), "Three or more unordered levels have no correlation."),
        (True, "χ²: Pearson's statistic, uncorrected."),
        (
            "p_exact" in map(own_p_column, shown.itertuples()),
            "*Fisher's test, because an expected count is under 5.",
        ),
        (several, "Adjusted p: by Benjamini and Hochberg's method, over all the features."),
        (len(shown) < len(screen.tests), f"tests.csv has all {fmt.count(len(screen.tests))}."),
    )
    title = f"Association with {screen.outcome}{', before adjustment' * bool(screen.strata)}"
    return Table(title, header + ["Adjusted p"] * several, rows, note)


def _within_strata(screen: Screen) -> Table:
    shown, several = _shown(screen)[: None if screen.strata else 0], len(screen.tests) > 1
    rows = [
        [
            screen.heading(test.feature),
            f"{fmt.number(test.statistic, 1.0)} ({test.df})",
            screen.own_p(test, equals=False),
            f"{fmt.number(test.statistic_conditional, 1.0)} ({test.df_conditional:.0f})"
            if test.n_conditional
            else fmt.ABSENT,
            screen.p(test, "p_conditional"),
            fmt.count(test.n_conditional),
            *[screen.p(test, "p_adjusted")] * several,
        ]
        for test in shown.itertuples()
    ]
    header = [
        "Feature",
        "χ² alone (df)",
        "p alone",
        "χ² in strata (df)",
        "p in strata",
        "Rows used",
    ]
    note = _notes(
        (True, "In strata: the Cochran–Mantel–Haenszel test of general association."),
        (True, "It uses the strata in which both the feature and the outcome vary."),
        (
            (shown["df_conditional"] < shown["df"]).any(),
            "It has fewer df where the strata never let some levels be compared.",
        ),
        (shown["df_conditional"].isna().any(), "A dash means that there is no such stratum."),
        (several, "Adjusted p: by Benjamini and Hochberg's method, over all the features."),
    )
    title = f"Evidence alone, and within strata of {screen.strata}"
    return Table(title, header + ["Adjusted p"] * several, rows, note)


def _effects(screen: Screen) -> Table:
    effects = screen.view.results["effects"]
    effects = effects[effects["feature"].isin(_shown(screen)["feature"])]
    rows = []
    for feature, own in effects.groupby("feature", sort=False):
        found = {row.measure: (row.estimate, row.lower, row.upper) for row in own.itertuples()}
        ratios = ["odds_ratio", "risk_ratio", *["common_odds_ratio"] * bool(screen.strata)]
        texts = [fmt.estimate(*found.get(name, (math.nan,) * 3), ratio=True) for name in ratios]
        compared = f"{own['other'].iloc[0]} against {own['reference'].iloc[0]}"
        difference = percentage(*found["risk_difference"], unit="")
        rows.append([screen.heading(feature), compared, difference, *texts])
    header = ["Feature", "Levels", "Risk difference, points", "Odds ratio", "Risk ratio"]
    note = _notes(
        (True, f"For {screen.case(screen.event or '')}, with {screen.level} confidence intervals."),
        (
            True,
            "Risks mean nothing if rows were chosen by their outcome, as in a case–control study.",
        ),
        (
            effects["estimate"].isin([0, math.inf]).any(),
            "An empty cell in the counts puts a ratio at 0 or ∞.",
        ),
    )
    header += ["Odds ratio in strata"] * bool(screen.strata)
    return Table("Features with two levels", header, rows, note, text_columns=2)


def _cell_row(screen: Screen, cell: Any, posteriors: Sequence[Any]) -> list[str]:
    return [
        f"\u2003{cell.level}",
        *[cell.outcome] * (not screen.event),
        f"{fmt.count(cell.observed)} of {fmt.count(cell.n)}",
        expected_text(cell.expected),
        *[expected_text(cell.expected_conditional)] * bool(screen.strata),
        fmt.number(cell.residual, 1.0),
        percentage(cell.rate, cell.lower, cell.upper),
        *(percentage(row.estimate, row.lower, row.upper) for row in posteriors),
    ]


def _cells(screen: Screen) -> Table:
    results, sampled = screen.view.results, screen.view.settings.sampled
    pick = screen.rates if screen.event else screen.cells
    cells = pd.concat(pick(feature) for feature in screen.leading["feature"])[:_MOST_CELLS]
    priors = prior_names(results) if sampled else []
    words = ["Level", *[fmt.capital(screen.outcome)] * (not screen.event)]
    header = [*words, "Observed", "Expected", *["In strata"] * bool(screen.strata)]
    header += ["Residual", f"Rate ({screen.level} CI)"]
    header += [
        f"Posterior{f', {name}' * (len(priors) > 1)} ({screen.level} CrI)" for name in priors
    ]
    rows = []
    for feature, own in cells.groupby("feature", sort=False):
        keys = own[["feature", "level", "outcome"]]
        posteriors = [keys.merge(results.rows("posterior", prior=name)) for name in priors]
        rows.append([screen.view.axis_label(feature), *[""] * (len(header) - 1)])
        for cell, *bayesian in zip(
            *(part.itertuples() for part in [own, *posteriors]), strict=True
        ):
            rows.append(_cell_row(screen, cell, bayesian))
    everything = len(results["cells"]) // (2 if screen.event else 1)
    note = _notes(
        (True, "Expected: the count under independence."),
        (screen.strata, f"In strata: the count that {screen.strata} alone would give."),
        (True, "Residuals are adjusted; chance takes about 1 in 20 beyond ±2."),
        (len(cells) < everything, "These are the leading cells; cells.csv has them all."),
    )
    subject = screen.case(screen.event) if screen.event else screen.outcome
    return Table(
        f"{fmt.capital(subject)}, level by level", header, rows, note, len(words), len(rows) > 20
    )


def _all_tests(screen: Screen) -> Table:
    rows = [
        [
            screen.heading(test.feature),
            expected_text(test.min_expected),
            *(screen.p(test, column) for column in ("p_value", "p_yates", "p_g")),
            screen.p(test, "p_exact") + ("*" if test.exact_method == "simulated" else ""),
        ]
        for test in _shown(screen).itertuples()
    ]
    header = ["Feature", "Least expected count", "Pearson", "Yates", "G test", "Fisher"]
    simulations = fmt.count(screen.view.results.facts["simulations"])
    note = _notes(
        (True, "Yates's correction applies to 2 × 2 tables only."),
        (True, "Fisher's test is run on sparse tables, and on 2 × 2 tables of up to 10,000 rows."),
        (any("*" in row[-1] for row in rows), f"*Simulated, from {simulations} tables."),
    )
    return Table("P-values of each test", header, rows, note, folded=True)


def _cuts(screen: Screen) -> Table:
    cuts, view = screen.view.results.facts["cuts"], screen.view
    rows = [
        [view.axis_label(feature), fmt.listing(cuts[feature], most=20)]
        for feature in _shown(screen)["feature"]
        if feature in cuts
    ]
    note = (
        "Each group includes its upper cut. Equal values stay together, so groups can be unequal."
    )
    header = ["Feature", "Cut at"]
    return Table("Where numbers were cut", header, rows, note, text_columns=2, folded=len(rows) > 5)


def _set_aside(screen: Screen) -> Table:
    rows = [
        [screen.heading(feature), fmt.capital(reason)]
        for feature, reason in screen.view.results["set_aside"].to_numpy()
        if feature not in screen.view.results.facts["unreadable"]
    ]
    note = _notes(
        (True, "They do not count towards the false discovery rate."),
        (not screen.view.settings.features, "To test one that can be, list it under `features`."),
    )
    header = ["Column", "Reason"]
    return Table("Columns set aside", header, rows, note, text_columns=2, folded=len(rows) > 8)
