"""What the report says about the posterior of the leading feature's rates."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from twinfer import formatting as fmt
from twinfer.kinds.independence.reading import Screen, percentage
from twinfer.present.posterior import prior_names, under
from twinfer.present.section import Check

# A gap matters once it is this share of the interval's width.
_MATERIAL = 0.1

Pair = tuple[pd.Series, pd.Series]


def _leading_rows(screen: Screen) -> pd.DataFrame:
    cells = screen.rates(screen.leader.feature)[["feature", "level", "outcome", "residual"]]
    return screen.view.results["posterior"].merge(cells)


def _gap(pair: Pair) -> float:
    """The largest gap in estimate or limit, as a share of the wider interval. Both are exact."""
    first, second = pair
    largest = max(abs(first[part] - second[part]) for part in ("estimate", "lower", "upper"))
    return largest / (max(row.upper - row.lower for row in pair) or 1.0)


def _disagreement(pairs: list[Pair]) -> str:
    """The two answers that lie furthest apart, if that matters."""
    pair = max(pairs, key=_gap)
    if _gap(pair) < _MATERIAL:
        return ""
    first, second = (
        f"{percentage(row.estimate, row.lower, row.upper)} "
        + (under(row.prior) if "prior" in row else "classically")
        for row in pair
    )
    return f"most for “{pair[0].level}”: {first} and {second}"


def bayesian(screen: Screen) -> str:
    if not screen.view.settings.sampled:
        return ""
    results, feature, kind = screen.view.results, screen.leader.feature, f"{screen.level} CrI"
    prior, rows = prior_names(results)[0], _leading_rows(screen)
    quoted = rows[rows["prior"] == prior]
    if len(quoted) > 3:
        quoted = quoted.iloc[[quoted["residual"].argmax(), quoted["residual"].argmin()]]
    rates = [
        f"{percentage(row.estimate, row.lower, row.upper, kind=kind)} for "
        + screen.name(feature, row.level)
        for row in quoted.itertuples()
    ]
    text = (
        f"{fmt.capital(under(prior))}{', and ignoring the strata' * bool(screen.strata)}, the "
        f"posterior {screen.share_with(rows['outcome'].iloc[0])} was {fmt.listing(rates)}"
    )
    for row in results.rows("posterior", prior=prior, term=f"difference[{feature}]").itertuples():
        points = percentage(row.estimate, row.lower, row.upper, "percentage points", kind)
        text += f", a difference of {points}"
    classical = screen.rates(feature).rename(columns={"rate": "estimate"}).set_index("level")
    if apart := _disagreement([(row, classical.loc[row.level]) for _, row in rows.iterrows()]):
        return f"{text}. The Bayesian and classical answers differ, {apart}."
    return f"{text}. The classical estimates and intervals are nearly the same."


def sensitivity(screen: Screen) -> Iterator[Check]:
    pairs = [
        (first, second)
        for _, rows in _leading_rows(screen).groupby("level", sort=False)
        for (_, first), (_, second) in combinations(rows.iterrows(), 2)
    ]
    if not pairs:
        return
    rates = f"The rates by {screen.view.label(screen.leader.feature)}"
    text = f"{rates} are nearly the same under each set of priors."
    if apart := _disagreement(pairs):
        text = f"{rates} depend on the priors, {apart}. Report each answer."
    yield Check("Sensitivity to the priors", not apart, text)
