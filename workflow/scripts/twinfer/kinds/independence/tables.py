"""A screen's tables for readers."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd

from twinfer import formatting as fmt
from twinfer.estimates import Estimate
from twinfer.kinds.independence.facts import SIMULATIONS
from twinfer.kinds.independence.phrases import MEASURES, Screen, expected_text, p_text
from twinfer.present.references import CASE_CONTROL
from twinfer.present.section import Table
from twinfer.present.tables import column, table

_MOST_FEATURES = 25
_MOST_CELLS = 60


def tables(screen: Screen) -> list[Table | None]:
    """They show the strongest features, and any leading one that ranks lower."""
    tests = screen.tests
    shown = tests[(tests.index < _MOST_FEATURES) | tests.index.isin(screen.leading.index)]
    rows: list[Any] = list(shown.itertuples())
    names = [fmt.capital(screen.view.label(test.feature)) for test in rows]
    leading = [_ranking(screen, rows, names), _cells(screen)]
    return [
        *(leading if len(tests) > 1 else [_cross_table(screen), *leading[::-1]]),
        _effects(screen, rows),
        _all_tests(screen, rows, names),
        _cuts(screen, shown["feature"]),
        _set_aside(screen),
    ]


def _p_cells(tests: list[Any], name: str) -> list[str]:
    return [p_text(test, name, equals=False) for test in tests]


def _chi_square(statistic: float, df: float) -> str:
    return fmt.ABSENT if math.isnan(df) else f"{fmt.number(statistic, 1.0)} ({df:.0f})"


def _ranking(screen: Screen, tests: list[Any], names: list[str]) -> Table:
    columns = {
        "Feature": names,
        "n": [fmt.count(test.n) for test in tests],
        **column([screen.strength(test) for test in tests]),
        "χ² (df)": [_chi_square(test.statistic, test.df) for test in tests],
        "p": [p_text(test, equals=False) + "*" * test.sparse for test in tests],
    }
    notes = ["V runs from 0 (independence) to 1, and is corrected for bias. χ², Pearson's."]
    if any(test.sparse for test in tests):
        notes.append("*Fisher's test, because an expected count is under 5.")
    if screen.strata:
        within = [_chi_square(test.statistic_conditional, test.df_conditional) for test in tests]
        columns |= {"χ² in strata (df)": within, "p in strata": _p_cells(tests, "p_conditional")}
        notes.append(
            f"In strata, of {screen.strata}, by the Cochran–Mantel–Haenszel test, which can miss "
            "an association that changes direction between them."
        )
        if not all(test.df_conditional == test.df for test in tests):
            notes.append("That has fewer df, or a dash, where strata never let levels be compared.")
    if len(screen.tests) > 1:
        columns["Adjusted p"] = _p_cells(tests, "p_adjusted")
        notes.append(f"Adjusted for the false discovery rate over {len(screen.tests):,} features.")
    return table("tests", f"Association with {screen.outcome}", columns, notes)


def _cross_table(screen: Screen) -> Table | None:
    """An outcome of several levels as a paper shows it, with a column for each."""
    cells, test = screen.view.results["cells"], screen.leader
    if screen.layout.event or len(cells) > _MOST_CELLS:
        return None
    label, levels = screen.view.axis_label(test.feature), cells.drop_duplicates("level")
    columns = {label: [*map(fmt.capital, levels["level"])], "Total": [*map(fmt.count, levels["n"])]}
    for outcome, own in cells.groupby("outcome", sort=False):
        each = [f"{cell.observed:,} ({fmt.percent(cell.rate, 1)})" for cell in own.itertuples()]
        columns[f"{fmt.capital(str(outcome))}, n (%)"] = each
    method = f"Fisher's {test.exact_method}" if test["sparse"] else "Pearson's chi-square"
    p = "unadjusted " * bool(screen.strata) + p_text(test)
    note = f"Percentages are of the row. By {method} test, {p}."
    title = f"{screen.outcome} by {screen.view.label(test.feature)}"
    return table("counts", title, columns, [note])


def _cells(screen: Screen) -> Table:
    event, view = screen.layout.event, screen.view
    pick = screen.rates if event else screen.cells
    cells = pd.concat(pick(feature) for feature in screen.leading["feature"])[:_MOST_CELLS]
    words = {
        "Feature": cells["feature"].map(view.axis_label).mask(cells["feature"].duplicated(), "")
    }
    words["Level"] = cells["level"]
    if not event:
        words["Outcome"] = cells["outcome"]
    columns: dict[str, Iterable[str]] = {
        **words,
        "n / N": map("{:,} / {:,}".format, cells["observed"], cells["n"]),
    }
    for rates in screen.rate_estimates(cells).values():
        columns |= column(rates)
    columns["Expected"] = map(expected_text, cells["expected"])
    notes = ["Expected, the count under independence."]
    if screen.strata:
        columns["In strata"] = map(expected_text, cells["expected_conditional"])
        notes.append(f"In strata, the count that {screen.strata} alone would give.")
    columns["Residual"] = [fmt.number(residual, 1.0) for residual in cells["residual"]]
    notes.append("Residuals are adjusted; chance takes about 1 in 20 beyond ±2.")
    if len(cells) < len(view.results["cells"]) // (2 if event else 1):
        notes.append("These are the leading cells; the CSV file has all.")
    subject = screen.share_with(event) if event else screen.outcome
    return table("cells", f"{subject}, level by level", columns, notes, words=len(words))


def _effects(screen: Screen, tests: list[Any]) -> Table | None:
    found = {test.feature: own for test in tests if (own := screen.effects(test.feature))}
    if not found:
        return None
    columns = {
        "Feature": [fmt.capital(screen.view.label(feature)) for feature in found],
        "Levels": [own["odds_ratio"].term for own in found.values()],
    }
    for name, measure in MEASURES.items():
        absent = Estimate("", math.nan, measure=measure, level=screen.view.settings.confidence)
        if any(name in own for own in found.values()):
            columns |= column([own.get(name, absent) for own in found.values()])
    notes = [CASE_CONTROL]
    if any(own["odds_ratio"].estimate in (0, math.inf) for own in found.values()):
        notes.append("An empty cell in the counts puts a ratio at 0 or ∞.")
    title = f"{screen.share_with(screen.layout.event or '')}, for features with two levels"
    return table("effects", title, columns, notes, words=2)


def _all_tests(screen: Screen, tests: list[Any], names: list[str]) -> Table:
    headings = {"Pearson": "p_value", "Yates": "p_yates", "G test": "p_g", "Fisher": "p_exact"}
    symbol, meaning = ("r", "correlation") if screen.layout.event else ("η", "correlation ratio")
    columns = {
        "Feature": names,
        "Least expected count": [expected_text(test.min_expected) for test in tests],
        **{heading: _p_cells(tests, name) for heading, name in headings.items()},
        symbol: [fmt.number(test.correlation, 0.1 if test.n < 10_000 else 0.01) for test in tests],
    }
    simulated = screen.names(screen.tests[screen.tests["exact_method"] == "simulated"], most=5)
    notes = [
        "Yates's correction applies to 2 × 2 tables only. Fisher's test is run on sparse tables, "
        "and on 2 × 2 tables of up to 10,000 rows.",
        f"It was simulated, from {SIMULATIONS:,} tables, for {simulated}." * bool(simulated),
        f"{symbol}, the {meaning} of a numeric or two-level feature with the outcome, which sees "
        "only a shift in the mean.",
    ]
    return table("all_tests", "P-values of each test", columns, notes, folded=True)


def _cuts(screen: Screen, shown: pd.Series) -> Table:
    cuts = {name: screen.layout.cuts[name] for name in shown if name in screen.layout.cuts}
    columns = {
        "Feature": map(screen.view.axis_label, cuts),
        "Cut at": map(fmt.listing, cuts.values()),
    }
    note = (
        "Each group includes its upper cut. Equal values stay together, so groups can be unequal."
    )
    return table("cuts", "Where numbers were cut", columns, [note], words=2, folded=True)


def _set_aside(screen: Screen) -> Table:
    rows = screen.view.results["set_aside"]
    rows = rows[~rows["feature"].isin(screen.layout.unreadable)]
    columns = {
        "Column": map(screen.view.label, rows["feature"]),
        "Reason": map(fmt.capital, rows["reason"]),
    }
    note = "They do not count towards the false discovery rate."
    return table("set_aside", "Columns not tested", columns, [note], words=2)
