"""Separation, profile limits and the likelihood's estimator, against slower, plainer methods."""

import numpy as np
import pytest
from scipy import optimize, special, stats
from statsmodels.discrete.discrete_model import Logit

from twinfer.regression.likelihood.function import Likelihood, Part, maximise
from twinfer.regression.likelihood.losses import Logit as LogitLoss
from twinfer.regression.likelihood.profile import Profile
from twinfer.regression.likelihood.separation import separated_rows
from twinfer.regression.likelihood.subsampling import subsampled


def likelihood_of(x, events, counts=None):
    rows = np.c_[np.ones(len(x)), x] * np.where(events, 1, -1)[:, None]
    return Likelihood((Part(rows, np.ones(len(x)) if counts is None else counts, LogitLoss()),))


@pytest.mark.parametrize("repeated", [False, True])
def test_values_are_exact_far_into_the_tails(repeated):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 9, 1500).astype(float) if repeated else np.ones(1500)
    likelihood = likelihood_of(rng.normal(size=(1500, 2)), rng.random(1500) < 0.5, counts)
    points = rng.normal(size=(200, 3)) * np.logspace(-3, 3, 200)[:, None]
    expected = special.log_expit(points @ likelihood.rows.T) @ counts
    assert likelihood.values(points) == pytest.approx(expected, rel=1e-12)
    assert likelihood.slopes(points)[0] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(("n", "slope"), [(3000, 0.3), (3000, 6), (40, 2)])
def test_submodels_reach_the_maxima_that_statsmodels_finds(n, slope):
    rng = np.random.default_rng(2)
    x = rng.standard_t(4, (n, 3))
    events = slope * x[:, 0] + 0.2 * x[:, 1] > rng.logistic(size=n)
    likelihood, kept = likelihood_of(x, events), [[0, 2, 3], [0, 1, 3], [1], [0]]
    fixed = [np.delete(np.eye(4), columns, axis=0) for columns in kept]
    found = Profile(likelihood, maximise(likelihood, np.zeros(4)), 0.95).maxima(fixed, np.zeros(4))
    expected = [Logit(events, np.c_[np.ones(n), x][:, own]).fit(disp=0).llf for own in kept]
    assert found == pytest.approx(expected, abs=1e-7)


def test_separated_rows_are_those_that_one_whole_linear_program_finds():
    rng, kinds = np.random.default_rng(1), set()
    for _ in range(60):
        n = rng.integers(5, 25)
        x = rng.integers(-2, 3, (n, 3)).astype(float)
        likelihood = likelihood_of(x, x[:, 0] > rng.logistic(size=n) / 2)
        # Maximise the sum of slacks s, where 0 <= s <= 1 and s <= rows @ d.
        cost, bounds = np.r_[np.zeros(4), -np.ones(n)], [(None, None)] * 4 + [(0, 1)] * n
        program = optimize.linprog(cost, np.c_[-likelihood.rows, np.eye(n)], [0] * n, bounds=bounds)
        expected = program.x[4:] > 0.5
        assert separated_rows(likelihood.rows).tolist() == expected.tolist()
        kinds.add((expected.any(), expected.all()))
    assert len(kinds) == 3


@pytest.mark.parametrize(("gap", "separated"), [(1e-6, 102), (0, 100), (-1e-6, 0)])
def test_separation_is_decided_by_geometry_not_by_size(gap, separated):
    x = np.r_[np.linspace(-1, -0.01, 50), 0, gap, np.linspace(0.01, 1, 50)]
    assert separated_rows(likelihood_of(x, np.arange(102) > 50).rows).sum() == separated


@pytest.mark.parametrize(("n", "slope"), [(14, 2), (30, 2.5), (3000, 1)])
def test_the_deviance_at_a_profile_limit_is_the_critical_value(n, slope):
    rng = np.random.default_rng(5)
    x = rng.normal(size=(n, 2))
    likelihood = likelihood_of(x, slope * x[:, 0] > rng.logistic(size=n))
    top = maximise(likelihood, np.zeros(3))
    assert top.proven_finite
    limits = Profile(likelihood, top, 0.9).limits(np.eye(3))
    assert (limits[0] < top.point).all() and (top.point < limits[1]).all()
    for (_, column), value in np.ndenumerate(limits):

        def deviance(others, column=column, value=value):
            return -2 * special.log_expit(likelihood.rows @ np.insert(others, column, value)).sum()

        least = optimize.minimize(deviance, np.delete(top.point, column)).fun
        assert least + 2 * top.value == pytest.approx(stats.chi2.ppf(0.9, 1), abs=1e-5)


def test_the_estimated_likelihood_is_unbiased_where_the_quadratic_is_not():
    rng, n = np.random.default_rng(2), 20_000
    x = np.c_[rng.normal(size=n), np.arange(n) < 30]
    likelihood = likelihood_of(x, x[:, 0] - 3 > rng.logistic(size=n))
    top = maximise(likelihood, np.zeros(3))
    covariance = np.linalg.inv(top.information)
    estimate = subsampled(likelihood.parts[0], top.point, top.root, rng)
    point = top.point + np.linalg.cholesky(covariance) @ [3, -2, 0]
    truth = likelihood.values(point[None])[0]
    ratios = np.exp(estimate(np.tile(point, (20_000, 1)), 1.0) - truth)
    error = ratios.std() / np.sqrt(len(ratios))
    assert 0 < ratios.std() < 0.3
    assert ratios.mean() == pytest.approx(1, abs=4 * error)
    assert abs(top.value - 13 / 2 - truth) > 20 * error
