"""Two risks, their difference and ratios, and tests of no effect and of margins."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from twinfer.config.margins import Claim
from twinfer.data import Data
from twinfer.estimates import NUMBERS, OF_TWO_RISKS, Estimate
from twinfer.kinds.two_groups.binary.counts import cross, totals
from twinfer.kinds.two_groups.facts import Events
from twinfer.kinds.two_groups.settings import Settings
from twinfer.results import Results, as_facts
from twinfer.stats import paired_proportions, proportions
from twinfer.stats.odds_ratio import fisher_p

_Span = tuple[float, float, float]
# The furthest normal quantile at which a limit is sought, so a margin's p is at least 10⁻⁹.
_FURTHEST = 6


def analyse(data: Data, settings: Settings) -> Results:
    (event, cells), level = cross(data, settings), settings.confidence
    paired, leading = bool(settings.pair_by), settings.measure or "risk_difference"
    events, n = totals(cells, paired)
    lower, upper = proportions.wilson(events, n, level)
    risks = {"group": data.frame[settings.group].cat.categories, "events": events, "n": n}
    risks |= {"estimate": events / n, "lower": lower, "upper": upper}

    tests = {test.term: test for test in (_mcnemar if paired else _unpaired_tests)(cells)}
    sparse = n.min() * cells.sum(axis=0).min() < 5 * cells.sum()
    test = "mcnemar" if paired else "fisher" if sparse or leading == "odds_ratio" else "chi_square"
    span = partial(_span, cells, paired)
    effects = {name: Estimate(name, *span(name, level)) for name in OF_TWO_RISKS}
    effects[leading] = replace(effects[leading], p_value=tests[test].p_value)
    claims = [
        _test_claim(claim, partial(span, leading), level, settings.on_ratio_scale)
        for claim in settings.claims
    ]
    needed = _number_needed(effects["risk_difference"])
    unpaired = len(data.frame) - int(n.sum())
    return Results(
        {
            "risks": pd.DataFrame(risks),
            "effects": _table(
                "measure", [*effects.values(), needed], ("estimate", "lower", "upper", "p_value")
            ),
            "tests": _table("test", [*tests.values(), *claims], NUMBERS[:-1]),
        },
        as_facts(Events(event, cells.tolist(), test)),
        excluded={"with no partner": unpaired} if unpaired else {},
    )


def _table(key: str, found: list[Estimate], columns: tuple[str, ...]) -> pd.DataFrame:
    return pd.DataFrame([vars(each) | {key: each.term} for each in found], columns=[key, *columns])


def _span(cells: np.ndarray, paired: bool, measure: str, level: float) -> _Span:
    """A measure with its limits. A ratio of nothing to nothing does not exist."""
    events, n = totals(cells, paired)
    if measure == "odds_ratio":
        informative = cells[0, 1] + cells[1, 0] if paired else cells.sum(axis=0).min()
    else:
        informative = measure == "risk_difference" or events.any()
    if not informative:
        return math.nan, 0.0, math.inf
    if paired:
        return getattr(paired_proportions, measure)(cells, level)
    estimate, lower, upper = getattr(proportions, measure)(events[:, None], n[:, None], level)
    return estimate.item(), lower.item(), upper.item()


def _unpaired_tests(cells: np.ndarray) -> Iterator[Estimate]:
    (a, b), (c, d) = cells.tolist()
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    statistic = (a + b + c + d) * (a * d - b * c) ** 2 / margins if margins else math.nan
    p_value = special.chdtrc(1, statistic)
    yield Estimate("chi_square", math.nan, statistic=statistic, df=1, p_value=p_value)
    yield Estimate("fisher", math.nan, p_value=fisher_p(cells))


def _mcnemar(cells: np.ndarray) -> Iterator[Estimate]:
    p_value = paired_proportions.mcnemar_p(cells)
    yield Estimate("mcnemar", math.nan, statistic=cells[0, 1], p_value=p_value)


def _number_needed(difference: Estimate) -> Estimate:
    """For one event more or fewer, whichever was seen. With no clear effect it has no bound."""
    sizes = np.array(difference.span) * (1 if difference.estimate > 0 else -1)
    with np.errstate(divide="ignore"):
        estimate, *limits = 1 / np.abs(sizes.clip(0))
    return Estimate("number_needed_to_treat", estimate, min(limits), max(limits))


def _test_claim(claim: Claim, span: Callable[[float], _Span], level: float, log: bool) -> Estimate:
    """The p at which the reported interval would just reach a bound, so that the two agree."""
    # Imported here, because only margins need it and it takes a fifth of a second.
    from scipy import optimize

    def p_value(bound: float, side: int) -> float:
        def room(z: float) -> float:
            limit = span(special.erf(max(abs(z), 1e-9) / math.sqrt(2)))[-side if z < 0 else side]
            return math.atan(side * (limit - (math.exp(bound) if log else bound)))

        if (clear := room(_FURTHEST) > 0) or room(-_FURTHEST) <= 0:
            return special.ndtr(-_FURTHEST if clear else _FURTHEST)
        return special.ndtr(-optimize.brentq(room, -_FURTHEST, _FURTHEST, xtol=1e-8))

    bounds = [pair for pair in ((claim.low, 1), (claim.high, -1)) if math.isfinite(pair[0])]
    limits = span(2 * level - 1 if claim.test == "equivalence" else level)
    return Estimate(claim.test, *limits, p_value=max(p_value(*pair) for pair in bounds))
