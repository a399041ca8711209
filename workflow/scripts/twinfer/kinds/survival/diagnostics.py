"""Whether the hazard ratios hold steady over time, as R's `cox.zph` asks it.

statsmodels has the residuals, but not this test.

References
----------
Grambsch and Therneau (1994), Biometrika 81, 515-526.
"""

import numpy as np
import pandas as pd
from scipy import linalg

from twinfer.regression.families.cox.fit import CoxFit
from twinfer.results import Results
from twinfer.stats.student import critical_value
from twinfer.stats.tails import chi_square_test

_KNOTS = 4
_FEWEST_EVENTS_PER_KNOT = 5
_POINTS = 60


def _natural_spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """By truncated powers, for x within the knots. SciPy's splines are slow to import."""
    cubes = (x[:, None] - knots[:-1]).clip(0) ** 3 / (knots[-1] - knots[:-1])
    return np.c_[np.ones(len(x)), x, cubes[:, :-1] - cubes[:, -1:]]


def proportionality(fit: CoxFit, effects: np.ndarray) -> Results:
    """Each term's test; and for these rows of the design, a smooth of the log ratio over time."""
    family, risks, basis = fit.model.family, fit.risks, fit.basis
    times, _, exit = family.ranks
    # One minus Kaplan–Meier just before each event, which no single late event can dominate.
    ranks = exit[family.sets.events]
    clock = 1 - np.append(1, np.cumprod(1 - family.hazards(family.outcome)))[ranks]
    centred = clock - clock.mean()
    information, mixed = fit.information[1:, 1:], risks.information(centred)[1:, 1:]
    slopes = np.linalg.solve(information, mixed).T
    weighted, plain = risks.schoenfeld(np.array([centred, np.ones(len(clock))]))[:, 1:]
    score = weighted - slopes @ plain
    variance = risks.information(centred**2)[1:, 1:] - slopes @ mixed
    spans = {
        term.name: basis.coordinates[1:, [at for at in span if basis.kept[at]]]
        for term, span in basis.design.columns.items()
    }
    found = []
    for span in [*spans.values(), np.eye(basis.rank - 1)]:
        # In units of the term's own information, so that one tolerance serves every table.
        span = span @ np.linalg.inv(np.linalg.cholesky(span.T @ information @ span)).T
        inverse, rank = linalg.pinvh(span.T @ variance @ span, atol=1e-9, return_rank=True)
        found.append([score @ span @ inverse @ span.T @ score, rank])
    statistic, df = np.array(found).T
    table = pd.DataFrame({"term": [*spans, "GLOBAL"], **chi_square_test(statistic, df.astype(int))})
    results = Results({"proportionality": table})
    knots = np.unique(np.quantile(clock, np.linspace(0, 1, _KNOTS)))
    if min(len(clock) / _FEWEST_EVENTS_PER_KNOT, len(np.unique(clock)), len(knots)) >= _KNOTS:
        shown = np.argsort(ranks)[np.linspace(0, len(ranks) - 1, _POINTS).astype(int)]
        design, directions = _natural_spline(clock, knots), fit.directions(effects)
        smoother = np.linalg.solve(design.T @ design, (along := design[shown]).T).T
        covariance = np.linalg.inv(information) * len(clock)
        scaled = directions[:, 1:] @ covariance @ risks.schoenfeld(design.T).T[1:] @ smoother.T
        middle = scaled + (directions @ fit.point)[:, None]
        errors = np.linalg.norm(directions @ fit.root, axis=1)[:, None]
        reach = errors * np.sqrt(len(clock) * (smoother * along).sum(axis=1))
        reach *= critical_value(fit.confidence)
        results.arrays["drift"] = np.stack([middle, middle - reach, middle + reach], axis=1)
        results.arrays["drift_times"] = times[ranks[shown]]
    return results
