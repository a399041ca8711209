"""Tests of an estimate against no effect or against margins, by Student's t."""

import math
from collections.abc import Iterable
from dataclasses import replace

from scipy.special import stdtr

from twinfer.estimates import Estimate
from twinfer.stats.student import critical_value, two_sided_p


def t_tested(found: Estimate) -> Estimate:
    """Add limits and a two-sided test of 0, from `std_error` and `df`. No `df` means normal."""
    reach = float(critical_value(found.level, _df(found))) * found.std_error
    limited = replace(found, lower=found.estimate - reach, upper=found.estimate + reach)
    if not found.std_error:
        return limited
    statistic = found.estimate / found.std_error
    p_value = float(two_sided_p(statistic, _df(found)))
    return replace(limited, statistic=statistic, p_value=p_value, log10_p_value=math.nan)


def margin_tests(found: Estimate, claims: Iterable[tuple[str, float, float]]) -> list[Estimate]:
    """A test of each claim that the true value lies between two bounds, with its name as `method`.

    `found` is on the scale of its standard error. Each test's limits clear its bounds exactly when
    its p is small enough, so those of equivalence are at 2 × level − 1.
    """
    tests = []
    for name, low, high in claims:
        level = 2 * found.level - 1 if math.isfinite(high - low) else found.level
        above, below = ((found.estimate - bound) / found.std_error for bound in (low, high))
        statistic = above if above <= -below else below
        p_value = float(stdtr(_df(found), -min(above, -below)))
        limited = t_tested(replace(found, level=level, method=name))
        tests.append(replace(limited, statistic=statistic, p_value=p_value))
    return tests


def _df(found: Estimate) -> float:
    return math.inf if math.isnan(found.df) else found.df
