"""How often mixed models' 95% intervals cover: with 8 clusters, and with dropout at random."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from twinfer.config.mixed import Repeated
from twinfer.errors import UserError
from twinfer.formula.design import build_design
from twinfer.regression.basis import Basis
from twinfer.regression.families.binomial import Binomial
from twinfer.regression.families.count import Count
from twinfer.regression.families.mixed.intercept import RandomIntercept
from twinfer.regression.families.mixed.normal import Mixed
from twinfer.stats.student import two_sided_p

SAMPLES = 500
SITES = np.repeat(range(8), [12, 40, 20, 30, 60, 15, 25, 35])


def _basis(formula: str, **columns: np.ndarray) -> Basis:
    table = pd.DataFrame(columns).astype("category").assign(y=1.0)
    return Basis(build_design(formula, table), table)


def clusters(kind: str, rng: np.random.Generator) -> Iterator[bool]:
    """Four sites in each arm, which has no effect. A sample that is refused is left out."""
    basis = _basis("y ~ arm + (1 | site)", site=SITES, arm=SITES % 2)
    [random] = basis.design.formula.random
    for _ in range(SAMPLES):
        level = 0.5 * rng.normal(size=8)[SITES]
        family = {
            "linear": Mixed(rng.normal(level), (random,)),
            "logistic": RandomIntercept(Binomial(1.0 * rng.binomial(1, expit(level))), random),
            "count": RandomIntercept(Count(1.0 * rng.negative_binomial(3, expit(-level))), random),
        }[kind]
        try:
            yield family.fit(basis, 0.95).test(np.eye(2)[1:])["p_value"] > 0.05
        except UserError:
            continue


def dropout(pull: float, level: float, rng: np.random.Generator) -> list[float]:
    """Of the last visit's mean and difference, and of that mean with its error widened; the share
    missing there, and the share warned of.

    The log odds of leaving rise by `pull` for each SD of the outcome last seen.
    """
    found, arm, rows = [], np.arange(100) % 2, np.eye(8)[[3, 7]]
    for _ in range(SAMPLES):
        y = np.cumsum(rng.normal(size=(100, 4)) * [1, 0.6, 0.6, 0.6], axis=1)
        stays = rng.random((100, 3)) > expit(pull * y[:, :3] / y[:, :3].std(axis=0) + level)
        who, visit = np.nonzero(np.cumprod(np.c_[np.ones(100), stays], axis=1))
        basis = _basis("y ~ 0 + visit + visit:arm", id=who, visit=visit, arm=arm[who])
        fit = Mixed(y[who, visit], repeated=Repeated(visit="visit", subject="id")).fit(basis, 0.95)
        table, change = fit.estimates(rows), rows[:1] - np.eye(8)[:1]
        widened = two_sided_p(table["statistic"][0] / fit.widening(rows[:1]), table["df"][0])
        covered = np.append(table["p_value"], widened) > 0.05
        found.append([*covered, 1 - np.sum(visit == 3) / 100, fit.widening(change) > 1.2])
    return np.mean(found, axis=0).round(3).tolist()


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    for kind in ("linear", "logistic", "count"):
        covered = list(clusters(kind, rng))
        print(f"8 clusters, {kind}: {np.mean(covered):.3f} of {len(covered)}", flush=True)
    for pull, level in ((0, -2.05), (1, -2.25), (3, -2), (6, -1)):
        print(f"Dropout with pull {pull}: {dropout(pull, level, rng)}", flush=True)
